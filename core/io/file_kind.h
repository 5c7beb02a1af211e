#pragma once

#include "core/base/path.h"

#include <cstdint>
#include <string>

namespace tensorstep {

enum class FileKind : uint8_t { Npy, Npz, Image, Sound, Text, Raw };

/// What an input file holds, by its first bytes or else by its name. Fails for a pickle. Errors do not name the file.
FileKind fileKindOf(const Path& path);

} // namespace tensorstep
