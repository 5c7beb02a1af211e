#include "core/runtime/thread_pool.h"

#include <pthreadpool.h>

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

namespace tensorstep {
namespace {

// ThreadSanitizer cannot see the synchronization inside the library, so it is told: the caller's writes come before
// every task, and every task's before the return. Tasks stay unordered among themselves.
void release([[maybe_unused]] void* event)
{
#ifdef __SANITIZE_THREAD__
    __tsan_release(event);
#endif
}

void acquire([[maybe_unused]] void* event)
{
#ifdef __SANITIZE_THREAD__
    __tsan_acquire(event);
#endif
}

struct Job {
    /// Only their addresses matter.
    char started;
    char finished;
    const std::function<void(int64_t)>* task;
};

void runTask(void* context, size_t index)
{
    Job& job = *static_cast<Job*>(context);
    acquire(&job.started);
    (*job.task)(static_cast<int64_t>(index));
    release(&job.finished);
}

} // namespace

ThreadPool::~ThreadPool()
{
    pthreadpool_destroy(pool_);
}

void ThreadPool::forEach(int64_t count, const std::function<void(int64_t)>& task)
{
    if (threads_ > 1 && count > 1 && pool_ == nullptr) {
        pool_ = pthreadpool_create(threads_);
    }
    Job job{.task = &task};
    release(&job.started);
    pthreadpool_parallelize_1d(pool_, runTask, &job, count, 0);
    acquire(&job.finished);
}

} // namespace tensorstep
