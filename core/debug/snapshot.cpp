#include "core/debug/snapshot.h"

namespace tensorstep {

NodeState Snapshot::stateOf(NodeId id) const
{
    const Frame* frame = execution.frameOf(id.subgraph);
    if (frame != nullptr && id.node < frame->next) {
        return NodeState::Done;
    }
    if (stop.reason == StopReason::Error && stop.node == id) {
        return NodeState::Failed;
    }
    if (frame != nullptr && id.node == frame->next) {
        return frame == &execution.frames.back() ? NodeState::Next : NodeState::Calling;
    }
    if (execution.frames.empty() && id == NodeId{entry, 0}) {
        return NodeState::Next;
    }
    const bool isStale = stale && stale->contains(id.subgraph) && stale->at(id.subgraph)[id.node];
    return isStale ? NodeState::Stale : NodeState::NotRun;
}

std::optional<NodeId> Snapshot::nextNode() const
{
    for (auto frame = execution.frames.rbegin(); frame != execution.frames.rend(); ++frame) {
        if (const NodeId id{frame->subgraph, frame->next}; model->contains(id)) {
            return id;
        }
    }
    const NodeId first{entry, 0};
    return execution.frames.empty() && model->contains(first) ? std::optional(first) : std::nullopt;
}

std::optional<NodeId> Snapshot::lastDoneNode() const
{
    if (execution.frames.empty() || execution.frames.back().next == 0) {
        return std::nullopt;
    }
    return NodeId{execution.frames.back().subgraph, execution.frames.back().next - 1};
}

Tensor Snapshot::computedValue(TensorId id) const
{
    if (const Slot& slot = execution.slot(id); slot.isWritten() || !model->at(id).isConstant()) {
        return slot.value;
    }
    // A weight of a subgraph that has not been entered yet.
    return loaded ? loaded->editedConstant(id) : Tensor();
}

bool Snapshot::isEdited(TensorId id) const
{
    return execution.slot(id).supplied ||
           std::ranges::any_of(edits(), [&](const Edit& edit) { return edit.tensor == id && !edit.write; });
}

bool Snapshot::dependsOnSupplied(NodeId id) const
{
    return std::ranges::any_of(model->at(id).outputs, [&](int tensor) {
        return tensor >= 0 && execution.slot({id.subgraph, tensor}).dependsOnSupplied;
    });
}

} // namespace tensorstep
