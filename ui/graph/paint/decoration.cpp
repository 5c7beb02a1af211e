#include "ui/graph/paint/decoration.h"

namespace tensorstep::ui {
namespace {

/// Asks once for a group.
template <class Result>
Result remembered(Result (*ask)(const layout::Scene&, const Decoration&, int), std::map<int, Result>& memo,
                  const layout::Scene& scene, const Decoration& decoration, int box)
{
    if (scene.graph.boxes[box].kind != layout::BoxKind::Group) {
        return ask(scene, decoration, box);
    }
    const auto [known, isNew] = memo.try_emplace(box);
    return isNew ? known->second = ask(scene, decoration, box) : known->second;
}

BoxStatus gatherStatus(const layout::Scene& scene, const Decoration& decoration, int box)
{
    BoxStatus status;
    const Snapshot* snapshot = decoration.snapshot.get();
    const std::span<const int> nodes = scene.graph.nodesOfBox[box];
    for (const int node : nodes) {
        const NodeId id{scene.options.subgraph, node};
        status.hasBreakpoint = status.hasBreakpoint || decoration.breakpoints.contains(id);
        status.isFlex = status.isFlex || scene.model->codeOf(id).isFlex();
        status.isNull = status.isNull || (decoration.support && (*decoration.support)[id.subgraph][node].isNull());
        const NodeState state = snapshot != nullptr ? snapshot->stateOf(id) : NodeState::NotRun;
        if (state == NodeState::Done) {
            ++status.doneNodes;
            status.dependsOnSupplied = status.dependsOnSupplied || snapshot->dependsOnSupplied(id);
        } else if (state > status.state) {
            status.state = state;
            status.activeNode = state == NodeState::Stale ? -1 : node;
        }
    }
    if (!nodes.empty() && status.doneNodes == std::ssize(nodes)) {
        status.state = NodeState::Done;
    }
    return status;
}

const Overlay::Mark* heaviestMark(const layout::Scene& scene, const Decoration& decoration, int box)
{
    const layout::Box& shown = scene.graph.boxes[box];
    const std::span<const int> nodes =
        shown.kind == layout::BoxKind::Operator ? std::span(&shown.index, 1) : scene.graph.nodesOfBox[box];
    const Overlay::Mark* heaviest = nullptr;
    for (const int node : nodes) {
        if (decoration.overlay && node < std::ssize(decoration.overlay->marks)) {
            const Overlay::Mark& mark = decoration.overlay->marks[node];
            if (mark.colour.isValid() && (heaviest == nullptr || mark.weight > heaviest->weight)) {
                heaviest = &mark;
            }
        }
    }
    return heaviest;
}

} // namespace

BoxStatus statusOf(const layout::Scene& scene, const Decoration& decoration, int box)
{
    return remembered(gatherStatus, decoration.memo.statuses, scene, decoration, box);
}

const Overlay::Mark* markOf(const layout::Scene& scene, const Decoration& decoration, int box)
{
    return remembered(heaviestMark, decoration.memo.marks, scene, decoration, box);
}

std::string_view nameOf(NodeState state)
{
    switch (state) {
    case NodeState::Stale: return "stale";
    case NodeState::Next: return "next";
    case NodeState::Calling: return "calling";
    case NodeState::Failed: return "failed";
    case NodeState::Done: return "done";
    case NodeState::NotRun: break;
    }
    return "not run";
}

std::string currentShapeLabel(const layout::Scene& scene, const Decoration& decoration, int tensor)
{
    if (decoration.snapshot) {
        if (const Tensor& value = decoration.snapshot->execution.slot({scene.options.subgraph, tensor}).value) {
            return toCompactString(value.shape());
        }
    }
    return layout::shapeLabel(scene.subgraph().tensors[tensor]);
}

} // namespace tensorstep::ui
