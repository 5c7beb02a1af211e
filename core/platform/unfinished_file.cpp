#include "core/platform/unfinished_file.h"

#include "core/base/error.h"
#include "core/platform/descriptor.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <thread>

namespace tensorstep {
namespace {

/// Lock-free, for the signal handler.
std::array<std::atomic<const char*>, 256> unfinishedPaths;
std::atomic<bool> isRemoving = false;

void removeUnfinished(int signal)
{
    isRemoving = true;
    for (const auto remove : {::unlink, ::rmdir}) {
        for (const std::atomic<const char*>& slot : unfinishedPaths) {
            if (const char* path = slot) {
                remove(path);
            }
        }
    }
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

/// A signal that is ignored, or that the program handles itself, does not end it at once.
void removeOnSignals()
{
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXFSZ, SIGXCPU}) {
        struct sigaction action{};
        if (::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_DFL) {
            std::signal(signal, removeUnfinished);
        }
    }
}

std::string makeTemporaryFolder()
{
    std::string path = (std::filesystem::temp_directory_path() / "tensorstep-XXXXXX").string();
    requireSystem(::mkdtemp(path.data()) != nullptr, "make a temporary folder");
    return path;
}

} // namespace

UnfinishedFile::UnfinishedFile(Path path) : path_(std::move(path))
{
    removeOnSignals();
    for (const char* free = nullptr; !unfinishedPaths[slot_].compare_exchange_strong(free, path_.c_str());
         free = nullptr) {
        ++slot_;
        require(slot_ < unfinishedPaths.size(), "more than {} files are being written at once", slot_);
    }
}

UnfinishedFile::~UnfinishedFile()
{
    ::unlink(path_.c_str());
    unfinishedPaths[slot_] = nullptr;
    // A handler on another thread may still read the name, and then ends the process.
    while (isRemoving) {
        std::this_thread::yield();
    }
}

ScratchFolder::ScratchFolder() : folder_(makeTemporaryFolder()) {}

ScratchFolder::~ScratchFolder()
{
    std::error_code ignored;
    std::filesystem::remove_all(path(), ignored);
}

} // namespace tensorstep
