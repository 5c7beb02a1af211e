#pragma once

#include "core/analysis/compare/comparer.h"
#include "core/analysis/results/result.h"

namespace tensorstep {

/// What both sides make of the same input. Both lists are in the order of A's outputs, and are read as those.
struct ComparedOutputs {
    int subgraph = 0;
    std::optional<Scene> scene;
    std::vector<Tensor> a;
    /// Real values. Empty where B has no whole counterpart.
    std::vector<Tensor> b;
};

/// Runs both sides up to the end of one invocation of the request's own scenario.
ComparedOutputs outputsOfBoth(const ComparisonRequest& request, const Comparison& comparison, int64_t invocation,
                              WithPicture withPicture, const CancelFlag& cancel = CancelFlag::never());

/// A's results, and B's in the same layouts.
std::pair<Results, Results> decodeAlike(const Model& a, const ComparedOutputs& outputs, const ResultOptions& options,
                                        const CancelFlag& cancel = CancelFlag::never());

} // namespace tensorstep
