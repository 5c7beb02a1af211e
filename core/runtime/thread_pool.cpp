// Each thread has a share of neighbouring tasks, so that from node to node it keeps to the part of the image that is
// in its cache. When its own share is done it takes tasks from the far end of the others.
//
// The caller waits only for tasks that have begun, never for a thread to turn up. That is why this is not pthreadpool,
// which stalls at every node while one of its threads has no core, as when the window is busy.

#include "core/runtime/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace tensorstep {
namespace {

/// Longer than the gap between two nodes, because waking a thread takes as long as a small node.
constexpr std::chrono::microseconds kStayAwake{500};
constexpr int64_t kMostTasks = int64_t{1} << 31;

/// Tasks [first, end) that nobody has taken, in one word.
class alignas(128) Share {
public:
    void assign(uint64_t first, uint64_t end) { range_.store(first << kBits | end, std::memory_order_release); }

    std::optional<int64_t> take(bool fromFront)
    {
        uint64_t range = range_.load(std::memory_order_relaxed);
        while (range >> kBits < (range & kEndMask)) {
            const uint64_t rest = fromFront ? range + kEndMask + 1 : range - 1;
            if (range_.compare_exchange_weak(range, rest, std::memory_order_acquire, std::memory_order_relaxed)) {
                return fromFront ? range >> kBits : rest & kEndMask;
            }
        }
        return std::nullopt;
    }

private:
    static constexpr int kBits = 32;
    static constexpr uint64_t kEndMask = (uint64_t{1} << kBits) - 1;

    std::atomic<uint64_t> range_ = 0;
};

/// Polls for a few microseconds, and then offers the core to whoever else needs it.
template <class Condition>
bool becomesTrueSoon(const Condition& condition)
{
    constexpr int kPolls = 8000;
    for (int poll = 0; poll < kPolls; ++poll) {
        if (condition()) {
            return true;
        }
    }
    std::this_thread::yield();
    return false;
}

} // namespace

class ThreadPool::Team {
public:
    explicit Team(int threads) : shares_(threads) {}
    Team(const Team&) = delete;
    Team& operator=(const Team&) = delete;

    ~Team()
    {
        stopping_ = true;
        announce();
    }

    void run(int64_t first, int64_t count, const std::function<void(int64_t)>& task)
    {
        while (helpers_.size() + 1 < shares_.size()) {
            helpers_.emplace_back([this, index = helpers_.size() + 1] { help(index); });
        }
        task_ = &task;
        first_ = first;
        unfinished_.store(count, std::memory_order_relaxed);
        for (size_t index = 0; index < shares_.size(); ++index) {
            shares_[index].assign(count * index / shares_.size(), count * (index + 1) / shares_.size());
        }
        announce();
        work(0);
        while (!becomesTrueSoon([&] { return unfinished_.load(std::memory_order_acquire) == 0; })) {
        }
    }

private:
    void announce()
    {
        ++round_;
        if (sleepers_ > 0) {
            const std::scoped_lock lock(mutex_);
            wake_.notify_all();
        }
    }

    /// A helper that comes late may find the next round's tasks, which is as good: it reads `task_` after taking one.
    void work(size_t own)
    {
        int64_t done = 0;
        for (size_t offset = 0; offset < shares_.size(); ++offset) {
            while (const std::optional<int64_t> index = shares_[(own + offset) % shares_.size()].take(offset == 0)) {
                (*task_)(first_ + *index);
                ++done;
            }
        }
        unfinished_.fetch_sub(done, std::memory_order_release);
    }

    void help(size_t own)
    {
        for (uint64_t seen = round_; !stopping_; seen = nextRound(seen)) {
            work(own);
        }
    }

    uint64_t nextRound(uint64_t seen)
    {
        const auto announced = [&] { return round_ != seen; };
        const auto bedtime = std::chrono::steady_clock::now() + kStayAwake;
        while (!becomesTrueSoon(announced)) {
            if (std::chrono::steady_clock::now() > bedtime) {
                std::unique_lock lock(mutex_);
                ++sleepers_;
                wake_.wait(lock, announced);
                --sleepers_;
            }
        }
        return round_;
    }

    std::vector<Share> shares_;
    const std::function<void(int64_t)>* task_ = nullptr;
    int64_t first_ = 0;
    std::atomic<int64_t> unfinished_ = 0;
    std::atomic<uint64_t> round_ = 0;
    std::atomic<int> sleepers_ = 0;
    std::atomic<bool> stopping_ = false;
    std::mutex mutex_;
    std::condition_variable wake_;
    /// Last, so that they are joined first.
    std::vector<std::jthread> helpers_;
};

ThreadPool::ThreadPool(int threads) : threads_(threads) {}

ThreadPool::~ThreadPool() = default;

void ThreadPool::forEach(int64_t count, const std::function<void(int64_t)>& task)
{
    if (threads_ < 2 || count < 2) {
        for (int64_t index = 0; index < count; ++index) {
            task(index);
        }
        return;
    }
    if (!team_) {
        team_ = std::make_unique<Team>(threads_);
    }
    for (int64_t first = 0; first < count; first += kMostTasks) {
        team_->run(first, std::min(count - first, kMostTasks), task);
    }
}

} // namespace tensorstep
