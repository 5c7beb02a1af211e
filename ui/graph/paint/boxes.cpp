#include "ui/graph/paint/scene_painter.h"

#include "ui/framework/widgets/text.h"

namespace tensorstep::ui {
namespace {

using layout::BoxKind;
using layout::Rect;

constexpr double kRadius = 6;
/// A group looks like a stack of two boxes.
constexpr layout::Point kStackOffset{4, 4};

/// A rectangle with only its top corners rounded.
QPainterPath headerShape(const Rect& rect, double radius)
{
    const double bend = radius * 0.45;
    QPainterPath path({rect.left, rect.bottom});
    path.lineTo(rect.left, rect.top + radius);
    path.cubicTo(rect.left, rect.top + bend, rect.left + bend, rect.top, rect.left + radius, rect.top);
    path.lineTo(rect.right - radius, rect.top);
    path.cubicTo(rect.right - bend, rect.top, rect.right, rect.top + bend, rect.right, rect.top + radius);
    path.lineTo(rect.right, rect.bottom);
    path.closeSubpath();
    return path;
}

class BoxPainter {
public:
    BoxPainter(const PaintContext& context, int box)
        : context_(context),
          surface_(context.surface),
          theme_(context.theme),
          box_(box),
          kind_(context.scene.graph.boxes[box].kind),
          rect_(context.scene.rects[box]),
          text_(context.scene.texts[box]),
          status_(statusOf(context.scene, context.decoration, box)),
          hue_(hueOf(context, box)),
          radius_(holdsNodes() ? kRadius : rect_.height() / 2)
    {}

    void paint()
    {
        paintBody();
        if (context_.detail >= Detail::Titles) {
            paintTitle();
        }
        if (context_.detail == Detail::Everything) {
            for (int row = 0; row < std::ssize(text_.rows); ++row) {
                paintRow(row);
            }
        }
        if (holdsNodes()) {
            paintBadges(context_, box_, status_);
        }
    }

    /// Outermost first. They are filled shapes under the box, which is quicker than stroking.
    void paintRings()
    {
        const Decoration& decoration = context_.decoration;
        const bool isSelected = holdsNodes() ? box_ == decoration.selectedNodeBox()
                                             : context_.scene.graph.boxes[box_].index == decoration.selectedTensor;
        const bool isActive = status_.activeNode >= 0;
        const auto ring = [&](double width, const QColor& colour) {
            surface_.rect(rect_.grown(width), radius_ + width, {colour});
            if (kind_ == BoxKind::Group) {
                surface_.rect(rect_.moved(kStackOffset).grown(width), radius_ + width, {colour});
            }
        };
        if (std::ranges::binary_search(decoration.matchedBoxes, box_)) {
            ring(8, matchColour());
            ring(7, mix(theme_.canvas, matchColour(), theme_.dark ? 0.2 : 0.45));
        }
        if (isSelected) {
            ring(isActive ? 5 : 2, theme_.accent);
        }
        if (isSelected && isActive) {
            ring(3.5, theme_.canvas);
        }
        if (isActive) {
            ring(2.4, status_.state == NodeState::Failed ? theme_.error : theme_.next);
        }
    }

private:
    bool holdsNodes() const { return kind_ == BoxKind::Operator || kind_ == BoxKind::Group; }
    bool waits() const { return holdsNodes() && context_.decoration.hasStepped() && status_.state <= NodeState::Stale; }
    QColor shown(const QColor& colour) const
    {
        return context_.decoration.fades(box_) ? mix(theme_.canvas, colour, 0.3) : colour;
    }
    QColor tint(const QColor& hue, double strength) const { return shown(mix(theme_.surface, hue, strength)); }

    void paintBody()
    {
        const double strength = (theme_.dark ? 0.34 : 0.2) * (waits() ? 0.5 : 1) * (holdsNodes() ? 1 : 0.6);
        const QColor border = tint(hue_, waits() ? 0.42 : 0.68);
        if (kind_ == BoxKind::Group) {
            surface_.rect(rect_.moved(kStackOffset), radius_, {tint(hue_, strength), border});
        }
        if (!status_.isNull) {
            surface_.rect(rect_, radius_, {border});
        }
        const Rect inside = rect_.grown(-1);
        surface_.rect(inside, radius_ - 1, {tint(hue_, text_.rows.empty() ? strength : 0.03)});
        if (!text_.rows.empty()) {
            const Rect header{inside.left, inside.top, inside.right, rect_.top + layout::kTitleHeight};
            surface_.path(headerShape(header, radius_ - 1), {tint(hue_, strength)});
        }
        if (status_.isNull) {
            surface_.rect(rect_.grown(-0.7), radius_, {.line = shown(theme_.error), .width = 1.4, .dashed = true});
        }
    }

    void paintTitle()
    {
        if (kind_ == BoxKind::Tag) {
            surface_.text(rect_.centre(), Anchor::Middle, toText(text_.title), TextStyle::Small,
                          shown(theme_.mutedText));
            return;
        }
        const layout::TextWidths& widths = context_.scene.options.widths;
        const double middle = rect_.top + layout::kTitleHeight / 2;
        const double left = rect_.left + layout::kSidePadding;
        const QColor ink = shown(mix(theme_.text, theme_.surface, waits() ? 0.25 : 0));
        surface_.text({left, middle}, Anchor::Start, toText(text_.title), TextStyle::Title, ink);
        if (context_.detail < Detail::Everything) {
            return;
        }
        surface_.text({rect_.right - layout::kSidePadding, middle}, Anchor::End, toText(text_.corner), TextStyle::Small,
                      shown(mix(theme_.mutedText, theme_.text, 0.2)));
        if (!text_.chip.empty()) {
            const double start = left + widths.title.widthOf(text_.title) + layout::kWordGap;
            const Rect chip{start, middle - 7, start + widths.small.widthOf(text_.chip) + 2 * layout::kChipPadding,
                            middle + 7};
            surface_.rect(chip, 4, {tint(theme_.series[1], theme_.dark ? 0.3 : 0.22)});
            surface_.text(chip.centre(), Anchor::Middle, toText(text_.chip), TextStyle::Small, ink);
        }
    }

    void paintRow(int index)
    {
        const layout::BoxText::Row& row = text_.rows[index];
        const Rect rect = layout::rowRect(rect_, index);
        const int selected = context_.decoration.selectedTensor;
        if (row.tensor >= 0 && selected >= 0 && row.tensor == context_.scene.graph.originOfTensor[selected]) {
            surface_.rect({rect.left + 4, rect.top, rect.right - 4, rect.bottom}, 3, {theme_.selection});
        }
        const bool isEdited = row.tensor >= 0 && context_.decoration.snapshot &&
                              context_.decoration.snapshot->isEdited({context_.scene.options.subgraph, row.tensor});
        const QColor value = row.subgraph >= 0 ? theme_.accent
                             : isEdited        ? theme_.edited
                                               : mix(theme_.text, theme_.surface, waits() ? 0.35 : 0.1);
        const double middle = rect.centre().y;
        surface_.text({rect.left + layout::kSidePadding, middle}, Anchor::Start,
                      toText(row.label) + (isEdited ? "*" : ""), TextStyle::Small, shown(theme_.mutedText));
        surface_.text({rect.right - layout::kSidePadding, middle}, Anchor::End,
                      isEdited && row.hasElements ? "edited" : toText(row.value), TextStyle::Small, shown(value));
    }

    const PaintContext& context_;
    Surface& surface_;
    const Theme& theme_;
    int box_;
    BoxKind kind_;
    Rect rect_;
    const layout::BoxText& text_;
    BoxStatus status_;
    QColor hue_;
    double radius_;
};

} // namespace

QColor hueOf(const PaintContext& context, int box)
{
    const Overlay::Mark* mark = markOf(context.scene, context.decoration, box);
    return mark != nullptr ? mark->colour : mix(context.theme.mutedText, context.theme.canvas, 0.2);
}

QColor matchColour()
{
    return 0xf5d020U;
}

void paintRings(const PaintContext& context, int box)
{
    BoxPainter(context, box).paintRings();
}

void paintBox(const PaintContext& context, int box)
{
    BoxPainter(context, box).paint();
}

} // namespace tensorstep::ui
