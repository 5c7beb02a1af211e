#pragma once

#include "core/model/model.h"

namespace tensorstep {

struct ScheduleEvent {
    enum class Kind : uint8_t {
        EnterSubgraph,
        LeaveSubgraph,
        BeginNode,
        /// After the subgraphs that the node calls.
        EndNode,
        /// A call of a subgraph that has been entered and left already.
        CallAgain,
        /// A call of a subgraph that has not been left yet.
        Recurse,
    };

    Kind kind = Kind::BeginNode;
    /// The node itself, or the caller of the subgraph; none for the entry.
    std::optional<NodeId> node;
    int subgraph = 0;
};

/// The nodes of `entry` in order, with every branch and body inside the node that first calls it. Each subgraph is
/// entered once, so the length is linear in the model.
std::vector<ScheduleEvent> scheduleOf(const Model& model, int entry);

} // namespace tensorstep
