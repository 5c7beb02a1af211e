#pragma once

// Transcendental functions in integer arithmetic, rounding at every step as the stock runtime does.
//
// A value with n integer bits is `raw / 2^(width − 1 − n)`. A fraction is a value with none: it lies in [-1, 1),
// and its largest raw value stands for 1. `integerBits` is in [0, 12].

#include "core/kernels/support/requantize.h"

namespace tensorstep::kernels::fixed {

/// a × b, ties upward, saturating. The product has the integer bits of both factors together.
constexpr int16_t product(int16_t a, int16_t b)
{
    return saturate<int16_t>((a * b + (1 << 14)) >> 15);
}

constexpr int32_t product(int32_t a, int32_t b)
{
    return doublingHighProduct(a, b);
}

/// x × 2^exponent for an exponent in [-62, 31]: saturating upward, ties away from zero downward.
template <class Raw>
constexpr Raw timesPowerOfTwo(Raw x, int exponent)
{
    return saturate<Raw>(exponent >= 0 ? int64_t{x} << exponent : roundingShiftRight(x, -exponent));
}

/// e^x as a fraction, for x ≤ 0.
int32_t expOfNegative(int32_t x, int integerBits);

/// 1 / (1 + e^−x) as a fraction.
int16_t logistic(int16_t x, int integerBits);
int32_t logistic(int32_t x, int integerBits);

/// tanh x as a fraction.
int16_t tanh(int16_t x, int integerBits);
int32_t tanh(int32_t x, int integerBits);

/// ln x with `resultIntegerBits`, for x ≥ 1.
int32_t logarithm(int32_t x, int integerBits, int resultIntegerBits);

/// 1 / x for a positive x with up to 31 integer bits. A raw value past 32 bits loses its lowest bits.
Multiplier reciprocal(int64_t x, int integerBits);

/// 1 / √x for a whole number x; just under 1 for x ≤ 1. The shift is never positive.
Multiplier inverseSquareRoot(int64_t x);

} // namespace tensorstep::kernels::fixed
