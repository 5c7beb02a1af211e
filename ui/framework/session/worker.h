#pragma once

#include "core/debug/debugger.h"

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace tensorstep::ui {

/// The one thread that owns the Debugger. Commands run in order; a request goes ahead of them, and is served between
/// the slices of a run too. Tasks must not throw.
class Worker {
public:
    /// Touched only by tasks.
    struct Target {
        Engine engine;
        /// Null without a model.
        std::unique_ptr<Debugger> debugger;
        /// The latest one sent to the window.
        SnapshotPtr snapshot;

        bool holds(const ModelPtr& model) const { return debugger && debugger->loaded().model() == model; }
    };
    using Task = std::function<void(Target&)>;

    Worker();
    ~Worker();

    void command(Task task) { enqueue(commands_, std::move(task)); }
    void request(Task task) { enqueue(requests_, std::move(task)); }
    /// For a long command to call now and then.
    void serveRequests();
    /// Waits for the task in progress, and drops the others.
    void stop();

private:
    void enqueue(std::deque<Task>& queue, Task task);
    void loop();

    std::mutex mutex_;
    std::condition_variable wake_;
    std::deque<Task> commands_;
    std::deque<Task> requests_;
    bool stopping_ = false;
    Target target_;
    std::thread thread_;
};

} // namespace tensorstep::ui
