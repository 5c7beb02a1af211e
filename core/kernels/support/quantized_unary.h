#pragma once

// The integer arithmetic of the quantized operators with one input. Each rule derives its parameters once,
// and then maps a stored value to a stored result.

#include "core/kernels/support/affine.h"

#include <array>
#include <functional>

namespace tensorstep::kernels {

/// How many leading elements of a QUANTIZE or LEAKY_RELU the optimized kernels' vector code takes; else 0.
int64_t vectorizedCount(const Node& node);

/// From one quantization to another: QUANTIZE, and the RELU family with a narrowed output range.
struct Rescale {
    Affine input;
    Requantizer output;

    static Rescale ofQuantize(const Node& node, bool vectorized);
    static Rescale ofRelu(const Node& node);
    constexpr int32_t operator()(int32_t stored) const { return output(input.centred(stored)); }
};

/// One factor on each side of zero: LEAKY_RELU.
struct TwoSlopes {
    Affine input;
    Requantizer positive;
    Requantizer negative;

    static TwoSlopes of(const Node& node, bool vectorized);

    constexpr int32_t operator()(int32_t stored) const
    {
        const int32_t x = input.centred(stored);
        return x >= 0 ? positive(x) : negative(x);
    }
};

/// x × clamp((x + 3) / 6, 0, 1) for 8 bits, in 16-bit arithmetic.
struct QuantizedHardSwish {
    /// `mantissa × 2^(shift − 15)`
    struct Factor {
        int16_t mantissa = 0;
        int shift = 0;
    };

    Affine input;
    Affine output;
    /// Both apply to the input times 128. The gate's maps [-3, 3] to the whole of int16.
    Factor toOutput;
    Factor toGate;

    static QuantizedHardSwish of(const Affine& input, const Affine& output);

    int32_t operator()(int32_t stored) const;
};

/// 1 / √x for int8, and in TFLite Micro for int16 too. Zero gives the largest value.
struct QuantizedRsqrt {
    Affine input;
    Requantizer output;

    static QuantizedRsqrt of(const Affine& input, const Affine& output);

    int32_t operator()(int32_t stored) const;
};

/// LOGISTIC and TANH for int16, with results in units of 2^-15. Both interpolate in one table of the logistic curve.
struct Sigmoid16 {
    /// `multiplier / 2^shift` takes a stored value to units of 1 / (3 × 4096).
    int32_t multiplier = 0;
    int shift = 0;
    /// Whether the input's scale is a power of two that needs no rescaling.
    bool isExact = false;

    static Sigmoid16 forLogistic(const Affine& input);
    static Sigmoid16 forTanh(const Affine& input);

    int32_t logistic(int32_t stored) const;
    int32_t tanh(int32_t stored) const;
};

/// LOGISTIC and TANH for int8 in TFLite Micro, which has no table for them.
struct FixedSigmoid8 {
    Affine input;
    /// To a value with four integer bits.
    Multiplier toFixed;
    /// From this many steps on, the result is an end of the range.
    int64_t radius = 0;

    static FixedSigmoid8 of(const Affine& input);
    int32_t logistic(int32_t stored) const;
    int32_t tanh(int32_t stored) const;
};

/// Any function on 8 bits: dequantize, apply, quantize.
struct ThroughFloat {
    Affine input;
    Affine output;
    std::function<float(float)> function;

    int32_t operator()(int32_t stored) const;
};

/// Any function on int16, as 512 straight segments.
class InterpolatedTable {
public:
    /// `outputSpan` is the real distance from the lowest result to the highest. The output's zero point is 0.
    InterpolatedTable(const Affine& input, float outputSpan, const std::function<float(float)>& function);
    /// Over inputs that are `inputScale × (stored − inputZeroPoint)`, with results in [-1, 1].
    InterpolatedTable(double inputScale, int32_t inputZeroPoint, const std::function<double(double)>& function);

    int32_t operator()(int32_t stored) const
    {
        const int segment = kSegments / 2 + (stored >> 7);
        const auto rise = static_cast<int16_t>(knots_[segment + 1] - knots_[segment]);
        return static_cast<int16_t>(knots_[segment] + ((rise * (stored & 127) + 64) >> 7));
    }

private:
    static constexpr int kSegments = 512;

    template <class Real>
    void fit(Real inputScale, int32_t inputZeroPoint, Real outputSpan, const std::function<Real(Real)>& function);

    std::array<int16_t, kSegments + 1> knots_{};
};

} // namespace tensorstep::kernels
