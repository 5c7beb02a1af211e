#include "core/kernels/support/contraction_scheme.h"

#include "core/kernels/support/affine.h"
#include "core/runtime/elements.h"
#include "core/runtime/registration.h"

namespace tensorstep::kernels {
namespace {

/// The weights' scale for each output channel.
std::vector<float> channelScales(const Node& node, const Contraction& contraction)
{
    const int operand = contraction.weightsOperand;
    const Quantization& quantization = node.inputInfo(operand).quantization;
    if (quantization.blocks) {
        throw Unsupported("TensorStep has no kernel for these operands with weights that are quantized in blocks");
    }
    node.requireInput(quantization.isAffine(), operand, "has no quantization scale");
    if (!quantization.isPerChannel()) {
        std::vector<float> repeated(contraction.channels(), quantization.scale());
        return repeated;
    }
    node.requireInput(std::ssize(quantization.scales) == contraction.channels(), operand,
                      "has {} scales, expected 1 or one for each of {} output channels", quantization.scales.size(),
                      contraction.channels());
    return quantization.scales;
}

/// The optimized kernels take int16 only without zero points.
bool isCentred(const Node& node, const Contraction& contraction)
{
    return node.inputInfo(contraction.inputOperand).quantization.zeroPoint() == 0 &&
           node.inputInfo(contraction.weightsOperand).quantization.zeroPoint() == 0 &&
           node.outputInfo(0).quantization.zeroPoint() == 0;
}

bool hasWideSum(const Node& node, const Contraction& contraction)
{
    if (node.input(contraction.inputOperand).type() != DataType::Int16) {
        return false;
    }
    const bool isAlwaysWide = node.code().op == Op::DepthwiseConv2d ||
                              (node.code().op == Op::TransposeConv && node.numerics() == Numerics::Tflm);
    if (isAlwaysWide || node.input(contraction.weightsOperand).type() == DataType::Int16) {
        return true;
    }
    if (node.code().op == Op::FullyConnected && node.numerics() == Numerics::Optimized &&
        !node.hasInput(contraction.biasOperand) && isCentred(node, contraction)) {
        return false;
    }
    return node.hasInput(contraction.biasOperand)
               ? node.input(contraction.biasOperand).type() == DataType::Int64
               : node.options().integer("quantized_bias_type") != static_cast<int>(DataType::Int32);
}

/// The optimized kernels hand matrix products to ruy. The others have vector code for eight channels at a time, and
/// leave the remaining channels, like the forms that they do not cover, to the reference's arithmetic.
Rounding optimizedRounding(const Node& node, const Contraction& contraction, int64_t channel)
{
    constexpr int64_t kVectorChannels = 8;
    const TensorInfo& input = node.inputInfo(contraction.inputOperand);
    const bool isInt16 = input.type == DataType::Int16;
    const bool isUInt8 = input.type == DataType::UInt8;
    const bool inVector = channel < inWholeVectors(contraction.channels(), kVectorChannels);
    bool upward = !isInt16 || isCentred(node, contraction);
    switch (node.code().op) {
    case Op::Conv2d: upward = upward && contraction.groups == 1; break;
    case Op::DepthwiseConv2d: upward = !isUInt8 && inVector; break;
    case Op::TransposeConv: upward = upward && (isUInt8 || inVector); break;
    case Op::BatchMatmul: upward = !isInt16; break;
    default: upward = upward && !node.inputInfo(1).sparsity && !hasShuffledWeights(node);
    }
    return upward ? Rounding::TwiceUpward : Rounding::Twice;
}

Rounding roundingOf(const Node& node, const Contraction& contraction, int64_t channel)
{
    switch (node.numerics()) {
    case Numerics::Xnnpack: return Rounding::Float;
    case Numerics::Optimized: return optimizedRounding(node, contraction, channel);
    default: return Rounding::Twice;
    }
}

HybridScheme blockwiseScheme(Node& node, const Contraction& contraction, const BlockQuantization& blocks)
{
    const int operand = contraction.weightsOperand;
    const int64_t size = blocks.blockSize;
    node.requireInput(size > 0 && contraction.depth > 0 && contraction.depth % size == 0, operand,
                      "is quantized in blocks of {}, which do not divide its rows of {}", size, contraction.depth);
    const int64_t count = contraction.depth / size;
    const Tensor scales = node.constantTensor(blocks.scales);
    node.requireInput(scales.count() == contraction.channels() * count, operand, "has {} block scales, expected {}",
                      scales.count(), contraction.channels() * count);
    const bool staysHalf = count > 1 && scales.type() == DataType::Float16;
    return {true, contraction.depth, count, staysHalf ? scales : converted(scales, DataType::Float32)};
}

} // namespace

IntegerScheme integerSchemeOf(const Node& node, const Contraction& contraction)
{
    const TensorInfo& input = node.inputInfo(contraction.inputOperand);
    const TensorInfo& weights = node.inputInfo(contraction.weightsOperand);
    const TensorInfo& output = node.outputInfo(0);
    node.requireInput(input.quantization.scales.size() == 1, contraction.inputOperand,
                      "has {} quantization scales, expected 1", input.quantization.scales.size());
    node.requireOutput(output.quantization.scale() > 0, 0, "needs one positive quantization scale");

    // Kernels that began as per-tensor ones honour the weights' zero point, and multiply the scales in float.
    const bool perTensor =
        !weights.quantization.isPerChannel() && (!contraction.sliding || input.type == DataType::UInt8);
    IntegerScheme scheme{.inputZero = input.quantization.zeroPoint(),
                         .weightZero = perTensor ? weights.quantization.zeroPoint() : 0,
                         .wide = hasWideSum(node, contraction)};
    const Affine stored =
        Affine::of(output, node.numerics()).within(activationBounds<float>(fusedActivation(node.options())));
    const float inputScale = input.quantization.scale();
    for (const float weightScale : channelScales(node, contraction)) {
        const double product = perTensor ? inputScale * weightScale : double{inputScale} * weightScale;
        Requantizer requantizer = stored.requantizer(product / stored.scale);
        requantizer.rounding = roundingOf(node, contraction, std::ssize(scheme.requantizers));
        requantizer.factor = inputScale * weightScale / stored.scale;
        scheme.requantizers.push_back(requantizer);
    }
    scheme.biases = node.hasInput(contraction.biasOperand) ? integersOf(node.input(contraction.biasOperand))
                                                           : std::vector<int64_t>(contraction.channels());
    return scheme;
}

FloatScheme floatSchemeOf(const Node& node, const Contraction& contraction)
{
    FloatScheme scheme{std::vector<float>(contraction.channels()),
                       activationBounds<float>(fusedActivation(node.options()))};
    if (node.hasInput(contraction.biasOperand)) {
        std::ranges::copy(node.in<float>(contraction.biasOperand), scheme.biases.begin());
    }
    return scheme;
}

float HybridScheme::weightScale(int64_t channel, int64_t block) const
{
    return static_cast<float>(numberAt(weightScales, channel * blocks + block));
}

HybridScheme hybridSchemeOf(Node& node, const Contraction& contraction)
{
    const std::optional<BlockQuantization>& blocks = node.inputInfo(contraction.weightsOperand).quantization.blocks;
    if (blocks && blocks->axes.empty() && node.code().op == Op::FullyConnected) {
        return blockwiseScheme(node, contraction, *blocks);
    }
    const std::vector<float> scales = channelScales(node, contraction);
    HybridScheme scheme{.weightScales = Tensor::of({contraction.channels()}, scales)};
    const bool isXnnpack = node.numerics() == Numerics::Xnnpack;
    if (!contraction.sliding) {
        scheme.asymmetric = isXnnpack || node.options().flag("asymmetric_quantize_inputs");
        scheme.rowLength = contraction.depth;
        return scheme;
    }
    // Only the plainest convolution kept the symmetric inputs of the first hybrid kernels.
    const bool oneScale = std::ranges::adjacent_find(scales, std::not_equal_to()) == scales.end();
    scheme.asymmetric = isXnnpack || node.code().op != Op::Conv2d || contraction.groups > 1 || !oneScale;
    scheme.rowLength = contraction.sliding->inputPixelsPerBatch() * contraction.groups * contraction.depth;
    return scheme;
}

Tensor signedWeights(const Tensor& weights)
{
    return weights.type() == DataType::UInt8 ? weights.reinterpreted(DataType::Int8, weights.shape())
                                             : unpacked(weights);
}

bool misreadsSparseWeights(Op op, const TensorInfo& weights, Numerics numerics)
{
    return op == Op::FullyConnected && weights.sparsity &&
           (numerics == Numerics::Tflm || numerics == Numerics::Xnnpack);
}

Tensor weightsAsRead(const Node& node, const Contraction& contraction)
{
    const Tensor& dense = node.input(contraction.weightsOperand);
    if (!misreadsSparseWeights(node.code().op, node.inputInfo(1), node.numerics())) {
        return dense;
    }
    const int64_t offset = node.inputInfo(1).fileOffset;
    const ByteSpan file = node.model() != nullptr ? node.model()->bytes : ByteSpan();
    node.requireInput(offset >= 0 && offset + std::ssize(dense.bytes()) <= std::ssize(file), 1,
                      "is sparse, but under {} numerics it is read as dense, which goes past the end of the file",
                      toString(node.numerics()));
    return Tensor::copyOf(dense.type(), dense.shape(), file.subspan(offset, dense.bytes().size()));
}

bool hasShuffledWeights(const Node& node)
{
    return node.options().integer("weights_format") != 0;
}

} // namespace tensorstep::kernels
