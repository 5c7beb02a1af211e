#pragma once

// When each activation needs memory, by TFLite Micro's rules. Time counts in steps: the inputs are written at step 0,
// and each node and each call of a subgraph takes the next one. Without calls, node n runs at step n + 1.

#include "core/model/model.h"

namespace tensorstep {

constexpr int64_t kArenaAlignment = 16;

/// A tensor that needs a place in the arena.
struct Block {
    TensorId id;
    /// In bytes, rounded up to the alignment.
    int64_t size = 0;
    /// Steps, both included.
    int first = 0;
    int last = 0;
    /// From the model's offline plan.
    std::optional<int64_t> fixedOffset;

    bool isLiveAt(int step) const { return first <= step && step <= last; }
    bool livesWith(const Block& other) const { return first <= other.last && other.first <= last; }
};

struct Lifetimes {
    int entry = 0;
    /// Ascending by id.
    std::vector<Block> blocks;
    /// By step: the node that runs or calls. None at step 0.
    std::vector<std::optional<NodeId>> nodeAt;
    std::vector<int64_t> liveBytes;
    /// The first step with the most live bytes.
    int peakStep = 0;
    /// By subgraph and node: the step at which it begins. Empty for a subgraph that the entry does not reach.
    std::vector<std::vector<int>> stepOfNode;
    /// Variable tensors outside the plan, which are part of the persistent memory.
    int64_t variableBytes = 0;
    /// Tensors that the entry never uses have no block. TFLite Micro lays them side by side, over the others.
    int64_t unusedTensors = 0;
    int64_t unusedBytes = 0;
    /// Sentences on what makes the figures incomplete.
    std::vector<std::string> warnings;

    int64_t peakBytes() const { return liveBytes[peakStep]; }
    int stepCount() const { return static_cast<int>(nodeAt.size()); }
    std::optional<int> stepOf(NodeId id) const;
    /// An index into `blocks`.
    std::optional<int> blockOf(TensorId id) const;
    /// Indices into `blocks`, largest first.
    std::vector<int> liveAt(int step) const;
    /// Sets `liveBytes` and `peakStep` from the blocks.
    void sumLiveBytes();
};

/// Rounded up to the alignment. Fails for a tensor too large to plan.
int64_t arenaSizeOf(const Model& model, TensorId id);

/// From the shapes in the file. Fails for a tensor too large to plan.
Lifetimes traceLifetimes(const Model& model, int entry);

} // namespace tensorstep
