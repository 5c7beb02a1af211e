// Every state has its own shape or word, so that none depends on colour alone.

#include "ui/graph/paint/scene_painter.h"

#include "ui/framework/widgets/text.h"

#include <cmath>

namespace tensorstep::ui {
namespace {

using layout::Point;
using layout::Rect;

constexpr double kBadgeRadius = 6.5;
constexpr double kPillHeight = 13;

QPainterPath strokes(Point centre, std::initializer_list<std::initializer_list<QPointF>> lines)
{
    QPainterPath path;
    for (const std::initializer_list<QPointF>& line : lines) {
        path.addPolygon(QPolygonF(QList<QPointF>(line)));
    }
    return path.translated(toQt(centre));
}

void paintDisc(const PaintContext& context, Point centre, const Ink& ink)
{
    context.surface.rect(Rect::around(centre).grown(kBadgeRadius), kBadgeRadius, ink);
}

/// Returns its width.
double paintPill(const PaintContext& context, Point at, Anchor anchor, const QString& text, const Ink& ink,
                 const QColor& textColour)
{
    const double width = context.scene.options.widths.small.widthOf(text.toStdString()) + 9;
    const Point centre{anchor == Anchor::Start ? at.x + width / 2 : at.x - width / 2, at.y};
    context.surface.rect(Rect::around(centre, {width, kPillHeight}), kPillHeight / 2, ink);
    if (context.detail >= Detail::Titles) {
        context.surface.text(centre, Anchor::Middle, text, TextStyle::Small, textColour);
    }
    return width;
}

void paintState(const PaintContext& context, const Rect& box, NodeState state)
{
    const Theme& theme = context.theme;
    const Point corner{box.right - 2, box.top + 1};
    const Point tip{box.left - 7, box.top + layout::kTitleHeight / 2};
    const Ink sign{.line = theme.surface, .width = 1.7};
    switch (state) {
    case NodeState::Done:
        paintDisc(context, corner, {theme.done});
        context.surface.path(strokes(corner, {{{-3.2, 0}, {-1, 2.4}, {3.2, -2.4}}}), sign);
        break;
    case NodeState::Failed:
        paintDisc(context, corner, {theme.error});
        context.surface.path(strokes(corner, {{{-2.7, -2.7}, {2.7, 2.7}}, {{-2.7, 2.7}, {2.7, -2.7}}}), sign);
        break;
    case NodeState::Stale:
        paintDisc(context, corner, {theme.surface, theme.warning, 1.3});
        context.surface.path(strokes(corner, {{{0, -3.8}, {0, 0.3}, {2.8, 1.8}}}),
                             {.line = theme.warning, .width = 1.3});
        break;
    case NodeState::Next: context.surface.path(pointerAt(tip, 13), {theme.next}); break;
    case NodeState::Calling: context.surface.path(pointerAt(tip, 12), {theme.canvas, theme.next, 1.6}); break;
    case NodeState::NotRun: break;
    }
}

void paintFlags(const PaintContext& context, int index, const BoxStatus& status)
{
    const Theme& theme = context.theme;
    const Rect& box = context.scene.rects[index];
    // Below, where they hide no arrowheads.
    Point at{box.left - 4, box.bottom + 3};
    const auto flag = [&](bool isSet, const QString& word, const QColor& colour) {
        if (isSet) {
            at.x += paintPill(context, at, Anchor::Start, word, {colour}, theme.surface) + 2;
        }
    };
    // The title of a partition's frame can be out of view, so each node carries its number.
    const int frame = context.scene.options.grouping.isByStructure ? -1 : context.scene.graph.boxes[index].frame;
    const int partition = frame < 0 ? -1 : context.scene.graph.frames[frame].group;
    flag(status.isFlex, partition < 0 ? "Flex" : QString("Flex %1").arg(partition), theme.flex);
    flag(status.isNull, "null", theme.error);
    flag(status.dependsOnSupplied, "supplied", theme.edited);
    if (status.hasBreakpoint) {
        paintDisc(context, {box.left + 1, box.top + 1}, {theme.error, theme.canvas, 1.5});
    }
}

/// How far execution has come among the nodes hidden in a group, or which folded node it has reached.
void paintInnerProgress(const PaintContext& context, int box, const BoxStatus& status)
{
    const layout::Scene& scene = context.scene;
    const Rect& rect = scene.rects[box];
    const layout::Box& shown = scene.graph.boxes[box];
    const bool isGroup = shown.kind == layout::BoxKind::Group;
    if (isGroup && status.doneNodes > 0 && status.state != NodeState::Done) {
        const double share = status.doneNodes / static_cast<double>(scene.graph.nodesOfBox[box].size());
        const double top = rect.top + layout::kTitleHeight - 1;
        context.surface.rect({rect.left + 1, top, std::lerp(rect.left + 2, rect.right - 1, share), top + 3}, 0,
                             {context.theme.done});
    }
    if (status.activeNode >= 0 && (isGroup || status.activeNode != shown.index) && context.detail >= Detail::Titles) {
        const QString title = toText(fmt::format(
            "#{} {}", status.activeNode,
            layout::shortened(scene.model->codeOf({scene.options.subgraph, status.activeNode}).name(), 24)));
        const QColor colour = status.state == NodeState::Failed ? context.theme.error : context.theme.next;
        paintPill(context, {rect.left - 23, rect.top + layout::kTitleHeight / 2}, Anchor::End, title,
                  {context.theme.surface, colour}, context.theme.text);
    }
}

} // namespace

QPainterPath pointerAt(Point tip, double size)
{
    QPainterPath path = strokes(tip, {{{0, 0}, {-size, -0.6 * size}, {-size, 0.6 * size}}});
    path.closeSubpath();
    return path;
}

void paintBadges(const PaintContext& context, int box, const BoxStatus& status)
{
    const Rect& rect = context.scene.rects[box];
    const Overlay::Mark* mark = markOf(context.scene, context.decoration, box);
    if (mark != nullptr && !mark->text.isEmpty() && context.detail >= Detail::Titles &&
        !context.decoration.fades(box)) {
        paintPill(context, {rect.right + 4, rect.bottom + 3}, Anchor::End, mark->text,
                  {context.theme.surface, mark->colour}, context.theme.text);
    }
    paintInnerProgress(context, box, status);
    paintFlags(context, box, status);
    if (status.state != NodeState::Done || !context.decoration.fades(box)) {
        paintState(context, rect, status.state);
    }
}

} // namespace tensorstep::ui
