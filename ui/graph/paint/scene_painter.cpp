#include "ui/graph/paint/scene_painter.h"

#include "ui/framework/widgets/text.h"

#include <unordered_set>

namespace tensorstep::ui {
namespace {

using layout::Rect;
using Entries = std::vector<layout::SpatialIndex::Entry>;

/// Badges and outlines reach this far beyond a box.
constexpr double kOverhang = 32;
constexpr double kGrainPixels = 3;
constexpr double kRegionRadius = 13;
/// More boxes than this in view are too slow to round off.
constexpr size_t kSmoothBoxes = 220;

Detail chooseDetail(double scale, size_t boxes)
{
    if (scale < 0.14 || boxes > kSmoothBoxes) {
        return Detail::Specks;
    }
    return scale < 0.3 ? Detail::Shapes : scale < 0.45 ? Detail::Titles : Detail::Everything;
}

QColor regionHue(const PaintContext& context)
{
    return context.scene.options.grouping.isByName ? context.theme.mutedText : context.theme.flex;
}

std::set<int> regionsInView(const PaintContext& context, const Entries& boxes)
{
    std::set<int> regions;
    for (const auto& [bounds, box] : boxes) {
        if (const int group = context.scene.graph.boxes[box].region; group >= 0) {
            regions.insert(context.scene.regionOfGroup[group]);
        }
    }
    return regions;
}

/// Outlines the union of a region's parts: all of them a little larger in the line's colour, then all of them filled.
void paintRegions(const PaintContext& context, const Entries& boxes, const Entries& wires)
{
    const layout::Scene& scene = context.scene;
    const std::set<int> regions = regionsInView(context, boxes);
    const auto looseGroupOf = [&](int box) {
        const int group = scene.graph.boxes[box].region;
        return group >= 0 && !scene.regions[scene.regionOfGroup[group]].isSolid ? group : -1;
    };
    for (const double rim : {1.2, 0.0}) {
        const QColor colour = rim > 0 ? mix(context.theme.canvas, regionHue(context), 0.55) : regionFill(context);
        for (const int index : regions) {
            const layout::Region& region = scene.regions[index];
            Rect tab = region.tab;
            tab.bottom += 2 * kRegionRadius;
            context.surface.rect(tab.grown(rim), 7 + rim, {colour});
            if (region.isSolid) {
                context.surface.rect(region.bounds.intersected(context.area.grown(2 * kOverhang)).grown(rim),
                                     kRegionRadius + rim, {colour});
            }
        }
        for (const auto& [bounds, box] : boxes) {
            if (looseGroupOf(box) >= 0) {
                context.surface.rect(bounds.grown(layout::kRegionPadding + rim), kRegionRadius + rim, {colour});
            }
        }
        for (const auto& [bounds, wire] : wires) {
            const auto [from, to] = scene.graph.wires.arcs[wire];
            if (looseGroupOf(from) >= 0 && looseGroupOf(from) == looseGroupOf(to)) {
                context.surface.path(curveOf(context, scene.routes[wire]),
                                     {.line = colour, .width = 2 * (layout::kRegionPadding + rim)});
            }
        }
    }
}

/// Over the wires that enter the first box.
void paintRegionTitles(const PaintContext& context, const Entries& boxes)
{
    for (const int index : regionsInView(context, boxes)) {
        const layout::Region& region = context.scene.regions[index];
        const Rect& tab = region.tab;
        const double middle = tab.centre().y + 1;
        context.surface.rect({tab.left + 4, middle - 6.5, tab.right - 6, middle + 6.5}, 0, {regionFill(context)});
        context.surface.rect(Rect::around({tab.left + 11, middle}, {7, 1.4}), 0, {regionHue(context)});
        context.surface.text({tab.left + 20, middle}, Anchor::Start, toText(region.title), TextStyle::Small,
                             regionHue(context));
    }
}

void paintSpecks(const PaintContext& context, const Entries& boxes)
{
    const Decoration& decoration = context.decoration;
    for (const auto& [bounds, box] : boxes) {
        const std::span<const int> nodes = context.scene.graph.nodesOfBox[box];
        const NodeId last{context.scene.options.subgraph, nodes.empty() ? -1 : nodes.back()};
        const bool waits =
            last.node >= 0 && decoration.hasStepped() && decoration.snapshot->stateOf(last) != NodeState::Done;
        const bool isNull =
            last.node >= 0 && decoration.support && (*decoration.support)[last.subgraph][last.node].isNull();
        const double strength = decoration.fades(box) ? 0.15 : waits ? 0.4 : 0.75;
        context.surface.speck(bounds,
                              mix(context.theme.canvas, isNull ? context.theme.error : hueOf(context, box), strength));
    }
}

/// What must be found from far away keeps a size in pixels.
void paintBeacons(const PaintContext& context)
{
    const layout::Scene& scene = context.scene;
    const Decoration& decoration = context.decoration;
    const double pixel = 1 / context.scale;
    const auto halo = [&](int box, double pixels) { return scene.rects[box].grown(pixels * pixel); };
    std::unordered_set<int64_t> taken;
    for (const int box : decoration.matchedBoxes) {
        if (const Rect& rect = scene.rects[box]; rect.meets(context.area)) {
            const auto cell = [&](double coordinate) {
                return static_cast<int64_t>(coordinate * context.scale / kGrainPixels);
            };
            if (taken.insert(cell(rect.left) << 32 | cell(rect.top)).second) {
                context.surface.speck(halo(box, 1.5), matchColour());
            }
        }
    }
    const int subgraph = scene.options.subgraph;
    for (const NodeId id : decoration.breakpoints) {
        if (id.subgraph == subgraph && scene.rects[scene.graph.boxOfNode[id.node]].meets(context.area)) {
            const Rect& rect = scene.rects[scene.graph.boxOfNode[id.node]];
            context.surface.rect(Rect::around({rect.left, rect.centre().y}).grown(3 * pixel), 3 * pixel,
                                 {context.theme.error});
        }
    }
    if (decoration.selectedBox >= 0) {
        context.surface.rect(halo(decoration.selectedBox, 3), 3 * pixel,
                             {.line = context.theme.accent, .width = 1.5 * pixel});
    }
    const std::optional<NodeId> next = decoration.snapshot ? decoration.snapshot->nextNode() : std::nullopt;
    if (next && next->subgraph == subgraph) {
        const Rect rect = halo(scene.graph.boxOfNode[next->node], 2);
        context.surface.path(pointerAt({rect.left, rect.centre().y}, 8 * pixel), {context.theme.next});
    }
}

} // namespace

QColor regionFill(const PaintContext& context)
{
    return mix(context.theme.canvas, regionHue(context), 0.08);
}

void paintScene(PaintContext context)
{
    const Rect reach = context.area.grown(kOverhang);
    const double grain = context.isLive ? kGrainPixels / context.scale : 0;
    Entries boxes = context.scene.boxIndex.find(reach, grain);
    Entries wires = context.scene.wireIndex.find(reach, grain);
    const Decoration& decoration = context.decoration;
    std::erase_if(boxes, [&](const auto& entry) { return !decoration.includes(entry.item); });
    std::erase_if(wires, [&](const auto& entry) {
        const auto [from, to] = context.scene.graph.wires.arcs[entry.item];
        return !decoration.includes(from) || !decoration.includes(to);
    });
    if (context.isLive) {
        context.detail = std::min(context.detail, chooseDetail(context.scale, boxes.size()));
    }
    if (context.detail == Detail::Specks) {
        paintWires(context, wires);
        paintSpecks(context, boxes);
        paintBeacons(context);
        return;
    }
    // In file order, so that the text of an exported picture reads from the inputs on.
    std::ranges::sort(boxes, {}, &layout::SpatialIndex::Entry::item);
    paintRegions(context, boxes, wires);
    for (const auto& [bounds, box] : boxes) {
        paintRings(context, box);
    }
    paintWires(context, wires);
    if (context.detail >= Detail::Titles) {
        paintRegionTitles(context, boxes);
    }
    for (const auto& [bounds, box] : boxes) {
        paintBox(context, box);
    }
}

} // namespace tensorstep::ui
