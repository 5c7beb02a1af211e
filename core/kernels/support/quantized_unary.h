#pragma once

// The integer arithmetic of the quantized operators with one input. Each rule derives its parameters once,
// and then maps a stored value to a stored result.

#include "core/kernels/support/affine.h"

#include <array>
#include <functional>

namespace tensorstep::kernels {

/// From one quantization to another: QUANTIZE, and the RELU family with a narrowed output range.
struct Rescale {
    Affine input;
    Requantizer output;

    constexpr int32_t operator()(int32_t stored) const { return output(input.centred(stored)); }
};

/// One factor on each side of zero: LEAKY_RELU.
struct TwoSlopes {
    Affine input;
    Requantizer positive;
    Requantizer negative;

    static TwoSlopes of(const Affine& input, const Affine& output, float alpha);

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

/// 1 / √x for int8. Zero gives the largest value.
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

    static Sigmoid16 forLogistic(const Affine& input);
    static Sigmoid16 forTanh(const Affine& input);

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
