#include "core/kernels/support/fused_activation.h"
#include "core/kernels/support/kernel.h"
#include "core/kernels/support/sliding.h"

#include <cmath>

namespace tensorstep::kernels {
namespace {

/// Calls `visit(output element, taps, values)` with the input values of one channel under each window.
template <class T, class Visit>
void forEachWindow(Node& node, const Sliding& sliding, int64_t outputCount, Visit visit)
{
    const std::span<const T> in = node.in<T>(0);
    const int64_t channels = node.input(0).shape()[3];
    std::vector<Sliding::Tap> taps;
    std::vector<T> values;
    for (int64_t element = 0; element < outputCount; ++element) {
        if (element % channels == 0) {
            node.pollCancel();
            sliding.tapsAt(element / channels, taps);
            values.resize(taps.size());
        }
        for (size_t i = 0; i < taps.size(); ++i) {
            values[i] = in[taps[i].pixel * channels + element % channels];
        }
        visit(element, taps, values);
    }
}

/// Padding takes no part, and a window always covers some of the input. Quantized pools do not rescale.
template <class T, T (*Reduce)(std::span<const T>)>
void pool(Node& node)
{
    const Sliding sliding = poolSliding(node);
    const Activation activation = fusedActivation(node.options());
    const auto clamp = [&] {
        if constexpr (std::is_integral_v<T>) {
            return quantizedBounds(activation, node.outputInfo(0), node.numerics());
        } else {
            return activationBounds<T>(activation);
        }
    }();
    const std::span<T> out = node.out<T>(0, sliding.outputShape(4, node.input(0).shape()[3]));
    forEachWindow<T>(node, sliding, std::ssize(out), [&](int64_t element, const auto&, std::span<const T> values) {
        out[element] = static_cast<T>(clamp(Reduce(values)));
    });
}

/// Integers round half away from zero.
template <class T>
T average(std::span<const T> values)
{
    std::conditional_t<std::is_integral_v<T>, int64_t, T> sum = 0;
    for (const T value : values) {
        sum += value;
    }
    const auto count = static_cast<decltype(sum)>(values.size());
    if constexpr (std::is_integral_v<T>) {
        sum += sum > 0 ? count / 2 : -count / 2;
    }
    return static_cast<T>(sum / count);
}

/// Skips NaN.
template <class T>
T largest(std::span<const T> values)
{
    T result = std::numeric_limits<T>::lowest();
    for (const T value : values) {
        result = std::max(result, value);
    }
    return result;
}

float rootMeanSquare(std::span<const float> values)
{
    float sum = 0;
    for (const float value : values) {
        sum += value * value;
    }
    return std::sqrt(sum / static_cast<float>(values.size()));
}

/// The raw options of MediaPipe's pools.
struct RawPool {
    Padding padding;
    /// Height, then width.
    std::array<int64_t, 2> stride;
    std::array<int64_t, 2> filter;
    Activation activation;

    static RawPool of(const Node& node)
    {
        node.requireRank(0, 4);
        const std::vector<int32_t> fields = rawOptionFields(node, 6);
        const bool clamps = fields[5] >= 0 && fields[5] <= static_cast<int>(Activation::Relu6);
        return {rawPadding(fields[0]),
                {fields[2], fields[1]},
                {fields[4], fields[3]},
                clamps ? static_cast<Activation>(fields[5]) : Activation::None};
    }

    WindowAxis over(const Shape& image, int axis) const
    {
        return WindowAxis::of(padding, image[axis + 1], filter[axis], stride[axis]);
    }
};

/// The second output is each maximum's cell within its window, as a float a little above the whole number.
void maxPoolWithCells(Node& node)
{
    const RawPool options = RawPool::of(node);
    const Shape& input = node.input(0).shape();
    const Sliding sliding{input[0], {Sliding::kUnitAxis, options.over(input, 0), options.over(input, 1)}};
    const Bounds<float> clamp = activationBounds<float>(options.activation);
    const std::span<float> out = node.out<float>(0, sliding.outputShape(4, input[3]));
    const std::span<float> cells = node.out<float>(1, sliding.outputShape(4, input[3]));
    forEachWindow<float>(node, sliding, std::ssize(out), [&](int64_t element, const auto& taps, const auto& values) {
        const auto max = largest<float>(values);
        const auto found = std::ranges::find(values, max);
        out[element] = clamp(max);
        cells[element] = static_cast<float>(found != values.end() ? taps[found - values.begin()].cell : 0) + 0.1F;
    });
}

/// MediaPipe's form: puts each value back in the cell of its window that `maxPoolWithCells` named.
void unpoolToCells(Node& node)
{
    const RawPool options = RawPool::of(node);
    const Shape& input = node.input(0).shape();
    node.requireShape(1, input);
    const auto axisOf = [&](int axis) {
        WindowAxis window = options.over({0, options.filter[0], options.filter[1]}, axis);
        window.input = checkedProduct(input[axis + 1], window.filter);
        const int64_t covered = checkedProduct(input[axis + 1] - 1, window.stride) + window.filter;
        window.paddingBefore = std::max<int64_t>(covered - window.input, 0) / 2;
        return window;
    };
    const WindowAxis height = axisOf(0);
    const WindowAxis width = axisOf(1);
    const std::span<const float> in = node.in<float>(0);
    const std::span<const float> cells = node.in<float>(1);
    const std::span<float> out = node.out<float>(0, {input[0], height.input, width.input, input[3]});
    for (int64_t i = 0; i < std::ssize(in); ++i) {
        const int64_t cellCount = height.filter * width.filter;
        node.requireElement(cells[i] >= 0 && cells[i] < static_cast<double>(cellCount), 1, i,
                            "is {}, outside the window's {} cells", cells[i], cellCount);
        const auto cell = static_cast<int64_t>(cells[i]);
        const int64_t row = i / input[3] / input[2];
        const int64_t y = height.source(row % input[1], cell / width.filter);
        const int64_t x = width.source(i / input[3] % input[2], cell % width.filter);
        node.requireElement(y >= 0 && y < height.input && x >= 0 && x < width.input, 1, i,
                            "is {}, a cell that lies outside the output", cells[i]);
        out[((row / input[1] * height.input + y) * width.input + x) * input[3] + i % input[3]] = in[i];
    }
}

/// LiteRT's form of the same name: the indices are flat positions within each output image.
void unpoolToPositions(Node& node)
{
    const RawPool options = RawPool::of(node);
    const Shape& input = node.input(0).shape();
    node.requireShape(1, input);
    const auto extentOf = [&](int axis) {
        const int64_t last = options.padding == Padding::Same ? options.stride[axis] : options.filter[axis];
        return checkedProduct(input[axis + 1] - 1, options.stride[axis]) + last;
    };
    const Shape output{input[0], extentOf(0), extentOf(1), input[3]};
    const std::span<const float> in = node.in<float>(0);
    const std::span<const int32_t> positions = node.in<int32_t>(1);
    const std::span<float> out = node.out<float>(0, output);
    const int64_t inputImage = input.count(1, 4);
    const int64_t outputImage = output.count(1, 4);
    for (int64_t i = 0; i < std::ssize(in); ++i) {
        node.requireElement(positions[i] >= 0 && positions[i] < outputImage, 1, i, "is {}, expected a value in [0, {})",
                            positions[i], outputImage);
        out[i / inputImage * outputImage + positions[i]] = in[i];
    }
}

} // namespace

void addPooling(Registry& registry)
{
    registry.add(Op::AveragePool2d, {1, 1},
                 {{{F32}, F32, pool<float, average>},
                  {{U8}, U8, pool<uint8_t, average>},
                  {{I8}, I8, pool<int8_t, average>},
                  {{I16}, I16, pool<int16_t, average>}});
    registry.add(Op::MaxPool2d, {1, 1},
                 {{{F32}, F32, pool<float, largest>},
                  {{U8}, U8, pool<uint8_t, largest>},
                  {{I8}, I8, pool<int8_t, largest>},
                  {{I16}, I16, pool<int16_t, largest>}});
    registry.add(Op::L2Pool2d, {1, 1}, {{{F32}, F32, pool<float, rootMeanSquare>}});
    registry.addCustom("MaxPoolingWithArgmax2D", {1, 2}, {{{F32}, F32, maxPoolWithCells}});
    registry.addCustom("MaxUnpooling2D", {2, 1},
                       {{{F32, F32}, F32, unpoolToCells}, {{F32, I32}, F32, unpoolToPositions}});
}

} // namespace tensorstep::kernels
