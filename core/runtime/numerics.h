#pragma once

#include <cstdint>

namespace tensorstep {

/// Whose arithmetic the kernels follow.
enum class Numerics : uint8_t { Reference };

} // namespace tensorstep
