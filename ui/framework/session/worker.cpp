#include "ui/framework/session/worker.h"

#include <utility>

namespace tensorstep::ui {

Worker::Worker() : thread_([this] { loop(); }) {}

Worker::~Worker()
{
    stop();
}

void Worker::stop()
{
    {
        const std::scoped_lock lock(mutex_);
        stopping_ = true;
        commands_.clear();
        requests_.clear();
    }
    wake_.notify_one();
    if (thread_.joinable()) {
        thread_.join();
    }
}

void Worker::enqueue(std::deque<Task>& queue, Task task)
{
    {
        const std::scoped_lock lock(mutex_);
        if (!stopping_) {
            queue.push_back(std::move(task));
        }
    }
    wake_.notify_one();
}

void Worker::serveRequests()
{
    std::unique_lock lock(mutex_);
    const std::deque<Task> waiting = std::exchange(requests_, {});
    lock.unlock();
    for (const Task& task : waiting) {
        task(target_);
    }
}

void Worker::loop()
{
    while (true) {
        std::unique_lock lock(mutex_);
        wake_.wait(lock, [this] { return stopping_ || !commands_.empty() || !requests_.empty(); });
        if (stopping_) {
            break;
        }
        std::deque<Task>& queue = requests_.empty() ? commands_ : requests_;
        const Task task = std::move(queue.front());
        queue.pop_front();
        lock.unlock();
        task(target_);
    }
    target_.debugger = nullptr;
}

} // namespace tensorstep::ui
