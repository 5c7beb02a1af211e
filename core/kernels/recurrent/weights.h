#pragma once

// The matrix products of the recurrent operators.

#include "core/kernels/recurrent/routines.h"
#include "core/kernels/recurrent/sequence.h"
#include "core/kernels/support/fused_activation.h"
#include "core/kernels/support/requantize.h"

namespace tensorstep::kernels {

/// Σ weight × (value − zeroPoint), wrapping at 32 bits.
template <class Weight, class Value>
int32_t integerDot(std::span<const Weight> weights, std::span<Value> values, int32_t zeroPoint = 0)
{
    int32_t sum = 0;
    size_t i = 0;
    // A fixed count lets the compiler use vectors.
    for (constexpr size_t kBlock = 8; i + kBlock <= weights.size() && zeroPoint == 0; i += kBlock) {
        for (size_t j = 0; j < kBlock; ++j) {
            sum += weights[i + j] * values[i + j];
        }
    }
    for (; i < weights.size(); ++i) {
        sum += weights[i] * (values[i] - zeroPoint);
    }
    return sum;
}

float floatDot(std::span<const float> weights, std::span<const float> values);

/// A matrix that multiplies floats. If it is quantized, each vector is quantized to match.
/// By default it is absent and adds nothing.
class FloatWeights {
public:
    FloatWeights() = default;
    FloatWeights(const Node& node, int position, int64_t rows, int64_t columns);
    /// The same, except that an operand of rank 1 is the diagonal of a square matrix.
    static FloatWeights fullOrDiagonal(const Node& node, int position, int64_t rows, int64_t columns);

    void addProduct(const RecurrentRoutines& routines, std::span<const float> vector, std::span<float> sums) const;

private:
    std::vector<float> diagonal_;
    std::span<const float> floats_;
    std::span<const int8_t> integers_;
    float scale_ = 0;
    bool asymmetric_ = false;
};

/// Float weights as they are, and quantized ones multiplied by their scale.
std::vector<float> realWeights(const Node& node, int position);

/// Unlike other operators, the recurrent ones honour tanh and sign bit.
void activate(const RecurrentRoutines& routines, Activation activation, std::span<float> values);

/// An int8 matrix whose products with quantized vectors are rescaled.
struct IntegerWeights {
    std::span<const int8_t> values;
    int64_t rows = 0;
    Multiplier multiplier;
    /// Of the vectors.
    int32_t zeroPoint = 0;

    /// From vectors quantized as `from` to results in steps of `toScale`.
    static IntegerWeights of(const Node& node, int position, const Shape& shape, const Quantization& from,
                             float toScale);

    /// One for each row. The bias, if there is one, is added before rescaling.
    std::vector<int32_t> products(const RecurrentRoutines& routines, std::span<const int8_t> vector,
                                  std::span<const int32_t> bias = {}) const;
};

/// An operand's only scale. Fails when it has none, or several.
float scaleOf(const Node& node, int position);

} // namespace tensorstep::kernels
