#pragma once

#include "core/debug/breakpoint_checker.h"
#include "core/debug/goal.h"
#include "core/debug/history.h"
#include "core/debug/snapshot.h"
#include "core/scenario/engine.h"

#include <chrono>

namespace tensorstep {

/// Stepping, breakpoints, going back and edits, over one Interpreter. Used by one thread at a time; others get
/// snapshots. Methods that take a CancelFlag stop early, as paused, and do not throw Cancelled, except those that read
/// values.
class Debugger {
public:
    /// Throws an Error when a plugin cannot be loaded. Nothing can run before `begin`.
    Debugger(ModelPtr model, const EngineOptions& options);
    Debugger(ModelPtr model, const Resolver& resolver, const EngineOptions& options);

    const Model& model() const { return *model_; }
    SupportTable supportTable() const { return interpreter_.supportTable(); }
    const Execution& execution() const { return interpreter_.execution(); }
    const Stop& stop() const { return stop_; }
    SnapshotPtr snapshot() const;

    /// Starts the current invocation over, on these inputs. Edits of computed values are dropped with them.
    void begin(int subgraph, std::vector<Tensor> inputs);
    /// Starts a further invocation, from the state that the current one has reached.
    void invokeAgain(int subgraph, std::vector<Tensor> inputs);
    /// Resets the state, and goes to the start. Edits stay.
    void restart();
    /// Takes the place of a debugger of the same model with other kernels: begins from the state that it began from,
    /// and runs up to its step, as far as these kernels get.
    void takeOver(const Debugger& previous, std::vector<Tensor> inputs, const CancelFlag& cancel = CancelFlag::never());
    bool hasBegun() const { return !execution().frames.empty(); }

    void setBreakpoints(const std::vector<Breakpoint>& breakpoints) { breakpoints_.set(breakpoints); }
    /// An invocation stops for good at this step.
    void setStepLimit(int64_t steps) { stepLimit_ = steps; }
    /// Told of each node that a run finishes, while its outputs are certainly in memory. Replays are silent.
    void setObserver(std::function<void(NodeId)> observer) { observer_ = std::move(observer); }

    const Stop& run(const Goal& goal = {}, const CancelFlag& cancel = CancelFlag::never());
    /// The same in slices, so that other commands can come between: `proceed` while the stop's reason is Running.
    void startRun(const Goal& goal);
    void proceed(std::chrono::steady_clock::duration slice, const CancelFlag& cancel);

    /// Undoes a step; a node that called subgraphs is undone as a whole, as stepping over ran it.
    void stepBack(const CancelFlag& cancel = CancelFlag::never());
    /// Moves along the timeline, clamped to the steps reached so far.
    void seek(int64_t step, const CancelFlag& cancel = CancelFlag::never());

    /// A tensor's value now: computed, recomputed, supplied or constant. Empty when it has none yet.
    Tensor value(TensorId id, const CancelFlag& cancel = CancelFlag::never());
    /// Visits those of `tensors` that have a value, in any order, with at most one replay.
    void forEachValue(const std::vector<TensorId>& tensors, const std::function<void(TensorId, const Tensor&)>& visit,
                      const CancelFlag& cancel = CancelFlag::never());

    /// Replaces a constant or the value that a tensor has now, or supplies one that is not computed yet.
    /// Goes back to the first node that it affects, if that has run.
    void edit(TensorId id, const Tensor& value, const CancelFlag& cancel = CancelFlag::never());
    /// Makes these the edits, as for undo and redo.
    void setEdits(std::vector<Edit> edits, const CancelFlag& cancel = CancelFlag::never());
    const std::vector<Edit>& edits() const { return edits_; }

private:
    std::optional<NodeId> nodeAboutToRun() const;
    bool advance(const CancelFlag& cancel);
    bool stopsBefore(NodeId id, bool leaving);
    bool goalReached() const;
    void settle(StopReason reason);

    void beginTimeline();
    void applyOverrides();
    void markStale(const std::vector<Edit>& changed);
    bool isAboutToUse(const Edit& edit) const;
    void replayUntilAffected(const std::vector<Edit>& changed, int64_t limit, const CancelFlag& cancel);

    ModelPtr model_;
    Interpreter interpreter_;
    History history_;
    BreakpointChecker breakpoints_;
    std::function<void(NodeId)> observer_;
    int64_t stepLimit_ = std::numeric_limits<int64_t>::max();

    int entry_ = 0;
    std::vector<Tensor> inputs_;
    /// Holds only the state with which the invocation began.
    Execution origin_;
    int invocation_ = 1;

    Goal goal_;
    BreakpointChecker goalBreakpoint_;
    size_t goalDepth_ = 0;
    Stop stop_;

    std::vector<Edit> edits_;
    std::shared_ptr<const std::map<int, std::vector<bool>>> stale_;
};

} // namespace tensorstep
