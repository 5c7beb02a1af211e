#include "core/analysis/flow/schedule.h"

#include "core/model/links.h"

namespace tensorstep {

std::vector<ScheduleEvent> scheduleOf(const Model& model, int entry)
{
    using enum ScheduleEvent::Kind;
    // What a call of each subgraph amounts to at this point of the walk.
    std::vector<ScheduleEvent::Kind> callKinds(model.subgraphs.size(), EnterSubgraph);
    std::vector<ScheduleEvent> events;
    std::vector<ScheduleEvent> pending = {{EnterSubgraph, std::nullopt, entry}};
    while (!pending.empty()) {
        ScheduleEvent event = pending.back();
        pending.pop_back();
        if (event.kind == EnterSubgraph) {
            event.kind = callKinds[event.subgraph];
        }
        events.push_back(event);
        if (event.kind == EnterSubgraph) {
            callKinds[event.subgraph] = Recurse;
            pending.push_back({LeaveSubgraph, event.node, event.subgraph});
            for (int node = static_cast<int>(model.subgraphs[event.subgraph].operators.size()); node-- > 0;) {
                pending.push_back({BeginNode, NodeId{event.subgraph, node}, event.subgraph});
            }
        } else if (event.kind == LeaveSubgraph) {
            callKinds[event.subgraph] = CallAgain;
        } else if (event.kind == BeginNode && event.node) {
            pending.push_back({EndNode, event.node, event.subgraph});
            const std::vector<int> called = calledSubgraphs(model, model.at(*event.node));
            for (size_t i = called.size(); i-- > 0;) {
                pending.push_back({EnterSubgraph, event.node, called[i]});
            }
        }
    }
    return events;
}

} // namespace tensorstep
