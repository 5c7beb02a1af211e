#include "core/runtime/thread_pool.h"

#include <pthreadpool.h>

namespace tensorstep {

ThreadPool::~ThreadPool()
{
    pthreadpool_destroy(pool_);
}

void ThreadPool::forEach(int64_t count, const std::function<void(int64_t)>& task)
{
    if (threads_ > 1 && count > 1 && pool_ == nullptr) {
        pool_ = pthreadpool_create(threads_);
    }
    using Task = std::function<void(int64_t)>;
    const auto run = [](void* context, size_t index) { (*static_cast<Task*>(context))(static_cast<int64_t>(index)); };
    pthreadpool_parallelize_1d(pool_, run, const_cast<Task*>(&task), count, 0);
}

} // namespace tensorstep
