#pragma once

#include <cstdint>

namespace tensorstep::kernels::simd {

/// Floats in the widest vector of any instruction set.
constexpr int64_t kMostLanes = 16;

} // namespace tensorstep::kernels::simd
