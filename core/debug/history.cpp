#include "core/debug/history.h"

namespace tensorstep {
namespace {

constexpr auto kCheckpointInterval = std::chrono::milliseconds(5);
constexpr size_t kCheckpoints = 48;
/// So many are kept for as long as the budget is missed by no more than `kToleratedBytes`.
constexpr size_t kCheckpointsOverBudget = 3;
constexpr int64_t kToleratedBytes = int64_t{16} << 20;
/// Keeps an endless loop from filling the memory. Later steps can still be reached, one by one or by number.
constexpr int64_t kRecordedDepths = int64_t{1} << 26;

} // namespace

void History::start()
{
    checkpoints_ = {interpreter_->execution()};
    lastCheckpoint_ = Clock::now();
    depths_ = {0};
    furthest_ = 0;
}

void History::recordStep()
{
    const Execution& now = interpreter_->execution();
    furthest_ = std::max(furthest_, now.step);
    if (now.step == std::ssize(depths_) && now.step < kRecordedDepths) {
        depths_.push_back(static_cast<uint8_t>(now.frames.size() - 1));
    }
    lastStep_ = Clock::now();
    if (lastStep_ - lastCheckpoint_ > kCheckpointInterval) {
        addCheckpoint();
    }
    shrinkTo(budget_);
}

void History::rewindBefore(int64_t step)
{
    restoreAtOrBefore(step - 1);
    forgetFuture();
}

void History::forgetFuture()
{
    furthest_ = interpreter_->execution().step;
    std::erase_if(checkpoints_, [&](const Execution& checkpoint) { return checkpoint.step > furthest_; });
    depths_.resize(std::min<size_t>(depths_.size(), furthest_ + 1));
}

int64_t History::previousStepOver() const
{
    const Execution& now = interpreter_->execution();
    int64_t step = std::max<int64_t>(now.step - 1, 0);
    while (step > 0 && step < std::ssize(depths_) && depths_[step] >= now.frames.size()) {
        --step;
    }
    return step;
}

void History::seek(int64_t step, const CancelFlag& cancel)
{
    restoreAtOrBefore(step);
    while (interpreter_->execution().step < step) {
        replayStep(cancel);
        recordStep();
    }
}

void History::recompute(std::vector<TensorId> dropped, const std::function<void(TensorId, const Tensor&)>& visit,
                        const CancelFlag& cancel)
{
    // The replay cannot drop what the current step holds.
    shrinkTo(budget_ / 2);
    const Execution original = interpreter_->execution();
    const auto writtenAt = [&](TensorId id) { return original.slot(id).writtenAt; };
    std::ranges::sort(dropped, {}, writtenAt);
    try {
        int64_t justReplayed = -1;
        for (const TensorId id : dropped) {
            if (writtenAt(id) != justReplayed) {
                shrinkTo(budget_);
                // Its step is taken afresh and not yet recorded, so that nothing can have dropped the value again.
                seek(writtenAt(id) - 1, cancel);
                replayStep(cancel);
                justReplayed = writtenAt(id);
            }
            visit(id, interpreter_->execution().slot(id).value);
        }
    } catch (...) {
        interpreter_->restore(original);
        throw;
    }
    interpreter_->restore(original);
}

void History::replayStep(const CancelFlag& cancel)
{
    cancel.throwIfRequested();
    require(!interpreter_->finished(), "the run cannot be repeated: this time it ended at step {}",
            interpreter_->execution().step);
    if (const std::optional<Fault> fault = interpreter_->step(cancel).fault) {
        fail("the run cannot be repeated: this time {}", fault->message);
    }
}

/// Stays where it is when that is closer than any checkpoint.
void History::restoreAtOrBefore(int64_t step)
{
    const Execution& checkpoint = *std::prev(std::ranges::upper_bound(checkpoints_, step, {}, &Execution::step));
    const int64_t current = interpreter_->execution().step;
    if (current > step || current < checkpoint.step) {
        interpreter_->restore(checkpoint);
        lastCheckpoint_ = Clock::now();
    }
}

void History::addCheckpoint()
{
    const Execution& now = interpreter_->execution();
    const auto position = std::ranges::lower_bound(checkpoints_, now.step, {}, &Execution::step);
    if (position == checkpoints_.end() || position->step != now.step) {
        checkpoints_.insert(position, now);
        thinTo(kCheckpoints);
    }
    lastCheckpoint_ = Clock::now();
}

void History::thinTo(size_t count)
{
    const int64_t current = interpreter_->execution().step;
    // The gap that removing a checkpoint would leave, weighed against how far from the current step that is.
    const auto worth = [&](size_t i) {
        const int64_t next = i + 1 < checkpoints_.size() ? checkpoints_[i + 1].step : furthest_;
        return static_cast<double>(next - checkpoints_[i - 1].step) /
               static_cast<double>(std::abs(current - checkpoints_[i].step) + 1);
    };
    while (checkpoints_.size() > count) {
        size_t least = 1;
        for (size_t i = 2; i < checkpoints_.size(); ++i) {
            least = worth(i) < worth(least) ? i : least;
        }
        checkpoints_.erase(checkpoints_.begin() + static_cast<ptrdiff_t>(least));
    }
}

void History::shrinkTo(int64_t bytes)
{
    const auto withinBudget = [&] { return interpreter_->liveBytes() <= bytes; };
    if (withinBudget()) {
        return;
    }
    // Checkpoints share the current values, so they must let go first.
    for (Execution& checkpoint : checkpoints_) {
        interpreter_->dropDeadValues(checkpoint, [] { return false; });
    }
    Execution now = interpreter_->takeExecution();
    interpreter_->dropDeadValues(now, withinBudget);
    interpreter_->restore(std::move(now));
    const auto fewest = [&] {
        return interpreter_->liveBytes() > budget_ + kToleratedBytes ? 1 : kCheckpointsOverBudget;
    };
    while (interpreter_->liveBytes() > budget_ && checkpoints_.size() > fewest()) {
        thinTo(checkpoints_.size() - 1);
    }
}

} // namespace tensorstep
