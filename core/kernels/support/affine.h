#pragma once

#include "core/kernels/support/fused_activation.h"
#include "core/kernels/support/requantize.h"
#include "core/runtime/numerics.h"

#include <optional>

namespace tensorstep {
class Node;
}

namespace tensorstep::kernels {

/// An operand that is quantized per tensor: real = scale × (stored − zero point).
struct Affine {
    float scale = 0;
    int32_t zeroPoint = 0;
    /// The stored values that a kernel may write.
    Bounds<int32_t> range{};
    /// Of the node that reads or writes it.
    Numerics numerics = Numerics::Reference;

    /// Unchecked: for a node that has already run.
    static Affine of(const TensorInfo& info, Numerics numerics = Numerics::Reference);
    /// Fail, naming the operand, unless it has exactly one usable scale.
    static Affine ofInput(const Node& node, int position = 0);
    static Affine ofOutput(const Node& node);

    /// Wraps around like the stock runtime, should the zero point be absurd.
    constexpr int32_t centred(int32_t stored) const { return static_cast<int32_t>(int64_t{stored} - zeroPoint); }
    float real(int32_t stored) const { return scale * static_cast<float>(centred(stored)); }
    /// Divides by the scale, and rounds ties away from zero. XNNPACK multiplies by its inverse, and rounds to even.
    int32_t stored(float real) const;
    /// Adds the zero point to a number of steps, which is cut to a whole number first, and clamps.
    int32_t storedAt(float steps) const;

    /// With the range cut to real bounds, such as an activation's.
    Affine within(Bounds<float> real) const;
    /// Multiplies by `factor` and stores the result in this operand.
    Requantizer requantizer(double factor) const { return {Multiplier::of(factor), zeroPoint, range.min, range.max}; }
    /// The same in float, as XNNPACK does it.
    Requantizer floatRequantizer(float factor) const
    {
        return {{}, zeroPoint, range.min, range.max, Rounding::Float, factor};
    }
    /// Set when the scale is a power of two, give or take a thousandth of an octave.
    std::optional<int> scaleExponent() const;
};

/// Whether the node runs on LiteRT's optimized kernels, unless XNNPACK has a rule of its own for it.
constexpr bool isOptimized(Numerics numerics)
{
    return numerics == Numerics::Optimized || numerics == Numerics::Xnnpack;
}

/// Whether a tensor carries a scale. Converters leave a scale of 0 on those that they did not quantize.
bool hasScale(const TensorInfo& info);

/// Fails unless every int16 operand has the zero point 0.
void requireCentredInt16(const Node& node);
/// For operators whose arithmetic fixes the output's scale, to within a thousandth, and its zero point.
void requireOutputQuantization(const Node& node, float scale, int32_t zeroPoint);

} // namespace tensorstep::kernels
