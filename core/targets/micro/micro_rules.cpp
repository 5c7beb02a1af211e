#include "core/targets/micro/micro_rules.h"

#include "core/targets/micro/micro_shapes.h"
#include "core/targets/rules/shared_needs.h"

#include <algorithm>
#include <cmath>

namespace tensorstep::targets {
namespace {

using enum Op;

constexpr TypeSet kFloatOrInt8 = kF32 | kI8;
constexpr TypeSet kIntegers = kI8 | kI16;
constexpr TypeSet kActivations = kF32 | kIntegers;

constexpr OpSet kConvolutions{Conv2d, DepthwiseConv2d};
constexpr OpSet kOrderings{Greater, GreaterEqual, Less, LessEqual};
constexpr OpSet kComparisons = kOrderings | OpSet{Equal, NotEqual};
constexpr OpSet kFloatFunctions{Sin, Cos, Log, Sqrt, Square};
constexpr OpSet kReductions{Mean, Sum, ReduceMax, ReduceMin, ReduceAll};
constexpr OpSet kSameSize{Relu,     Relu6,      LeakyRelu,       Elu,       HardSwish,    Logistic,
                          Tanh,     Softmax,    L2Normalization, Floor,     Neg,          Cast,
                          Quantize, Dequantize, ZerosLike,       Transpose, DepthToSpace, SpaceToDepth};
constexpr OpSet kBroadcasting =
    kComparisons |
    OpSet{Add, Sub, Mul, Div, FloorDiv, FloorMod, Maximum, Minimum, SquaredDifference, Prelu, LogicalAnd, LogicalOr};
constexpr OpSet kLstm{UnidirectionalSequenceLstm};
constexpr const char* kDetection = "TFLite_Detection_PostProcess";

constexpr const char* kNoType = "Type {type} ({code}) not supported.";
constexpr const char* kNoInputType = "Input type {type} ({code}) not supported.";
constexpr const char* kNoTypePair = "Input {in0}, output {out0} not supported.";
constexpr const char* kNoHybrid = "Hybrid models are not supported on TFLite Micro.";
constexpr const char* kStoredShape = "the file's shape for its output is not the one that it computes";
constexpr const char* kFixShapes =
    "TFLite Micro cannot resize tensors. Give the model fixed input shapes, and convert it again.";
constexpr const char* kSigned =
    "Quantize to int8 with a current converter: TFLite Micro has dropped its uint8 kernels.";

constexpr Need notHybrid(Operands weights, Operands input, const char* printed)
{
    return type(weights, kF32)
        .when(input, kF32)
        .because("there are no hybrid kernels, for float inputs and integer weights")
        .prints(printed)
        .advises("Quantize the whole model with a representative data set, or keep it in float.");
}

constexpr Need shapes(Predicate test, const char* printed = nullptr)
{
    return holds(test, kStoredShape).prints(printed).advises(kFixShapes);
}

constexpr Need sizedBy(Operands operands)
{
    return stored(operands).because("the kernel keeps the output shape that the file has").advises(kFixShapes);
}

template <int position>
bool outputShapeIsInput(const NodeFacts& node)
{
    return tensorstep::Shape(node.integers(position)) == node.output().shape;
}

bool permutesAxes(const NodeFacts& node)
{
    const std::vector<int64_t> axes = node.integers(1);
    const int rank = node.input(0).shape.rank();
    return std::ssize(axes) == rank &&
           std::ranges::all_of(axes, [&](int64_t axis) { return axis >= 0 && axis < rank; });
}

bool reversesNeighbours(const NodeFacts& node)
{
    std::vector<int64_t> axes = node.integers(1);
    for (int64_t& axis : axes) {
        axis += axis < 0 ? node.input(0).shape.rank() : 0;
    }
    std::ranges::sort(axes);
    return std::ranges::adjacent_find(axes, [](int64_t a, int64_t b) { return b != a + 1; }) == axes.end();
}

/// The kernel aborts unless the factor after its left shift is below 1.
bool sumScalesFit(const NodeFacts& node)
{
    const double larger = std::max(node.input(0).quantization.scale(), node.input(1).quantization.scale());
    const double shift = node.output().type == DataType::Int16 ? 1 << 15 : 1 << 20;
    return node.input(0).quantization.scale() > 0 && node.input(1).quantization.scale() > 0 &&
           2 * larger < shift * node.output().quantization.scale();
}

bool scalesAreBelowOne(const NodeFacts& node)
{
    const auto fits = [](const TensorInfo& info) {
        return info.quantization.scale() > 0 && info.quantization.scale() < 1;
    };
    return fits(node.input(0)) && fits(node.input(1));
}

bool isPlainInteger(const NodeFacts& node)
{
    return !node.input(0).quantization.isAffine() && !node.input(1).quantization.isAffine();
}

bool svdfBiasFits(const NodeFacts& node)
{
    const float product = node.input(4).quantization.scale() * node.input(2).quantization.scale();
    return node.has(3) && std::abs(node.input(3).quantization.scale() - product) < 1e-5F;
}

bool padsWithItsOwnZero(const NodeFacts& node)
{
    return node.input(0).quantization.zeroPoint() == 0;
}

// clang-format off
constexpr Rule kKernelRules[] = {
    // Weights.
    {kConvolutions, notHybrid(in(1), in(0), kNoHybrid)},
    {{TransposeConv}, notHybrid(in(1), in(2), kNoHybrid)},
    {{FullyConnected}, notHybrid(in(1), in(0), "Input type: {in0} with filter type: {in1} not supported.")},
    {{BatchMatmul}, notHybrid(in(1), in(0), "lhs_data->type == rhs_data->type was not true.")},
    {{Svdf}, notHybrid(in(1, 2), in(0), "weights_feature->type != kTfLiteFloat32 ({code} != 1)")},
    {{Conv2d}, type(in(0), kActivations).prints(kNoHybrid).advises(kSigned)},
    {{DepthwiseConv2d, FullyConnected}, type(in(0), kActivations).prints(kNoInputType).advises(kSigned)},
    {{TransposeConv}, type(in(2), kActivations).prints(kNoType).advises(kSigned)},
    {{Conv2d, FullyConnected, BatchMatmul}, sameType(kInOut)},
    {kConvolutions, type(in(1), kI8 | kI4).when(in(0), kI8).prints(kNoHybrid)},
    {kConvolutions, type(in(1), kI8).when(in(0), kI16).prints(kNoHybrid)},
    {kConvolutions, quantized(in(0, 1))},
    {{Conv2d}, type(in(2), kI32 | kI64).when(in(0), kI16).prints("Bias type {type} ({code}) not supported.")},
    {{TransposeConv}, type(in(1), kI8).when(in(2), kIntegers).prints(kNoHybrid)},
    {{TransposeConv}, sameType(in(2) | kOut)},
    {{TransposeConv}, quantized(in(1, 2))},
    {{FullyConnected}, type(in(1), kI8 | kI4).when(in(0), kI8).prints("Input type: {in0} with filter type: {in1} not supported.")},
    {{FullyConnected}, type(in(1), kI8).when(in(0), kI16).prints("Input type: {in0} with filter type: {in1} not supported.")},
    {{FullyConnected}, perTensor(in(1)).when(in(1), kI4).prints("(input->type == kTfLiteInt8 && filter->type != kTfLiteInt4) || "
                                                                "(input->type == kTfLiteInt16 && filter->type != kTfLiteInt4) was not true.")},
    {{FullyConnected}, holds(biasScaleFits, kBiasScaleDiffers).when(in(0), kIntegers).prints(kBiasScaleCheck)},
    {{BatchMatmul}, type(kInputs, kActivations)},
    {{BatchMatmul}, sameType(kInputs).prints("lhs_data->type == rhs_data->type was not true.")},
    {{BatchMatmul}, rank(kInputs, 2, 5)},
    {{BatchMatmul}, holds(matricesFit, "the shapes of its inputs do not match")},
    {{BatchMatmul}, shapes(matrixProductFits)},
    {{EmbeddingLookup}, type(in(0), kI32)},
    {{EmbeddingLookup}, rank(in(0), 1)},
    {{EmbeddingLookup}, type(in(1), kFloatOrInt8).prints("value->type == kTfLiteFloat32 || value->type == kTfLiteInt8 was not true.")},
    {{EmbeddingLookup}, type(kOut, kFloatOrInt8)},
    {{EmbeddingLookup}, zeroPoint(in(1), 0).when(kOut, kF32)},
    {{EmbeddingLookup}, shapes(embeddingFits)},

    // Recurrent layers.
    {{Svdf}, inputCount(5, 5)},
    {{Svdf}, present(in(3)).because("the kernel crashes")},
    {{Svdf}, type(in(0), kFloatOrInt8)},
    {{Svdf}, shapes(svdfFits)},
    {{Svdf}, variable(in(4))},
    {{Svdf}, type(kAll, kF32).when(in(0), kF32)},
    {{Svdf}, type(in(1) | kOut, kI8).when(in(0), kI8)},
    {{Svdf}, type(in(2) | in(4), kIntegers).when(in(0), kI8)},
    {{Svdf}, type(in(3), kI32).when(in(0), kI8)},
    {{Svdf}, holds(svdfBiasFits, "its bias scale is not state scale × time weight scale").when(in(0), kI8)},
    {kLstm, inputCount(24, 24)},
    {kLstm, variable(in(18, 19))},
    {kLstm, sameType(kInOut | in(18))},
    {kLstm, present(in(1, 8) | in(12, 15) | in(18, 19)).prints("internal_tensors_[i] != nullptr was not true.")},
    {kLstm, absent(in(9, 11) | in(16, 17) | in(20, 23)).because("there are no peepholes, projections or layer norms")
                .prints("internal_tensors_[i] == nullptr was not true.")},
    {kLstm, sameType(in(1, 8))},
    {kLstm, sameType(in(12, 15))},
    {kLstm, shapes(lstmFits)},
    {kLstm, type(in(0), kActivations).prints(kNoInputType)},
    {kLstm, type(in(19), kF32 | kI16)},
    {kLstm, type(in(1), kI8).when(in(0), kIntegers).prints("Filter type {type} ({code}) not supported.")},

    // Arithmetic.
    {{Add, Sub, Mul}, type(kAll, kActivations | kI32).prints(kNoType)},
    {{Div}, type(kAll, kFloatOrInt8 | kI32).prints("DIV only supports FLOAT32, INT32, quantized INT8 now, got type {type} ({code}).")},
    {{Mul, Div, SquaredDifference, FloorDiv, FloorMod, AddN}, sameType(kInputs)},
    {{Add, Sub}, quantized(kAll).when(kOut, kIntegers).because("the kernel aborts")},
    {{Add, Sub}, holds(sumScalesFit, "the kernel aborts, as its output scale is far finer than its inputs'").when(kOut, kIntegers)},
    {{Add, Sub, Div}, holds(isPlainInteger, "its int32 inputs have scales").when(kOut, kI32)},
    {{SquaredDifference}, type(kAll, kActivations | kI32).prints("SquaredDifference only supports FLOAT32, INT32 , INT16 and INT8 now, got {code}.")},
    {{FloorDiv, FloorMod}, type(kAll, kF32).prints("Type '{type}' is not supported by {op}.")},
    {{Maximum, Minimum}, type(kOut, kActivations | kI32 | kI64).prints("Type {type} ({code}) is not supported by Maximum/Minimum.")},
    {{AddN}, type(kAll, kFloatOrInt8).prints("ADD_N only supports FLOAT32 and INT8, got {type}.")},
    {{AddN}, inputCount(2, kUnbounded)},
    {{AddN}, sameShape(kInputs)},
    {{AddN}, sameQuantization(kInputs).when(in(0), kI8)},
    {{Equal, NotEqual}, type(in(0), kFloatOrInt8 | kI32 | kI64 | kBool).prints(kNoType)},
    {{Greater}, type(in(0), kActivations | kI32 | kI64).prints(kNoType)},
    {{GreaterEqual, Less, LessEqual}, type(in(0), kFloatOrInt8 | kI32 | kI64).prints(kNoType)},
    {kComparisons, holds(scalesAreBelowOne, "the kernel aborts unless both scales are between 0 and 1").when(in(0), kI8)},
    {{Cumsum}, type(in(0), kFloatOrInt8).prints("input->type == kTfLiteFloat32 || input->type == kTfLiteInt8 was not true.")},
    {{Cumsum}, type(in(1), kI32)},
    {{Cumsum}, rank(in(0), 1, kUnbounded)},

    // Functions of one value.
    {kFloatFunctions, type(kAll, kF32).prints("input->type != expected_type ({type} != FLOAT32)")},
    {{Exp, Ceil, Floor, Round}, type(kAll, kF32).prints("input->type != kTfLiteFloat32 ({type} != FLOAT32)")},
    {{Neg}, type(in(0), kF32).prints(kNoType)},
    {{LogicalNot}, type(kAll, kBool)},
    {{Abs, Rsqrt}, type(in(0), kActivations).prints("Current data type {type} is not supported.")},
    {{Abs, Rsqrt}, quantized(kAll).when(in(0), kI8)},
    {{Relu, Relu6}, type(in(0), kActivations).prints("Only float32/int8/int16 is supported currently, got {type}")},
    {{LeakyRelu}, type(in(0), kActivations).prints("Only float32, int8 are supported by LEAKY_RELU, got {type}.")},
    {{Prelu}, type(in(0), kActivations).prints("Input type '{type}' is not supported.")},
    {{Prelu}, type(in(1), kI8).when(kOut, kI16)},
    {{Prelu}, rank(kAll, 0, 4).when(in(0), kF32)},
    {{Elu}, type(in(0), kFloatOrInt8).prints("ELU only supports float32 and int8 currently, got {type}.")},
    {{HardSwish}, type(in(0), kFloatOrInt8).prints("Unsupported type {type}")},
    {{HardSwish}, holds(hardSwishScalesFit, "its output scale is below 1/128 of its input's").when(in(0), kI8)},
    {{Logistic, Tanh}, type(in(0), kActivations).prints(kNoTypePair)},
    {{Abs, Rsqrt, Elu, LeakyRelu, Logistic, Tanh, LogSoftmax, L2Normalization, Cumsum, Div, AddN}, sameType(kInOut)},
    {{Logistic}, zeroPoint(kOut, -128).when(in(0), kI8)},
    {{Logistic, Tanh, Softmax}, scale(kOut, 1.0 / 32768, 0.001).when(in(0), kI16)},
    {{Logistic, Tanh, Softmax, Relu, Abs, Rsqrt}, zeroPoint(kAll, 0).when(in(0), kI16)},
    {{Mul, SquaredDifference, BatchMatmul, Concatenation}, zeroPoint(kAll, 0).when(in(0), kI16)},
    {{Softmax}, type(in(0), kActivations).prints("input->type != kTfLiteFloat32 ({type} != FLOAT32)")},
    {{Softmax}, rank(in(0), 1, kUnbounded)},
    {{Softmax}, type(kOut, kIntegers).when(in(0), kI8)},
    {{Softmax}, sameType(kInOut).when(in(0), kF32 | kI16)},
    {{Softmax}, zeroPoint(kOut, -128).when(kInOut, kI8)},
    {{Softmax}, scale(kOut, 1.0 / 256).when(kInOut, kI8).prints("output->params.scale == 1.f / 256 was not true.")},
    {{Softmax}, holds([](const NodeFacts& node) {
         const Quantization& result = node.output().quantization;
         return node.output().type != DataType::Int16 || (result.zeroPoint() == -32768 && std::abs(result.scale() * 65536 - 1) <= 0.001F);
     }, "its int16 output does not have the scale 1/65536 and the zero point -32768").when(in(0), kI8)},
    {{LogSoftmax}, type(in(0), kFloatOrInt8).prints("LOG_SOFTMAX only supports float32, int8, got {type}.")},
    {{LogSoftmax}, scale(kOut, 1.0 / 16).when(in(0), kI8)},
    {{LogSoftmax}, zeroPoint(kOut, 127).when(in(0), kI8)},
    {{L2Normalization}, type(kOut, kFloatOrInt8).prints("output->type == kTfLiteFloat32 || output->type == kTfLiteInt8 was not true.")},
    {{L2Normalization}, rank(in(0), 0, 4)},
    {{L2Normalization, Concatenation}, option("fused_activation_function", 0)},
    {{Exp, Ceil, Round, LogSoftmax, Cumsum}, sameShape(kInOut).advises(kFixShapes)},

    // Conversions.
    {{Cast}, type(in(0), kActivations | kI32 | kU32 | kBool).prints(kNoInputType)},
    {{Cast}, type(kOut, kActivations | kI32 | kU32).prints("Output type {type} ({code}) not supported.")},
    {{Dequantize}, type(in(0), kIntegers | kU8).prints("input->type == kTfLiteInt8 || input->type == kTfLiteInt16 || input->type == kTfLiteUInt8 was not true.")
                       .advises("Convert without float16 or int4 weights: keep them in float32, or quantize the whole model to int8.")},
    {{Quantize}, perTensor(kOut).prints("affine_quantization->scale->size == 1 was not true.")},
    {{Quantize}, type(in(0), kActivations | kI32 | kU8).prints(kNoTypePair)},
    {{Quantize}, type(kOut, kIntegers).when(in(0), kF32 | kI32).prints(kNoTypePair)},
    {{Quantize}, type(kOut, kIntegers | kI32).when(in(0), kI16).prints(kNoTypePair)},
    {{Quantize}, type(kOut, kIntegers | kI32 | kU8).when(in(0), kI8).prints(kNoTypePair)},
    {{Quantize}, type(kOut, kI8).when(in(0), kU8).prints(kNoTypePair)},

    // Windows and reductions.
    {{AveragePool2d, MaxPool2d}, type(in(0), kActivations).prints(kNoType)},
    {{AveragePool2d, MaxPool2d}, sameQuantization(kInOut, 1e-6).when(in(0), kIntegers)},
    {{L2Pool2d}, type(kAll, kF32)},
    {{ResizeBilinear}, type(kOut, kFloatOrInt8).prints("Output type is {code}, requires float or int8.")},
    {{ResizeNearestNeighbor}, type(kOut, kActivations).prints("Output tensor type {type} ({code}) not supported.")},
    {{ResizeBilinear, ResizeNearestNeighbor}, stored(in(1)).prints("Non-constant >size< tensor is not supported")},
    {{ResizeBilinear}, holds([](const NodeFacts& node) { return !node.options().flag("align_corners") || !node.options().flag("half_pixel_centers"); },
                             "it has both align_corners and half_pixel_centers").prints("If half_pixel_centers is True, align_corners must be False.")},
    {{L2Pool2d, ResizeBilinear, ResizeNearestNeighbor, DepthToSpace, SpaceToDepth}, rank(in(0), 4)},
    {kReductions, type(in(1), kI32)},
    {{Mean}, type(in(0), kActivations).prints("Currently, only float32, int8 or int16 input type is supported.")},
    {{Sum}, type(in(0), kActivations).prints("Only float32, int8, and int16 types are supported.")},
    {{ReduceMax, ReduceMin}, type(in(0), kFloatOrInt8).prints("Only float32 and int8 types are supported.")},
    {{ReduceMax, ReduceMin}, sameQuantization(kInOut).when(in(0), kI8)},
    {{ReduceAll}, type(in(0), kBool)},
    {{Sum, ReduceMax, ReduceMin, ReduceAll}, sameType(kInOut)},
    {{ArgMax, ArgMin}, type(in(1) | kOut, kI32).prints("Only int32_t are supported currently, got {type}.")
                           .advises("Ask for int32 indices (output_type=tf.int32), and convert again.")},
    {{ArgMax, ArgMin}, type(in(0), kFloatOrInt8).prints("Only float32, uint8_t and int8_t are supported currently, got {type}.")},

    // Moving data.
    {{Reshape, Transpose, Pad, Padv2, ReverseV2, BroadcastTo, BatchToSpaceNd, SpaceToBatchNd, DepthToSpace, SpaceToDepth}, sameType(kInOut)},
    {{Reshape}, shapes(reshapeFits, "num_input_elements != num_output_elements")},
    {{Squeeze}, shapes(keepsElementCount)},
    {{ExpandDims}, stored(in(1)).prints("Non-constant >axis< tensor is not supported")},
    {{ExpandDims}, type(in(1), kI32).prints("Axis type {type} ({code}) not supported by Expand_Dims.")},
    {{ExpandDims}, type(in(0), kActivations).prints("Expand_Dims only currently supports int8, int16 and float32, got {code}.")},
    {{ExpandDims}, shapes(expandDimsFits)},
    {{Transpose}, rank(in(0), 0, 5).prints("Transpose op only supports 1D-5D input arrays.")},
    {{Transpose}, stored(in(1)).prints("Non-constant >perm< tensor is not supported")},
    {{Transpose}, holds(permutesAxes, "its permutation has a negative or missing axis").prints("Transpose op permutations array is out of bounds.")},
    {{Transpose}, type(in(0), kActivations).prints("Type {type} is currently not supported by Transpose. Only float32, int8 and int16 are supported")},
    {{Concatenation}, type(in(0), kActivations | kI32 | kI64 | kBool)},
    {{Concatenation}, sameType(kAll)},
    {{Concatenation}, inputCount(1, 10).prints("num_inputs <= kMaxInputNum was not true.").advises("Join at most ten tensors at a time.")},
    {{Concatenation, ReverseV2, DynamicUpdateSlice}, rank(kInputs, 0, 6)},
    {{Concatenation}, sameQuantization(kAll).when(in(0), kI8)},
    {{Pack}, type(kOut, kActivations | kI32 | kI64).prints("Type '{type}' is not supported by pack.")},
    {{Unpack}, type(in(0), kActivations | kI32).prints("Type '{type}' is not supported by unpack.")},
    {{Split}, stored(in(0)).prints("Non-constant >axis< tensor is not supported")},
    {{SplitV}, stored(in(2)).prints("Non-constant >axis< tensor is not supported")},
    {{Split, SplitV}, type(kOutputs, kActivations | kI32).prints("Type {type} currently not supported.")},
    {{Pad, Padv2}, rank(in(0), 0, 5)},
    {{Pad, Padv2}, stored(in(1)).prints("Non-constant >paddings< tensor is not supported")},
    {{Pad, Padv2}, type(in(0), kActivations | kI32).prints("Type {type} not currently supported by Pad.")},
    {{Pad, Padv2}, holds(padFits, "its paddings are int64, which the kernel reads as int32").when(in(1), kI64)},
    {{Pad, Padv2}, shapes(padFits)},
    {{Padv2}, sameType(in(0) | in(2))},
    {{Padv2}, sameQuantization(in(2) | kOut).when(in(0), kI8)},
    {{MirrorPad}, type(kOut, kFloatOrInt8)},
    {{Slice}, type(in(0), kActivations | kI32 | kBool).prints("Input tensor type {type} ({code}) not supported.")},
    {{Slice}, rank(in(0), 0, 5)},
    {{StridedSlice}, rank(in(0), 0, 4).prints("input dim should not exceed 4")},
    {{StridedSlice}, stored(in(1)).prints("Non-constant >begin< tensor is not supported")},
    {{StridedSlice}, stored(in(2)).prints("Non-constant >end< tensor is not supported")},
    {{StridedSlice}, stored(in(3)).prints("Non-constant >strides< tensor is not supported")},
    {{StridedSlice}, holds(stridedSliceFits, "its output's shape is not what the kernel makes of the indices; it ignores ellipsis_mask, new_axis_mask and offset")},
    {{StridedSlice}, type(kOut, kActivations | kI32 | kBool).prints(kNoType)},
    {{Gather}, type(in(1), kI32).prints("Positions of type '{type}' are not supported by gather.")},
    {{Gather}, type(in(0), kFloatOrInt8).prints("Type '{type}' is not supported by gather.")},
    {{GatherNd}, type(in(0), kFloatOrInt8).prints("Params of type '{type}' are not supported by gather_nd.")},
    {{GatherNd}, type(in(1), kI32).prints("Indices of type '{type}' are not supported by gather_nd.")},
    {{GatherNd}, holds([](const NodeFacts& node) { return extentOf(node.input(1), -1) <= 5; }, "its indices have more than five coordinates")},
    {{DynamicUpdateSlice}, type(in(0), kActivations | kI32).prints("DYNAMIC_UPDATE_SLICE: Operand type {type} not supported.")},
    {{ReverseV2}, type(in(0), kActivations | kU8 | kI32 | kI64 | kBool).prints("Type '{type}' is not supported by reverse.")},
    {{ReverseV2}, type(in(1), kI32).prints("Axis Type '{type}' is not supported by reverse.")},
    {{ReverseV2}, rank(in(1), 1)},
    {{ReverseV2}, holds(reversesNeighbours, "its axes are not neighbours").prints("Non-contiguous `axes` not supported")},
    {{BatchToSpaceNd, SpaceToBatchNd}, rank(kInOut, 3, 4)},
    {{BatchToSpaceNd, SpaceToBatchNd}, type(in(0), kFloatOrInt8).prints(kNoType)},
    {{DepthToSpace, SpaceToDepth}, type(kOut, kFloatOrInt8).prints("data_type == kTfLiteFloat32 || data_type == kTfLiteInt8 was not true.")},
    {{BroadcastTo}, stored(in(1)).prints("Non-constant >shape< tensor is not supported")},
    {{BroadcastTo}, rank(kInOut, 0, 5).prints("BroadcastTo only supports 1-5D tensor.")},
    {{BroadcastTo}, shapes(outputShapeIsInput<1>)},
    {{BroadcastArgs}, rank(kAll, 1)},
    {{BroadcastArgs}, type(kAll, kI32 | kI64)},
    {{BroadcastArgs}, sameType(kAll)},
    {{SelectV2}, shapes(selectFits)},
    {{SelectV2}, type(in(1), kActivations).prints("Does not support type other than int8|int16|float32, but got {type}")},
    {{Fill}, stored(in(0)).prints("Non-constant >dims< tensor is not supported")},
    {{Fill}, rank(in(1), 0)},
    {{Fill}, shapes(outputShapeIsInput<0>)},
    {{Fill}, type(in(1), kFloatOrInt8 | kI32)},
    {{ZerosLike}, type(in(0), kFloatOrInt8 | kI32 | kI64).prints("ZerosLike only currently supports int64, int32, and float32, got {code}.")},
    {{Op::Shape}, type(kOut, kI32).prints("Output type {type} ({code}) not supported.")},

    // Shapes that only a debug build checks, by aborting. Another build writes past the tensor.
    {kSameSize, shapes(keepsElementCount)},
    {kBroadcasting, shapes(broadcastFits)},
    {{Concatenation, Pack, Unpack, Split, SplitV}, shapes(keepsTotalCount)},
    {kConvolutions | OpSet{TransposeConv, AveragePool2d, MaxPool2d, L2Pool2d}, shapes(imageFits)},

    // Calls, and custom operators.
    {{If}, type(in(0), kBool)},
    {{If, While}, holds(calleesFit, "the file gives the values that it copies to and from its subgraphs different sizes")
                      .prints("bytes >= 0 was not true.").advises(kFixShapes)},
    {kDetection, type(kInputs, kF32)},
    {"CIRCULAR_BUFFER", type(kAll, kI8)},
    {"TFLM_DECODE", stored(kInputs)},
    {"SignalWindow", type(kAll, kI16)},
    {"SignalDelay", type(kAll, kI16)},
    {"SignalFramer", type(kInOut, kI16)},
    {"SignalStacker", type(kInOut, kI16)},
    {"SignalFftAutoScale", type(kInOut, kI16)},
    {"SignalEnergy", type(in(0), kI16)},
    {"SignalRfft", type(kAll, kF32 | kI16 | kI32)},
    {"SignalIrfft", type(kAll, kF32 | kI16 | kI32)},
    {"SignalOverlapAdd", type(kAll, kF32 | kI16)},
    {"SignalFilterBank", type(in(0), kU32)},
    {"SignalFilterBankLog", type(in(0), kU32)},
    {"SignalFilterBankSquareRoot", type(in(0), kU64)},
    {"SignalFilterBankSpectralSubtraction", type(kAll, kU32)},
    {"SignalPCAN", type(in(0, 1) | kOut, kU32)},
};

constexpr Rule kAssumptions[] = {
    {{Relu6}, sameQuantization(kInOut).when(in(0), kIntegers).because("the kernel clamps without rescaling")
                  .advises("Fuse the activation into the layer before it, or give its input and output the same scale and zero point.")},
    {{Tanh}, scale(kOut, 1.0 / 128, 0.001).when(in(0), kI8).because("the kernel assumes the usual output scale")},
    {{Tanh}, zeroPoint(kOut, 0).when(in(0), kI8).because("the kernel assumes the usual zero point")},
    {{Logistic}, scale(kOut, 1.0 / 256, 0.001).when(in(0), kI8).because("the kernel assumes the usual output scale")},
    {{Add}, option("fused_activation_function", 0).when(kOut, kI32).because("the int32 kernel ignores activations")},
    {{Dequantize}, perTensor(in(0)).because("the kernel uses only the first scale")},
    {{EmbeddingLookup}, perTensor(in(1)).when(kOut, kF32).because("the kernel uses only the first scale")},
    {{BatchMatmul}, perTensor(in(1)).because("the kernel uses only the first scale")},
    {kConvolutions | OpSet{FullyConnected}, type(in(2), kI32).when(in(0), kI8).because("the kernel reads the bias unchecked")},
    {kConvolutions | OpSet{FullyConnected}, type(in(2), kF32).when(in(0), kF32).because("the kernel reads the bias unchecked")},
    {{DepthwiseConv2d}, type(in(2), kI64).when(in(0), kI16).because("the kernel reads the bias unchecked")},
    {{FullyConnected}, option("weights_format", 0).because("the kernel reads weights only in their plain order")},
    {kLstm, notHybrid(in(1), in(0), nullptr)},
    {kLstm, option("fused_activation_function", 4).because("the kernel always uses TANH")},
    {{SpaceToBatchNd}, holds(padsWithItsOwnZero, "the kernel does not pad with the zero point").when(in(0), kI8)},
    {kConvolutions | OpSet{AveragePool2d, MaxPool2d}, shapes(windowsFit)},
    {{FullyConnected}, shapes(fullyConnectedFits)},
    {kReductions | OpSet{ArgMax, ArgMin}, shapes(reductionFits)},
    {kFloatFunctions | OpSet{Abs, Rsqrt, LogicalNot, ReverseV2, DynamicUpdateSlice, AddN}, shapes(keepsElementCount)},
    {{Slice}, sizedBy(in(2))},
    {kReductions | OpSet{MirrorPad, ArgMax, ArgMin, SplitV}, sizedBy(in(1))},
    {{BatchToSpaceNd, SpaceToBatchNd}, sizedBy(in(1, 2))},
};
// clang-format on

} // namespace

std::span<const Rule> microKernelRules()
{
    return kKernelRules;
}

std::span<const Rule> microAssumptions()
{
    return kAssumptions;
}

} // namespace tensorstep::targets
