#include "core/debug/workspace_move.h"

#include "core/scenario/changes.h"

namespace tensorstep {

Workspace movedTo(Workspace workspace, const ModelPtr& model)
{
    const ModelPtr from = workspace.scenario.model;
    if (from == model) {
        return workspace;
    }
    workspace.scenario = movedTo(std::move(workspace.scenario), model);
    workspace.position.step = 0;
    std::erase_if(workspace.watches, [&](TensorId id) { return !counterpartOf(id, from, model); });
    std::erase_if(workspace.breakpoints, [&](const Breakpoint& each) {
        return (each.node && !counterpartOf(*each.node, from, model)) ||
               (each.tensor && !counterpartOf(*each.tensor, from, model));
    });
    for (Breakpoint& each : workspace.breakpoints) {
        each.node = each.node ? counterpartOf(*each.node, from, model) : std::nullopt;
    }
    return workspace;
}

} // namespace tensorstep
