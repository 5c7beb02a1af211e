// A change of the scenario changes the past, so the run is replayed from before it, up to the first node that would
// notice.

#include "core/debug/debugger.h"

#include "core/model/links.h"

#include <utility>

namespace tensorstep {
namespace {

bool lists(const std::vector<int>& indices, int index)
{
    return std::ranges::find(indices, index) != indices.end();
}

/// Marks the finished nodes that read a changed tensor or call a changed subgraph, and those after them.
std::vector<bool> downstreamNodes(const Model& model, const Frame& frame, const std::vector<Edit>& changed,
                                  const std::vector<int>& changedSubgraphs)
{
    const Subgraph& subgraph = model.subgraphs[frame.subgraph];
    std::vector<bool> tensors(subgraph.tensors.size());
    for (const Edit& edit : changed) {
        if (edit.tensor.subgraph == frame.subgraph) {
            tensors[edit.tensor.tensor] = true;
        }
    }
    std::vector<bool> nodes(subgraph.operators.size());
    for (int node = 0; node < frame.next; ++node) {
        const Operator& op = subgraph.operators[node];
        nodes[node] = std::ranges::any_of(op.inputs, [&](int tensor) { return tensor >= 0 && tensors[tensor]; }) ||
                      std::ranges::any_of(calledSubgraphs(model, op),
                                          [&](int called) { return lists(changedSubgraphs, called); });
        for (const int tensor : op.outputs) {
            if (tensor >= 0 && nodes[node]) {
                tensors[tensor] = true;
            }
        }
    }
    return nodes;
}

/// The subgraphs that hold a changed tensor, and all that call them.
std::vector<int> subgraphsAffectedBy(const Model& model, const std::vector<Edit>& changed)
{
    std::vector<int> affected;
    std::ranges::transform(changed, std::back_inserter(affected),
                           [](const Edit& edit) { return edit.tensor.subgraph; });
    for (size_t i = 0; i < affected.size(); ++i) {
        const int callee = affected[i];
        const auto calls = [&](const Operator& op) { return lists(calledSubgraphs(model, op), callee); };
        for (int caller = 0; caller < std::ssize(model.subgraphs); ++caller) {
            if (!lists(affected, caller) && std::ranges::any_of(model.subgraphs[caller].operators, calls)) {
                affected.push_back(caller);
            }
        }
    }
    return affected;
}

} // namespace

void Debugger::change(Scenario changed, LoadedScenario::Reload reload, const CancelFlag& cancel)
{
    try {
        LoadedScenario next = loaded().with(std::move(changed), reload, cancel);
        // Inputs that cannot be made must show before anything has changed.
        if (hasBegun()) {
            const size_t item = next.itemOf(player_->invocation());
            next.inputsOf({next.firstOf(item)});
        }
        adopt(std::move(next), cancel);
    } catch (const Cancelled&) {
        return;
    }
}

void Debugger::adopt(LoadedScenario next, const CancelFlag& cancel)
{
    const LoadedScenario before = loaded();
    const Moment here = moment();
    const bool begun = hasBegun();
    const size_t item = before.itemOf(here.invocation);
    const bool sameInvocation = item < next.scenario().invocations.size() &&
                                next.firstOf(item) == before.firstOf(item) &&
                                next.scenario().invocations[item] == before.scenario().invocations[item] &&
                                here.invocation < next.firstOf(item + 1);
    const std::vector<Edit> changed =
        sameInvocation ? changedEdits(before.scenario().edits, next.scenario().edits) : std::vector<Edit>();
    std::optional<Moment> first = next.firstDifferenceFrom(before);
    if (!sameInvocation) {
        stale_ = nullptr;
    } else if (!changed.empty()) {
        markStale(changed);
    }

    const bool sameEngine = next.engine() == before.engine();
    if (sameEngine) {
        player_->replaceScenario(std::move(next));
    } else {
        player_ = std::make_unique<Player>(std::move(next));
        history_ = History(interpreter(), player_->bytesToKeep());
    }
    if (!begun || !first || first->invocation > here.invocation) {
        return;
    }
    // Supplying an output that is still to come leaves the past as it is.
    const auto isStillToCome = [&](const Edit& edit) {
        return !edit.write && edit.tensor.subgraph == before.at(0).subgraph && !model().at(edit.tensor).isConstant() &&
               !execution().slot(edit.tensor).isWritten();
    };
    Scenario unedited = scenario();
    unedited.edits = before.scenario().edits;
    if (sameEngine && here.invocation == 0 && !changed.empty() && std::ranges::all_of(changed, isStillToCome) &&
        unedited == before.scenario()) {
        first = Moment{0, here.step + 1};
    }

    const Moment target =
        sameInvocation ? here : Moment{loaded().firstOf(std::min(item, scenario().invocations.size() - 1))};
    const auto stale = stale_;
    if (sameInvocation && first->invocation == here.invocation && first->step > 0) {
        history_.rewindBefore(std::min(first->step, here.step + 1));
        breakpoints_.forgetHitsFrom(std::min(first->step, here.step + 1));
    } else if (sameEngine && first->invocation == here.invocation && target.invocation == here.invocation &&
               here.invocation > 0) {
        beginInvocation(player_->origin());
    } else {
        beginInvocation(loaded().origins().atOrBefore(target.invocation));
    }
    if (reach(target.invocation, cancel)) {
        stale_ = stale;
        replayUntil(
            [&] {
                return execution().step >= target.step ||
                       std::ranges::any_of(changed, std::bind_front(&Debugger::isAboutToUse, this));
            },
            cancel);
    }
}

void Debugger::setInvocation(const Invocation& invocation, const CancelFlag& cancel)
{
    const size_t item = loaded().itemOf(player_->invocation());
    const int64_t first = loaded().firstOf(item);
    Scenario changed = scenario();
    // The same again means that its files have changed.
    const bool same = std::exchange(changed.invocations[item], invocation) == invocation;
    std::erase_if(changed.edits, [&](const Edit& edit) { return edit.write && edit.write->invocation >= first; });
    try {
        LoadedScenario next = loaded().with(
            std::move(changed), same ? LoadedScenario::Reload::Inputs : LoadedScenario::Reload::Nothing, cancel);
        next.inputsOf({first});
        adopt(std::move(next), cancel);
    } catch (const Cancelled&) {
        return;
    }
    goTo({first}, cancel);
}

void Debugger::invokeNext(const Invocation& added, const CancelFlag& cancel)
{
    goTo({player_->invocation(), kLastStep}, cancel);
    if (!interpreter().finished()) {
        return;
    }
    if (!player_->hasNext()) {
        Scenario longer = scenario();
        longer.invocations.push_back(added);
        LoadedScenario next = loaded().with(std::move(longer));
        next.inputsOf({player_->invocation() + 1});
        adopt(std::move(next), cancel);
    }
    goTo({player_->invocation() + 1}, cancel);
}

void Debugger::restart(const CancelFlag& cancel)
{
    if (const int64_t now = player_->invocation(); !scenario().isSequence() && scenario().invocations.size() > 1) {
        Scenario single = scenario();
        single.invocations = {loaded().at(now)};
        single.resets.clear();
        std::erase_if(single.edits, [&](const Edit& edit) { return edit.write && edit.write->invocation != now; });
        for (Edit& edit : single.edits) {
            edit.write = edit.write ? std::optional(Moment{0, edit.write->step}) : std::nullopt;
        }
        change(std::move(single), {}, cancel);
    }
    if (hasBegun()) {
        stale_ = nullptr;
        beginInvocation({});
        settle(StopReason::Stepped);
    }
}

void Debugger::edit(Edit edit, const CancelFlag& cancel)
{
    if (const Slot& slot = execution().slot(edit.tensor); slot.isWritten() && !model().at(edit.tensor).isConstant()) {
        edit.write = {player_->invocation(), slot.writtenAt};
    }
    Scenario changed = scenario();
    changed.edits.push_back(std::move(edit));
    change(std::move(changed), {}, cancel);
}

void Debugger::markStale(const std::vector<Edit>& changed)
{
    std::map<int, std::vector<bool>> stale = stale_ ? *stale_ : std::map<int, std::vector<bool>>();
    const std::vector<int> affected = subgraphsAffectedBy(model(), changed);
    for (const int subgraph : affected) {
        if (const Frame* frame = execution().frameOf(subgraph)) {
            const std::vector<bool> nodes = downstreamNodes(model(), *frame, changed, affected);
            std::vector<bool>& marks = stale[subgraph];
            marks.resize(nodes.size());
            std::transform(nodes.begin(), nodes.end(), marks.begin(), marks.begin(), std::logical_or());
        }
    }
    stale_ = std::make_shared<const std::map<int, std::vector<bool>>>(std::move(stale));
}

bool Debugger::isAboutToUse(const Edit& edit) const
{
    const Frame& frame = execution().frames.back();
    if (frame.subgraph != edit.tensor.subgraph ||
        (edit.write && (edit.write->invocation != player_->invocation() || execution().step < edit.write->step))) {
        return false;
    }
    if (const std::optional<NodeId> next = nodeAboutToRun()) {
        return lists(model().at(*next).inputs, edit.tensor.tensor);
    }
    return lists(model().subgraphs[frame.subgraph].outputs, edit.tensor.tensor);
}

} // namespace tensorstep
