#pragma once

#include <cstdint>
#include <functional>

struct pthreadpool;

namespace tensorstep {

/// Threads for the inside of one kernel. They start at the first parallel call.
class ThreadPool {
public:
    /// `threads` counts the calling thread.
    explicit ThreadPool(int threads = 1) : threads_(threads) {}
    ~ThreadPool();
    ThreadPool(const ThreadPool&) = delete;
    ThreadPool& operator=(const ThreadPool&) = delete;

    int threadCount() const { return threads_; }
    /// Runs `task(0)` to `task(count - 1)` in any order, and waits for them. A task must not throw.
    void forEach(int64_t count, const std::function<void(int64_t)>& task);

private:
    int threads_;
    pthreadpool* pool_ = nullptr;
};

} // namespace tensorstep
