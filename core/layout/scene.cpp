#include "core/layout/scene.h"

#include <cmath>

namespace tensorstep::layout {
namespace {

constexpr double kPageMargin = 32;
constexpr size_t kTabLength = 24;

/// Returns the box that carries each region's tab.
std::vector<int> findRegions(Scene& scene)
{
    std::vector<int> firstBoxes;
    scene.regionOfGroup.assign(scene.options.grouping.groups.size(), -1);
    for (int box = 0; box < std::ssize(scene.graph.boxes); ++box) {
        if (const int group = scene.graph.boxes[box].region; group >= 0 && scene.regionOfGroup[group] < 0) {
            scene.regionOfGroup[group] = static_cast<int>(scene.regions.size());
            scene.regions.push_back({group, shortened(scene.options.grouping.groups[group].name, kTabLength)});
            firstBoxes.push_back(box);
        }
    }
    return firstBoxes;
}

double tabWidth(const Scene& scene, const Region& region)
{
    return scene.options.widths.small.widthOf(region.title) + 3 * kSidePadding;
}

LayeredGraph measure(Scene& scene, const std::vector<int>& tabBoxes, const CancelFlag& cancel)
{
    const SceneOptions& options = scene.options;
    const DisplayGraph& graph = scene.graph;
    const BoxWriter writer{*scene.model, options.subgraph, graph, options.grouping, options.details};
    LayeredGraph layered{.graph = graph.wires, .direction = options.direction};
    scene.texts.reserve(graph.boxes.size());
    for (int box = 0; box < std::ssize(graph.boxes); ++box) {
        cancel.throwIfRequested();
        scene.texts.push_back(writer.textOf(box));
        const double margin = graph.boxes[box].region >= 0 ? kRegionPadding : 0;
        layered.vertices.push_back(
            {sizeOf(graph.boxes[box].kind, scene.texts.back(), options.widths), {margin, margin}});
    }
    for (size_t region = 0; region < tabBoxes.size(); ++region) {
        auto& [size, margin] = layered.vertices[tabBoxes[region]];
        margin.height += kRegionTabHeight;
        size.width = std::max(size.width, tabWidth(scene, scene.regions[region]));
    }
    for (size_t wire = 0; wire < graph.tensorOfWire.size(); ++wire) {
        const int tensor = graph.tensorOfWire[wire];
        const bool fromTag = graph.boxes[graph.wires.arcs[wire].from].kind == BoxKind::Tag;
        const double width =
            fromTag ? 0 : options.widths.small.widthOf(shapeLabel(scene.subgraph().tensors[tensor])) + 6;
        layered.labels.push_back({{width, kLabelHeight}, tensor});
    }
    return layered;
}

std::vector<Rect> wireBounds(const std::vector<Route>& routes, const std::vector<LayeredGraph::Label>& labels)
{
    std::vector<Rect> all;
    all.reserve(routes.size());
    for (size_t wire = 0; wire < routes.size(); ++wire) {
        const Route& route = routes[wire];
        Rect bounds = route.label ? Rect::around(*route.label, labels[wire].size) : Rect::around(route.points[0]);
        for (const Point point : route.points) {
            bounds = bounds.united(Rect::around(point));
        }
        all.push_back(bounds);
    }
    return all;
}

/// Moves everything so that the page starts at the origin.
void fitPage(Scene& scene, std::vector<Rect>& wires)
{
    Rect all = scene.rects.empty() ? Rect{} : scene.rects[0];
    for (const std::vector<Rect>* rects : {&scene.rects, &wires}) {
        for (const Rect& rect : *rects) {
            all = all.united(rect);
        }
    }
    all = all.grown(kPageMargin);
    const Point shift{-std::floor(all.left), -std::floor(all.top)};
    const auto moved = [&](Point point) { return Point{point.x + shift.x, point.y + shift.y}; };
    for (std::vector<Rect>* rects : {&scene.rects, &wires}) {
        for (Rect& rect : *rects) {
            rect = {rect.left + shift.x, rect.top + shift.y, rect.right + shift.x, rect.bottom + shift.y};
        }
    }
    for (Route& route : scene.routes) {
        std::ranges::transform(route.points, route.points.begin(), moved);
        if (route.label) {
            route.label = moved(*route.label);
        }
    }
    scene.bounds = {0, 0, std::ceil(all.right + shift.x), std::ceil(all.bottom + shift.y)};
}

void outlineRegions(Scene& scene, const std::vector<int>& tabBoxes)
{
    for (size_t index = 0; index < tabBoxes.size(); ++index) {
        Region& region = scene.regions[index];
        const Rect first = scene.rects[tabBoxes[index]].grown(kRegionPadding);
        region.tab = {first.left, first.top - kRegionTabHeight, first.left + tabWidth(scene, region), first.top};
        region.bounds = first;
    }
    for (size_t box = 0; box < scene.rects.size(); ++box) {
        if (const int group = scene.graph.boxes[box].region; group >= 0) {
            Region& region = scene.regions[scene.regionOfGroup[group]];
            region.bounds = region.bounds.united(scene.rects[box].grown(kRegionPadding));
        }
    }
    // Scattered regions each see most of the graph, so the looking has a budget.
    int64_t budget = 16 * std::ssize(scene.rects);
    for (Region& region : scene.regions) {
        if (budget > 0) {
            const std::vector<SpatialIndex::Entry> inside = scene.boxIndex.find(region.bounds.grown(kRegionPadding));
            budget -= std::ssize(inside);
            region.isSolid = std::ranges::all_of(inside, [&](const SpatialIndex::Entry& entry) {
                const Box& box = scene.graph.boxes[entry.item];
                return box.region == region.group || box.kind == BoxKind::Tag;
            });
        }
    }
}

} // namespace

ScenePtr buildScene(ModelPtr model, SceneOptions options, const CancelFlag& cancel, const Progress& progress)
{
    auto scene = std::make_shared<Scene>();
    scene->graph = buildDisplayGraph(*model, options.subgraph, options.grouping, options.foldConstants);
    scene->model = std::move(model);
    scene->options = std::move(options);
    const std::vector<int> tabBoxes = findRegions(*scene);
    LayeredGraph layered = measure(*scene, tabBoxes, cancel);
    const std::vector<LayeredGraph::Label> labels = layered.labels;

    LayeredLayout layout = layOutLayers(std::move(layered), cancel, progress);
    scene->rects = std::move(layout.boxes);
    scene->routes = std::move(layout.routes);
    std::vector<Rect> wires = wireBounds(scene->routes, labels);
    fitPage(*scene, wires);
    scene->boxIndex = SpatialIndex(scene->rects);
    scene->wireIndex = SpatialIndex(wires);
    outlineRegions(*scene, tabBoxes);
    return scene;
}

} // namespace tensorstep::layout
