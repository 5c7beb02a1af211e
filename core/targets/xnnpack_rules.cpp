#include "core/targets/xnnpack_rules.h"

#include <algorithm>
#include <cmath>

namespace tensorstep::targets {
namespace {

using enum Op;

constexpr int kMostAxes = 6;
constexpr TypeSet kActivations = kF32 | kEightBit;

constexpr OpSet kFloatOnly{
    Abs,   AveragePool2d, Ceil,  Div,       Floor, Gelu,  HardSwish, Maximum, Minimum, Neg,
    Prelu, Relu,          Relu6, ReluN1To1, Round, Rsqrt, Softmax,   Sqrt,    Square,  SquaredDifference};
constexpr OpSet kElementwise{Add, Sub, Mul, LeakyRelu, Logistic, Tanh, Concatenation};
/// Their first input is data, and the others are parameters.
constexpr OpSet kMoving{DepthToSpace,   SpaceToDepth, MaxPool2d,    Pad,      Reshape,
                        ResizeBilinear, Slice,        StridedSlice, Transpose};
constexpr OpSet kConvolutions{Conv2d, DepthwiseConv2d};
constexpr OpSet kWeighted = kConvolutions | OpSet{FullyConnected};
constexpr OpSet kReductions{Mean, Sum};
constexpr OpSet kPools{AveragePool2d, MaxPool2d};
constexpr OpSet kOthers{BatchMatmul, Dequantize, Elu, Quantize, Split, TransposeConv};
constexpr OpSet kKnown = kFloatOnly | kElementwise | kMoving | kWeighted | kReductions | kOthers;
constexpr const char* kMediaPipeDeconvolution = "Convolution2DTransposeBias";
constexpr const char* kMediaPipePool = "MaxPoolingWithArgmax2D";
constexpr const char* kMediaPipeUnpool = "MaxUnpooling2D";
constexpr const char* kAttention = "odml.scaled_dot_product_attention";

bool windowCoversStride(const NodeFacts& node)
{
    const Options& options = node.options();
    return options.integer("stride_w") <= options.integer("filter_width") &&
           options.integer("stride_h") <= options.integer("filter_height");
}

bool slopeIsInRange(const NodeFacts& node)
{
    const float alpha = node.options().real("alpha");
    const float up = node.input(0).quantization.scale() / node.output().quantization.scale();
    const float down = up * alpha;
    return std::isnormal(alpha) &&
           (!isInteger(node.input(0).type) ||
            (up >= 1.0F / 256 && up <= 128 && down >= -127.99609375F && down <= 128 && std::abs(down) >= 1.0F / 256));
}

bool slopesAreByChannel(const NodeFacts& node)
{
    return !node.input(1).shape.empty() && node.input(1).shape.count() == extentOf(node.input(1), -1);
}

bool hasSymmetricWeights(const NodeFacts& node)
{
    const Quantization& quantization = node.input(1).quantization;
    return !quantization.isPerChannel() || quantization.zeroPoints[0] == 0;
}

bool scalesFollowColumns(const NodeFacts& node)
{
    const TensorInfo& right = node.input(1);
    return !right.quantization.isPerChannel() ||
           right.quantization.axis == right.shape.rank() - (node.options().flag("adj_y") ? 2 : 1);
}

bool deconvolutionFits(const NodeFacts& node)
{
    const std::vector<int64_t> result = node.integers(0);
    const bool isSame = node.options().integer("padding") == 0;
    const auto fits = [&](int axis, const char* strideName) {
        const int64_t stride = std::max<int64_t>(node.options().integer(strideName), 1);
        const int64_t window = extentOf(node.input(1), axis);
        return isSame ? window >= stride && (result[axis] + stride - 1) / stride == extentOf(node.input(2), axis)
                      : window <= result[axis];
    };
    return result.size() == 4 && result[3] == extentOf(node.input(1), 0) && fits(1, "stride_h") && fits(2, "stride_w");
}

/// An empty list of axes has no bytes, and is a constant all the same unless something feeds it.
bool hasStoredAxes(const NodeFacts& node)
{
    const int axes = node.inputIndex(1);
    return node.input(1).isConstant() ||
           (node.input(1).shape.count() == 0 && node.graph().links.producer(axes) < 0 &&
            std::ranges::count(node.model().subgraphs[node.id().subgraph].inputs, axes) == 0);
}

bool slicesWithinBounds(const NodeFacts& node)
{
    const std::vector<int64_t> begins = node.integers(1);
    const std::vector<int64_t> ends = node.integers(2);
    const std::vector<int64_t> strides = node.integers(3);
    const auto& shape = node.input(0).shape;
    if (begins.size() != shape.size() || ends.size() != shape.size() || strides.size() != shape.size()) {
        return false;
    }
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        const auto isMasked = [&](const char* mask) { return (node.options().integer(mask) >> axis & 1) != 0; };
        const int64_t begin = isMasked("begin_mask") ? 0 : begins[axis];
        const int64_t end = isMasked("end_mask") ? 0 : ends[axis] + (node.options().flag("offset") ? begin : 0);
        const int64_t last = end <= 0 ? end + shape[axis] : end;
        if (strides[axis] != 1 || last < 0 || last > shape[axis]) {
            return false;
        }
    }
    return true;
}

template <int position, int least>
bool valuesAreAtLeast(const NodeFacts& node)
{
    return std::ranges::all_of(node.integers(position), [](int64_t value) { return value >= least; });
}

// clang-format off
constexpr Rule kClaims[] = {
    {kFloatOnly, type(kAll, kF32)},
    {kElementwise, type(kAll, kActivations)},
    {kElementwise | OpSet{Elu, Quantize, Dequantize}, perTensor(kAll)},
    {kMoving | kWeighted | kReductions, type(kInOut, kActivations)},
    {kMoving | kWeighted | kReductions, perTensor(kInOut)},
    {{Add, Sub, Mul, Div, SquaredDifference, Square, Quantize, Dequantize}, rank(kInputs, 0, kMostAxes)},
    {{Add, Sub, Mul, Div, SquaredDifference, Square, Quantize, Dequantize, Prelu}, notEmpty(kInputs)},
    {kWeighted | kPools | OpSet{Add, Sub, Mul, Div, TransposeConv}, option("fused_activation_function", 0, 3)},

    {{Add}, sameType(kAll)},
    {{Add, Sub}, scaleRatio(in(0), 1.0 / 1024, 256).when(kAll, kEightBit)},
    {{Add, Sub}, scaleRatio(in(1), 1.0 / 1024, 256).when(kAll, kEightBit)},
    {{Mul}, scaleRatio(in(0, 1), 1.0 / 65536, 256).when(kAll, kEightBit)},
    {{Elu}, type(kAll, kF32 | kI8)},
    {{Gelu}, option("approximate", 0)},
    {{LeakyRelu}, holds(slopeIsInRange, "its alpha is 0, or its slopes in steps are beyond 1/256 to 128")},
    {{Prelu}, rank(kInOut, 1, kMostAxes)},
    {{Prelu}, fixed(in(1))},
    {{Prelu}, holds(slopesAreByChannel, "its slopes vary along another axis than the last")},
    {{Softmax}, option("beta", 1)},
    {{Dequantize}, type(in(0), kEightBit)},
    {{Quantize}, type(in(0), kActivations)},
    {{Quantize}, type(kOut, kEightBit)},
    {{Quantize}, sameType(kInOut).when(in(0), kEightBit)},
    {{Quantize}, scaleRatio(in(0), 1.0 / 256, 128.00001).when(in(0), kEightBit)},

    {kConvolutions, present(in(0, 2))},
    {kConvolutions, rank(in(0, 1) | kOut, 4)},
    {kConvolutions, rank(in(2), 1)},
    {kConvolutions, notEmpty(kAll)},
    {kWeighted, fixed(in(1, 2))},
    {kWeighted, sameType(kInOut)},
    {kWeighted, sameType(in(0, 1)).when(in(0), kEightBit)},
    {kWeighted, quantized(in(1, 2))},
    {kWeighted, perTensor(in(1)).when(in(1), kU8)},
    {kWeighted, type(in(2), kF32 | kF16 | kI32)},
    {kConvolutions | OpSet{TransposeConv, BatchMatmul}, holds(hasSymmetricWeights, "its weights have scales by channel and a zero point")},
    {{Conv2d}, type(in(1), kF32 | kI8).when(in(0), kF32)},
    {{Conv2d, FullyConnected, TransposeConv}, channelAxis(in(1), 0)},
    {{DepthwiseConv2d}, sameType(in(0, 1))},
    {{DepthwiseConv2d}, channelAxis(in(1), 3)},
    {{DepthwiseConv2d}, holds([](const NodeFacts& node) {
         const int64_t multiplier = node.options().integer("depth_multiplier");
         return multiplier > 0 && extentOf(node.input(1), 3) % multiplier == 0;
     }, "its depth_multiplier does not divide its channels")},
    {{FullyConnected}, holds([](const NodeFacts& node) { return node.code().version != 8; }, "it is of version 8, for sparse weights")},
    {{FullyConnected}, option("weights_format", 0)},
    {{FullyConnected}, rank(in(1), 2)},
    {{FullyConnected}, notEmpty(in(1))},
    {{FullyConnected}, type(in(1), kF32 | kI8 | kI4).when(in(0), kF32)},
    {{FullyConnected}, holds([](const NodeFacts& node) { return extentOf(node.input(1), 1) % 2 == 0; },
                             "its int4 weights have rows of odd length").when(in(1), kI4)},
    {{BatchMatmul}, type(kInOut, kF32)},
    {{BatchMatmul}, type(in(1), kActivations)},
    {{BatchMatmul}, quantized(in(1))},
    {{BatchMatmul}, holds(scalesFollowColumns, "its second input has scales along another axis than the columns")},
    {{TransposeConv}, stored(in(0))},
    {{TransposeConv}, fixed(in(1) | in(3))},
    {{TransposeConv}, type(in(1, 2) | kOut, kActivations)},
    {{TransposeConv}, perTensor(in(2) | kOut)},
    {{TransposeConv}, quantized(in(1) | in(3))},
    {{TransposeConv}, type(in(3), kF32 | kF16 | kI32)},
    {{TransposeConv}, notEmpty(kAll)},
    {{TransposeConv}, rank(in(1, 2) | kOut, 4)},
    {{ResizeBilinear}, rank(kInOut, 4)},
    {{TransposeConv}, holds(deconvolutionFits, "its window, strides and output shape do not match")},
    {kPools, holds(windowCoversStride, "its stride is larger than its window")},

    {kReductions, holds(hasStoredAxes, "its axes are computed, not constant")},
    {{Pad, Reshape, ResizeBilinear, Transpose}, stored(in(1))},
    {kReductions | OpSet{Pad, Reshape, ResizeBilinear}, type(in(1), kI32)},
    {kReductions, rank(in(1), 0, 1)},
    {{Concatenation}, inputCount(2, 5)},
    {{Concatenation}, sameQuantization(kAll).when(kOut, kU8)},
    {{DepthToSpace, SpaceToDepth}, option("block_size", 2, kUnbounded)},
    {{Pad}, inputCount(2, 2)},
    {{Pad}, rank(kInOut, 1, kMostAxes)},
    {{Pad, Reshape, ResizeBilinear}, notEmpty(kInOut)},
    {{Reshape}, rank(kInOut, 0, kMostAxes)},
    {{Reshape}, sameQuantization(kInOut).when(kOut, kEightBit)},
    {{Slice, StridedSlice}, stored(in(1, 3))},
    {{Slice}, holds(valuesAreAtLeast<2, 1>, "one of its sizes is 0 or -1")},
    {{StridedSlice}, option("ellipsis_mask", 0)},
    {{StridedSlice}, option("new_axis_mask", 0)},
    {{StridedSlice}, option("shrink_axis_mask", 0)},
    {{StridedSlice}, rank(in(0), 1, kMostAxes)},
    {{StridedSlice}, holds(slicesWithinBounds, "it has a stride other than 1, an end past the input, or fewer indices than axes")},
    {{Split}, outputCount(2, 4)},
    {{Split}, stored(in(0))},
    {{Split}, type(in(1) | kOutputs, kActivations)},
    {{Split}, perTensor(in(1) | kOutputs)},

    {kMediaPipeDeconvolution, type(kAll, kF32)},
    {kMediaPipeDeconvolution, fixed(in(1, 2))},
    {kMediaPipePool, type(kInOut, kF32)},
    {kMediaPipeUnpool, type(kInOut, kF32)},
    {kMediaPipeDeconvolution, rank(kInOut, 4)},
    {kMediaPipePool, rank(kAll, 4)},
    {kMediaPipeUnpool, rank(kAll, 4)},
    {kAttention, type(kAll, kF32)},
    {{StablehloComposite}, type(kAll, kF32)},
};
// clang-format on

bool hasUsableScales(const NodeFacts& node)
{
    const auto isUsable = [&](int index) {
        const TensorInfo& info = node.tensor(index);
        if (!(kEightBit | kI4).contains(info.type)) {
            return true;
        }
        const IntegerRange range = rangeOf(info.type);
        const int64_t zeroPoint = info.quantization.zeroPoint();
        return zeroPoint >= range.min && zeroPoint <= range.max &&
               std::ranges::all_of(info.quantization.scales,
                                   [](float each) { return std::isnormal(each) && each > 0; });
    };
    return std::ranges::all_of(node.op().inputs, isUsable) && std::ranges::all_of(node.op().outputs, isUsable);
}

bool reducesDistinctAxes(const NodeFacts& node)
{
    std::vector<int64_t> axes = node.integers(1);
    for (int64_t& axis : axes) {
        axis += axis < 0 ? node.input(0).shape.rank() : 0;
    }
    std::ranges::sort(axes);
    return !axes.empty() && std::ranges::adjacent_find(axes) == axes.end();
}

/// Float16 weights that only layers with weights read reach XNNPACK as they are, without their DEQUANTIZE.
bool staysHalf(const NodeFacts& node, int position)
{
    const int index = node.inputIndex(position);
    if (index < 0 || !node.graph().folded[index]) {
        return false;
    }
    const Links& links = node.graph().links;
    return NodeFacts(node.graph(), links.producer(index)).input(0).type == DataType::Float16 &&
           NodeFacts(node.graph(), links.producer(index)).code().op == Dequantize &&
           std::ranges::all_of(links.consumers(index), [&](int reader) {
               const NodeFacts other(node.graph(), reader);
               return kWeighted.contains(other.code()) && other.inputIndex(0) != index;
           });
}

bool precisionsMatch(const NodeFacts& node)
{
    const bool halfWeights = staysHalf(node, 1);
    return halfWeights == staysHalf(node, 2) || (halfWeights && node.code().op != DepthwiseConv2d);
}

constexpr const char* kBadType = "unsupported datatype ({type}) of tensor in XNNPACK delegate";
constexpr const char* kBadNode = "failed to delegate {op} node #{node}";
constexpr const char* kBadRuntime = "failed to create XNNPACK runtime";
constexpr const char* kBadShapes = "XNNPack delegate failed to reshape runtime";

// clang-format off
constexpr Rule kFailures[] = {
    {kKnown, holds(hasUsableScales, "one of its scales is not a positive normal number, or a zero point is out of range")},
    {kKnown, rank(kAll, 0, kMostAxes)},
    {{FullyConnected}, holds([](const NodeFacts& node) { return node.input(1).quantization.isPerChannel(); },
                             "its int4 weights have one scale, not one for each channel")
                           .when(in(1), kI4).prints("unsupported datatype (INT4) of tensor in XNNPACK delegate")},
    {kMoving, sameQuantization(kInOut).when(kOut, kEightBit).prints(kBadNode)},
    {{Concatenation}, sameQuantization(kAll).when(kOut, kEightBit).prints(kBadNode)},
    {kWeighted, zeroPoint(in(2), 0).when(in(2), kI32).prints(kBadType)},
    {kReductions, holds(reducesDistinctAxes, "it lists no axis, or one axis twice").prints(kBadShapes)},
    {kWeighted, holds(precisionsMatch, "only one of its weights and its bias is stored as float16").when(in(1), kF32).prints(kBadNode)
                    .advises("Store both in the same precision.")},
    {kWeighted, scaleRatio(in(0, 1), 0, 256).when(kInOut, kEightBit).prints(kBadRuntime)},
    {{TransposeConv}, scaleRatio(in(1, 2), 0, 256).when(kOut, kEightBit).prints(kBadRuntime)},
};
// clang-format on

} // namespace

std::optional<Refusal> xnnpackLeaves(const NodeFacts& node)
{
    const OperatorCode& code = node.code();
    const bool isKnownCustom =
        std::ranges::any_of(std::array{kMediaPipeDeconvolution, kMediaPipePool, kMediaPipeUnpool, kAttention},
                            [&](const char* name) { return OpSet(name).contains(code); });
    const bool isAttention = code.op == StablehloComposite && node.options().text("name") == kAttention;
    if (!kKnown.contains(code) && !isKnownCustom && !isAttention) {
        return Refusal{Refusal::Effect::FallsBack, "it has no such operator"};
    }
    return firstBroken(kClaims, node, Refusal::Effect::FallsBack);
}

std::optional<Refusal> xnnpackFailsOn(const NodeFacts& node)
{
    return firstBroken(kFailures, node, Refusal::Effect::Invalid);
}

} // namespace tensorstep::targets
