#pragma once

// The arithmetic of a contraction: what is subtracted from its factors, and what becomes of its sums.
// The stock runtime derives these a little differently for each operator, and the last bit depends on it.

#include "core/kernels/support/contraction.h"
#include "core/kernels/support/fused_activation.h"
#include "core/kernels/support/requantize.h"

namespace tensorstep::kernels {

/// output = requantizers[channel](biases[channel] + Σ (input − inputZero) × (weight − weightZero))
struct IntegerScheme {
    int32_t inputZero = 0;
    int32_t weightZero = 0;
    /// Whether the sum has 64 bits. Otherwise it wraps at 32.
    bool wide = false;
    std::vector<int64_t> biases;
    std::vector<Requantizer> requantizers;

    int32_t finish(int64_t sum, int64_t channel) const
    {
        const int64_t total = sum + biases[channel];
        return wide ? requantizers[channel](total) : requantizers[channel](static_cast<int32_t>(total));
    }
};
IntegerScheme integerSchemeOf(const Node& node, const Contraction& contraction);

/// output = clamp(biases[channel] + Σ input × weight)
struct FloatScheme {
    std::vector<float> biases;
    Bounds<float> clamp{};

    float finish(float sum, int64_t channel) const { return clamp(sum + biases[channel]); }
};
FloatScheme floatSchemeOf(const Node& node, const Contraction& contraction);

/// The input is quantized in rows of `rowLength` elements: a matrix row, or a convolution's whole image.
/// Each block of a run is summed in integers, and scaled by its row's scale and its own.
struct HybridScheme {
    bool asymmetric = false;
    int64_t rowLength = 0;
    /// Blocks in a run; 1 unless the weights are quantized blockwise.
    int64_t blocks = 1;
    /// By channel, then block. They are float32, except that the float16 scales of several blocks stay in the file.
    Tensor weightScales;

    float weightScale(int64_t channel, int64_t block) const;
};
HybridScheme hybridSchemeOf(Node& node, const Contraction& contraction);

/// Weights of up to eight bits as int8. Old converters label the signed weights of hybrid kernels as uint8.
Tensor signedWeights(const Tensor& weights);

/// TFLite Micro and XNNPACK take the bytes of sparse weights, and those after them in the file, for dense ones.
bool misreadsSparseWeights(Op op, const TensorInfo& weights, Numerics numerics);
/// The weights, misread where that is so.
Tensor weightsAsRead(const Node& node, const Contraction& contraction);
/// Whether FULLY_CONNECTED stores its weights in blocks of 4 × 16.
bool hasShuffledWeights(const Node& node);

} // namespace tensorstep::kernels
