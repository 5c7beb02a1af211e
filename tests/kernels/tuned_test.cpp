// Holds every tuned kernel against its reference, on seeded random nodes and on each instruction set.

#include "core/kernels/simd/instruction_set.h"
#include "core/runtime/elements.h"
#include "tests/support/kernel_trial.h"

#include <QTest>

#include <cmath>
#include <set>
#include <thread>

namespace tensorstep::test {
namespace {

using kernels::KernelSet;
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
    const DataType type = dice.choice({Float32, Float32, Int8, Int8, UInt8});
    const bool hybrid = type == Float32 && dice.oneIn(2);
    const bool takesInt4 = op == Op::Conv2d || op == Op::FullyConnected;
    const DataType narrow = takesInt4 && dice.oneIn(6) ? Int4 : Int8;
    const DataType weightType = hybrid || type == Int8 ? narrow : type;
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
    const double outputScale = 0.02 * std::sqrt(static_cast<double>(products)) * dice.choice({1.0, 1.0, 4.0, 0.01});
    Trial trial{.op = op,
                .inputs = {{dice.values(type, input), dice.quantization(type, 0.02)},
                           {dice.values(weightType, weights), weightScales, !dice.oneIn(4)}},
                .output = {.type = type, .quantization = dice.quantization(type, outputScale)},
                .tolerance = hybrid ? 0 : 1e-4};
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
            filter[axis] = pointwise ? 1 : dice.choice({1, 2, 3, 3, 5});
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
    const int64_t depth = dice.choice({channelCount(dice), dice.integer(200, 1200)});
    const Shape input{dice.integer(1, 2), dice.choice({int64_t{1}, dice.integer(1, depth < 200 ? 200 : 30)}), depth};
    Trial trial = product(dice, Op::FullyConnected, input, {channelCount(dice), depth}, 0, depth);
    trial.options = {{"fused_activation_function", activation(dice)},
                     {"keep_num_dims", dice.oneIn(2)},
                     {"asymmetric_quantize_inputs", dice.oneIn(2)}};
    return trial;
}

Trial blockwise(Dice& dice)
{
    const int64_t size = 32 * dice.integer(1, 2);
    const int64_t blocks = dice.integer(2, 5);
    const int64_t channels = channelCount(dice);
    return {.op = Op::FullyConnected,
            .options = {{"fused_activation_function", activation(dice)}},
            .inputs = {{dice.values(Float32, {dice.integer(1, 70), size * blocks})},
                       {dice.values(Int4, {channels, size * blocks}),
                        {.blocks = BlockQuantization{.scales = 0, .blockSize = static_cast<int>(size)}},
                        true}},
            .tolerance = 1e-4,
            .blockScales = dice.values(Float32, {channels, blocks}, 0.02)};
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

Trial::Operand anyValues(Dice& dice, DataType type, const Shape& shape)
{
    return {type == Float32 ? dice.awkwardFloats(shape) : dice.values(type, shape),
            dice.quantization(type, dice.choice({0.03, 0.03, 0.001}))};
}

Trial pairs(Dice& dice)
{
    const DataType type = dice.choice({Float32, Float32, Int8, UInt8});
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
    trial.output = {.type = type, .quantization = dice.quantization(type, dice.choice({0.06, 0.06, 0.002, 50.0}))};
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
            .tolerance = op == Op::Gelu || op == Op::Logistic ? 2e-4 : 2e-6,
            .relative = op != Op::Softmax && (op != Op::Gelu || !approximate)};
}

Trial conversion(Dice& dice)
{
    const Op op = dice.choice({Op::Quantize, Op::Dequantize, Op::Cast});
    const DataType bytes = dice.choice({Int8, UInt8});
    const DataType output = op == Op::Quantize ? bytes : Float32;
    return {.op = op,
            .inputs = {anyValues(dice, op == Op::Quantize ? Float32 : bytes, anyShape(dice))},
            .output = {.type = output, .quantization = dice.quantization(output, dice.choice({0.03, 1.0}))}};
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
                       {anyValues(dice, dice.choice({Float32, Int8, UInt8}), windows.input(dice, channels))});
}

Trial mean(Dice& dice)
{
    const DataType type = dice.choice({Float32, Int8, UInt8});
    const Shape shape{dice.integer(1, 3), dice.integer(1, 20), dice.integer(1, 20),
                      channelCount(dice) * dice.integer(1, 3)};
    Trial trial =
        keepingType(Op::Mean, {{"keep_dims", dice.oneIn(2)}},
                    {{dice.values(type, shape), dice.quantization(type, 0.03)},
                     integers(dice.choice<std::vector<int32_t>>({{1, 2}, {2, 1}, {-1}, {1}, {0, 1}, {2, 3}}))});
    trial.output.quantization = dice.quantization(type, 0.02);
    trial.tolerance = 1e-4;
    return trial;
}

Trial resize(Dice& dice)
{
    const int64_t alignment = dice.integer(0, 2);
    const Shape shape{dice.integer(1, 2), dice.integer(1, 12), dice.integer(1, 12), channelCount(dice)};
    return keepingType(
        Op::ResizeBilinear, {{"align_corners", alignment == 1}, {"half_pixel_centers", alignment == 2}},
        {anyValues(dice, dice.choice({Float32, Int8, UInt8}), shape),
         integers({static_cast<int32_t>(dice.integer(1, 30)), static_cast<int32_t>(dice.integer(1, 30))})});
}

struct Family {
    const char* name;
    Trial (*draw)(Dice&);
};

constexpr auto kFamilies = std::to_array<Family>({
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
});

/// Empty when all is well. Sets `ran` if a tuned kernel took the node.
std::string check(const Trial& trial, bool& ran)
{
    const Tensor expected = runTrial(trial, KernelSet::Reference);
    for (const std::string& set : kernels::simd::availableInstructionSets()) {
        kernels::simd::useInstructionSet(set);
        const Tensor alone = runTrial(trial, KernelSet::Fast);
        if (!alone) {
            continue;
        }
        ran = true;
        if (const std::string difference = differenceOf(trial, alone, expected); !difference.empty()) {
            return fmt::format("on {}, {}", set, difference);
        }
        if (const std::string difference = differenceOf({}, runTrial(trial, KernelSet::Fast, 2), alone);
            !difference.empty()) {
            return fmt::format("on {} with two threads, {}", set, difference);
        }
    }
    return {};
}

} // namespace

class TunedTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase()
    {
        if (kernels::simd::availableInstructionSets().empty()) {
            QSKIP("This processor runs only the reference kernels");
        }
    }

    void cleanup() { kernels::simd::useInstructionSet({}); }

    void matchesTheReference_data()
    {
        QTest::addColumn<int>("family");
        for (int family = 0; family < std::ssize(kFamilies); ++family) {
            QTest::newRow(kFamilies[family].name) << family;
        }
    }

    void matchesTheReference()
    {
        QFETCH(int, family);
        const int asked = qEnvironmentVariableIntValue("TUNED_TRIALS");
        const int trials = asked > 0 ? asked : 120;
        int taken = 0;
        for (int seed = 0; seed < trials; ++seed) {
            Dice dice(seed);
            const Trial trial = kFamilies[family].draw(dice);
            bool ran = false;
            const std::string problem = check(trial, ran);
            QVERIFY2(problem.empty(), fmt::format("seed {}, {}: {}", seed, trial.describe(), problem).c_str());
            taken += ran ? 1 : 0;
        }
        QVERIFY2(taken > trials / 2, fmt::format("the tuned kernels took {} of {} nodes", taken, trials).c_str());
    }

    void everyTunedOperatorIsDrawn()
    {
        std::set<Op> drawn;
        for (const Family& family : kFamilies) {
            std::set<Op> own;
            // A family of one operator needs no more draws than it takes to see that.
            for (int seed = 0; seed < (own.size() > 1 ? 120 : 8); ++seed) {
                Dice dice(seed);
                own.insert(family.draw(dice).op);
            }
            drawn.merge(own);
        }
        for (const auto& [key, entry] : kernels::builtinRegistry().entries()) {
            QVERIFY2(entry.tunedForms.empty() || drawn.contains(key.first), OperatorCode{key.first}.name().c_str());
        }
    }

    void aLongKernelCanBeCancelled()
    {
        // 2^37 products take seconds, so the request comes in the middle.
        const Trial trial{.op = Op::Conv2d,
                          .options = {{"stride_h", int64_t{1}}, {"stride_w", int64_t{1}}},
                          .inputs = {{Tensor::zeros(Float32, {1, 512, 512, 8})},
                                     {Tensor::zeros(Float32, {16, 64, 64, 8}), {}, true}}};
        for (const auto& [set, threads] :
             {std::pair(KernelSet::Reference, 1), std::pair(KernelSet::Fast, 1), std::pair(KernelSet::Fast, 2)}) {
            CancelFlag cancel;
            const std::jthread canceller([&] {
                std::this_thread::sleep_for(std::chrono::milliseconds(50));
                cancel.request();
            });
            QVERIFY_THROWS_EXCEPTION(Cancelled, runTrial(trial, set, threads, cancel));
        }
    }
};

} // namespace tensorstep::test

QTEST_APPLESS_MAIN(tensorstep::test::TunedTest)
#include "tuned_test.moc"
