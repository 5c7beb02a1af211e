#pragma once

#include "core/debug/breakpoint_checker.h"
#include "core/debug/goal.h"
#include "core/debug/history.h"
#include "core/debug/snapshot.h"
#include "core/scenario/player.h"

#include <chrono>

namespace tensorstep {

/// Stepping, breakpoints and going back, through all invocations of a scenario. Used by one thread at a time; others
/// get snapshots. Methods that take a CancelFlag stop early, as paused, and do not throw Cancelled, except those that
/// read values.
class Debugger {
public:
    explicit Debugger(LoadedScenario scenario);

    const LoadedScenario& loaded() const { return player_->loaded(); }
    const Scenario& scenario() const { return loaded().scenario(); }
    const Model& model() const { return player_->model(); }
    SupportTable supportTable() const { return player_->interpreter().supportTable(); }
    const Execution& execution() const { return player_->execution(); }
    Moment moment() const { return {player_->invocation(), execution().step}; }
    const Stop& stop() const { return stop_; }
    SnapshotPtr snapshot() const;

    /// Makes the first inputs, unless that is done. Running and moving do it too.
    void begin();
    bool hasBegun() const { return !execution().frames.empty(); }

    void setBreakpoints(const std::vector<Breakpoint>& breakpoints) { breakpoints_.set(breakpoints); }
    /// Told of what a run does, while a node's outputs are certainly in memory. Replays are silent.
    void setObserver(Player::Observer observer) { observer_ = std::move(observer); }
    /// Where other threads can read the node that a run is in, however long that takes.
    void publishRunningNodeIn(std::atomic<NodeId>& node) { runningNode_ = &node; }

    const Stop& run(const Goal& goal = {}, const CancelFlag& cancel = CancelFlag::never());
    /// The same in slices, so that other commands can come between: `proceed` while the stop's reason is Running.
    void startRun(const Goal& goal);
    void proceed(std::chrono::steady_clock::duration slice, const CancelFlag& cancel);

    /// Ends the work of all kernels. One that fails at that becomes the stop, unless the run had failed before.
    void freeKernels();

    /// Undoes a step; a node that called subgraphs is undone as a whole, as stepping over ran it.
    void stepBack(const CancelFlag& cancel = CancelFlag::never());
    /// Moves within this invocation, clamped to the steps reached so far.
    void seek(int64_t step, const CancelFlag& cancel = CancelFlag::never());
    /// Moves to any moment, or as near to it as the run gets, past all breakpoints.
    void goTo(Moment target, const CancelFlag& cancel = CancelFlag::never());
    /// Goes back, if the node has run, to the start of the call or iteration in which it last did.
    void rewindFor(NodeId id, const CancelFlag& cancel = CancelFlag::never());

    /// A tensor's value now: computed, recomputed, supplied or constant. Empty when it has none yet.
    Tensor value(TensorId id, const CancelFlag& cancel = CancelFlag::never());
    /// Visits those of `tensors` that have a value, in any order, with at most one replay.
    void forEachValue(const std::vector<TensorId>& tensors, const std::function<void(TensorId, const Tensor&)>& visit,
                      const CancelFlag& cancel = CancelFlag::never());

    /// Goes on with another scenario of the model. It stays where it is, unless the inputs there are others, or a
    /// changed edit affects a node that has run: then it goes back to that. Throws an Error, and changes nothing, when
    /// the scenario cannot be loaded.
    void change(Scenario changed, LoadedScenario::Reload reload = {}, const CancelFlag& cancel = CancelFlag::never());
    /// Replaces the item of the scenario's list that is running. Edits of its and later computed values are dropped.
    void setInvocation(const Invocation& invocation, const CancelFlag& cancel = CancelFlag::never());
    /// Ends this invocation and begins the next; after the last, one more like `added` joins the scenario.
    void invokeNext(const Invocation& added, const CancelFlag& cancel = CancelFlag::never());
    /// Goes to the start. Invocations that were added by hand are forgotten, all but the present one.
    void restart(const CancelFlag& cancel = CancelFlag::never());
    /// Adds an edit of a constant, of the value that a tensor has now, or of an output that is not computed yet.
    void edit(Edit edit, const CancelFlag& cancel = CancelFlag::never());

private:
    static constexpr int64_t kLastStep = std::numeric_limits<int64_t>::max();

    Interpreter& interpreter() const { return player_->interpreter(); }
    std::optional<NodeId> nodeAboutToRun() const;
    bool advance(const CancelFlag& cancel);
    bool goesOnAfterInvocation();
    bool stopsBefore(NodeId id, bool leaving);
    bool goalReached() const;
    void settle(StopReason reason);
    void stopAt(Stop stop);

    void beginInvocation(Origin origin);
    bool beginNext();
    bool replayUntil(const std::function<bool()>& arrived, const CancelFlag& cancel);
    bool reach(int64_t invocation, const CancelFlag& cancel);

    void adopt(LoadedScenario next, const CancelFlag& cancel);
    void markStale(const std::vector<Edit>& changed);
    bool isAboutToUse(const Edit& edit) const;

    std::unique_ptr<Player> player_;
    History history_;
    BreakpointChecker breakpoints_;
    Player::Observer observer_;
    std::atomic<NodeId>* runningNode_ = nullptr;

    Goal goal_;
    BreakpointChecker goalBreakpoint_;
    size_t goalDepth_ = 0;
    Stop stop_;
    std::shared_ptr<const std::map<int, std::vector<bool>>> stale_;
};

} // namespace tensorstep
