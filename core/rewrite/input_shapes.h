#pragma once

#include "core/base/cancel.h"
#include "core/rewrite/draft.h"

namespace tensorstep {

/// Fixes the shapes of inputs, given by tensor, and learns those of all other tensors by a run on zeros or ones. Fails
/// when a node does not take them. Returns the node that nothing here runs, if there is one: later shapes stay as they
/// were.
std::optional<NodeId> fixInputShapes(Draft& draft, int subgraph, const std::map<int, Shape>& shapes,
                                     const CancelFlag& cancel = CancelFlag::never());

} // namespace tensorstep
