#include "ui/graph/paint/scene_painter.h"

#include "ui/widgets/text.h"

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

QColor regionHue(const PaintContext& context, int box)
{
    const std::span<const int> nodes = context.scene.graph.nodesOfBox[box];
    const bool isFlex =
        !nodes.empty() && context.scene.model->codeOf({context.scene.options.subgraph, nodes[0]}).isFlex();
    return isFlex ? context.theme.flex : context.theme.mutedText;
}

/// The regions of the boxes in view, each with its colour.
std::map<int, QColor> regionsInView(const PaintContext& context, const Entries& boxes)
{
    std::map<int, QColor> hues;
    for (const auto& [bounds, box] : boxes) {
        if (const int group = context.scene.graph.boxes[box].region; group >= 0 && context.decoration.includes(box)) {
            hues.try_emplace(context.scene.regionOfGroup[group], regionHue(context, box));
        }
    }
    return hues;
}

/// Outlines the union of a region's parts: all of them a little larger in the line's colour, then all of them filled.
void paintRegions(const PaintContext& context, const Entries& boxes, const Entries& wires)
{
    const layout::Scene& scene = context.scene;
    const std::map<int, QColor> hues = regionsInView(context, boxes);
    const auto looseRegionOf = [&](int box) {
        const int group = scene.graph.boxes[box].region;
        const int region = group < 0 ? -1 : scene.regionOfGroup[group];
        return hues.contains(region) && !scene.regions[region].isSolid && context.decoration.includes(box) ? region
                                                                                                           : -1;
    };
    for (const double rim : {1.2, 0.0}) {
        const auto colourOf = [&](int region) {
            return mix(context.theme.canvas, hues.at(region), rim > 0 ? 0.55 : 0.08);
        };
        for (const auto& [index, hue] : hues) {
            const layout::Region& region = scene.regions[index];
            Rect tab = region.tab;
            tab.bottom += 2 * kRegionRadius;
            context.surface.rect(tab.grown(rim), 7 + rim, {colourOf(index)});
            if (region.isSolid) {
                context.surface.rect(region.bounds.grown(rim), kRegionRadius + rim, {colourOf(index)});
            }
        }
        for (const auto& [bounds, box] : boxes) {
            if (const int region = looseRegionOf(box); region >= 0) {
                context.surface.rect(bounds.grown(layout::kRegionPadding + rim), kRegionRadius + rim,
                                     {colourOf(region)});
            }
        }
        for (const auto& [bounds, wire] : wires) {
            const auto [from, to] = scene.graph.wires.arcs[wire];
            if (const int region = looseRegionOf(from); region >= 0 && region == looseRegionOf(to)) {
                context.surface.path(curveOf(scene.routes[wire], scene.options.direction),
                                     {.line = colourOf(region), .width = 2 * (layout::kRegionPadding + rim)});
            }
        }
    }
}

void paintRegionTitles(const PaintContext& context, const Entries& boxes)
{
    for (const auto& [index, hue] : regionsInView(context, boxes)) {
        const layout::Region& region = context.scene.regions[index];
        const double middle = region.tab.centre().y + 1;
        context.surface.rect(Rect::around({region.tab.left + 11, middle}, {7, 1.4}), 0, {hue});
        context.surface.text({region.tab.left + 20, middle}, Anchor::Start, toText(region.title), TextStyle::Small,
                             hue);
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
    paintWires(context, wires);
    if (context.detail >= Detail::Titles) {
        paintRegionTitles(context, boxes);
    }
    for (const auto& [bounds, box] : boxes) {
        paintBox(context, box);
    }
}

} // namespace tensorstep::ui
