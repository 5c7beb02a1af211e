#pragma once

#include "core/rewrite/draft.h"

#include <set>

namespace tensorstep {

struct FloatedNodes {
    int converted = 0;
    /// Those with quantized operands that have no float form, as the draft numbered them before.
    std::vector<NodeId> left;
};

/// Makes nodes of the draft compute in float32, as they do under `real` numerics. Values are converted only where they
/// pass between a float node and a quantized one, and the ports stay as they are. Nodes are renumbered. The source's
/// tensors are not: one that only float nodes use becomes float32, and one that is no longer needed stays, empty.
FloatedNodes computeInFloat(Draft& draft, const std::set<NodeId>& nodes);

} // namespace tensorstep
