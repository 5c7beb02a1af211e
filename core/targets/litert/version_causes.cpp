// What makes the converter write a version of an operator that is newer than release 2.0, or one for int8.

#include "core/targets/litert/litert_rules.h"

#include "core/targets/litert/litert.h"

namespace tensorstep::targets {
namespace {

using enum Op;

struct VersionCause {
    OpSet ops;
    int version;
    /// What every node meets that an older version can run. A node that breaks it needs this version.
    Need older;
};

constexpr Need without(Operands operands, TypeSet types)
{
    return type(operands, {~types.bits});
}

constexpr Need unset(const char* name)
{
    return option(name, 0);
}

bool hasOneGroup(const NodeFacts& node)
{
    return extentOf(node.input(0), 3) == extentOf(node.input(1), 3);
}

constexpr OpSet kMovesFloat8{Pad, Padv2, GatherNd, Unpack};
constexpr Operands kFirst = in(0);
constexpr Need kByChannel = perTensor(in(1)).when(kFirst, kF32);
constexpr Need kAsymmetric = unset("asymmetric_quantize_inputs");
constexpr Need kRank4 = rank(kInputs, 0, 4);

// clang-format off
constexpr VersionCause kCauses[] = {
    {{Add, Sub, Mul, Minimum, Maximum, Concatenation, Pad, Padv2, Slice, StridedSlice, Dequantize}, 2, without(kFirst, kI8)},
    {{Conv2d, DepthwiseConv2d}, 3, without(kFirst, kI8)},
    {{FullyConnected}, 4, without(kFirst, kI8)},
    {{Quantize}, 2, without(kOut, kI16)},
    {{Dequantize}, 3, without(kFirst, kI16 | kF16)},

    {{Conv2d}, 4, without(kFirst, kI16)},
    {{Conv2d}, 5, kByChannel},
    {{Conv2d}, 6, holds(hasOneGroup, "it is a grouped convolution")},
    {{Conv2d, DepthwiseConv2d}, 7, without(in(1), kI4)},
    {{Conv2d}, 8, unset("quantized_bias_type")},
    {{DepthwiseConv2d}, 4, without(in(1), kI8).when(kFirst, kF32)},
    {{DepthwiseConv2d}, 6, kByChannel},
    {{FullyConnected}, 6, present(in(2))},
    {{FullyConnected}, 7, without(kFirst, kI16)},
    {{FullyConnected}, 8, holds([](const NodeFacts& node) { return !node.input(1).sparsity; }, "its weights are sparse")},
    {{FullyConnected}, 9, kAsymmetric},
    {{FullyConnected}, 10, without(in(1), kI4)},
    {{FullyConnected}, 11, unset("quantized_bias_type")},
    {{FullyConnected}, 12, kByChannel},
    {{FullyConnected}, 13, without(in(1), kI4).when(kFirst, kI16)},
    {{FullyConnected}, 14, without(in(1), kI2)},
    {{TransposeConv}, 2, without(in(1), kI8)},
    {{TransposeConv}, 3, absent(in(3))},
    {{TransposeConv}, 4, unset("fused_activation_function")},
    {{TransposeConv}, 5, unset("quantized_bias_type")},
    {{EmbeddingLookup}, 4, without(in(1), kI4)},
    {{EmbeddingLookup}, 4, perTensor(in(1))},
    {{EmbeddingLookup}, 5, without(in(1), kI2)},
    {{Svdf, Lstm, BatchMatmul}, 4, kAsymmetric},
    {{Rnn, UnidirectionalSequenceRnn, BidirectionalSequenceRnn, UnidirectionalSequenceLstm}, 3, kAsymmetric},
    {{UnidirectionalSequenceLstm}, 4, unset("diagonal_recurrent_tensors")},
    {{Gather}, 5, unset("batch_dims")},
    {{Gather}, 6, without(in(1), kI16)},
    {{GatherNd}, 4, without(in(1), kI16)},
    {{TopkV2}, 3, without(kAll, kI16)},
    {{StridedSlice}, 6, unset("ellipsis_mask")},
    {{StridedSlice}, 6, unset("new_axis_mask")},
    {{StridedSlice}, 8, unset("offset")},
    {{ResizeBilinear, ResizeNearestNeighbor}, 3, unset("half_pixel_centers")},
    {{ResizeNearestNeighbor}, 3, unset("align_corners")},
    {{Dequantize}, 5, perTensor(kFirst)},
    {{Quantize}, 3, perTensor(kOut)},
    {{Quantize}, 4, without(kAll, kI4)},
    {{Quantize}, 5, without(kAll, kU4)},
    {{DynamicUpdateSlice}, 2, without(in(2), kI64)},
    {{Split}, 4, without(in(1), kI16)},
    {{Split}, 5, without(in(1), kF8)},
    {{Fill}, 2, without(in(1), kBool | kString)},
    {{Fill}, 3, without(in(1), kI8 | kI16)},
    {{Fill}, 4, without(in(1), kF16)},
    {{Fill}, 5, without(in(1), kF8)},
    {{Cast}, 2, without(kAll, kU32)},
    {{Cast}, 3, without(kAll, kI8)},
    {{Cast}, 4, without(kAll, kU16)},
    {{Cast}, 5, without(kAll, kF16 | only(DataType::Float64))},
    {{Cast}, 7, without(kAll, kBf16)},
    {{Cast}, 8, without(kAll, kI2 | kU4)},
    {{Cast}, 9, without(kAll, kF8)},
    {{Where}, 2, type(kFirst, kBool)},

    // Ranks.
    {{Div}, 2, kRank4},
    {{Sub, Maximum, Minimum, Select}, 3, kRank4},
    {{SpaceToBatchNd, BatchToSpaceNd}, 3, rank(kFirst, 4)},
    {{Transpose, StridedSlice, Pad, Padv2}, 4, kRank4},
    {{Slice}, 5, kRank4},
    {{Transpose}, 6, rank(kFirst, 0, 5)},
    {{Transpose}, 8, rank(kFirst, 0, 6)},

    // The type of the first input.
    {{Abs, Relu, Gelu}, 2, without(kFirst, kEightBit)},
    {{BatchMatmul, MirrorPad, Rsqrt, SplitV, SquaredDifference, DepthToSpace}, 2, without(kFirst, kI8)},
    {{Exp, Log, ReduceProd, Sqrt, FloorMod, LeakyRelu}, 2, without(kFirst, kI8 | kI16)},
    {{Svdf, ReverseV2, Tile, FloorDiv, BroadcastTo}, 3, without(kFirst, kI8 | kI16)},
    {{AveragePool2d, MaxPool2d, Abs, Relu, Relu6, Add, Pack, GatherNd, Tanh, Logistic, BatchMatmul, Pad, Padv2}, 3, without(kFirst, kI16)},
    {{Concatenation, Softmax, Mean, MirrorPad, ReduceMax, ReduceMin, Rsqrt, Less, GreaterEqual}, 3, without(kFirst, kI16)},
    {{Gather, Mul, Slice, Unpack, Abs, ResizeBilinear, ResizeNearestNeighbor, Maximum, Minimum}, 4, without(kFirst, kI16)},
    {{SpaceToBatchNd, BatchToSpaceNd, NotEqual, DynamicUpdateSlice}, 4, without(kFirst, kI16)},
    {{DepthwiseConv2d, Transpose, Lstm, UnidirectionalSequenceLstm, Add, Sub, Equal}, 5, without(kFirst, kI16)},
    {{Mul}, 7, without(kFirst, kI16 | kU32)},
    {{Sign}, 2, without(kFirst, kI32)},
    {{Abs}, 5, without(kFirst, kI32)},
    {{Range}, 2, without(kFirst, kI64)},
    {{Add, Sub}, 4, without(kFirst, kI64)},
    {{Mul}, 5, without(kFirst, kI64)},
    {{Mul}, 6, without(kFirst, only(DataType::Complex64))},
    {{SelectV2}, 2, without(kInputs, kU32)},
    {{Pack, Concatenation, Select}, 4, without(kInputs, kU32)},
    {{Slice}, 6, without(kFirst, kU32)},
    {{StridedSlice}, 7, without(kFirst, kU32)},
    {{ReverseV2}, 2, without(kFirst, kBool)},
    {{Unpack, StridedSlice, ArgMax, ArgMin}, 3, without(kFirst, kBool)},
    {{GatherNd, Pad, Padv2}, 5, without(kFirst, kBool)},
    {{Tile, Squeeze, GatherNd}, 2, without(kFirst, kString)},
    {{Equal, NotEqual}, 3, without(kFirst, kString)},
    {{StridedSlice}, 5, without(kFirst, kString)},
    {{Concatenation, DynamicUpdateSlice}, 5, without(kFirst, kI4)},
    {{Dequantize, Cast}, 6, without(kFirst, kI4)},
    {{Gather, Transpose, Slice}, 7, without(kFirst, kI4)},
    {{Dequantize}, 7, without(kFirst, kI2)},
    {{Dequantize}, 8, without(kFirst, kU4)},
    {{Sin, Cos}, 2, without(kFirst, kF16)},
    {{Gelu, DynamicUpdateSlice}, 3, without(kFirst, kF16)},
    {{Softmax}, 4, without(kFirst, kF16)},
    {{Unpack}, 5, without(kFirst, kF16 | kBf16)},
    {{Add, Concatenation, DynamicUpdateSlice}, 6, without(kFirst, kF16 | kBf16)},
    {{Mul, Slice, Transpose}, 8, without(kFirst, kF16 | kBf16)},
    {{Transpose}, 9, without(kFirst, kF16)},
    {{SplitV}, 3, without(kFirst, kF8)},
    {{ReverseV2, BroadcastTo}, 4, without(kFirst, kF8)},
    {{Pack}, 5, without(kFirst, kF8)},
    {kMovesFloat8, 6, without(kFirst, kF8)},
    {{Concatenation}, 7, without(kFirst, kF8)},
    {{Gather}, 8, without(kFirst, kF8)},
    {{Dequantize}, 9, without(kFirst, kF8)},
};
// clang-format on

} // namespace

int leastVersionOf(const NodeFacts& node)
{
    int version = 1;
    for (const VersionCause& cause : kCauses) {
        if (cause.version > version && cause.ops.contains(node.code()) && !factAgainst(cause.older, node).empty()) {
            version = cause.version;
        }
    }
    return version;
}

std::string whatForcesVersion(const NodeFacts& node)
{
    bool isExplained = false;
    for (const VersionCause& cause : kCauses) {
        if (cause.version != node.code().version || !cause.ops.contains(node.code())) {
            continue;
        }
        isExplained = true;
        if (const std::string fact = factAgainst(cause.older, node); !fact.empty()) {
            return "the node needs that version because " + fact;
        }
    }
    return isExplained ? "nothing in this node needs that version, but all nodes of an operator share the highest" : "";
}

} // namespace tensorstep::targets
