#pragma once

#include "core/model/model.h"

#include <optional>
#include <string>

namespace tensorstep {

/// Stops at nodes that match every field that is set. With a tensor or a condition it stops once the node has run,
/// and otherwise before it runs.
struct Breakpoint {
    std::optional<NodeId> node;
    /// An operator's name, such as "CONV_2D".
    std::string op;
    /// A tensor that the node writes.
    std::optional<TensorId> tensor;
    /// A Condition on that tensor, or else on any output.
    std::string condition;
    /// Stops from this hit on, counted within one invocation.
    int64_t hitCount = 1;
    bool enabled = true;
    /// With nothing else set, it stops once, as that invocation begins.
    std::optional<int64_t> invocation = {};

    bool stopsAfterNode() const { return tensor || !condition.empty(); }
    bool stopsAtStart() const { return invocation && !node && op.empty() && !stopsAfterNode(); }
    bool operator==(const Breakpoint&) const = default;
};

/// "node 3 (ADD) when max > 6, from hit 2"
std::string describe(const Breakpoint& breakpoint, const Model& model);

} // namespace tensorstep
