#include "core/kernels/support/sum_of_products.h"

#include "core/kernels/support/hybrid.h"

#include <cmath>

namespace tensorstep::kernels {
namespace {

/// Swaps the last two axes of a stack of matrices with `rows` rows and `columns` columns.
std::vector<float> transposedMatrices(std::span<const float> values, int64_t rows, int64_t columns)
{
    std::vector<float> result(values.size());
    for (int64_t i = 0; i < std::ssize(values); ++i) {
        const int64_t within = i % (rows * columns);
        result[i - within + within % columns * rows + within / columns] = values[i];
    }
    return result;
}

/// Hybrid FULLY_CONNECTED alone honours the activations that are not clamps.
float activated(float value, Activation activation)
{
    switch (activation) {
    case Activation::Tanh: return std::tanh(value);
    case Activation::SignBit: return std::signbit(value) ? 1 : 0;
    default: return value;
    }
}

} // namespace

bool finishedIfEmpty(Node& node, const Contraction& contraction)
{
    // Allocating also refuses an output that is too large, before anything else grows with it.
    return node.allocateUninitializedOutput(0, contraction.output).count() == 0;
}

void floatContraction(Node& node)
{
    const Contraction contraction = contractionOf(node);
    if (finishedIfEmpty(node, contraction)) {
        return;
    }
    const FloatScheme scheme = floatSchemeOf(node, contraction);
    const Tensor weights = weightsAsRead(node, contraction);
    const SumOfProducts<float, float, float> sum{node.in<float>(contraction.inputOperand).data(),
                                                 weights.values<float>().data(), contraction.step, contraction.depth};
    fillContraction<float>(node, contraction, [&](const auto& runs, Contraction::Run offset, int64_t channel) {
        return scheme.finish(sum(runs, offset), channel);
    });
}

void hybridContraction(Node& node)
{
    Contraction contraction = contractionOf(node);
    if (finishedIfEmpty(node, contraction)) {
        return;
    }
    const HybridScheme scheme = hybridSchemeOf(node, contraction);
    const FloatScheme floats = floatSchemeOf(node, contraction);
    const Activation activation = contraction.sliding ? Activation::None : fusedActivation(node.options());
    const Tensor weights = signedWeights(node.input(contraction.weightsOperand));

    std::span<const float> input = node.in<float>(contraction.inputOperand);
    std::vector<float> straightened;
    if (contraction.step.input > 1) {
        input = straightened = transposedMatrices(input, contraction.depth, contraction.rows);
        contraction.step.input = 1;
        contraction.rowStride = contraction.depth;
    }
    const QuantizedRows quantized = quantizeRows(input, scheme.rowLength, scheme.asymmetric);
    SumOfProducts<int64_t, int8_t, int8_t> sum{quantized.values.data(), weights.values<int8_t>().data(),
                                               contraction.step, contraction.depth / scheme.blocks};
    fillContraction<float>(node, contraction, [&](const auto& runs, Contraction::Run offset, int64_t channel) {
        const RowScale row =
            runs.empty() || input.empty() ? RowScale() : quantized.rows[runs[0].input / scheme.rowLength];
        sum.inputZero = row.zeroPoint;
        float total = 0;
        for (int64_t block = 0; block < scheme.blocks; ++block) {
            const int64_t skipped = block * sum.length;
            total += static_cast<float>(sum(runs, {offset.input + skipped, offset.weight + skipped})) *
                     scheme.weightScale(channel, block);
        }
        return activated(floats.finish(total * row.scale, channel), activation);
    });
}

} // namespace tensorstep::kernels
