#include "core/targets/gpu.h"

#include "core/targets/rules/rule.h"

#include <algorithm>

namespace tensorstep::targets {
namespace {

using enum Op;

constexpr OpSet kUnary{Abs, Cos, Elu, Exp, Floor, Gelu, Log, Logistic, Neg, Rsqrt, Sign, Sin, Sqrt, Square, Tanh};
constexpr OpSet kBinary{Div, FloorDiv, FloorMod, LogicalAnd, Maximum, Minimum, Pow, SquaredDifference, Sub};
constexpr OpSet kComparisons{Equal, NotEqual, Greater, GreaterEqual, Less, LessEqual};
constexpr OpSet kRectifiers{Relu, Relu6, Relu0To1, ReluN1To1, LeakyRelu};
constexpr OpSet kReductions{Mean, Sum, ReduceMax, ReduceMin, ReduceProd};
constexpr OpSet kPads{Pad, Padv2, MirrorPad};
constexpr OpSet kPools{AveragePool2d, MaxPool2d};
constexpr OpSet kResizes{ResizeBilinear, ResizeNearestNeighbor};
constexpr OpSet kConvolutions{Conv2d, DepthwiseConv2d, TransposeConv};
constexpr OpSet kSelects{Select, SelectV2};

struct NewestVersion {
    OpSet ops;
    int version;
};

constexpr int kAny = std::numeric_limits<int>::max();

/// Every operator that the delegate has.
constexpr NewestVersion kNewestVersions[] = {
    {kSelects | OpSet{Cumsum, Densify, Gather, OneHot, Prelu, Reshape}, 1},
    {kUnary | kBinary | kComparisons | kRectifiers | kPads | kPools, 2},
    {{Add, AddN, Concatenation, Quantize, Slice, Softmax, SpaceToDepth}, 2},
    {kResizes | OpSet{Dequantize, Mul, TransposeConv}, 3},
    {{Lstm, StridedSlice, Transpose}, 4},
    {{Conv2d, DepthwiseConv2d}, 6},
    {{FullyConnected}, 9},
    {kReductions | OpSet{BatchMatmul, Cast, DepthToSpace, HardSwish, Pack, Split, SplitV, Tile, Unpack}, kAny},
    {"Convolution2DTransposeBias", kAny},
    {"MaxPoolingWithArgmax2D", 2},
    {"MaxUnpooling2D", kAny},
    {"Resampler", kAny},
};

template <int least, int most>
bool computedInputsNumber(const NodeFacts& node)
{
    return node.computedInputCount() >= least && node.computedInputCount() <= most;
}

bool ranksBroadcast(const NodeFacts& node)
{
    const bool firstIsLonger = node.input(0).shape.rank() > node.input(1).shape.rank();
    const auto& longer = node.input(firstIsLonger ? 0 : 1).shape;
    const auto& shorter = node.input(firstIsLonger ? 1 : 0).shape;
    if (shorter.rank() <= 1 || shorter.rank() == longer.rank()) {
        return true;
    }
    if (longer.rank() != 4) {
        return false;
    }
    return shorter.rank() == 3
               ? longer[0] == 1
               : shorter[0] == longer[0] && (shorter[1] == longer[3] || shorter == tensorstep::Shape{1, 1});
}

/// The only node that reads the output, if there is exactly one.
std::optional<NodeFacts> soleReader(const NodeFacts& node)
{
    if (node.outputIndex(0) < 0) {
        return std::nullopt;
    }
    const std::span<const int> readers = node.graph().links.consumers(node.outputIndex(0));
    return readers.size() == 1 ? std::optional(NodeFacts(node.graph(), readers[0])) : std::nullopt;
}

bool feedsFloatChoice(const NodeFacts& node)
{
    const std::optional<NodeFacts> reader = soleReader(node);
    return reader && (kSelects | OpSet{Cast}).contains(reader->code()) && (kF32 | kF16).contains(reader->output().type);
}

bool castsKnownPair(const NodeFacts& node)
{
    const DataType from = node.input(0).type;
    const DataType to = node.output().type;
    if (from == DataType::Bool) {
        const Links& links = node.graph().links;
        return (kF32 | kF16).contains(to) && links.producer(node.inputIndex(0)) >= 0 &&
               links.consumers(node.inputIndex(0)).size() == 1 && soleReader(node);
    }
    return to == DataType::Bool ? (kF32 | kF16).contains(from)
                                : (kF32 | kI32).contains(from) && (kF32 | kI32).contains(to);
}

bool choicesFitOutput(const NodeFacts& node)
{
    const auto fits = [&](int position) {
        const auto& shape = node.input(position).shape;
        return (shape == node.output().shape || (shape.rank() <= 1 && shape.count() <= 1)) &&
               (shape.rank() != 2 || node.isFixed(node.inputIndex(position)));
    };
    return fits(1) && fits(2);
}

bool encodesAlongLastAxis(const NodeFacts& node)
{
    const TensorInfo& indices = node.input(0);
    const int64_t axis = node.options().integer("axis");
    const int rank = indices.shape.rank();
    return (axis == -1 || (rank > 0 && axis == extentOf(indices, -1))) &&
           (rank < 2 || indices.shape.count(rank > 3 ? 1 : 0, rank - 1) == 1);
}

bool hasUsualActivation(const NodeFacts& node)
{
    constexpr int kSignBit = 5;
    return node.options().integer("fused_activation_function") != kSignBit;
}

constexpr const char* kOneComputed = "it takes one computed input, and constants for the rest";
constexpr const char* kExpectedOne = "Expected 1 runtime input tensor(s)";

// clang-format off
constexpr Rule kRules[] = {
    {kUnary | kReductions | kPools | kPads | kResizes | OpSet{Cast, DepthToSpace, SpaceToDepth, HardSwish, Quantize, Reshape, Tile, Transpose},
     holds(computedInputsNumber<1, 1>, kOneComputed).prints(kExpectedOne)
         .advises("Give the model fixed input shapes and convert it again, so that shapes and axes are folded.")},
    {kBinary | OpSet{Gather}, holds(computedInputsNumber<1, 2>, "all of its inputs are constant").prints("Op can only handle 1 or 2 operand(s).")},
    {kConvolutions, holds(computedInputsNumber<1, 2>, "it takes one or two computed inputs").prints("Expected 1 or 2 input tensor(s)")},
    {kConvolutions | kPools | OpSet{Mul, Div, Sub}, holds(hasUsualActivation, "its activation is SIGN_BIT")},
    {{Add, Mul}, holds(ranksBroadcast, "it does not broadcast between these ranks").prints("Doesn't support broadcasting")
                     .advises("Reshape the shorter input to the rank of the longer.")},
    {{AddN}, inputCount(2, 2).prints("ADD_N only supports 2 inputs.")},
    {kComparisons, holds(feedsFloatChoice, "a comparison must feed one CAST or SELECT with a float result").prints("Not supported logical op case")},
    {{Cast}, holds(castsKnownPair, "it casts only among float32 and int32, and to or from a bool inside the graph").prints("Not supported Cast case")},
    {{Cumsum}, type(kInOut, kF32 | kF16)},
    {kReductions | OpSet{Cumsum}, stored(in(1)).prints("{op} is only supported with constant axes.")},
    {kReductions | OpSet{Cumsum}, type(in(1), kI32)},
    {{DepthwiseConv2d}, holds([](const NodeFacts& node) {
         return extentOf(node.output(), 3) == extentOf(node.input(0), 3) * node.options().integer("depth_multiplier");
     }, "its depth_multiplier does not match its channels").prints("output.c != input.c * depth_multiplier")},
    {{DepthToSpace, SpaceToDepth}, option("block_size", 2, kUnbounded)},
    {{Dequantize}, type(in(0), kEightBit | kF16 | kI4).prints("Unsupported dequantization type.")},
    {{FullyConnected}, option("weights_format", 0).prints("Unsupported FullyConnected weights format")},
    {{FullyConnected}, holds(computedInputsNumber<0, 2>, "its input, weights and bias are all computed")
                           .prints("FullyConnected doesn't support more than 2 runtime inputs.")},
    {{FullyConnected}, computed(in(0)).prints("FullyConnected doesn't support constant input.")},
    {{Gather}, rank(in(1), 1).prints("Only support 1D indices")},
    {{Gather}, type(in(1), kI32).prints("Only accept INT32 indices")},
    {{Lstm}, holds([](const NodeFacts& node) {
         constexpr int kTanh = 4;
         const Options& options = node.options();
         return options.integer("fused_activation_function") == kTanh &&
                (options.integer("kernel_type") == 0 || (options.real("cell_clip") == 0 && options.real("proj_clip") == 0));
     }, "it needs TANH, and no clipping in the basic form")},
    {{OneHot}, type(in(0), kI32)},
    {{OneHot}, type(in(2, 3), kF32)},
    {{OneHot}, stored(in(2, 3))},
    {{OneHot}, holds(encodesAlongLastAxis, "it encodes only a single row of indices, along the last axis")},
    {kPads, rank(in(0), 3, 4).prints("Invalid paddings tensor shape: expected 4x2 or 3x2")},
    {{MirrorPad}, option("mode", 0).prints("Only Reflective padding is supported for Mirror Pad operation.")},
    {{ResizeBilinear}, holds([](const NodeFacts& node) { return !node.options().flag("align_corners") || !node.options().flag("half_pixel_centers"); },
                             "it has both align_corners and half_pixel_centers").prints("If half_pixel_centers is True, align_corners must be False.")},
    {kSelects, holds(choicesFitOutput, "its choices must be scalars or have the output's shape, and be constant if of rank 2")},
    {{Softmax}, option("beta", 1).prints("Softmax.beta != 1 is not supported.")},
    {{StridedSlice}, option("ellipsis_mask", 0).prints("StridedSlice does not support ellipsis_mask.")},
    {{StridedSlice}, option("new_axis_mask", 0).prints("StridedSlice does not support new_axis_mask.")},
    {{StridedSlice}, option("shrink_axis_mask", 0).prints("StridedSlice does not support shrink_axis_mask parameter.")},
    {{Slice, StridedSlice}, rank(in(0), 3, 4).prints("{op} supports for 3 or 4 dimensional tensors only")},
};
// clang-format on

/// Floats always, and eight-bit integers, which are dequantized on the way in.
TypeSet computedTypes(const OperatorCode& code, bool ofInputs)
{
    const bool hasIndices = code.op == Cast || (ofInputs && OpSet{OneHot, Gather}.contains(code));
    const bool hasBools = (OpSet{Cast, LogicalAnd} | (ofInputs ? kSelects : kComparisons)).contains(code);
    return kF32 | kF16 | kEightBit | (hasIndices ? kI32 : TypeSet()) | (hasBools ? kBool : TypeSet());
}

std::optional<Refusal> tensorRefusal(const NodeFacts& node)
{
    constexpr const char* kPrinted = "OP is supported, but tensor type/shape isn't compatible.";
    constexpr int kLastPosition = 31;
    Operands computedInputs;
    for (int position = 0; position < node.inputCount(); ++position) {
        if (!node.isFixed(node.inputIndex(position)) && !node.input(position).isVariable) {
            computedInputs = computedInputs | in(std::min(position, kLastPosition));
        }
    }
    for (const Need& need : {rank(kAll, 0, 4), type(computedInputs, computedTypes(node.code(), true)),
                             type(kOutputs, computedTypes(node.code(), false))}) {
        if (std::optional<Refusal> refusal = check(need.prints(kPrinted), node, Refusal::Effect::FallsBack)) {
            return refusal;
        }
    }
    return std::nullopt;
}

std::optional<Refusal> objection(const NodeFacts& node)
{
    using enum Refusal::Effect;
    const OperatorCode& code = node.code();
    const auto* newest =
        std::ranges::find_if(kNewestVersions, [&](const NewestVersion& row) { return row.ops.contains(code); });
    if (newest == std::end(kNewestVersions)) {
        return Refusal{
            FallsBack, "it has no such operator", "Operation is not supported.",
            "Replace the operator, or move it to the model's start or end so that it does not split the graph."};
    }
    if (code.version > newest->version) {
        return Refusal{FallsBack,
                       fmt::format("it has the operator up to version {}, not {}", newest->version, code.version),
                       fmt::format("Max version supported: {}. Requested version {}.", newest->version, code.version),
                       "Avoid the type or option that needs this version, in every node of the operator."};
    }
    std::optional<Refusal> refusal = firstBroken(kRules, node, FallsBack);
    return refusal ? refusal : tensorRefusal(node);
}

} // namespace

bool gpuFolds(const NodeFacts& node)
{
    return node.code().op == Dequantize && node.input(0).type == DataType::Float16 && node.input(0).isConstant() &&
           node.outputIndex(0) >= 0;
}

std::optional<Refusal> gpuRefusalOf(const NodeFacts& node)
{
    std::optional<Refusal> refusal = objection(node);
    if (refusal) {
        const std::string name = node.code().name();
        refusal->reason = fmt::format("the GPU delegate leaves {} to the CPU: {}", name, refusal->reason);
        refusal->error = fmt::format("Following operations are not supported by GPU delegate:\n{}{}{}", name,
                                     refusal->error.empty() ? "" : ": ", refusal->error);
    }
    return refusal;
}

} // namespace tensorstep::targets
