#pragma once

#include "core/rewrite/draft.h"

namespace tensorstep {

/// Positions among the inputs of a convolution or FULLY_CONNECTED, whose bias counts in steps of input scale × weight
/// scale.
struct WeightedOperands {
    int input = 0;
    int weights = 1;
    int bias = 2;
};
std::optional<WeightedOperands> weightedOperandsOf(Op op);
/// Whether it is an LSTM, RNN or SVDF.
bool isRecurrentLayer(Op op);

/// Of a constant; float32 if it is quantized.
Tensor realValuesOf(const Draft& draft, TensorId id);
/// Stores them with the constant's own type and quantization. Returns how many did not fit, and were clipped.
int64_t setRealValues(Draft& draft, TensorId id, const Tensor& real);

/// The tensor and, ascending, all that have its scale and zero point and must keep having them, because a node between
/// them does not rescale.
std::vector<int> tensorsSharingScale(const Model& model, TensorId id);

struct Requantized {
    int biases = 0;
    /// Values of constants.
    int64_t clipped = 0;
};

/// Gives one tensor other scales and zero points; a constant may have them by channel. A constant keeps its real
/// values, or takes `real`. The biases that depend on it keep theirs, and one that nodes share is copied first.
Requantized requantize(Draft& draft, TensorId id, Quantization quantization, const Tensor& real = {});

} // namespace tensorstep
