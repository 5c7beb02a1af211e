#pragma once

// All that TFLite Micro takes from its arena on a 32-bit device, with the reference kernels.

#include "core/analysis/memory/planner.h"

#include <algorithm>

namespace tensorstep {

struct ArenaSize {
    /// The plan for the tensors.
    int64_t planned = 0;
    /// What the plan grows by for the kernels' scratch buffers, and for tensors that no node uses.
    int64_t scratch = 0;
    /// Records of tensors and nodes, per-channel multipliers, variables, and padding at the arena's ends.
    int64_t persistent = 0;
    /// The most that AllocateTensors holds at once. It builds its tables where the tensors will be, so in a model with
    /// many small tensors they need more than the finished plan.
    int64_t whileAllocating = 0;

    /// What `arena_used_bytes()` reports.
    int64_t used() const { return planned + scratch + persistent; }
    /// How large the firmware's array must be.
    int64_t toDeclare() const { return std::max(used(), whileAllocating); }
};

/// What a model needs whatever the plan for its tensors is.
class ArenaNeeds {
public:
    ArenaNeeds(const Model& model, const Lifetimes& lifetimes);

    /// The tensors' blocks, in their order, followed by the other buffers that TFLite Micro's planner places.
    Lifetimes withOtherBuffers(const Lifetimes& lifetimes) const;
    /// `plan` is the greedy one for `lifetimes`.
    ArenaSize sizeWith(const Lifetimes& lifetimes, const ArenaPlan& plan, const CancelFlag& cancel) const;

private:
    std::vector<Block> otherBuffers_;
    int64_t persistent_ = 0;
    int64_t whileAllocating_ = 0;
};

} // namespace tensorstep
