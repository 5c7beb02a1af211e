#include "core/targets/litert/litert_rules.h"

#include "core/targets/rules/shared_needs.h"

namespace tensorstep::targets {
namespace {

using enum Op;

constexpr TypeSet kQuantized = kEightBit | kI16;
constexpr TypeSet kActivations = kF32 | kQuantized;

constexpr OpSet kConvolutions{Conv2d, DepthwiseConv2d};
constexpr OpSet kPools{AveragePool2d, MaxPool2d, L2Pool2d};
constexpr OpSet kReductions{Mean, Sum, ReduceMax, ReduceMin, ReduceProd, ReduceAll, ReduceAny};
constexpr OpSet kBinary{
    Add,  Sub,       Mul,     Div,          FloorDiv, FloorMod, Pow,        Maximum,  Minimum, SquaredDifference,
    Less, LessEqual, Greater, GreaterEqual, Equal,    NotEqual, LogicalAnd, LogicalOr};
constexpr OpSet kKeepingType{
    Relu,         Relu6,        ReluN1To1,       Relu0To1,      LeakyRelu, Elu,       Gelu,  HardSwish,
    Logistic,     Tanh,         LogSoftmax,      Abs,           Sin,       Cos,       Log,   Sqrt,
    Rsqrt,        Square,       L2Normalization, Pad,           Padv2,     Transpose, Slice, StridedSlice,
    DepthToSpace, SpaceToDepth, BatchToSpaceNd,  SpaceToBatchNd};

bool biasFitsChannels(const NodeFacts& node)
{
    const int bias = node.code().op == TransposeConv ? 3 : 2;
    return !node.has(bias) ||
           node.input(bias).shape.count() == extentOf(node.input(1), node.code().op == DepthwiseConv2d ? 3 : 0);
}

bool channelsDivide(const NodeFacts& node)
{
    const int64_t input = extentOf(node.input(0), 3);
    const int64_t filter = extentOf(node.input(1), 3);
    return input > 0 && filter > 0 && (node.code().op == Conv2d ? input % filter : filter % input) == 0;
}

/// Only for a node that reads what the file sizes: LiteRT works out the shapes of computed tensors for itself.
template <Predicate test>
bool ifShapesAreGiven(const NodeFacts& node)
{
    const Links& links = node.graph().links;
    for (const int index : node.op().inputs) {
        if (index >= 0 && (links.producer(index) >= 0 || (node.id().subgraph > 0 && !node.isFixed(index)))) {
            return true;
        }
    }
    return test(node);
}

bool inputHasFourAxes(const NodeFacts& node)
{
    return node.input(0).shape.rank() == 4;
}

constexpr const char* kBiasType = "bias->type != kTfLiteInt32 ({type} != INT32)";
constexpr const char* kRestoreBias =
    "Quantize the model again: kernels add the bias to a wide accumulator, so it must have that type.";

// clang-format off
constexpr Rule kRules[] = {
    {kConvolutions | OpSet{FullyConnected, BatchMatmul} | kBinary, present(in(0, 1))},
    {kConvolutions, type(in(0), kActivations)},
    {kConvolutions | kPools, sameType(kInOut).prints("output->type != input_type ({out0} != {in0})")},
    {kConvolutions, rank(in(1), 4)},
    {kConvolutions | kPools | OpSet{ResizeBilinear, ResizeNearestNeighbor, DepthToSpace, SpaceToDepth},
     holds(ifShapesAreGiven<inputHasFourAxes>, "its input does not have rank 4")},
    {kConvolutions | kPools | OpSet{TransposeConv}, option("stride_w", 1, kUnbounded)},
    {kConvolutions | kPools | OpSet{TransposeConv}, option("stride_h", 1, kUnbounded)},
    {kConvolutions, option("dilation_w_factor", 1, kUnbounded)},
    {kConvolutions, option("dilation_h_factor", 1, kUnbounded)},
    {kConvolutions, holds(ifShapesAreGiven<channelsDivide>, "the channels of its input and filter do not match")},
    {{Conv2d}, inputCount(3, 3).prints("has_bias was not true.").advises("Give the convolution a bias of zeros.")},
    {kConvolutions, type(in(2), kI32).when(in(0), kEightBit).prints(kBiasType).advises(kRestoreBias)},
    {{Conv2d}, type(in(2), kI32 | kI64).when(in(0), kI16).advises(kRestoreBias)},
    {{DepthwiseConv2d}, type(in(2), kI64).when(in(0), kI16).advises(kRestoreBias)},
    {kConvolutions | OpSet{FullyConnected}, type(in(2), kF32).when(in(0), kF32)},
    {kConvolutions, holds([](const NodeFacts& node) { return node.input(2).quantization.zeroPoint() == 0; }, "its bias has a zero point")},
    {kConvolutions, quantized(in(0, 1)).when(in(0), kQuantized)},
    {{Conv2d}, zeroPoint(in(1), 0).when(in(0), kI8 | kI16)},
    {kConvolutions, perTensor(in(1)).when(in(0), kU8)},
    {kConvolutions, holds(biasScaleFits, kBiasScaleDiffers).when(in(0), kU8).prints(kBiasScaleCheck)},
    {{DepthwiseConv2d}, type(in(1), kI8 | kI4).when(in(0), kI8)},
    {{DepthwiseConv2d}, type(in(1), kU8 | kI4).when(in(0), kU8)},
    {kConvolutions | OpSet{FullyConnected, TransposeConv}, holds(biasFitsChannels, "its bias does not have one value for each channel")},
    {{FullyConnected}, type(in(2), kI32 | kI64).when(in(0), kQuantized).prints("is_optional_bias_int != true (0 != 1)").advises(kRestoreBias)},
    {{FullyConnected}, type(in(0) | kOut, kActivations)},
    {{FullyConnected}, type(kOut, kF32).when(in(0), kF32)},
    {{FullyConnected}, type(in(1), kQuantized | kI4 | kI2).when(in(0), kQuantized)},
    {{FullyConnected}, type(kOut, kQuantized).when(in(0), kQuantized)},
    {{FullyConnected}, quantized(in(0, 1)).when(in(0), kQuantized)},
    {{FullyConnected}, holds(biasScaleFits, kBiasScaleDiffers).when(in(0), kQuantized).prints(kBiasScaleCheck)},
    {{FullyConnected}, zeroPoint(in(1), 0).when(in(1), kI4 | kI2).prints("Unsupported filter quantization zero-point value.")},
    {{TransposeConv}, sameType(in(2) | kOut)},
    {{TransposeConv}, type(in(3), kI32).when(in(2), kEightBit).prints(kBiasType).advises(kRestoreBias)},
    {{TransposeConv}, type(in(3), kI32 | kI64).when(in(2), kI16).advises(kRestoreBias)},
    {{TransposeConv}, type(in(3), kF32).when(in(2), kF32)},
    {{TransposeConv}, zeroPoint(in(2) | kOut, 0).when(in(2), kI16)},
    {{BatchMatmul}, type(kInputs, kF32 | kI8 | kI16)},
    {{BatchMatmul}, holds(ifShapesAreGiven<matricesFit>, "the shapes of its inputs do not match")},

    {kBinary | OpSet{AddN, Pack, Concatenation}, sameType(kInputs)},
    {kBinary, holds(ifShapesAreGiven<inputsBroadcast>, "the shapes of its inputs do not broadcast").prints("Given shapes are not broadcastable.")},
    {kKeepingType | OpSet{Pack, Unpack, Concatenation}, sameType(kInOut).prints("input->type != output->type ({in0} != {out0})")},
    {{Add, Sub, Concatenation, BatchMatmul}, zeroPoint(kAll, 0).when(kAll, kI16)},
    {kConvolutions | kReductions | OpSet{FullyConnected, Relu, Relu6, LeakyRelu, Logistic, Tanh, Softmax, Quantize, Abs, Rsqrt},
     zeroPoint(kInOut, 0).when(kInOut, kI16)},
    {{Dequantize}, zeroPoint(in(0), 0).when(in(0), kI16)},
    {{Logistic}, scale(kOut, 1.0 / 256).when(in(0), kEightBit).prints("output->params.scale == 1. / 256 was not true.")},
    {{Logistic}, scale(kOut, 1.0 / 32768).when(in(0), kI16).prints("output->params.scale == 1. / 32768 was not true.")},
    {{Tanh}, scale(kOut, 1.0 / 32768, 0.001).when(in(0), kI16)},
    {{Softmax}, zeroPoint(kOut, -128).when(kInOut, kI8)},
    {{Softmax}, scale(kOut, 1.0 / 256, 0.001).when(kInOut, kI8).prints("output->params.scale not near 1.f / 256")},
    {{Softmax}, scale(kOut, 1.0 / 32768, 0.001).when(kInOut, kI16).prints("output->params.scale not near 1.f / 32768")},
    {{LogSoftmax}, scale(kOut, 1.0 / 16).when(in(0), kEightBit)},
    {{LogSoftmax}, zeroPoint(kOut, 127).when(in(0), kI8)},
    {{LogSoftmax}, zeroPoint(kOut, 255).when(in(0), kU8)},
    {{L2Normalization}, type(kOut, kF32 | kEightBit)},
    {{L2Normalization}, scale(kOut, 1.0 / 128).when(kOut, kEightBit)},
    {{L2Normalization}, zeroPoint(kOut, 0).when(kOut, kI8)},
    {{L2Normalization}, zeroPoint(kOut, 128).when(kOut, kU8)},
    {{L2Normalization, Concatenation}, option("fused_activation_function", 0)},
    {{HardSwish}, holds(hardSwishScalesFit, "its output scale is below 1/128 of its input's").when(kOut, kEightBit)},
    {{Concatenation}, sameQuantization(kAll).when(in(0), kI8)},
    {{Pack, Unpack}, sameQuantization(kAll)},
    {{ReduceMax, ReduceMin}, sameQuantization(kInOut).when(in(0), kQuantized).prints("Node number {node} ({op}) failed to invoke.")},
    {{Sin, Cos}, type(in(0), kF32 | kF16)},
    {{Log, Sqrt, Rsqrt}, type(in(0), kF32 | kI8 | kI16)},
    {{Abs}, type(in(0), kF32 | kI8 | kI16 | kI32)},
    {{Square, L2Pool2d}, type(in(0), kF32)},
    {{Round, Floor, Ceil}, type(in(0), kF32 | kF16 | kBf16)},
    {{BatchMatmul}, sameType(kInputs).when(in(0), kI8)},
    {{Padv2}, sameType(in(0) | in(2))},
    {{BroadcastArgs}, type(kAll, kI32 | kI64)},
    {{BroadcastArgs}, sameType(kAll)},
    {{Quantize}, quantized(kOut)},
    {{Quantize}, type(kOut, kQuantized | kI4 | kU4).when(in(0), kF32)},
    {{Quantize}, type(kOut, kQuantized).when(in(0), kEightBit)},
    {{Quantize}, type(kOut, kI8 | kI16 | kI32).when(in(0), kI16)},
    {{Dequantize}, type(in(0), kQuantized | kF16 | kI4 | kI2 | kU4 | kF8)},
    {kReductions | OpSet{ResizeBilinear, ResizeNearestNeighbor, ReverseV2, Cumsum}, type(in(1), kI32)},
    {{ReduceAll, ReduceAny, LogicalAnd, LogicalOr, LogicalNot, Select, SelectV2, If}, type(in(0), kBool)},
    {{Gather, GatherNd}, type(in(1), kI16 | kI32 | kI64)},
    {{EmbeddingLookup}, type(in(0), kI32)},
    {{Svdf, Rnn, UnidirectionalSequenceRnn}, variable(in(4))},
    {{UnidirectionalSequenceLstm}, variable(in(18, 19))},
};
// clang-format on

} // namespace

std::span<const Rule> liteRtKernelRules()
{
    return kRules;
}

} // namespace tensorstep::targets
