#include "core/flex/tensorflow/process_pool.h"

#include "core/base/text.h"
#include "core/flex/tensorflow/protocol.h"

#include <cstdlib>

namespace tensorstep::flex {

ProcessPool::ProcessPool(Path library, double timeoutSeconds)
    : library_(std::move(library)), timeoutSeconds_(timeoutSeconds)
{
    if (const char* named = std::getenv("TENSORSTEP_LIBTENSORFLOW"); library_.empty() && named != nullptr) {
        library_ = named;
    }
}

ProcessPool::~ProcessPool()
{
    // TensorFlow's destructors are slow, and do nothing that outlasts them.
    if (idle_) {
        idle_->kill();
    }
}

std::unique_ptr<foreign::HostProcess> ProcessPool::take(const CancelFlag& cancel)
{
    if (const std::scoped_lock lock(mutex_); idle_) {
        return std::move(idle_);
    }
    try {
        return start({}, cancel);
    } catch (const foreign::HostEnded&) {
        throw;
    } catch (const Error&) {
        // A build may bring a newer C++ runtime than the system's, which the host then has to start with. A link
        // namespace is no way around that: its C library frees what ours allocated when it reuses a thread's stack.
        std::error_code error;
        const Path folder = std::filesystem::canonical(library_, error).parent_path();
        if (error || !std::filesystem::exists(folder / "libstdc++.so.6", error)) {
            throw;
        }
        return start({folder}, cancel);
    }
}

std::unique_ptr<foreign::HostProcess> ProcessPool::start(std::vector<Path> libraryFolders,
                                                         const CancelFlag& cancel) const
{
    auto process = std::make_unique<foreign::HostProcess>(
        library_.empty() ? "TensorFlow" : fmt::format("TensorFlow ({})", printable(library_.string())),
        ChildLaunch{.arguments = {"tensorflow"}, .libraryFolders = std::move(libraryFolders)});
    process->call(foreign::Message::of(Request::Load, library_.string()), "its initializers", forLoading(cancel));
    return process;
}

void ProcessPool::giveBack(std::unique_ptr<foreign::HostProcess> process)
{
    if (const std::scoped_lock lock(mutex_); !idle_ && process->isUsable()) {
        idle_ = std::move(process);
        return;
    }
    process->kill();
}

} // namespace tensorstep::flex
