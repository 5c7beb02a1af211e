#pragma once

#include "core/analysis/causes/investigation.h"
#include "core/analysis/compare/comparer.h"
#include "core/base/path.h"

namespace tensorstep {

struct TwinInvestigation : causes::Investigation {
    /// Where only A is quantized, what is proven is about A, and has A's ids. Otherwise all ids are B's.
    bool isAboutA = false;
};

/// Model A as the original of B, on the same inputs.
struct RecordedTwin {
    std::vector<causes::Sample> samples;
    /// It refers to the comparison.
    causes::Original original;
};

/// Runs A on each of `files`, or on the request's own inputs for an empty name. `comparison` need only be planned.
RecordedTwin recordTwin(const ComparisonRequest& request, const Comparison& comparison, const std::vector<Path>& files,
                        const CancelFlag& cancel);

/// What makes B run by itself as it does in the comparison, on `file` or else on the request's own inputs.
std::vector<Invocation> invocationsOfB(const ComparisonRequest& request, const Comparison& comparison, const Path& file,
                                       const CancelFlag& cancel);

/// Runs experiments on model B, with A as its original. `files` are the usable ones of the request's folder, if it has
/// one, and `suspect` is a tensor of B.
TwinInvestigation investigateTwin(const ComparisonRequest& request, const Comparison& comparison,
                                  const std::vector<Path>& files, std::optional<TensorId> suspect,
                                  const CancelFlag& cancel);

} // namespace tensorstep
