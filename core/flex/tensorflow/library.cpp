#include "core/flex/tensorflow/library.h"

#include "core/base/text.h"
#include "core/platform/shared_library.h"

#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <future>
#include <optional>
#include <thread>
#include <utility>

namespace tensorstep::flex {
namespace {

constexpr const char* kHowToInstall = "install it with `micromamba create -p DIR -c conda-forge libtensorflow` and set "
                                      "TENSORSTEP_LIBTENSORFLOW=DIR/lib/libtensorflow.so";

SharedLibrary openLibrary()
{
    const char* chosen = std::getenv("TENSORSTEP_LIBTENSORFLOW");
    if (chosen != nullptr && *chosen != 0) {
        SharedLibrary library = SharedLibrary::loadIsolated(chosen);
        require(static_cast<bool>(library), "the TensorFlow library cannot be loaded ({}): {}",
                printable(library.failure()), kHowToInstall);
        return library;
    }
    for (const char* name : {"libtensorflow.so.2", "libtensorflow.so"}) {
        if (SharedLibrary library = SharedLibrary::loadIsolated(name)) {
            return library;
        }
    }
    fail("the TensorFlow library was not found: {}", kHowToInstall);
}

TfApi bindFunctions(const SharedLibrary& library)
{
    const auto bind = [&]<class Function>(Function& function, const char* name) {
        function = reinterpret_cast<Function>(library.find(name));
        require(function != nullptr, "the TensorFlow library has no function {}: {}", name, kHowToInstall);
    };
    TfApi api{};
    bind(api.newStatus, "TF_NewStatus");
    bind(api.statusCode, "TF_GetCode");
    bind(api.statusMessage, "TF_Message");
    bind(api.newBuffer, "TF_NewBuffer");
    bind(api.deleteBuffer, "TF_DeleteBuffer");
    bind(api.newGraph, "TF_NewGraph");
    bind(api.operatorDefinition, "TF_GraphGetOpDef");
    bind(api.allocateTensor, "TF_AllocateTensor");
    bind(api.newTensor, "TF_NewTensor");
    bind(api.deleteTensor, "TF_DeleteTensor");
    bind(api.tensorType, "TF_TensorType");
    bind(api.tensorRank, "TF_NumDims");
    bind(api.tensorExtent, "TF_Dim");
    bind(api.tensorBytes, "TF_TensorByteSize");
    bind(api.tensorData, "TF_TensorData");
    bind(api.initString, "TF_StringInit");
    bind(api.copyString, "TF_StringCopy");
    bind(api.stringData, "TF_StringGetDataPointer");
    bind(api.stringSize, "TF_StringGetSize");
    bind(api.freeString, "TF_StringDealloc");
    bind(api.newContextOptions, "TFE_NewContextOptions");
    bind(api.deleteContextOptions, "TFE_DeleteContextOptions");
    bind(api.newContext, "TFE_NewContext");
    bind(api.deleteContext, "TFE_DeleteContext");
    bind(api.newOperation, "TFE_NewOp");
    bind(api.deleteOperation, "TFE_DeleteOp");
    bind(api.setAttribute, "TFE_OpSetAttrValueProto");
    bind(api.addInput, "TFE_OpAddInput");
    bind(api.execute, "TFE_Execute");
    bind(api.newHandle, "TFE_NewTensorHandle");
    bind(api.resolveHandle, "TFE_TensorHandleResolve");
    bind(api.deleteHandle, "TFE_DeleteTensorHandle");
    api.status = api.newStatus();
    api.graph = api.newGraph();
    return api;
}

class TensorFlowThread {
public:
    /// Never destroyed, because the library cannot be unloaded.
    static TensorFlowThread& instance()
    {
        static auto* const kInstance = new TensorFlowThread;
        return *kInstance;
    }

    std::future<void> submit(TfJob job)
    {
        // Moved out, so that whatever the job holds is released here and not by the future's owner.
        std::packaged_task<void()> task([this, job = std::move(job)]() mutable { std::exchange(job, {})(api()); });
        std::future<void> done = task.get_future();
        const std::lock_guard lock(mutex_);
        tasks_.push_back(std::move(task));
        changed_.notify_all();
        return done;
    }

private:
    TensorFlowThread()
    {
        std::thread([this] { serve(); }).detach();
    }

    const TfApi& api()
    {
        if (!api_) {
            library_ = library_ ? library_ : openLibrary();
            api_ = bindFunctions(library_);
            std::atexit([] { instance().waitUntilIdle(); });
        }
        return *api_;
    }

    void serve()
    {
        for (std::unique_lock lock(mutex_);;) {
            changed_.wait(lock, [&] { return !tasks_.empty(); });
            std::packaged_task<void()>& task = tasks_.front();
            lock.unlock();
            task();
            lock.lock();
            tasks_.pop_front();
            changed_.notify_all();
        }
    }

    /// The library's static destructors must not run under a job, unless that one is stuck.
    void waitUntilIdle()
    {
        std::unique_lock lock(mutex_);
        changed_.wait_for(lock, std::chrono::seconds(5), [&] { return tasks_.empty(); });
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    /// The first stays here while it runs.
    std::deque<std::packaged_task<void()>> tasks_;
    SharedLibrary library_;
    std::optional<TfApi> api_;
};

} // namespace

void TfApi::check() const
{
    if (statusCode(status) != 0) {
        fail("TensorFlow says: {}", printable(statusMessage(status)));
    }
}

void onTensorFlowThread(TfJob job, const CancelFlag& cancel)
{
    std::future<void> done = TensorFlowThread::instance().submit(std::move(job));
    while (done.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
        cancel.throwIfRequested();
    }
    done.get();
}

void laterOnTensorFlowThread(TfJob job)
{
    TensorFlowThread::instance().submit(std::move(job));
}

} // namespace tensorstep::flex
