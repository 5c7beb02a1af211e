#pragma once

// Integer rescaling. Every rounding here must match the runtime that it stands for, bit for bit.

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
    /// At least -31. Above 31 the factor is too large for integer arithmetic: the runtimes leave that shift to the
    /// processor, and x86-64 takes it modulo the width.
    int shift = 0;

    /// Fails for NaN. Infinity gives 0, as on x86-64.
    static Multiplier of(double real);
    /// `numerator / 2^bits`, which `apply` rounds only once, with ties upward. |numerator| < 2^(31 − bits + headroom).
    static constexpr Multiplier ofFraction(int32_t numerator, int bits, int headroom = 0)
    {
        return {numerator << (31 - bits - headroom), headroom};
    }

    constexpr int32_t raised(int32_t x) const
    {
        return static_cast<int32_t>(static_cast<uint32_t>(x) << (std::max(shift, 0) & 31));
    }

    /// For 32-bit accumulators, which round twice.
    constexpr int32_t apply(int32_t x) const
    {
        return roundingShiftRight(doublingHighProduct(raised(x), mantissa), std::max(-shift, 0));
    }

    /// For 64-bit accumulators, which round once with a mantissa cut to 16 bits.
    constexpr int32_t applyWide(int64_t x) const
    {
        const int64_t reduced = std::min<int64_t>((int64_t{mantissa} + (1 << 15)) >> 16, 0x7FFF);
        const int total = 15 - shift;
        const uint64_t rounded = static_cast<uint64_t>(x) * reduced + (uint64_t{1} << ((total - 1) & 63));
        return static_cast<int32_t>(static_cast<int64_t>(rounded) >> (total & 63));
    }
};

/// How a 32-bit accumulator is multiplied. The first three take the product with the mantissa, and then shift it.
enum class Rounding : uint8_t {
    /// The product's ties go upward, and the shift's away from zero: the reference kernels and TFLite Micro.
    Twice,
    /// Both ties go upward: ruy, and the other vector code of the optimized kernels.
    TwiceUpward,
    /// The product is cut downward, and the shift's ties go upward: optimized kernels written for AVX2.
    CutThenUpward,
    /// One float product, with ties to even: XNNPACK.
    Float,
};

/// How many of `count` elements an optimized kernel takes `width` at a time. It rounds the rest as the reference does.
constexpr int64_t inWholeVectors(int64_t count, int64_t width)
{
    return count / width * width;
}

/// From an accumulator to a stored output: rescale, add the zero point, clamp.
struct Requantizer {
    Multiplier multiplier;
    int32_t zeroPoint = 0;
    int32_t min = 0;
    int32_t max = 0;
    Rounding rounding = Rounding::Twice;
    /// Takes the multiplier's place for `Rounding::Float`.
    float factor = 0;

    constexpr int32_t scaled(int32_t accumulator) const
    {
        return rounding == Rounding::Twice ? multiplier.apply(accumulator) : scaledOtherwise(accumulator);
    }

    constexpr int32_t operator()(int32_t accumulator) const { return finish(scaled(accumulator)); }
    constexpr int32_t operator()(int64_t accumulator) const { return finish(multiplier.applyWide(accumulator)); }

    constexpr int32_t finish(int32_t steps) const
    {
        return static_cast<int32_t>(std::min<int64_t>(std::max<int64_t>(int64_t{steps} + zeroPoint, min), max));
    }

    constexpr Requantizer with(Rounding other) const { return {multiplier, zeroPoint, min, max, other, factor}; }

    int32_t scaledOtherwise(int32_t accumulator) const;
};

} // namespace tensorstep::kernels
