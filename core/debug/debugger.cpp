// Invocations, runs and values. Edits are in debugger_edits.cpp.

#include "core/debug/debugger.h"

#include "core/base/text.h"

namespace tensorstep {

Debugger::Debugger(ModelPtr model, const EngineOptions& options)
    : Debugger(std::move(model), makeResolver(options), options)
{}

Debugger::Debugger(ModelPtr model, const Resolver& resolver, const EngineOptions& options)
    : model_(std::move(model)),
      interpreter_(model_, resolver,
                   {.threads = options.threads,
                    .seed = options.seed,
                    .numerics = options.numerics,
                    .foldingBytes = options.memoryBudget / 2}),
      history_(interpreter_, options.memoryBudget)
{}

SnapshotPtr Debugger::snapshot() const
{
    return std::make_shared<const Snapshot>(Snapshot{.model = model_,
                                                     .entry = entry_,
                                                     .execution = execution(),
                                                     .stop = stop_,
                                                     .furthestStep = history_.furthestStep(),
                                                     .invocation = invocation_,
                                                     .edits = edits_,
                                                     .stale = stale_});
}

void Debugger::begin(int subgraph, std::vector<Tensor> inputs)
{
    if (hasBegun()) {
        std::erase_if(edits_, [](const Edit& edit) { return edit.writtenAt.has_value(); });
        applyOverrides();
    }
    entry_ = subgraph;
    inputs_ = std::move(inputs);
    stale_ = nullptr;
    beginTimeline();
}

void Debugger::invokeAgain(int subgraph, std::vector<Tensor> inputs)
{
    origin_.state = execution().state;
    origin_.stateDependsOnSupplied = execution().stateDependsOnSupplied;
    ++invocation_;
    begin(subgraph, std::move(inputs));
}

void Debugger::restart()
{
    origin_ = {};
    invocation_ = 1;
    stale_ = nullptr;
    if (hasBegun()) {
        beginTimeline();
    }
}

void Debugger::takeOver(const Debugger& previous, std::vector<Tensor> inputs, const CancelFlag& cancel)
{
    interpreter_.adoptResourceIds(previous.interpreter_);
    origin_ = previous.origin_;
    invocation_ = previous.invocation_;
    begin(previous.entry_, std::move(inputs));
    replayUntilAffected({}, previous.execution().step, cancel);
}

void Debugger::beginTimeline()
{
    interpreter_.restore(origin_);
    breakpoints_.forgetHitsFrom(0);
    interpreter_.begin(inputs_, entry_);
    history_.start();
    settle(StopReason::Stepped);
}

const Stop& Debugger::run(const Goal& goal, const CancelFlag& cancel)
{
    startRun(goal);
    while (stop_.reason == StopReason::Running) {
        proceed(std::chrono::hours(1), cancel);
    }
    return stop_;
}

void Debugger::startRun(const Goal& goal)
{
    require(hasBegun(), "the model has no inputs yet");
    goalBreakpoint_ = {};
    if (goal.until) {
        goalBreakpoint_.set({*goal.until});
    }
    goal_ = goal;
    goalDepth_ = execution().frames.size();
    // A run leaves the place where it stands, except that a fresh invocation has not stopped at its first node yet.
    const bool fresh = execution().step == 0 && stop_.reason == StopReason::Stepped &&
                       (goal.kind == Goal::Kind::End || goal.kind == Goal::Kind::FlexOrNull);
    stop_ = {StopReason::Running};
    if (interpreter_.finished()) {
        settle(StopReason::Finished);
    } else if (const std::optional<NodeId> next = nodeAboutToRun()) {
        stopsBefore(*next, !fresh);
    }
}

void Debugger::proceed(std::chrono::steady_clock::duration slice, const CancelFlag& cancel)
{
    const auto deadline = std::chrono::steady_clock::now() + slice;
    try {
        while (stop_.reason == StopReason::Running && advance(cancel) && std::chrono::steady_clock::now() < deadline) {
        }
    } catch (const Cancelled&) {
        settle(StopReason::Paused);
    }
}

/// Takes one step, and returns whether the run goes on.
bool Debugger::advance(const CancelFlag& cancel)
{
    cancel.throwIfRequested();
    if (execution().step >= stepLimit_) {
        settle(StopReason::StepLimit);
        stop_.message = fmt::format("gave up at {} after {}: a loop may never end",
                                    describe(*stop_.node, model_->codeOf(*stop_.node)), countOf(stepLimit_, "step"));
        return false;
    }
    const auto [fault, completed] = interpreter_.step(cancel);
    if (fault) {
        stop_ = {fault->isNull ? StopReason::NullRegistration : StopReason::Error, fault->message, fault->node,
                 fault->tensor, fault->element};
        return false;
    }
    std::optional<Stop> hit;
    if (completed) {
        if (observer_) {
            observer_(*completed);
        }
        hit = breakpoints_.afterNode(*model_, *completed, execution());
        std::optional<Stop> wanted = goalBreakpoint_.afterNode(*model_, *completed, execution());
        if (wanted || !goal_.useBreakpoints) {
            hit = std::move(wanted);
        }
    }
    history_.recordStep();
    if (hit) {
        stop_ = std::move(*hit);
    } else if (const std::optional<NodeId> next = nodeAboutToRun(); next && stopsBefore(*next, false)) {
        return false;
    } else if (interpreter_.finished() || goalReached()) {
        settle(StopReason::Stepped);
    }
    return stop_.reason == StopReason::Running;
}

std::optional<NodeId> Debugger::nodeAboutToRun() const
{
    const NodeId id{execution().frames.back().subgraph, execution().frames.back().next};
    return model_->contains(id) ? std::optional(id) : std::nullopt;
}

/// When `leaving`, only counts the hits of the place.
bool Debugger::stopsBefore(NodeId id, bool leaving)
{
    std::optional<Stop> hit = breakpoints_.beforeNode(*model_, id, execution().step);
    if (leaving) {
        return false;
    }
    if (!hit || !goal_.useBreakpoints) {
        hit = goalBreakpoint_.beforeNode(*model_, id, execution().step);
    }
    if (!hit && goal_.kind == Goal::Kind::FlexOrNull && model_->codeOf(id).isFlex()) {
        hit = {StopReason::Breakpoint, "stopped before the Flex " + describe(id, model_->codeOf(id)), id};
    }
    if (hit) {
        stop_ = std::move(*hit);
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
    if (interpreter_.finished()) {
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
    seek(history_.previousStepOver(), cancel);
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
        if (execution().slot(id).isDropped()) {
            dropped.push_back(id);
        } else if (const Tensor value = interpreter_.value(id)) {
            visit(id, value);
        }
    }
    if (!dropped.empty()) {
        history_.recompute(std::move(dropped), visit, cancel);
    }
}

} // namespace tensorstep
