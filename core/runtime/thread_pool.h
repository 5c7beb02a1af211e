#pragma once

#include <cstdint>
#include <functional>
#include <memory>

namespace tensorstep {

/// Threads for the inside of one kernel. They start at the first parallel call. Used by one thread at a time.
class ThreadPool {
public:
    /// `threads` counts the calling thread.
    explicit ThreadPool(int threads = 1);
    ~ThreadPool();
    ThreadPool(const ThreadPool&) = delete;
    ThreadPool& operator=(const ThreadPool&) = delete;

    int threadCount() const { return threads_; }
    /// Runs `task(0)` to `task(count - 1)` in any order, and waits for them. A task must not throw.
    void forEach(int64_t count, const std::function<void(int64_t)>& task);

private:
    class Team;

    int threads_;
    std::unique_ptr<Team> team_;
};

} // namespace tensorstep
