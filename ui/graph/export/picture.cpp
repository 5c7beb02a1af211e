#include "ui/graph/export/picture.h"

#include <cmath>

namespace tensorstep::ui {
namespace {

constexpr double kMargin = 32;
constexpr double kLegendInset = 10;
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

} // namespace

Picture Picture::whole(layout::ScenePtr scene, Decoration decoration)
{
    Picture picture{std::move(scene), std::move(decoration)};
    picture.area = picture.scene->bounds;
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
    Picture picture{std::move(scene), std::move(decoration), bounds->grown(kMargin)};
    picture.area = withRoomForCallout(picture);
    return picture;
}

layout::Rect Picture::page() const
{
    layout::Rect all{std::floor(area.left), std::floor(area.top), std::ceil(area.right), std::ceil(area.bottom)};
    if (hasLegend && decoration.overlay) {
        const layout::Size legend = legendSize(*decoration.overlay);
        all.top -= legend.height + kLegendInset;
        all.right = std::max(all.right, all.left + legend.width + 2 * kLegendInset);
    }
    return all;
}

void Picture::paint(Surface& surface, const layout::Rect& part) const
{
    surface.rect(part, 0, {theme->canvas});
    paintScene({surface, *scene, decoration, *theme, part});
    const layout::Rect all = page();
    if (const layout::Rect strip{all.left, all.top, all.right, std::floor(area.top)};
        strip.height() > 0 && strip.meets(part)) {
        surface.rect(strip, 0, {theme->canvas});
        paintLegend(surface, *decoration.overlay, *theme, {all.left + kLegendInset, all.top + kLegendInset});
    }
}

} // namespace tensorstep::ui
