// Convolutions, matrix products, pools and resizing on operands that do not fit, in both kernel sets.

#include "tests/support/errors.h"
#include "tests/support/suite.h"
#include "tests/support/tuned_trials.h"

#include <QTest>

namespace tensorstep::test {
namespace {

using kernels::KernelSet;

Trial::Operand floats(const Shape& shape)
{
    return {Tensor::zeros(DataType::Float32, shape)};
}

Trial::Operand bytes(const Shape& shape, std::vector<float> scales)
{
    std::vector<int64_t> zeroPoints(scales.size());
    return {Tensor::zeros(DataType::Int8, shape), {std::move(scales), std::move(zeroPoints)}};
}

Trial::Operand integers(const std::vector<int32_t>& values)
{
    return {Tensor::of({std::ssize(values)}, values), {}, true};
}

Options strided(int64_t stride)
{
    return {{"stride_h", stride}, {"stride_w", stride}};
}

/// Another shape or another option, often one that makes no sense.
void damage(Trial& trial, Dice& dice)
{
    std::vector<Options::Field> fields = trial.options.fields();
    if (!fields.empty() && dice.oneIn(2)) {
        fields[dice.integer(0, std::ssize(fields) - 1)].value =
            dice.choice<int64_t>({0, -1, 7, 1000, std::numeric_limits<int32_t>::max()});
        trial.options = Options(fields);
        return;
    }
    Tensor& value = trial.inputs[dice.integer(0, std::ssize(trial.inputs) - 1)].value;
    if (!value) {
        value = Tensor::zeros(DataType::Float32, {1});
    }
    Shape shape = value.shape();
    if (shape.empty() || dice.oneIn(4)) {
        shape.resize(dice.integer(0, shape.rank() + 1), 1);
    } else {
        shape[dice.integer(0, shape.rank() - 1)] = dice.integer(0, 3);
    }
    value = Tensor::zeros(value.type(), shape);
}

} // namespace

class ContractionErrorsTest : public QObject {
    Q_OBJECT

private slots:
    void theMessageNamesTheCause()
    {
        const TensorInfo quantized{.type = DataType::Int8, .quantization = {{1}, {0}}};
        const std::vector<std::pair<Trial, const char*>> cases{
            {{Op::Conv2d, strided(1), {floats({1, 4, 4, 3}), floats({2, 1, 1, 2})}},
             "has shape [2, 1, 1, 2], for 2 input channels, but the input has 3"},
            {{Op::Conv2d, strided(0), {floats({1, 4, 4, 3}), floats({2, 1, 1, 3})}}, "its stride is 0"},
            {{Op::Conv2d, strided(1), {floats({1, 4, 4, 3}), floats({2, 1, 1, 3}), floats({3})}},
             "expected one bias for each of 2 output channels"},
            {{Op::Conv2d, strided(1), {bytes({1, 4, 4, 3}, {1}), bytes({2, 1, 1, 3}, {1, 1, 1})}, quantized},
             "has 3 scales, expected 1 or one for each of 2"},
            {{Op::Conv2d, strided(1), {bytes({1, 4, 4, 3}, {1}), bytes({2, 1, 1, 3}, {})}, quantized},
             "has no quantization scale"},
            {{Op::DepthwiseConv2d, strided(1), {floats({1, 4, 4, 3}), floats({1, 3, 3, 4})}},
             "do not divide among 3 groups"},
            {{Op::TransposeConv, strided(2), {integers({1, -8, 8, 2}), floats({2, 3, 3, 3}), floats({1, 4, 4, 3})}},
             "element 1 of input 0"},
            {{Op::TransposeConv,
              strided(2),
              {integers({1, 1 << 30, 1 << 30, 2}), floats({2, 3, 3, 3}), floats({1, 4, 4, 3})}},
             "does not fit in 64 bits"},
            {{Op::TransposeConv,
              strided(2),
              {integers({1, 1 << 20, 1 << 20, 2}), floats({2, 3, 3, 3}), floats({1, 4, 4, 3})}},
             "is over the limit"},
            {{Op::FullyConnected, {}, {floats({2, 5}), floats({3, 4})}}, "do not make whole rows of 4"},
            {{Op::BatchMatmul, {}, {floats({2, 3, 4}), floats({3, 4, 5})}}, "do not broadcast"},
            {{Op::BatchMatmul, {}, {floats({3, 4}), floats({5, 4})}}, "sums over 5 elements"},
            {{Op::MaxPool2d, strided(1), {floats({1, 4, 4, 3})}}, "its window has the extent 0"},
            {{Op::ResizeBilinear, {}, {floats({1, 4, 4, 3}), integers({4, 0})}}, "is 0, expected a positive extent"},
        };
        for (const auto& entry : cases) {
            for (const KernelSet set : {KernelSet::Reference, KernelSet::Fast}) {
                VERIFY_CONTAINS(errorOf([&] { runTrial(entry.first, set); }), entry.second);
            }
        }
    }

    void aTunedKernelAcceptsOnlyWhatTheReferenceDoes()
    {
        int refused = 0;
        for (const TrialFamily& family : trialFamilies()) {
            for (int seed = 0; seed < 60; ++seed) {
                Dice dice(seed);
                Trial trial = family.draw(dice);
                damage(trial, dice);
                Tensor expected;
                Tensor actual;
                const QString referenceError = errorOf([&] { expected = runTrial(trial, KernelSet::Reference); });
                const QString tunedError = errorOf([&] { actual = runTrial(trial, KernelSet::Fast); });
                const std::string label = fmt::format("seed {}, {}: '{}' and '{}'", seed, trial.describe(),
                                                      referenceError.toStdString(), tunedError.toStdString());
                QVERIFY2(expected ? tunedError.isEmpty() : !actual, label.c_str());
                QVERIFY2(!actual || actual.shape() == expected.shape(), label.c_str());
                refused += expected ? 0 : 1;
            }
        }
        QVERIFY(refused > 100);
    }
};

} // namespace tensorstep::test

TENSORSTEP_TEST(tensorstep::test::ContractionErrorsTest)
#include "contraction_errors_test.moc"
