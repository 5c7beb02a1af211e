#pragma once

// Where half precision harms a model's outputs, found and proven by running it with some nodes in float32.

#include "core/analysis/causes/cause.h"
#include "core/analysis/causes/experiment.h"
#include "core/scenario/loaded_scenario.h"

#include <set>

namespace tensorstep {

/// A value that half floats cannot hold. All text is printable.
struct HalfEvidence {
    /// HalfOverflow or HalfPrecision.
    Cause cause = Cause::HalfPrecision;
    /// An operand of the node, and a flat element of it.
    int tensor = -1;
    int64_t element = 0;
    Moment moment = {};
    /// A clause about "its" operand, and whole sentences.
    std::string problem = {};
    std::string advice = {};
};

struct HalfFault {
    /// The first whose rounding to half precision harms the outputs.
    NodeId node;
    HalfEvidence evidence;
    Experiment experiment;
    /// Later nodes that do harm of their own.
    std::vector<NodeId> alsoAt;
    /// Whether little of the outputs is left, as against a loss of accuracy.
    bool ruins = false;
};

/// Nothing when the outputs are unharmed, or when the scenario does not run to its end in float32 either. The nodes
/// `onCpu` never run in half precision. Throws Cancelled.
std::optional<HalfFault> findHalfFault(const LoadedScenario& scenario, const std::set<NodeId>& onCpu,
                                       const CancelFlag& cancel);

} // namespace tensorstep
