#include "core/debug/breakpoint_checker.h"

namespace tensorstep {

void BreakpointChecker::set(const std::vector<Breakpoint>& breakpoints)
{
    std::vector<Armed> armed;
    for (const Breakpoint& breakpoint : breakpoints) {
        if (const auto known = std::ranges::find(armed_, breakpoint, &Armed::breakpoint); known != armed_.end()) {
            armed.push_back(*known);
        } else if (breakpoint.enabled) {
            const bool conditional = !breakpoint.condition.empty();
            armed.push_back(
                {breakpoint, conditional ? std::optional(Condition::parse(breakpoint.condition)) : std::nullopt});
        }
    }
    armed_ = std::move(armed);
}

void BreakpointChecker::beginInvocation(int64_t invocation)
{
    invocation_ = invocation;
    forgetHitsFrom(0);
}

void BreakpointChecker::forgetHitsFrom(int64_t step)
{
    for (Armed& armed : armed_) {
        std::erase_if(armed.hits, [&](int64_t hit) { return hit >= step; });
    }
}

std::optional<Stop> BreakpointChecker::beforeNode(const Model& model, NodeId id, int64_t step)
{
    // Even an empty Stop takes as long to make as a small node does to run.
    if (armed_.empty()) {
        return std::nullopt;
    }
    std::optional<Stop> stop;
    for (Armed& armed : armed_) {
        if (!armed.breakpoint.stopsAfterNode() && armed.appliesTo(model, id, {invocation_, step}) &&
            armed.countHit(step) && !stop) {
            stop = {StopReason::Breakpoint, "stopped before " + describe(id, model.codeOf(id)), id};
        }
    }
    return stop;
}

std::optional<Stop> BreakpointChecker::afterNode(const Model& model, NodeId id, const Execution& execution)
{
    if (armed_.empty()) {
        return std::nullopt;
    }
    std::optional<Stop> stop;
    for (Armed& armed : armed_) {
        if (armed.breakpoint.stopsAfterNode() && armed.appliesTo(model, id, {invocation_, execution.step})) {
            std::optional<Stop> hit = armed.testWrites(model, id, execution);
            if (hit && armed.countHit(execution.step) && !stop) {
                stop = std::move(hit);
            }
        }
    }
    return stop;
}

bool BreakpointChecker::Armed::appliesTo(const Model& model, NodeId id, Moment now) const
{
    return breakpoint.invocation.value_or(now.invocation) == now.invocation &&
           (now.step == 0 || !breakpoint.stopsAtStart()) && breakpoint.node.value_or(id) == id &&
           (!breakpoint.tensor || breakpoint.tensor->subgraph == id.subgraph) &&
           (breakpoint.op.empty() || breakpoint.op == model.codeOf(id).name());
}

/// Returns whether this hit stops.
bool BreakpointChecker::Armed::countHit(int64_t step)
{
    const auto position = std::ranges::lower_bound(hits, step);
    if (position - hits.begin() + 1 >= breakpoint.hitCount) {
        return true;
    }
    if (position == hits.end() || *position != step) {
        hits.insert(position, step);
    }
    return false;
}

std::optional<Stop> BreakpointChecker::Armed::testWrites(const Model& model, NodeId id,
                                                         const Execution& execution) const
{
    // A variable is written by the node that has it as an input.
    const std::span<const int> candidates =
        breakpoint.tensor ? std::span(&breakpoint.tensor->tensor, 1) : std::span(model.at(id).outputs);
    for (const int tensor : candidates) {
        const TensorId written{id.subgraph, tensor};
        if (tensor < 0 || execution.slot(written).writtenAt != execution.step) {
            continue;
        }
        const std::optional<Condition::Match> match =
            condition ? condition->test(model, written, execution.slot(written).value) : Condition::Match{};
        if (match) {
            return Stop{StopReason::Breakpoint,
                        fmt::format("{} wrote {}{}{}", describe(id, model.codeOf(id)),
                                    describe(tensor, model.at(written)), condition ? ": " : "", match->evidence),
                        id, tensor, match->element};
        }
    }
    return std::nullopt;
}

} // namespace tensorstep
