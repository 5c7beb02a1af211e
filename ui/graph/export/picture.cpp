#include "ui/graph/export/picture.h"

#include "core/layout/wrapping.h"

#include <cmath>

namespace tensorstep::ui {
namespace {

constexpr double kPictureMargin = 32;
constexpr double kLegendInset = 20;
/// For the name of a next node that is hidden in a box, which stands to the left of it.
constexpr double kCalloutWidth = 230;

layout::Rect withRoomForCallout(const Picture& picture)
{
    const layout::Scene& scene = *picture.scene;
    const std::optional<NodeId> next =
        picture.decoration.snapshot ? picture.decoration.snapshot->nextNode() : std::nullopt;
    layout::Rect area = picture.area;
    if (next && next->subgraph == scene.options.subgraph) {
        if (const int box = scene.graph.boxOfNode[next->node];
            picture.shows(box) && scene.graph.nodesOfBox[box].size() > 1) {
            area.left = std::min(area.left, scene.rects[box].left - kCalloutWidth);
        }
    }
    return area;
}

/// Without a height if there is no legend.
layout::Rect legendStrip(const Picture& picture)
{
    const layout::Rect& area = picture.area;
    layout::Rect strip{std::floor(area.left), std::ceil(area.bottom), std::ceil(area.right), std::ceil(area.bottom)};
    if (picture.style.hasLegend && picture.decoration.overlay) {
        const layout::Size legend = legendSize(*picture.decoration.overlay, strip.width() - 2 * kLegendInset);
        strip.bottom += legend.height + kLegendInset;
        strip.right = std::max(strip.right, strip.left + legend.width + 2 * kLegendInset);
    }
    return strip;
}

} // namespace

Picture Picture::whole(layout::ScenePtr scene, Decoration decoration, const PictureStyle& style,
                       const CancelFlag& cancel)
{
    if (!style.hasRunMarks) {
        decoration = {.support = decoration.support, .overlay = decoration.overlay};
    }
    if (style.aspect > 0) {
        scene = layout::wrapScene(scene, style.aspect, cancel);
    }
    Picture picture{scene, std::move(decoration), scene->bounds, style};
    picture.area = withRoomForCallout(picture);
    return picture;
}

Picture Picture::ofBoxes(layout::ScenePtr scene, Decoration decoration, std::vector<bool> boxes)
{
    std::optional<layout::Rect> bounds;
    const auto add = [&](const layout::Rect& rect) { bounds = bounds ? bounds->united(rect) : rect; };
    for (size_t box = 0; box < boxes.size(); ++box) {
        if (boxes[box]) {
            add(scene->rects[box]);
        }
    }
    require(bounds.has_value(), "nothing is selected: click a node, or drag around some with Shift held");
    for (size_t wire = 0; wire < scene->routes.size(); ++wire) {
        if (const auto [from, to] = scene->graph.wires.arcs[wire]; boxes[from] && boxes[to]) {
            for (const layout::Point point : scene->routes[wire].points) {
                add(layout::Rect::around(point));
            }
        }
    }
    decoration.included = std::move(boxes);
    Picture picture{std::move(scene), std::move(decoration), bounds->grown(kPictureMargin)};
    picture.area = withRoomForCallout(picture);
    return picture;
}

layout::Rect Picture::page() const
{
    layout::Rect all = legendStrip(*this);
    all.top = std::floor(area.top);
    if (style.aspect <= 0) {
        return all;
    }
    const double height = std::ceil(std::max(all.height(), all.width() / style.aspect));
    const double width = std::max(all.width(), std::round(height * style.aspect));
    return layout::Rect{0, 0, width, height}.moved(
        {all.left - std::floor((width - all.width()) / 2), all.top - std::floor((height - all.height()) / 2)});
}

void Picture::paint(Surface& surface, const layout::Rect& part, std::optional<double> liveScale) const
{
    const Ink background{style.isTransparent ? QColor() : style.theme->canvas};
    surface.rect(part, 0, background);
    paintScene({surface, *scene, decoration, *style.theme, part, liveScale.value_or(1), Detail::Everything,
                liveScale.has_value()});
    if (const layout::Rect strip = legendStrip(*this); strip.height() > 0 && strip.meets(part)) {
        surface.rect(strip.intersected(part), 0, background);
        paintLegend(surface, *decoration.overlay, *style.theme, {strip.left + kLegendInset, strip.top + 4},
                    strip.width() - 2 * kLegendInset);
    }
}

} // namespace tensorstep::ui
