#include "core/kernels/support/contraction.h"

namespace tensorstep::kernels {
namespace {

/// The windows of a convolution over the spatial axes of `image`, whose filter extents start at `firstFilterAxis`.
Sliding slidingOver(const Node& node, const Shape& image, int firstFilterAxis)
{
    constexpr std::array kStrides{"stride_d", "stride_h", "stride_w"};
    constexpr std::array kDilations{"dilation_d_factor", "dilation_h_factor", "dilation_w_factor"};
    const Options& options = node.options();
    const int spatial = image.rank() - 2;
    Sliding sliding{.batches = image[0]};
    for (int i = 0; i < spatial; ++i) {
        const int axis = 3 - spatial + i;
        sliding.axes[axis] =
            WindowAxis::of(paddingOf(options), image[1 + i], node.input(1).shape()[firstFilterAxis + i],
                           options.integer(kStrides[axis]), options.integer(kDilations[axis], 1));
    }
    return sliding;
}

/// Filter axes: the first spatial one, the output channels' and the input channels'.
struct FilterLayout {
    int rank;
    int spatial;
    int outputs;
    int inputs;
};
constexpr FilterLayout kOutputsFirst{4, 1, 0, 3};
constexpr FilterLayout kDepthwise{4, 1, 3, 0};
constexpr FilterLayout kOutputsLast{5, 0, 4, 3};
constexpr FilterLayout kInputsLast{5, 0, 3, 4};

/// Everything about a convolution but its windows and output shape.
Contraction filterOf(const Node& node, int inputOperand, FilterLayout layout, bool allowsGroups)
{
    node.requireRank(inputOperand, layout.rank);
    node.requireRank(1, layout.rank);
    const Shape& filter = node.input(1).shape();
    const std::vector<int64_t> strides = filter.strides();
    const int64_t inputChannels = node.input(inputOperand).shape().back();
    const int64_t depth = filter[layout.inputs];
    node.requireInput(inputChannels > 0, inputOperand, "has no channels");
    node.requireInput(depth == inputChannels || (allowsGroups && depth > 0 && inputChannels % depth == 0), 1,
                      "has shape {}, for {} input channels, but the input has {}", filter, depth, inputChannels);
    const int64_t groups = inputChannels / depth;
    node.requireInput(filter[layout.outputs] % groups == 0, 1,
                      "has shape {}, whose {} output channels do not divide among {} groups of input channels", filter,
                      filter[layout.outputs], groups);
    return {.inputOperand = inputOperand,
            .biasOperand = std::max(inputOperand, 1) + 1,
            .depth = depth,
            .step = {1, strides[layout.inputs]},
            .channelAxis = layout.outputs,
            .channelStride = strides[layout.outputs],
            .groups = groups,
            .cellStride = strides[layout.spatial + layout.rank - 3]};
}

Contraction convolution(const Node& node, FilterLayout layout)
{
    Contraction result = filterOf(node, 0, layout, layout.rank == 4);
    result.sliding = slidingOver(node, node.input(0).shape(), layout.spatial);
    result.output = result.sliding->outputShape(layout.rank, node.input(1).shape()[layout.outputs]);
    return result;
}

Contraction depthwiseConvolution(const Node& node)
{
    node.requireRank(1, 4);
    const Shape& filter = node.input(1).shape();
    node.requireInput(filter[0] == 1, 1, "has shape {}, expected a first extent of 1", filter);
    return convolution(node, kDepthwise);
}

Contraction transposedConvolution(const Node& node, FilterLayout layout)
{
    Contraction result = filterOf(node, 2, layout, false);
    node.requireShape(0, {layout.rank});
    const std::span<const int32_t> extents = node.in<int32_t>(0);
    const Shape& input = node.input(2).shape();
    const int64_t channels = node.input(1).shape()[layout.outputs];
    for (int axis = 0; axis < layout.rank; ++axis) {
        node.requireElement(extents[axis] >= 0, 0, axis, "is {}, but an extent cannot be negative", extents[axis]);
    }
    node.requireElement(extents[0] == input[0], 0, 0, "is {}, expected the input's {} batches", extents[0], input[0]);
    node.requireElement(extents.back() == channels, 0, layout.rank - 1, "is {}, expected the filter's {} channels",
                        extents.back(), channels);

    // The padding is that of the forward convolution which this one reverses.
    result.output = Shape(extents.begin(), extents.end());
    Sliding sliding = slidingOver(node, result.output, layout.spatial);
    sliding.transposed = true;
    for (int i = 1; i < layout.rank - 1; ++i) {
        WindowAxis& axis = sliding.axes[i + 4 - layout.rank];
        axis.input = input[i];
        axis.output = result.output[i];
    }
    result.sliding = sliding;
    return result;
}

/// MediaPipe derives the output's extents from the input's.
Contraction transposedConvolutionWithBias(const Node& node)
{
    Contraction result = filterOf(node, 0, kOutputsFirst, false);
    const std::vector<int32_t> fields = rawOptionFields(node, 3);
    const Shape& input = node.input(0).shape();
    const Shape& filter = node.input(1).shape();
    const auto axisOf = [&](int axis, int64_t stride) {
        WindowAxis window = WindowAxis::of(Padding::Same, input[axis], filter[axis], stride);
        node.requireInput(window.input > 0, 0, "has the empty shape {}", input);
        const int64_t overhang = std::max<int64_t>(window.filter - 1 - (window.input - 1) % stride, 0);
        const int64_t cropped = rawPadding(fields[0]) == Padding::Same ? overhang : 0;
        window.output = checkedSum(checkedProduct(window.input - 1, stride), window.filter - cropped);
        window.paddingBefore = cropped / 2;
        return window;
    };
    result.sliding = Sliding{input[0], {Sliding::kUnitAxis, axisOf(1, fields[2]), axisOf(2, fields[1])}, true};
    result.output = result.sliding->outputShape(4, filter[0]);
    return result;
}

Contraction fullyConnected(const Node& node)
{
    node.requireRank(1, 2);
    const Shape& input = node.input(0).shape();
    const int64_t units = node.input(1).shape()[0];
    const int64_t depth = node.input(1).shape()[1];
    const bool keepsRank = node.options().flag("keep_num_dims");
    if (keepsRank || depth == 0) {
        node.requireInput(input.rank() > 0 && input.back() == depth, 0,
                          "has shape {}, expected a last extent of {} to match the weights", input, depth);
    } else {
        node.requireInput(input.count() % depth == 0, 0,
                          "has shape {}, whose {} elements do not make whole rows of {} for the weights", input,
                          input.count(), depth);
    }
    const int64_t rows = depth > 0 ? input.count() / depth : input.count(0, input.rank() - 1);
    Shape output = keepsRank ? input : Shape{rows, units};
    output.back() = units;
    return {.output = std::move(output), .depth = depth, .channelStride = depth, .rows = rows, .rowStride = depth};
}

Contraction batchMatMul(const Node& node)
{
    const Shape& left = node.input(0).shape();
    const Shape& right = node.input(1).shape();
    node.requireInput(left.rank() >= 2, 0, "has shape {}, expected a rank of at least 2", left);
    node.requireInput(right.rank() >= 2, 1, "has shape {}, expected a rank of at least 2", right);
    const int rowAxis = left.rank() - (node.options().flag("adj_x") ? 1 : 2);
    const int channelAxis = right.rank() - (node.options().flag("adj_y") ? 2 : 1);
    const int leftDepthAxis = 2 * left.rank() - 3 - rowAxis;
    const int rightDepthAxis = 2 * right.rank() - 3 - channelAxis;
    node.requireInput(left[leftDepthAxis] == right[rightDepthAxis], 1,
                      "has shape {}, which sums over {} elements, but input 0 of shape {} sums over {}", right,
                      right[rightDepthAxis], left, left[leftDepthAxis]);

    const std::vector<int64_t> leftStrides = left.strides();
    const std::vector<int64_t> rightStrides = right.strides();
    Contraction result{.output = {left[rowAxis], right[channelAxis]},
                       .depth = left[leftDepthAxis],
                       .step = {leftStrides[leftDepthAxis], rightStrides[rightDepthAxis]},
                       .channelAxis = channelAxis,
                       .channelStride = rightStrides[channelAxis],
                       .rows = left[rowAxis],
                       .rowStride = leftStrides[rowAxis]};
    for (int l = left.rank() - 3, r = right.rank() - 3; l >= 0 || r >= 0; --l, --r) {
        const int64_t leftExtent = l >= 0 ? left[l] : 1;
        const int64_t rightExtent = r >= 0 ? right[r] : 1;
        node.requireInput(leftExtent == rightExtent || leftExtent == 1 || rightExtent == 1, 1,
                          "has shape {}, whose batch extents do not broadcast with those of {}", right, left);
        const int64_t extent = leftExtent == 1 ? rightExtent : leftExtent;
        result.batchAxes.push_back(
            {extent, {leftExtent == 1 ? 0 : leftStrides[l], rightExtent == 1 ? 0 : rightStrides[r]}});
        result.output.insert(result.output.begin(), extent);
    }
    return result;
}

Contraction geometryOf(const Node& node)
{
    switch (node.code().op) {
    case Op::Conv2d: return convolution(node, kOutputsFirst);
    case Op::DepthwiseConv2d: return depthwiseConvolution(node);
    case Op::Conv3d: return convolution(node, kOutputsLast);
    case Op::TransposeConv: return transposedConvolution(node, kOutputsFirst);
    case Op::Conv3dTranspose: return transposedConvolution(node, kInputsLast);
    case Op::FullyConnected: return fullyConnected(node);
    case Op::BatchMatmul: return batchMatMul(node);
    default: return transposedConvolutionWithBias(node);
    }
}

} // namespace

Contraction::Run Contraction::matrixAt(int64_t matrix) const
{
    Run start;
    for (const BatchAxis& axis : batchAxes) {
        start.input += matrix % axis.extent * axis.step.input;
        start.weight += matrix % axis.extent * axis.step.weight;
        matrix /= axis.extent;
    }
    return start;
}

std::vector<Contraction::Run> Contraction::runsAt(int64_t position) const
{
    if (!sliding) {
        const Run start = matrixAt(position / rows);
        return {{start.input + position % rows * rowStride, start.weight}};
    }
    std::vector<Sliding::Tap> taps;
    sliding->tapsAt(position, taps);
    std::vector<Run> runs;
    runs.reserve(taps.size());
    for (const Sliding::Tap& tap : taps) {
        runs.push_back({tap.pixel * groups * depth, tap.cell * cellStride});
    }
    return runs;
}

bool isContraction(const OperatorCode& code)
{
    constexpr std::array kOps{Op::Conv2d,          Op::DepthwiseConv2d, Op::Conv3d,     Op::TransposeConv,
                              Op::Conv3dTranspose, Op::FullyConnected,  Op::BatchMatmul};
    return code.op == Op::Custom ? code.customName == kTransposeBiasName
                                 : std::ranges::find(kOps, code.op) != kOps.end();
}

Contraction contractionOf(const Node& node)
{
    Contraction result = geometryOf(node);
    if (node.hasInput(result.biasOperand)) {
        const Tensor& bias = node.input(result.biasOperand);
        node.requireInput(bias.count() == result.channels(), result.biasOperand,
                          "has shape {}, expected one bias for each of {} output channels", bias.shape(),
                          result.channels());
    }
    return result;
}

} // namespace tensorstep::kernels
