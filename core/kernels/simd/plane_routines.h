#pragma once

// An int16 is 256 × its high byte + its low byte. So a product of int16 is two or four products of bytes, whose sums
// fit in 32 bits, and the matrix routines need no other arithmetic.

#include "core/kernels/simd/product_routines.h"

namespace tensorstep::kernels::simd {

/// The low byte is moved by 128 to make it signed, which cancels against the zero point's.
constexpr int32_t planeOf(int32_t value, int plane)
{
    return plane == 0 ? (value & 0xFF) - 128 : value >> 8;
}

/// Sums of bytes for `rows` × `channels` outputs. There is a part for each plane of the weights and, within that, of
/// the input.
struct PlaneSums {
    const int32_t* first = nullptr;
    int64_t parts = 0;
    int64_t partStep = 0;
    int64_t rows = 0;
    int64_t channels = 0;
};

struct PlaneRoutines {
    /// As `planeOf`.
    void (*split)(std::span<const int16_t> values, int8_t* low, int8_t* high);
    /// With 64 bits if the finish has `highAddends`, and otherwise wrapping at 32.
    void (*join)(const Finish& finish, PlaneSums sums, int16_t* output);
};

/// Null on a processor without vector instructions.
const PlaneRoutines* planeRoutines();

} // namespace tensorstep::kernels::simd
