#include "core/debug/workspace_move.h"

namespace tensorstep {
namespace {

template <class T>
void mergeValue(const T& base, const T& mine, T& theirs)
{
    if (mine != base) {
        theirs = mine;
    }
}

template <class List>
void mergeList(const List& base, const List& mine, List& theirs)
{
    if (theirs == base) {
        theirs = mine;
        return;
    }
    const auto holds = [](const List& list, const auto& item) { return std::ranges::find(list, item) != list.end(); };
    std::erase_if(theirs, [&](const auto& item) { return holds(base, item) && !holds(mine, item); });
    for (const auto& item : mine) {
        if (!holds(base, item) && !holds(theirs, item)) {
            theirs.insert(theirs.end(), item);
        }
    }
}

} // namespace

Workspace mergedWorkspace(const Workspace& base, const Workspace& mine, Workspace theirs)
{
    // Changes build on each other, so they are taken as a whole, and the rest follows them.
    const ModelPtr model = mine.scenario.model != base.scenario.model ? mine.scenario.model : theirs.scenario.model;
    if (base.scenario.model != model) {
        return mergedWorkspace(movedTo(base, model), movedTo(mine, model), movedTo(std::move(theirs), model));
    }
    const auto value = [&](auto field) { mergeValue(field(base), field(mine), field(theirs)); };
    const auto list = [&](auto field) { mergeList(field(base), field(mine), field(theirs)); };
    std::vector<PluginChoice> plugins = theirs.scenario.engine.plugins;
    mergeList(base.scenario.engine.plugins, mine.scenario.engine.plugins, plugins);
    value([](auto& workspace) -> auto& { return workspace.scenario.engine; });
    theirs.scenario.engine.plugins = std::move(plugins);
    value([](auto& workspace) -> auto& { return workspace.scenario.invocations; });
    value([](auto& workspace) -> auto& { return workspace.position; });
    value([](auto& workspace) -> auto& { return workspace.view; });
    list([](auto& workspace) -> auto& { return workspace.scenario.resets; });
    list([](auto& workspace) -> auto& { return workspace.scenario.edits; });
    list([](auto& workspace) -> auto& { return workspace.breakpoints; });
    list([](auto& workspace) -> auto& { return workspace.watches; });
    for (const auto& [subgraph, sources] : mine.spareInputs) {
        if (!base.spareInputs.contains(subgraph) || base.spareInputs.at(subgraph) != sources) {
            theirs.spareInputs[subgraph] = sources;
        }
    }
    return theirs;
}

} // namespace tensorstep
