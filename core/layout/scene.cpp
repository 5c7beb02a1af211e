#include "core/layout/scene.h"

#include <cmath>

namespace tensorstep::layout {
namespace {

constexpr double kPageMargin = 32;
constexpr size_t kTabLength = 28;

Size labelSize(const Scene& scene, size_t wire)
{
    const TensorInfo& tensor = scene.subgraph().tensors[scene.graph.tensorOfWire[wire]];
    return {scene.options.widths.small.widthOf(shapeLabel(tensor)) + 6, kLabelHeight};
}

NestedSizes measure(Scene& scene, const CancelFlag& cancel)
{
    const SceneOptions& options = scene.options;
    const DisplayGraph& graph = scene.graph;
    const BoxWriter writer{*scene.model, options.subgraph, graph, options.grouping, options.details};
    NestedSizes sizes;
    scene.texts.reserve(graph.boxes.size());
    for (int box = 0; box < std::ssize(graph.boxes); ++box) {
        cancel.throwIfRequested();
        scene.texts.push_back(writer.textOf(box));
        sizes.boxes.push_back(sizeOf(graph.boxes[box].kind, scene.texts.back(), options.widths));
    }
    for (int frame = 0; frame < std::ssize(graph.frames); ++frame) {
        std::string title = shortened(options.grouping.groups[graph.frames[frame].group].name, kTabLength);
        sizes.tabWidths.push_back(options.widths.title.widthOf(title) + 3 * kSidePadding);
        scene.regions.push_back({frame, std::move(title), sizes.tabWidths.back()});
    }
    for (size_t wire = 0; wire < graph.tensorOfWire.size(); ++wire) {
        const bool fromTag = graph.boxes[graph.wires.arcs[wire].from].kind == BoxKind::Tag;
        sizes.labels.push_back({fromTag ? Size{0, kLabelHeight} : labelSize(scene, wire), graph.tensorOfWire[wire]});
    }
    return sizes;
}

std::vector<Rect> wireBounds(const Scene& scene)
{
    std::vector<Rect> all;
    all.reserve(scene.routes.size());
    for (size_t wire = 0; wire < scene.routes.size(); ++wire) {
        const Route& route = scene.routes[wire];
        Rect bounds = route.label ? Rect::around(*route.label, labelSize(scene, wire)) : Rect::around(route.points[0]);
        for (const Point point : route.points) {
            bounds = bounds.united(Rect::around(point));
        }
        all.push_back(bounds);
    }
    return all;
}

} // namespace

void finishPage(Scene& scene)
{
    std::vector<Rect> wires = wireBounds(scene);
    std::vector<Rect> regions;
    std::ranges::transform(scene.regions, std::back_inserter(regions), &Region::bounds);
    Rect all = scene.rects.empty() ? Rect{} : scene.rects[0];
    for (const std::vector<Rect>* rects : {&scene.rects, &wires, &regions}) {
        for (const Rect& rect : *rects) {
            all = all.united(rect);
        }
    }
    all = all.grown(kPageMargin);
    const Point shift{-std::floor(all.left), -std::floor(all.top)};
    for (std::vector<Rect>* rects : {&scene.rects, &wires, &regions}) {
        for (Rect& rect : *rects) {
            rect = rect.moved(shift);
        }
    }
    for (Region& region : scene.regions) {
        region.bounds = region.bounds.moved(shift);
    }
    for (Route& route : scene.routes) {
        for (Point& point : route.points) {
            point = point.moved(shift);
        }
        if (route.label) {
            route.label = route.label->moved(shift);
        }
    }
    scene.bounds = {0, 0, std::ceil(all.right + shift.x), std::ceil(all.bottom + shift.y)};
    scene.boxIndex = SpatialIndex(scene.rects);
    scene.wireIndex = SpatialIndex(wires);
    scene.regionIndex = SpatialIndex(regions);
}

ScenePtr buildScene(ModelPtr model, SceneOptions options, const CancelFlag& cancel, const Progress& progress)
{
    auto scene = std::make_shared<Scene>();
    scene->graph = buildDisplayGraph(*model, options.subgraph, options.grouping, options.foldConstants);
    scene->model = std::move(model);
    scene->options = std::move(options);
    LayeredLayout layout =
        layOutNested(scene->graph, measure(*scene, cancel), scene->options.direction, cancel, progress);
    scene->rects = std::move(layout.boxes);
    scene->routes = std::move(layout.routes);
    for (Region& region : scene->regions) {
        region.bounds = layout.frames[region.frame];
    }
    finishPage(*scene);
    return scene;
}

} // namespace tensorstep::layout
