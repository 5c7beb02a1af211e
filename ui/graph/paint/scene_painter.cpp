#include "ui/graph/paint/scene_painter.h"

#include <unordered_set>

namespace tensorstep::ui {
namespace {

using layout::Rect;
using Entries = std::vector<layout::SpatialIndex::Entry>;

/// Badges and outlines reach this far beyond a box.
constexpr double kOverhang = 32;
constexpr double kGrainPixels = 3;
/// More boxes than this in view are too slow to round off.
constexpr size_t kSmoothBoxes = 220;

Detail chooseDetail(double scale, size_t boxes)
{
    if (scale < 0.14 || boxes > kSmoothBoxes) {
        return Detail::Specks;
    }
    return scale < 0.3 ? Detail::Shapes : scale < 0.45 ? Detail::Titles : Detail::Everything;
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
    paintFrames(context);
    if (context.detail == Detail::Specks) {
        paintWires(context, wires);
        paintSpecks(context, boxes);
        paintBeacons(context);
        return;
    }
    // In file order, so that the text of an exported picture reads from the inputs on.
    std::ranges::sort(boxes, {}, &layout::SpatialIndex::Entry::item);
    for (const auto& [bounds, box] : boxes) {
        paintRings(context, box);
    }
    paintWires(context, wires);
    for (const auto& [bounds, box] : boxes) {
        paintBox(context, box);
    }
}

} // namespace tensorstep::ui
