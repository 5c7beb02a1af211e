#include "tests/support/tuned_trials.h"

#include "core/runtime/elements.h"
#include "tests/support/recurrent_trials.h"

#include <cmath>
#include <numeric>

namespace tensorstep::test {
namespace {

using enum DataType;

int64_t activation(Dice& dice)
{
    return dice.choice({0, 0, 1, 2, 3});
}

/// Below, at and around the widths of the vectors.
int64_t channelCount(Dice& dice)
{
    return dice.choice({dice.integer(1, 4), dice.integer(5, 35), 8 * dice.integer(1, 6), dice.integer(60, 150)});
}

Trial::Operand integers(const std::vector<int32_t>& values, bool constant = true)
{
    return {Tensor::of({std::ssize(values)}, values), {}, constant};
}

/// Input, weights and bias in one of the arithmetics, with scales that mostly keep the output from saturating.
Trial product(Dice& dice, Op op, const Shape& input, const Shape& weights, int channelAxis, int64_t products)
{
    const DataType type = dice.choice({Float32, Float32, Int8, Int8, UInt8, Int16});
    const bool hybrid = type == Float32 && dice.oneIn(2);
    const bool takesInt4 = op == Op::Conv2d || op == Op::FullyConnected;
    const DataType narrow = takesInt4 && dice.oneIn(3) ? Int4 : Int8;
    const bool takesInt16 = op == Op::FullyConnected || op == Op::BatchMatmul;
    const DataType weightType =
        hybrid || type == Int8 || (type == Int16 && (!takesInt16 || dice.oneIn(2))) ? narrow : type;
    const int64_t channels = weights[channelAxis];

    Quantization weightScales = dice.quantization(weightType, 0.01);
    if (weightType != Float32 && type != UInt8 && !dice.oneIn(3)) {
        weightScales = {{}, std::vector<int64_t>(channels), channelAxis};
        for (int64_t channel = 0; channel < channels; ++channel) {
            const double odd = dice.oneIn(40) ? dice.choice({1e-9, 1e-5, 300.0, 1e5}) : 1;
            weightScales.scales.push_back(dice.quantization(Int8, 0.01 * (hybrid ? 1 : odd)).scale());
        }
    }
    Tensor bias = dice.values(type == Float32 ? Float32 : Int32, {channels});
    for (int64_t channel = 0; type != Float32 && channel < channels; ++channel) {
        setInteger(bias, channel, integerAt(bias, channel) >> (dice.oneIn(30) ? 0 : 18));
    }
    if (type == Int16 && !dice.oneIn(3)) {
        bias = converted(bias, Int64);
    }
    const double outputScale = (weightType == Int16 ? 5 : 0.02) * std::sqrt(static_cast<double>(products)) *
                               dice.choice({1.0, 1.0, 4.0, 0.01});
    Trial trial{.op = op,
                .inputs = {{dice.values(type, input), dice.quantization(type, 0.02)},
                           {dice.values(weightType, weights), weightScales, !dice.oneIn(4)}},
                .output = TensorInfo{.type = type, .quantization = dice.quantization(type, outputScale)},
                // An activation can leave the largest output far below the sums that were rounded.
                .tolerance = hybrid ? 0 : 1e-4 * std::max(1.0, static_cast<double>(weights.count()) / channels / 200)};
    if (op != Op::BatchMatmul && !dice.oneIn(5)) {
        trial.inputs.push_back({bias, {}, !dice.oneIn(8)});
    }
    if (type == Float32 && !hybrid && dice.oneIn(6)) {
        Tensor& spoiled = trial.inputs[dice.integer(0, 1)].value;
        setNumber(spoiled, dice.integer(0, spoiled.count() - 1), dice.choice({std::nan(""), HUGE_VAL}));
    }
    return trial;
}

struct Windows {
    std::array<int64_t, 2> image;
    std::array<int64_t, 2> filter;
    std::array<int64_t, 2> outputs;
    std::vector<Options::Field> fields;

    Windows(Dice& dice, bool dilates, int64_t channels)
    {
        const int64_t valid = dice.integer(0, 1);
        const bool pointwise = dice.oneIn(5);
        fields = {{"padding", valid}, {"fused_activation_function", activation(dice)}};
        for (const int axis : {0, 1}) {
            const std::string name = axis == 0 ? "h" : "w";
            const int64_t stride = pointwise ? 1 : dice.choice({1, 1, 2, 3});
            const int64_t dilation = dilates ? dice.choice({1, 1, 1, 2, 5}) : 1;
            filter[axis] = pointwise ? 1 : dice.choice({1, 2, 3, 3, 3, 5, axis == 1 ? 9 : 4});
            const int64_t lost = valid * (filter[axis] - 1) * dilation;
            image[axis] = lost + dice.integer(1, dice.choice({2, 9, channels < 200 ? 70 : 14}));
            outputs[axis] = (image[axis] - lost - 1) / stride + 1;
            fields.push_back({"stride_" + name, stride});
            fields.push_back({"dilation_" + name + "_factor", dilation});
            fields.push_back({axis == 0 ? "filter_height" : "filter_width", filter[axis]});
        }
    }

    Shape input(Dice& dice, int64_t channels) const { return {dice.choice({1, 1, 2}), image[0], image[1], channels}; }
    int64_t cells() const { return filter[0] * filter[1]; }
};

Trial convolution(Dice& dice)
{
    const int64_t groups = dice.choice({1, 1, 1, 2, 3});
    const int64_t depth = channelCount(dice) / groups + 1;
    const int64_t channels = (channelCount(dice) / groups + 1) * groups;
    const Windows windows(dice, true, depth * channels);
    Trial trial = product(dice, Op::Conv2d, windows.input(dice, depth * groups),
                          {channels, windows.filter[0], windows.filter[1], depth}, 0, depth * windows.cells());
    trial.options = Options(windows.fields);
    return trial;
}

Trial depthwise(Dice& dice)
{
    const int64_t depth = channelCount(dice);
    const int64_t channels = depth * dice.choice({1, 1, 1, 2, 3});
    const Windows windows(dice, true, 2 * channels);
    Trial trial = product(dice, Op::DepthwiseConv2d, windows.input(dice, depth),
                          {1, windows.filter[0], windows.filter[1], channels}, 3, windows.cells());
    trial.options = Options(windows.fields);
    return trial;
}

Trial transposed(Dice& dice)
{
    const int64_t depth = channelCount(dice);
    const int64_t channels = channelCount(dice);
    const Windows windows(dice, false, depth * channels);
    const Shape output = windows.input(dice, channels);
    Trial trial = product(dice, Op::TransposeConv, {output[0], windows.outputs[0], windows.outputs[1], depth},
                          {channels, windows.filter[0], windows.filter[1], depth}, 0, depth * 2);
    trial.options = Options(windows.fields);
    std::swap(trial.inputs[0], trial.inputs[1]);
    trial.inputs.insert(trial.inputs.begin(), integers({output.begin(), output.end()}, !dice.oneIn(4)));
    return trial;
}

Trial fullyConnected(Dice& dice)
{
    const int64_t depth = dice.choice({channelCount(dice), dice.integer(200, 1300)});
    const Shape input{dice.integer(1, 2), dice.integer(1, dice.choice({1, 4, depth < 200 ? 200 : 30})), depth};
    // A large matrix is read in place by any number of rows.
    const int64_t channels = depth > 1000 && dice.oneIn(8) ? dice.integer(1050, 1100) : channelCount(dice);
    Trial trial = product(dice, Op::FullyConnected, input, {channels, depth}, 0, depth);
    trial.options = {{"fused_activation_function", activation(dice)},
                     {"keep_num_dims", dice.oneIn(2)},
                     {"asymmetric_quantize_inputs", dice.oneIn(2)}};
    return trial;
}

Trial blockwise(Dice& dice)
{
    const int64_t size = dice.choice({8, 32, 32, 64, 96, 256});
    const int64_t blocks = dice.integer(1, 600 / size + 2);
    const int64_t channels = channelCount(dice);
    return {.op = Op::FullyConnected,
            .options = {{"fused_activation_function", activation(dice)}},
            .inputs = {{dice.values(Float32, {dice.integer(1, dice.choice({5, 70})), size * blocks})},
                       {dice.values(dice.choice({Int4, Int4, Int8}), {channels, size * blocks}),
                        {.blocks = BlockQuantization{.scales = 0, .blockSize = static_cast<int>(size)}},
                        true}},
            .tolerance = 1e-4,
            .blockScales = converted(dice.values(Float32, {channels, blocks}, 0.02), dice.choice({Float16, Float32}))};
}

Trial batchMatMul(Dice& dice)
{
    const int64_t rows = dice.choice({dice.integer(1, 3), dice.integer(4, 110)});
    const int64_t depth = channelCount(dice);
    const int64_t columns = channelCount(dice);
    const bool adjX = dice.oneIn(3);
    const bool adjY = dice.oneIn(2);
    Shape left = adjX ? Shape{depth, rows} : Shape{rows, depth};
    Shape right = adjY ? Shape{columns, depth} : Shape{depth, columns};
    for (int64_t axes = dice.integer(0, 2); axes > 0; --axes) {
        const int64_t extent = dice.integer(2, 3);
        left.insert(left.begin(), dice.oneIn(3) ? 1 : extent);
        right.insert(right.begin(), dice.oneIn(3) ? 1 : extent);
    }
    Trial trial;
    do {
        trial = product(dice, Op::BatchMatmul, left, right, right.rank() - (adjY ? 2 : 1), depth);
    } while (trial.output.type == UInt8);
    trial.options = {{"adj_x", adjX}, {"adj_y", adjY}, {"asymmetric_quantize_inputs", dice.oneIn(2)}};
    return trial;
}

Shape anyShape(Dice& dice)
{
    Shape shape{channelCount(dice)};
    for (int64_t axes = dice.integer(0, 3); axes > 0; --axes) {
        shape.insert(shape.begin(), dice.integer(dice.oneIn(40) ? 0 : 1, dice.choice({2, 16})));
    }
    return shape;
}

/// Outside the products, int16 has no zero point.
Quantization usualQuantization(Dice& dice, DataType type, double scale)
{
    Quantization quantization = dice.quantization(type, scale);
    return type == Int16 ? Quantization{quantization.scales, {0}} : quantization;
}

Trial::Operand anyValues(Dice& dice, DataType type, const Shape& shape)
{
    return {type == Float32 ? dice.awkwardFloats(shape) : dice.values(type, shape),
            usualQuantization(dice, type, dice.choice({0.03, 0.03, 0.001}))};
}

Trial pairs(Dice& dice)
{
    const DataType type = dice.choice({Float32, Float32, Int8, UInt8, Int16});
    const Op op = type == Float32 && dice.oneIn(2)
                      ? dice.choice({Op::Div, Op::SquaredDifference, Op::Maximum, Op::Minimum, Op::Prelu})
                      : dice.choice({Op::Add, Op::Sub, Op::Mul});
    const Shape shape = anyShape(dice);
    Trial trial{op, {{"fused_activation_function", activation(dice)}}};
    for (const int side : {0, 1}) {
        Shape own = shape;
        if (dice.oneIn(2) && (op != Op::Prelu || side == 1)) {
            own.erase(own.begin(), own.begin() + dice.integer(0, own.rank()));
            std::ranges::transform(own, own.begin(), [&](int64_t extent) { return dice.oneIn(3) ? 1 : extent; });
        }
        trial.inputs.push_back(anyValues(dice, type, own));
    }
    trial.output = {.type = type,
                    .quantization = usualQuantization(dice, type, dice.choice({0.06, 0.06, 0.002, 50.0}))};
    return trial;
}

Trial curve(Dice& dice)
{
    const Op op =
        dice.choice({Op::Relu, Op::Relu6, Op::ReluN1To1, Op::Relu0To1, Op::LeakyRelu, Op::HardSwish, Op::Logistic,
                     Op::Tanh, Op::Gelu, Op::Exp, Op::Sqrt, Op::Rsqrt, Op::Square, Op::Softmax});
    const bool approximate = dice.oneIn(2);
    // In their negative tails the reference approximates LOGISTIC, and loses digits of GELU and SOFTMAX.
    return {.op = op,
            .options = {{"alpha", 0.2}, {"approximate", approximate}, {"beta", double{dice.real(0.5, 2)}}},
            .inputs = {anyValues(dice, Float32, anyShape(dice))},
            .tolerance = op == Op::Gelu || op == Op::Logistic || op == Op::Softmax ? 2e-4 : 2e-6,
            .relative = op != Op::Gelu || !approximate};
}

Trial conversion(Dice& dice)
{
    const Op op = dice.choice({Op::Quantize, Op::Dequantize, Op::Cast});
    const DataType stored = dice.choice({Int8, UInt8, op == Op::Cast ? Int8 : Int16});
    const DataType output = op == Op::Quantize ? stored : Float32;
    return {.op = op,
            .inputs = {anyValues(dice, op == Op::Quantize ? Float32 : stored, anyShape(dice))},
            .output = TensorInfo{.type = output, .quantization = dice.quantization(output, dice.choice({0.03, 1.0}))}};
}

Trial keepingType(Op op, Options options, std::vector<Trial::Operand> inputs)
{
    TensorInfo output{.type = inputs[0].value.type(), .quantization = inputs[0].quantization};
    return {op, std::move(options), std::move(inputs), std::move(output)};
}

Trial pool(Dice& dice)
{
    const int64_t channels = channelCount(dice);
    const Windows windows(dice, false, 2 * channels);
    return keepingType(dice.choice({Op::AveragePool2d, Op::MaxPool2d}), Options(windows.fields),
                       {anyValues(dice, dice.choice({Float32, Int8, UInt8, Int16}), windows.input(dice, channels))});
}

Trial mean(Dice& dice)
{
    const DataType type = dice.choice({Float32, Int8, UInt8, Int16});
    const Shape shape{dice.integer(1, 3), dice.integer(1, 20), dice.integer(1, 20),
                      channelCount(dice) * dice.integer(1, 3)};
    Trial trial =
        keepingType(Op::Mean, {{"keep_dims", dice.oneIn(2)}},
                    {{dice.values(type, shape), usualQuantization(dice, type, 0.03)},
                     integers(dice.choice<std::vector<int32_t>>({{1, 2}, {2, 1}, {-1}, {1}, {0, 1}, {2, 3}}))});
    trial.output.quantization = usualQuantization(dice, type, 0.02);
    trial.tolerance = 1e-4;
    return trial;
}

Trial resize(Dice& dice)
{
    const int64_t alignment = dice.integer(0, 2);
    const Shape shape{dice.integer(1, 2), dice.integer(1, 12), dice.integer(1, 12), channelCount(dice)};
    const DataType type = dice.choice({Float32, Int8, UInt8});
    Trial trial =
        keepingType(Op::ResizeBilinear, {{"align_corners", alignment == 1}, {"half_pixel_centers", alignment == 2}},
                    {{dice.values(type, shape)},
                     integers({static_cast<int32_t>(dice.integer(1, 30)), static_cast<int32_t>(dice.integer(1, 30))})});
    trial.tolerance = 1e-6;
    return trial;
}

Trial argMax(Dice& dice)
{
    Shape shape = anyShape(dice);
    shape.back() += 12;
    return {.op = Op::ArgMax,
            .inputs = {anyValues(dice, dice.choice({Float32, Int8, UInt8}), shape), integers({-1})},
            .output = {.type = dice.choice({Int32, Int64})}};
}

Trial pad(Dice& dice)
{
    const Shape shape = anyShape(dice);
    std::vector<int32_t> amounts(2 * shape.size());
    std::ranges::generate(amounts, [&] { return dice.choice({0, 0, 1, 3}); });
    return keepingType(Op::Pad, {},
                       {anyValues(dice, dice.choice({Float32, Int8, UInt8, Int16}), shape),
                        {Tensor::of({shape.rank(), 2}, amounts), {}, true}});
}

Trial concatenation(Dice& dice)
{
    Shape shape = anyShape(dice);
    const int64_t axis = dice.integer(0, shape.rank() - 1);
    std::vector<Trial::Operand> parts{anyValues(dice, dice.choice({Float32, Int8, UInt8, Int16}), shape)};
    for (int64_t more = dice.integer(0, 3); more > 0; --more) {
        shape[axis] = dice.integer(1, 20);
        parts.push_back({dice.values(parts[0].value.type(), shape), parts[0].quantization, dice.oneIn(4)});
    }
    return keepingType(Op::Concatenation, {{"axis", dice.oneIn(2) ? axis : axis - shape.rank()}}, std::move(parts));
}

Trial transpose(Dice& dice)
{
    Shape shape{dice.integer(4, 90), channelCount(dice) + 3};
    for (int64_t axes = dice.integer(0, 2); axes > 0; --axes) {
        shape.insert(shape.begin() + dice.integer(0, shape.rank()), dice.choice({1, 5, 6}));
    }
    std::vector<int32_t> order(shape.size());
    std::iota(order.rbegin(), order.rend(), 0);
    std::swap(order[dice.integer(0, shape.rank() - 1)], order[dice.integer(0, shape.rank() - 2)]);
    return keepingType(Op::Transpose, {}, {anyValues(dice, Float32, shape), integers(order)});
}

Trial spectrum(Dice& dice)
{
    if (dice.oneIn(2)) {
        const Shape shape = anyShape(dice);
        const Tensor parts = dice.awkwardFloats({shape.count(), 2});
        return {.op = Op::ComplexAbs,
                .inputs = {{parts.reinterpreted(Complex64, shape)}},
                .tolerance = 2e-7,
                .relative = true};
    }
    return {.op = Op::Rfft2d,
            .inputs = {{dice.values(Float32, {dice.integer(1, 20), dice.integer(1, 2), dice.integer(1, 300)})},
                       integers({1, 1 << dice.integer(0, 9)})},
            .output = {.type = Complex64},
            .tolerance = 2e-7};
}

Trial mediaPipeTransposed(Dice& dice)
{
    const int64_t depth = channelCount(dice);
    const int64_t channels = dice.integer(1, 20);
    const auto upTo = [&](int most) { return static_cast<int32_t>(dice.integer(1, most)); };
    return {.inputs = {{dice.values(Float32, {1, upTo(9), upTo(9), depth})},
                       {dice.values(Float32, {channels, upTo(4), upTo(4), depth}), {}, true},
                       {dice.values(Float32, {channels}), {}, true}},
            .tolerance = 1e-4,
            .customName = "Convolution2DTransposeBias",
            .customOptions = Tensor::of<int32_t>({3}, {upTo(2), upTo(3), upTo(3)})};
}

} // namespace

std::span<const TrialFamily> trialFamilies()
{
    static constexpr auto kFamilies = std::to_array<TrialFamily>({
        {"convolution", convolution},
        {"depthwise", depthwise},
        {"transposed", transposed},
        {"fully connected", fullyConnected},
        {"blockwise", blockwise},
        {"batch matmul", batchMatMul},
        {"pairs", pairs},
        {"curve", curve},
        {"conversion", conversion},
        {"pool", pool},
        {"mean", mean},
        {"resize", resize},
        {"arg max", argMax},
        {"pad", pad},
        {"concatenation", concatenation},
        {"transpose", transpose},
        {"spectrum", spectrum},
        {"LSTM", lstmTrial},
        {"RNN", rnnTrial},
        {"SVDF", svdfTrial},
        {"MediaPipe transposed", mediaPipeTransposed},
    });
    return kFamilies;
}

} // namespace tensorstep::test
