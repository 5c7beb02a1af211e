#pragma once

#include "core/runtime/node.h"
#include "core/runtime/state.h"
#include "core/runtime/tensor.h"

#include <array>
#include <map>
#include <memory>
#include <set>
#include <vector>

namespace tensorstep {

/// A tensor's place in one invocation of its subgraph.
struct Slot {
    /// Empty before it is written, for the file's constants, and after it was dropped to save memory.
    Tensor value;
    /// The first step count at which the slot held this value; -1 before it is written.
    int64_t writtenAt = -1;
    /// Computed from constants alone.
    bool constant = false;
    /// The user gave this value.
    bool supplied = false;
    /// It is a supplied value, or was computed from one.
    bool dependsOnSupplied = false;
    /// Of the node that computed it.
    Numerics numerics = Numerics::Reference;

    bool isWritten() const { return writtenAt >= 0; }
    bool isDropped() const { return isWritten() && !value; }
};

/// Slots by tensor index. Copies share what they have in common, which makes snapshots of huge graphs cheap.
class SlotTable {
public:
    const Slot& operator[](int tensor) const
    {
        static const Slot kEmpty;
        const auto chunk = static_cast<size_t>(tensor) / kChunkSize;
        return chunk < chunks_.size() && chunks_[chunk] ? (*chunks_[chunk])[tensor % kChunkSize] : kEmpty;
    }

    Slot& edit(int tensor);

private:
    static constexpr size_t kChunkSize = 32;
    using Chunk = std::array<Slot, kChunkSize>;
    std::vector<std::shared_ptr<Chunk>> chunks_;
};

/// One invocation of a subgraph.
struct Frame {
    int subgraph = 0;
    /// The node that runs next, or is waiting for the frame above. Equal to the node count when about to return.
    int next = 0;
    int64_t iteration = 0;
    /// The step count when the frame began.
    int64_t enteredAt = 0;
    SlotTable tensors;
    /// Continues the calling node; empty in the bottom frame.
    Resume resume;
    /// Whether a supplied value has reached the calling node, through its inputs or an earlier call.
    bool callerDependsOnSupplied = false;
    /// Values that no node from here on reads may have been dropped.
    int droppedBefore = 0;
};

/// Everything that changes as a model runs. A plain value: keep a copy, and the run can resume from it.
struct Execution {
    /// The call stack, outermost first. Empty before the first invocation begins.
    std::vector<Frame> frames;
    /// By subgraph, its latest invocation that has returned.
    std::map<int, Frame> returned;
    /// Those of `returned` that may still hold values that could be dropped.
    std::set<int> undropped;
    /// Null when there is none. Replaced, never changed.
    std::shared_ptr<const State> state;
    /// Whether a supplied value has reached `state`.
    bool stateDependsOnSupplied = false;
    /// Steps since the invocation began. Running a node, entering a subgraph and leaving one are a step each.
    int64_t step = 0;

    /// The subgraph's innermost invocation in progress, else its latest returned one, else null.
    const Frame* frameOf(int subgraph) const;
    const Slot& slot(TensorId id) const;
};

} // namespace tensorstep
