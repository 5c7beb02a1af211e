#pragma once

// An int16 is 256 × its high byte + its low byte. So a product of int16 is two or four products of bytes, whose sums
// fit in 32 bits, and the routines need no other arithmetic.

#include "core/kernels/support/contraction_scheme.h"

namespace tensorstep::kernels::simd {

/// A factor, or one byte of each of its elements.
struct Plane {
    Tensor values;
    int32_t zeroPoint = 0;
};

/// The low and the high bytes of int16, each as int8.
std::vector<Plane> planesOf(const Node& node, const Plane& whole);

/// Writes the int16 `output`. `sums` has a whole output of int32 for each plane of the weights and, within that, of
/// the input.
void finishPlanes(const Node& node, const IntegerScheme& scheme, const Tensor& sums, Tensor& output);

} // namespace tensorstep::kernels::simd
