#pragma once

// The OfflineMemoryAllocation metadata, by which a model tells TFLite Micro where its tensors go.

#include "core/base/path.h"
#include "core/model/model.h"

namespace tensorstep {

struct OfflinePlan {
    /// By subgraph and tensor; -1 leaves the tensor to the runtime's planner.
    std::vector<std::vector<int32_t>> offsets;
    /// Why the model's entry was ignored, as a clause; usually empty. And what TFLite Micro prints about it.
    std::string problem;
    std::string error;

    std::optional<int64_t> offsetOf(TensorId id) const;
};

/// Every offset is -1 when the model has no plan, or a damaged one.
OfflinePlan readOfflinePlan(const Model& model);
/// A copy of the model with this plan, and everything else as it is.
void saveModelWithPlan(const Model& model, const OfflinePlan& plan, const Path& path);

} // namespace tensorstep
