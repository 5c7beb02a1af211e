#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace tensorstep {

enum class FileKind : uint8_t { Npy, Npz, Image, Sound, Text, Raw };

/// What an input file holds, by its first bytes or else by its name. Fails for a pickle. Errors do not name the file.
FileKind fileKindOf(const std::filesystem::path& path);

} // namespace tensorstep
