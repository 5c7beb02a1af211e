#pragma once

// Edited values as the text that workspace files hold.

#include "core/runtime/tensor.h"

#include <string>
#include <vector>

namespace tensorstep {

/// Bytes to lay over a base, as hexadecimal digits.
struct Patch {
    int64_t offset = 0;
    std::string hex;
};

/// Where `value` differs from `base`, so that changing one weight of a large tensor stays small.
/// With a base of another size, one patch holds it all.
std::vector<Patch> patchesBetween(ByteSpan base, ByteSpan value);
/// The reverse. Fails on a patch that is not hexadecimal or lies outside `size`.
std::vector<uint8_t> applyPatches(ByteSpan base, int64_t size, const std::vector<Patch>& patches);

} // namespace tensorstep
