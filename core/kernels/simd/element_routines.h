#pragma once

// The vector loops of the tuned kernels that are not sums of products. None touches memory past its operands.

#include "core/kernels/simd/lanes.h"
#include "core/kernels/support/quantized_binary.h"
#include "core/kernels/support/resampling.h"
#include "core/model/op.h"

#include <bit>

namespace tensorstep::kernels::simd {

/// `count` elements from two inputs, each of which is as long or a single element to repeat.
struct Pairs {
    const uint8_t* left = nullptr;
    const uint8_t* right = nullptr;
    bool repeatsLeft = false;
    bool repeatsRight = false;
    uint8_t* output = nullptr;
    int64_t count = 0;
};

/// A float function of one element.
struct Curve {
    enum class Kind : uint8_t {
        Clamp,
        /// Also turns NaN into the lower bound.
        ClampNan,
        Leaky,
        HardSwish,
        Logistic,
        Tanh,
        Gelu,
        ApproximateGelu,
        Exp,
        Sqrt,
        Rsqrt,
        Square,
    };

    Kind kind = Kind::Clamp;
    Bounds<float> clamp{};
    float slope = 0;
};

/// A rectangle of pixels with `channels` each, to be reduced to one pixel. Steps are in elements.
struct Patch {
    const uint8_t* first = nullptr;
    int64_t rows = 0;
    int64_t rowStep = 0;
    int64_t columns = 0;
    int64_t columnStep = 0;
    int64_t channels = 0;
};

/// One output row of RESIZE_BILINEAR. Shares are as the reference has them, so in fixed point for int8.
struct BlendedRow {
    const uint8_t* lower = nullptr;
    const uint8_t* upper = nullptr;
    float share = 0;
    std::span<const ResampledAxis::Neighbours<float>> columns;
    int64_t channels = 0;
    uint8_t* output = nullptr;
};

/// As ARG_MAX, for a line of at least `kMostLanes` elements.
using LocateLargest = int32_t (*)(const uint8_t* line, int32_t length);

struct FloatRoutines {
    /// ADD, SUB, MUL, DIV, SQUARED_DIFFERENCE, MAXIMUM, MINIMUM or PRELU.
    void (*combine)(Op op, Pairs pairs, Bounds<float> clamp);
    void (*map)(Curve curve, const float* input, float* output, int64_t count);
    void (*softmax)(const float* input, float* output, int64_t count, float beta);
    float (*total)(const float* input, int64_t count);
    void (*average)(const Patch& patch, Bounds<float> clamp, uint8_t* output);
    void (*largest)(const Patch& patch, Bounds<float> clamp, uint8_t* output);
    void (*blend)(const BlendedRow& row);
    LocateLargest locateLargest;
    /// `target[column × targetStep + row] = source[row × sourceStep + column]`, for at least 4 × 4 elements.
    void (*transpose)(const float* source, int64_t sourceStep, float* target, int64_t targetStep, int64_t rows,
                      int64_t columns);
};

/// For int8, uint8 or int16. The last lacks those from `blend` on.
struct IntegerRoutines {
    void (*add)(const QuantizedAdd& rule, Pairs pairs);
    void (*multiply)(const QuantizedMul& rule, Pairs pairs);
    void (*quantize)(Affine output, const float* input, uint8_t* stored, int64_t count);
    void (*dequantize)(Affine input, const uint8_t* stored, float* output, int64_t count);
    void (*sum)(const Patch& patch, int32_t* sums);
    /// The patch has at most `mostAveraged` pixels.
    void (*average)(const Patch& patch, Bounds<int32_t> clamp, uint8_t* output);
    void (*largest)(const Patch& patch, Bounds<int32_t> clamp, uint8_t* output);
    /// Null where it cannot round as the reference does.
    void (*blend)(const BlendedRow& row);
    /// For `Interpolation::Fine`.
    void (*blendFine)(const BlendedRow& row);
    LocateLargest locateLargest;
};

/// Up to here, dividing a sum in float gives the exact integer quotient.
constexpr int64_t mostAveraged(DataType type)
{
    return type == DataType::Int16 ? 1 << 8 : 1 << 15;
}

/// Null on a processor without vector instructions.
const FloatRoutines* floatRoutines();
const IntegerRoutines* integerRoutines(DataType type);

} // namespace tensorstep::kernels::simd
