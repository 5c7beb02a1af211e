#pragma once

// TFLite's integer rescaling. Every rounding here must match its reference kernels bit for bit.

#include <algorithm>
#include <cstdint>
#include <limits>

namespace tensorstep::kernels {

template <class T>
constexpr T saturate(int64_t value)
{
    return static_cast<T>(std::clamp<int64_t>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

/// a × b / 2^31, ties upward, saturating.
constexpr int32_t doublingHighProduct(int32_t a, int32_t b)
{
    return saturate<int32_t>((int64_t{a} * b + (int64_t{1} << 30)) >> 31);
}

/// x / 2^exponent, ties away from zero, for an exponent in [0, 62].
constexpr int32_t roundingShiftRight(int32_t x, int exponent)
{
    const int64_t half = (int64_t{1} << exponent) >> 1;
    return static_cast<int32_t>((x + half - (x < 0 && exponent > 0 ? 1 : 0)) >> exponent);
}

/// A real factor as `mantissa × 2^(shift − 31)`.
struct Multiplier {
    int32_t mantissa = 0;
    /// In [-31, 31].
    int shift = 0;

    /// Fails unless `real` is finite, as when an output's scale is zero.
    static Multiplier of(double real);

    /// For 32-bit accumulators, which round twice.
    constexpr int32_t apply(int32_t x) const
    {
        const auto shifted = static_cast<int32_t>(static_cast<uint32_t>(x) << std::max(shift, 0));
        return roundingShiftRight(doublingHighProduct(shifted, mantissa), std::max(-shift, 0));
    }

    /// For 64-bit accumulators, which round once with a mantissa cut to 16 bits.
    constexpr int32_t applyWide(int64_t x) const
    {
        const int64_t reduced = std::min<int64_t>((int64_t{mantissa} + (1 << 15)) >> 16, 0x7FFF);
        const int total = std::max(15 - shift, 1);
        const uint64_t rounded = static_cast<uint64_t>(x) * reduced + (uint64_t{1} << (total - 1));
        return static_cast<int32_t>(static_cast<int64_t>(rounded) >> total);
    }
};

/// From an accumulator to a stored output: rescale, add the zero point, clamp.
struct Requantizer {
    Multiplier multiplier;
    int32_t zeroPoint = 0;
    int32_t min = 0;
    int32_t max = 0;

    constexpr int32_t operator()(int32_t accumulator) const { return finish(multiplier.apply(accumulator)); }
    constexpr int32_t operator()(int64_t accumulator) const { return finish(multiplier.applyWide(accumulator)); }

    constexpr int32_t finish(int32_t scaled) const
    {
        return static_cast<int32_t>(std::min<int64_t>(std::max<int64_t>(int64_t{scaled} + zeroPoint, min), max));
    }
};

} // namespace tensorstep::kernels
