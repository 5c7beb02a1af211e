#pragma once

#include "core/base/path.h"
#include "core/platform/channel.h"
#include "core/platform/file_snapshot.h"

#include <optional>
#include <string>
#include <vector>

namespace tensorstep {

struct ChildLaunch {
    /// A bare name is searched for on the PATH.
    Path program;
    std::vector<std::string> arguments;
    /// Added to the loader's path.
    std::vector<Path> libraryFolders;
    /// For `child::inheritedFile`; may be null.
    const FileSnapshot* file = nullptr;
    /// Takes the place of our standard error; may be null.
    const Descriptor* output = nullptr;
};

struct ChildEnding {
    /// "crashed with SIGSEGV (Segmentation fault)", "exited with status 0"
    std::string text;
    bool isBadMemoryAccess = false;
    /// Nothing when a signal ended it.
    std::optional<int> exitStatus = {};
};

/// A program with a Channel to this one, no standard input, and our standard error for both its outputs.
/// It and the processes that it starts end with this object or this process, however that ends, and not with the
/// thread that started it.
class ChildProcess {
public:
    explicit ChildProcess(const ChildLaunch& launch);
    ~ChildProcess();
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;

    Channel& channel() { return channel_; }
    bool hasEnded() const;
    /// Kills it, unless it has ended by itself. Only the first call knows how it ended.
    ChildEnding end();

private:
    int id_ = 0;
    Channel channel_;
    /// When this closes, the system kills the child.
    Descriptor lifeline_;
};

/// Where the running program's file is.
Path programFolder();

/// For the program that a ChildProcess started. Call each once.
namespace child {

/// Fails when the program was started in another way.
Channel connectToParent();
FileSnapshot inheritedFile();
/// Prints how to attach a debugger to `subject`, and returns once one has.
void waitForDebugger(const std::string& subject);

} // namespace child
} // namespace tensorstep
