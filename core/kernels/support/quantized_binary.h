#pragma once

// The integer arithmetic of the quantized operators with two inputs. Each rule derives its parameters once,
// and then maps two stored values to a stored result.

#include "core/kernels/support/affine.h"

namespace tensorstep::kernels {

struct BinaryOperands {
    Affine left;
    Affine right;
    /// Its range includes the fused activation.
    Affine output;

    /// Fails, naming the operand, unless all three are quantized per tensor.
    static BinaryOperands of(const Node& node);
};

/// Brings an input to a scale that it shares with another, first shifting it up to keep the fraction.
struct Alignment {
    Affine input;
    int headroom = 0;
    Multiplier multiplier;

    constexpr int32_t operator()(int32_t stored) const { return multiplier.apply(input.centred(stored) << headroom); }
};

/// ADD and SUB.
struct QuantizedAdd {
    Alignment left;
    Alignment right;
    /// -1 subtracts.
    int sign = 1;
    Requantizer output;

    static QuantizedAdd of(const BinaryOperands& operands, int sign);
    /// Also knows the plain shifts that int16 uses when the `pot_scale_int16` option is set and every scale is a power
    /// of two. Fails for shifts that the stock runtime refuses.
    static QuantizedAdd of(const BinaryOperands& operands, int sign, const Options& options);

    constexpr int32_t operator()(int32_t a, int32_t b) const
    {
        return output(static_cast<int32_t>(left(a) + int64_t{sign} * right(b)));
    }
};

struct QuantizedSquaredDifference {
    Alignment left;
    Alignment right;
    Requantizer output;

    static QuantizedSquaredDifference of(const BinaryOperands& operands);

    constexpr int32_t operator()(int32_t a, int32_t b) const
    {
        const int64_t difference = static_cast<int32_t>(int64_t{left(a)} - right(b));
        return output(static_cast<int32_t>(difference * difference));
    }
};

struct QuantizedMul {
    Affine left;
    Affine right;
    Requantizer output;

    static QuantizedMul of(const BinaryOperands& operands);
    /// From int16 to 8 bits, where the stock runtime takes the scales to be 2^-15 and 2^-7 whatever they are.
    static QuantizedMul narrowing(const BinaryOperands& operands);

    constexpr int32_t operator()(int32_t a, int32_t b) const
    {
        return output(static_cast<int32_t>(int64_t{left.centred(a)} * right.centred(b)));
    }
};

struct QuantizedDiv {
    Affine left;
    Affine right;
    Requantizer output;

    static QuantizedDiv of(const BinaryOperands& operands);

    /// `b` is not the zero point. For uint8, a quotient of under one step is as wrong as the stock runtime's.
    int32_t operator()(int32_t a, int32_t b) const;
};

/// The right operand is the slope for negative values of the left.
struct QuantizedPrelu {
    Affine input;
    Affine slope;
    Requantizer positive;
    Requantizer negative;

    static QuantizedPrelu of(const BinaryOperands& operands);

    constexpr int32_t operator()(int32_t stored, int32_t storedSlope) const
    {
        const int32_t x = input.centred(stored);
        return x >= 0 ? positive(x) : negative(static_cast<int32_t>(int64_t{x} * slope.centred(storedSlope)));
    }
};

/// What the comparisons compare: the real value in whole 256ths. From a scale of 1 on, little more than its sign is
/// left, as in the stock runtime.
struct Comparable {
    Affine input;
    Multiplier scale;

    static Comparable of(const Affine& input) { return {input, Multiplier::of(input.scale)}; }

    int32_t operator()(int32_t stored) const;
};

} // namespace tensorstep::kernels
