#pragma once

#include "core/runtime/tensor.h"

namespace tensorstep {

/// Bytes to lay over a value.
struct Patch {
    int64_t offset = 0;
    std::string bytes;

    bool operator==(const Patch&) const = default;
};

/// Where `value` differs from `base`. With a base of another size, one patch holds it all.
std::vector<Patch> patchesBetween(ByteSpan base, ByteSpan value);
/// A copy with the patches in place. Those that do not lie inside it are left out.
Tensor patched(const Tensor& value, const std::vector<Patch>& patches);

} // namespace tensorstep
