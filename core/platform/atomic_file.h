#pragma once

#include "core/base/bytes.h"
#include "core/base/path.h"

#include <memory>
#include <string>
#include <string_view>

namespace tensorstep {

class UnfinishedFile;

/// Writes beside the target and renames on `commit`, so a failure leaves an earlier file whole, and an interruption
/// no partial one. "-" is standard output.
/// Every method throws an Error that names the path and the cause.
class AtomicFile {
public:
    explicit AtomicFile(Path path);
    ~AtomicFile();
    AtomicFile(const AtomicFile&) = delete;
    AtomicFile& operator=(const AtomicFile&) = delete;

    void write(ByteSpan bytes);
    void write(std::string_view text) { write(asBytes(text)); }
    void commit();

private:
    void flush();
    void writeThrough(ByteSpan bytes);
    [[noreturn]] void failWithErrno() const;

    Path path_;
    Path target_;
    /// Null for a pipe or a device, which cannot be replaced and is written directly.
    std::unique_ptr<UnfinishedFile> temporary_;
    std::string pending_;
    int descriptor_ = -1;
};

void writeFileAtomically(const Path& path, std::string_view contents);

/// While one lives, AtomicFile refuses to replace that file under any of its names. Each open model holds one.
class WriteProtection {
public:
    explicit WriteProtection(Path path);
    ~WriteProtection();
    WriteProtection(const WriteProtection&) = delete;
    WriteProtection& operator=(const WriteProtection&) = delete;

    /// Fails when `path` is a protected file: for writers that cannot go through AtomicFile.
    static void check(const Path& path);

private:
    Path path_;
};

} // namespace tensorstep
