#pragma once

#include "core/base/data_type.h"
#include "core/kernels/support/fused_activation.h"

#include <optional>
#include <span>
#include <vector>

namespace tensorstep::kernels {
struct FloatScheme;
struct IntegerScheme;
} // namespace tensorstep::kernels

namespace tensorstep::kernels::simd {

/// What turns sums into output elements. Tables by channel have `kMostLanes` spare entries.
struct Finish {
    /// `Sums` stay as they are, until the planes of int16 are joined.
    enum class Kind : uint8_t { Float, Integer, IntegerInFloat, Hybrid, Sums };

    static Finish of(FloatScheme scheme);
    /// For sums of so many `products` of bytes. Nothing for multipliers that the routines do not cover.
    static std::optional<Finish> of(const IntegerScheme& scheme, DataType output, int64_t products);
    void setWeightScales(std::span<const float> scales);

    Kind kind = Kind::Float;
    std::vector<float> floatBiases;
    Bounds<float> floatClamp{};
    /// Hybrid, unless it is blockwise.
    std::vector<float> weightScales;

    std::vector<int32_t> biases;
    std::vector<int32_t> mantissas;
    std::vector<int32_t> shifts;
    /// All ones for a channel with `Rounding::TwiceUpward`.
    std::vector<int32_t> upward;
    /// Sums of 64 bits become (sum × mantissa + addend) >> shift, where `biases` has the addend's lower half.
    std::vector<int32_t> highAddends;
    /// IntegerInFloat: in place of mantissas and shifts.
    std::vector<float> factors;
    /// For bytes, these are as int8, and `flip` makes uint8 of the result.
    int32_t zeroPoint = 0;
    Bounds<int32_t> clamp{};
    int8_t flip = 0;
    /// With a bias below this in size, no sum reaches 2^30.
    int32_t modestBias = 0;
};

} // namespace tensorstep::kernels::simd
