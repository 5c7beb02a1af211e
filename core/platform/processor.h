#pragma once

#include <cstddef>
#include <span>

namespace tensorstep {

/// Whether this is an Arm64 processor with SDOT, which only the system can tell.
bool hasArmDotProducts();

/// Calls a function without parameters that returns either a pointer, or a structure of more than 16 bytes that fits
/// `storage`. Returns that pointer, or one to the structure in `storage`.
const void* callForPointerOrStructure(void* function, std::span<std::byte> storage);

} // namespace tensorstep
