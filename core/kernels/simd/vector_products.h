#pragma once

#include <cstdint>
#include <span>

namespace tensorstep::kernels::simd {

/// A matrix times one vector, with the matrix read in place. Each adds to the sum of every row.
struct VectorProducts {
    /// The vector needs at least this many elements.
    int64_t shortest;
    void (*addFloats)(const float* matrix, std::span<const float> vector, std::span<float> sums);
    void (*addIntegers)(const int8_t* matrix, std::span<const int16_t> vector, std::span<int32_t> sums);
};

/// Null on a processor without vector instructions.
const VectorProducts* vectorProducts();

} // namespace tensorstep::kernels::simd
