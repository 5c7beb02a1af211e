#pragma once

#include "core/base/path.h"

namespace tensorstep {

/// Removes a file when this is destroyed, or before that, when a signal such as Ctrl+C ends the process.
class UnfinishedFile {
public:
    /// The file need not exist yet.
    explicit UnfinishedFile(Path path);
    ~UnfinishedFile();
    UnfinishedFile(const UnfinishedFile&) = delete;
    UnfinishedFile& operator=(const UnfinishedFile&) = delete;

    const Path& path() const { return path_; }

private:
    Path path_;
    size_t slot_ = 0;
};

/// A new temporary folder that only this user can enter. It is removed with all that it holds; after a signal, only if
/// all of that is an UnfinishedFile.
class ScratchFolder {
public:
    ScratchFolder();
    ~ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;

    const Path& path() const { return folder_.path(); }

private:
    UnfinishedFile folder_;
};

} // namespace tensorstep
