#pragma once

// Pipes, and "-" in place of a file's name.

#include "core/base/path.h"
#include "core/platform/descriptor.h"

namespace tensorstep {

inline bool isStandardStream(const Path& path)
{
    return path == "-";
}

/// A file that can be read again and sought in: `path` itself, or for standard input or a pipe, a copy of all that it
/// gave when first asked. Errors give the cause and leave naming the file to the caller.
Path rereadable(const Path& path);

/// Keeps standard output for a file's contents. From the first call on, whatever is printed goes to standard error.
const Descriptor& reserveStandardOutput();

} // namespace tensorstep
