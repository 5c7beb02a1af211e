// Runs, moves and values. Changes of the scenario are in debugger_changes.cpp.

#include "core/debug/debugger.h"

namespace tensorstep {
namespace {

Stop stopFor(const Fault& fault)
{
    const StopReason reason = fault.isStepLimit ? StopReason::StepLimit
                              : fault.isNull    ? StopReason::NullRegistration
                                                : StopReason::Error;
    return {reason, fault.message, fault.node, fault.tensor, fault.element};
}

} // namespace

Debugger::Debugger(LoadedScenario scenario)
    : player_(std::make_unique<Player>(std::move(scenario))), history_(interpreter(), player_->bytesToKeep())
{}

SnapshotPtr Debugger::snapshot() const
{
    return std::make_shared<const Snapshot>(Snapshot{.model = loaded().model(),
                                                     .entry = loaded().at(player_->invocation()).subgraph,
                                                     .execution = execution(),
                                                     .stop = stop_,
                                                     .furthestStep = history_.furthestStep(),
                                                     .loaded = loaded(),
                                                     .invocation = player_->invocation(),
                                                     .inputs = player_->inputs(),
                                                     .stale = stale_});
}

void Debugger::begin()
{
    if (!hasBegun()) {
        beginInvocation({});
        settle(StopReason::Stepped);
    }
}

void Debugger::beginInvocation(Origin origin)
{
    player_->begin(std::move(origin));
    player_->leaveOrigin();
    breakpoints_.beginInvocation(player_->invocation());
    goalBreakpoint_.beginInvocation(player_->invocation());
    history_.start();
}

/// A frame that cannot be read, or a fed value that does not fit, stops the run at the end of the invocation before.
bool Debugger::beginNext()
{
    try {
        beginInvocation(player_->next());
        return true;
    } catch (const Error& error) {
        stop_ = {StopReason::Error, inInvocation(error.what(), loaded(), player_->invocation() + 1)};
        return false;
    }
}

const Stop& Debugger::run(const Goal& goal, const CancelFlag& cancel)
{
    startRun(goal);
    while (stop_.reason == StopReason::Running) {
        proceed(std::chrono::hours(1), cancel);
    }
    return stop_;
}

void Debugger::freeKernels()
{
    if (const std::vector<Fault> faults = interpreter().freeKernels();
        !faults.empty() && stop_.reason != StopReason::Error) {
        stopAt(stopFor(faults.front()));
    }
}

void Debugger::startRun(const Goal& goal)
{
    begin();
    goalBreakpoint_ = {};
    goalBreakpoint_.beginInvocation(player_->invocation());
    if (goal.until) {
        goalBreakpoint_.set({*goal.until});
    }
    goal_ = goal;
    goalDepth_ = execution().frames.size();
    const bool isStep =
        goal.kind == Goal::Kind::StepInto || goal.kind == Goal::Kind::StepOver || goal.kind == Goal::Kind::StepOut;
    // A run leaves the place where it stands, except that a fresh invocation has not stopped at its first node yet.
    const bool fresh = execution().step == 0 && stop_.reason == StopReason::Stepped && !isStep;
    stop_ = {StopReason::Running};
    if (interpreter().finished() && isStep && player_->hasNext()) {
        if (beginNext()) {
            settle(StopReason::Stepped);
        }
    } else if (interpreter().finished()) {
        goesOnAfterInvocation();
    } else if (const std::optional<NodeId> next = nodeAboutToRun()) {
        stopsBefore(*next, !fresh);
    }
}

void Debugger::proceed(std::chrono::steady_clock::duration slice, const CancelFlag& cancel)
{
    const auto deadline = std::chrono::steady_clock::now() + slice;
    try {
        while (stop_.reason == StopReason::Running && advance(cancel) && history_.lastStepTime() < deadline) {
        }
    } catch (const Cancelled&) {
        settle(StopReason::Paused);
    }
}

/// Takes one step, and returns whether the run goes on.
bool Debugger::advance(const CancelFlag& cancel)
{
    cancel.throwIfRequested();
    if (runningNode_ != nullptr && !interpreter().finished()) {
        runningNode_->store(interpreter().nextNode(), std::memory_order_relaxed);
    }
    const auto [fault, completed] = interpreter().step(cancel);
    if (fault) {
        stopAt(stopFor(*fault));
        return false;
    }
    std::optional<Stop> hit;
    if (completed) {
        if (observer_.afterNode) {
            observer_.afterNode(*completed);
        }
        hit = breakpoints_.afterNode(model(), *completed, execution());
        std::optional<Stop> wanted = goalBreakpoint_.afterNode(model(), *completed, execution());
        if (wanted || !goal_.useBreakpoints) {
            hit = std::move(wanted);
        }
    }
    history_.recordStep();
    if (interpreter().finished() && observer_.finished) {
        observer_.finished();
    }
    if (hit) {
        stopAt(std::move(*hit));
    } else if (interpreter().finished()) {
        return goesOnAfterInvocation();
    } else if (const std::optional<NodeId> next = nodeAboutToRun();
               !(next && stopsBefore(*next, false)) && goalReached()) {
        settle(StopReason::Stepped);
    }
    return stop_.reason == StopReason::Running;
}

bool Debugger::goesOnAfterInvocation()
{
    stale_ = nullptr;
    if (!player_->hasNext() || (goal_.kind != Goal::Kind::End && goal_.kind != Goal::Kind::FlexOrNull)) {
        settle(StopReason::Finished);
        return false;
    }
    if (!beginNext()) {
        return false;
    }
    const std::optional<NodeId> first = nodeAboutToRun();
    return !first || !stopsBefore(*first, false);
}

void Debugger::stopAt(Stop stop)
{
    stop_ = std::move(stop);
    stop_.message = inInvocation(stop_.message, loaded(), player_->invocation());
}

std::optional<NodeId> Debugger::nodeAboutToRun() const
{
    const NodeId id{execution().frames.back().subgraph, execution().frames.back().next};
    return model().contains(id) ? std::optional(id) : std::nullopt;
}

/// When `leaving`, only counts the hits of the place.
bool Debugger::stopsBefore(NodeId id, bool leaving)
{
    std::optional<Stop> hit = breakpoints_.beforeNode(model(), id, execution().step);
    if (leaving) {
        return false;
    }
    if (!hit || !goal_.useBreakpoints) {
        hit = goalBreakpoint_.beforeNode(model(), id, execution().step);
    }
    if (!hit && goal_.kind == Goal::Kind::FlexOrNull && model().codeOf(id).isFlex()) {
        hit = {StopReason::Breakpoint, "stopped before the Flex " + describe(id, model().codeOf(id)), id};
    }
    if (hit) {
        stopAt(std::move(*hit));
    }
    return hit.has_value();
}

bool Debugger::goalReached() const
{
    switch (goal_.kind) {
    case Goal::Kind::StepInto: return true;
    case Goal::Kind::StepOver: return execution().frames.size() <= goalDepth_;
    case Goal::Kind::StepOut: return execution().frames.size() < goalDepth_;
    default: return false;
    }
}

void Debugger::settle(StopReason reason)
{
    if (interpreter().finished()) {
        stop_ = {StopReason::Finished};
        stale_ = nullptr;
        return;
    }
    const std::vector<Frame>& frames = execution().frames;
    const Frame& frame = nodeAboutToRun() ? frames.back() : frames[frames.size() - 2];
    stop_ = {.reason = reason, .node = NodeId{frame.subgraph, frame.next}};
}

void Debugger::stepBack(const CancelFlag& cancel)
{
    if (execution().step == 0 && player_->invocation() > 0) {
        goTo({player_->invocation() - 1, kLastStep}, cancel);
    } else {
        seek(history_.previousStepOver(), cancel);
    }
}

void Debugger::rewindFor(NodeId id, const CancelFlag& cancel)
{
    const Frame* frame = execution().frameOf(id.subgraph);
    if (frame != nullptr && id.node <= frame->next && nodeAboutToRun() != id) {
        seek(frame->enteredAt, cancel);
    }
}

/// Steps silently, and settles where that ends. Returns whether it arrived or came to the end of the invocation.
bool Debugger::replayUntil(const std::function<bool()>& arrived, const CancelFlag& cancel)
{
    try {
        while (!interpreter().finished() && !arrived()) {
            cancel.throwIfRequested();
            if (const std::optional<Fault> fault = interpreter().step(cancel).fault) {
                stopAt(stopFor(*fault));
                return false;
            }
            history_.recordStep();
        }
    } catch (const Cancelled&) {
        settle(StopReason::Paused);
        return false;
    }
    settle(StopReason::Stepped);
    return true;
}

/// Runs on to the start of a later invocation, and returns whether it got there.
bool Debugger::reach(int64_t invocation, const CancelFlag& cancel)
{
    while (player_->invocation() < invocation) {
        if (!replayUntil([] { return false; }, cancel) || !beginNext()) {
            return false;
        }
    }
    return true;
}

void Debugger::goTo(Moment target, const CancelFlag& cancel)
{
    target.invocation = std::clamp<int64_t>(target.invocation, 0, loaded().invocationCount() - 1);
    if (!hasBegun() || target.invocation != player_->invocation()) {
        stale_ = nullptr;
        Origin origin = loaded().origins().atOrBefore(target.invocation);
        if (!hasBegun() || player_->invocation() > target.invocation || player_->invocation() < origin.invocation) {
            beginInvocation(std::move(origin));
        }
        if (!reach(target.invocation, cancel)) {
            return;
        }
    }
    seek(target.step, cancel);
    replayUntil([&] { return execution().step >= target.step; }, cancel);
}

void Debugger::seek(int64_t step, const CancelFlag& cancel)
{
    if (!hasBegun()) {
        return;
    }
    try {
        history_.seek(std::clamp<int64_t>(step, 0, history_.furthestStep()), cancel);
        settle(StopReason::Stepped);
    } catch (const Cancelled&) {
        settle(StopReason::Paused);
    } catch (const Error&) {
        history_.forgetFuture();
        settle(StopReason::Paused);
        throw;
    }
}

Tensor Debugger::value(TensorId id, const CancelFlag& cancel)
{
    Tensor found;
    forEachValue({id}, [&](TensorId, const Tensor& value) { found = value; }, cancel);
    return found;
}

void Debugger::forEachValue(const std::vector<TensorId>& tensors,
                            const std::function<void(TensorId, const Tensor&)>& visit, const CancelFlag& cancel)
{
    std::vector<TensorId> dropped;
    for (const TensorId id : tensors) {
        // A weight of a subgraph that has not been entered yet.
        const Tensor edited = execution().slot(id).isWritten() ? Tensor() : loaded().editedConstant(id);
        if (execution().slot(id).isDropped()) {
            dropped.push_back(id);
        } else if (const Tensor value = edited ? edited : interpreter().value(id)) {
            visit(id, value);
        }
    }
    if (!dropped.empty()) {
        history_.recompute(std::move(dropped), visit, cancel);
    }
}

} // namespace tensorstep
