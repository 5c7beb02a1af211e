#pragma once

#include "core/base/path.h"
#include "core/foreign/host_process.h"

#include <mutex>

namespace tensorstep::flex {

/// Starts processes for one libtensorflow, and keeps an idle one, because loading is slow. Thread-safe.
class ProcessPool {
public:
    /// An empty path means TENSORSTEP_LIBTENSORFLOW as it is now, and then the loader's path.
    ProcessPool(Path library, double timeoutSeconds);
    ~ProcessPool();
    ProcessPool(const ProcessPool&) = delete;
    ProcessPool& operator=(const ProcessPool&) = delete;

    foreign::Patience forKernels(const CancelFlag& cancel) const { return {timeoutSeconds_, &cancel}; }
    foreign::Patience forLoading(const CancelFlag& cancel) const { return forKernels(cancel).forLoading(10); }

    /// When the library cannot be loaded, the Error says how to get it.
    std::unique_ptr<foreign::HostProcess> take(const CancelFlag& cancel);
    void giveBack(std::unique_ptr<foreign::HostProcess> process);

private:
    std::unique_ptr<foreign::HostProcess> start(std::vector<Path> libraryFolders, const CancelFlag& cancel) const;

    Path library_;
    double timeoutSeconds_;
    std::mutex mutex_;
    std::unique_ptr<foreign::HostProcess> idle_;
};

} // namespace tensorstep::flex
