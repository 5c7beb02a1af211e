#pragma once

#include "core/runtime/interpreter.h"

#include <chrono>
#include <functional>
#include <vector>

namespace tensorstep {

/// Lets one invocation go back, and keeps it within the memory budget.
///
/// Steps are deterministic, so any step is an earlier checkpoint plus a replay. A checkpoint is a copy of the
/// Execution, which shares its tensors; one is taken every few milliseconds, and they thin out with distance from the
/// current step. Over the budget, values that no later step reads are dropped, and a replay brings them back on demand.
class History {
public:
    History(Interpreter& interpreter, int64_t memoryBudget) : interpreter_(&interpreter), budget_(memoryBudget) {}

    /// Starts a timeline at the interpreter's current execution, which is at step 0.
    void start();
    /// Call after each step that is taken on the timeline.
    void recordStep();
    /// Forgets the steps from `step` on, which is at least 1, and moves to the latest checkpoint before it.
    void rewindBefore(int64_t step);
    /// Forgets the steps after the current one.
    void forgetFuture();

    /// When the latest step was recorded, which spares a caller from reading the clock too.
    std::chrono::steady_clock::time_point lastStepTime() const { return lastStep_; }
    int64_t furthestStep() const { return furthest_; }
    /// The latest earlier step that was not inside a call made from the current depth.
    int64_t previousStepOver() const;

    /// Moves to a step that has been reached before. If cancelled, it stays at some other such step.
    void seek(int64_t step, const CancelFlag& cancel);
    /// Gives the values of dropped tensors, all from one replay, and stays at the current step.
    void recompute(std::vector<TensorId> dropped, const std::function<void(TensorId, const Tensor&)>& visit,
                   const CancelFlag& cancel);

private:
    using Clock = std::chrono::steady_clock;

    void replayStep(const CancelFlag& cancel);
    void restoreAtOrBefore(int64_t step);
    void addCheckpoint();
    void thinTo(size_t count);
    void shrinkTo(int64_t bytes);

    Interpreter* interpreter_;
    int64_t budget_;
    /// By step. The first is step 0, and is never dropped.
    std::vector<Execution> checkpoints_;
    Clock::time_point lastCheckpoint_;
    Clock::time_point lastStep_;
    /// The call depth at each step, up to a limit.
    std::vector<uint8_t> depths_;
    int64_t furthest_ = 0;
};

} // namespace tensorstep
