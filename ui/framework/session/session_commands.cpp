// Commands: each is queued on the UI thread, carried out on the worker's, and answered with a snapshot.

#include "ui/framework/session/session_private.h"

#include "ui/framework/widgets/text.h"

namespace tensorstep::ui {
namespace {

constexpr auto kSlice = std::chrono::milliseconds(33);

} // namespace

void Session::Private::Context::tell(std::function<void()> update) const
{
    QMetaObject::invokeMethod(session.owner, std::move(update), Qt::QueuedConnection);
}

void Session::Private::Context::publishSnapshot(bool stopped) const
{
    target.snapshot = debugger().snapshot();
    tell([&self = session, stopped, snapshot = target.snapshot] {
        self.take(snapshot);
        if (stopped) {
            if (self.follows) {
                self.followStop();
            }
            emit self.owner->stopped();
        }
    });
}

void Session::Private::Context::runToStop(const Goal& goal) const
{
    debugger().startRun(goal);
    debugger().proceed(kSlice, cancel);
    while (debugger().stop().reason == StopReason::Running) {
        publishSnapshot(false);
        session.worker->serveRequests();
        debugger().proceed(kSlice, cancel);
    }
}

void Session::Private::Context::stepOver(const Goal& goal, const std::map<NodeId, int>& strides) const
{
    debugger().begin();
    const Frame& frame = debugger().execution().frames.back();
    const NodeId first{frame.subgraph, frame.next};
    const int last = strides.contains(first) ? strides.at(first) : first.node;
    runToStop(goal);
    for (int node = first.node; node < last && debugger().stop().reason == StopReason::Stepped; ++node) {
        runToStop(goal);
    }
}

void Session::Private::postRaw(Kind kind, Command command)
{
    const int runs = kind == Kind::Run || kind == Kind::QuietRun ? 1 : 0;
    ++pendingCommands;
    pendingRuns += runs;
    worker->command([this, runs, cancel = interrupt, command = std::move(command)](Worker::Target& target) {
        const Context context{target, *cancel, *this};
        try {
            command(context);
        } catch (const std::exception& error) {
            context.tell([this, message = toMessage(error.what())] { emit owner->failed(message); });
        }
        runningNode.store({-1, 0}, std::memory_order_relaxed);
        context.tell([this, runs] {
            --pendingCommands;
            pendingRuns -= runs;
            emit owner->busyChanged();
        });
    });
    emit owner->busyChanged();
}

void Session::Private::post(Kind kind, Command command)
{
    if (!model) {
        return;
    }
    postRaw(kind, [kind, meantFor = model, command = std::move(command)](const Context& context) {
        if (!context.target.holds(meantFor)) {
            return;
        }
        try {
            command(context);
        } catch (...) {
            context.publishSnapshot(false);
            throw;
        }
        context.publishSnapshot(kind == Kind::Move || kind == Kind::Run);
    });
}

void Session::Private::interruptRuns()
{
    if (pendingRuns > 0) {
        owner->pause();
    }
}

void Session::Private::sendBreakpoints()
{
    worker->request([meantFor = model, all = breakpoints](Worker::Target& target) {
        if (target.holds(meantFor)) {
            target.debugger->setBreakpoints(all);
        }
    });
}

void Session::pause()
{
    std::exchange(private_->interrupt, std::make_shared<CancelFlag>())->request();
}

void Session::run(const Goal& goal)
{
    private_->post(Private::Kind::Run, [goal, strides = private_->strides](const Private::Context& context) {
        if (goal.kind == Goal::Kind::StepOver && strides) {
            context.stepOver(goal, *strides);
        } else {
            context.runToStop(goal);
        }
    });
}

void Session::setStrides(std::map<NodeId, int> strides)
{
    private_->strides = std::make_shared<std::map<NodeId, int>>(std::move(strides));
}

void Session::stepBack()
{
    private_->interruptRuns();
    private_->post(Private::Kind::Move,
                   [](const Private::Context& context) { context.debugger().stepBack(context.cancel); });
}

void Session::seek(int64_t step)
{
    // Counted as a run, so that the next seek of a dragged slider replaces it.
    private_->interruptRuns();
    private_->post(Private::Kind::Run,
                   [step](const Private::Context& context) { context.debugger().seek(step, context.cancel); });
}

void Session::goTo(Moment moment, bool stays)
{
    private_->interruptRuns();
    private_->post(stays ? Private::Kind::QuietRun : Private::Kind::Run,
                   [moment](const Private::Context& context) { context.debugger().goTo(moment, context.cancel); });
}

void Session::Private::goTo(NodeId id, bool after)
{
    interruptRuns();
    post(Kind::Run, [id, after](const Context& context) {
        Debugger& debugger = context.debugger();
        debugger.begin();
        debugger.rewindFor(id, context.cancel);
        if (debugger.snapshot()->stateOf(id) != NodeState::Next) {
            context.runToStop(
                {.kind = Goal::Kind::EndOfInvocation, .until = Breakpoint{.node = id}, .useBreakpoints = false});
        }
        if (after && debugger.snapshot()->stateOf(id) == NodeState::Next) {
            context.runToStop({.kind = Goal::Kind::StepOver, .useBreakpoints = false});
        }
    });
}

void Session::goAfter(NodeId id)
{
    private_->goTo(id, true);
}

void Session::goBefore(NodeId id)
{
    private_->goTo(id, false);
}

void Session::restart()
{
    private_->interruptRuns();
    private_->post(Private::Kind::Move,
                   [](const Private::Context& context) { context.debugger().restart(context.cancel); });
}

void Session::invokeAgain()
{
    private_->interruptRuns();
    private_->post(Private::Kind::Run, [](const Private::Context& context) {
        Invocation again = context.invocation();
        again.repeat = 1;
        context.debugger().invokeNext(again, context.cancel);
    });
}

} // namespace tensorstep::ui
