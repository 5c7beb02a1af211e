#pragma once

#include "core/base/bytes.h"
#include "core/base/path.h"

#include <array>

namespace tensorstep {

/// A whole file, read-only. If the file shrinks meanwhile, the lost bytes read as zeros instead of ending the process.
/// Standard input ("-") or a pipe is read to its end first. Errors give the cause and leave naming the file to the
/// caller.
class MappedFile {
public:
    explicit MappedFile(const Path& path);
    ~MappedFile();
    MappedFile(const MappedFile&) = delete;
    MappedFile& operator=(const MappedFile&) = delete;

    ByteSpan bytes() const { return bytes_; }
    /// Whether the path now names another file, none, or this one with other contents.
    bool hasChanged() const;

private:
    void map(int descriptor, size_t size);

    Path path_;
    std::array<int64_t, 5> stamp_{};
    ByteSpan bytes_;
    /// Its place among the mappings that the signal handler knows; -1 when nothing is mapped.
    int guard_ = -1;
};

/// Lets go of the memory behind bytes of a mapped file that were read once. They stay readable. Other bytes are left
/// alone.
void releaseMappedPages(ByteSpan bytes);

} // namespace tensorstep
