#include "core/kernels/registry/registry.h"
#include "core/runtime/elements.h"
#include "core/runtime/interpreter.h"
#include "tests/support/suite.h"

#include <QTest>

#include <cmath>
#include <numbers>

using namespace tensorstep;

namespace {

constexpr int kSamples = 20000;

/// A graph whose outputs are `copies` nodes of one random operator, all without a seed of their own.
std::unique_ptr<Interpreter> sampler(Op op, const std::vector<Tensor>& operands, uint64_t seed = 7, int copies = 1)
{
    auto interpreter = std::make_unique<Interpreter>(InterpreterOptions{.seed = seed});
    std::vector<int> inputs(operands.size());
    std::ranges::transform(operands, inputs.begin(),
                           [&](const Tensor& value) { return interpreter->addConstant(value); });
    std::vector<int> outputs(copies);
    for (int& output : outputs) {
        output = interpreter->addTensor({.type = op == Op::Multinomial ? DataType::Int64 : DataType::Float32});
        interpreter->addNode(inputs, {output}, {}, kernels::builtinRegistry().registration({op}));
    }
    interpreter->setInterface({}, outputs);
    return interpreter;
}

Tensor vectorShape(int32_t length)
{
    return Tensor::of<int32_t>({1}, {length});
}

/// The Kolmogorov-Smirnov statistic, scaled so that a true sample exceeds 1.95 once in a thousand.
double distanceFrom(double (*cumulative)(double), const Tensor& sample)
{
    std::vector<float> sorted(sample.values<float>().begin(), sample.values<float>().end());
    std::ranges::sort(sorted);
    double distance = 0;
    for (int i = 0; i < kSamples; ++i) {
        distance = std::max(distance, std::abs(cumulative(sorted.at(i)) - (i + 0.5) / kSamples));
    }
    return distance * std::sqrt(kSamples);
}

} // namespace

class RandomTest : public QObject {
    Q_OBJECT

private slots:
    void uniformFillsTheUnitInterval()
    {
        const Tensor sample = sampler(Op::RandomUniform, {vectorShape(kSamples)})->invoke({})[0];
        QVERIFY(std::ranges::all_of(sample.values<float>(), [](float value) { return value >= 0 && value < 1; }));
        QVERIFY(distanceFrom([](double x) { return x; }, sample) < 1.95);
    }

    void normalFollowsTheBellCurve()
    {
        const Tensor sample = sampler(Op::RandomStandardNormal, {vectorShape(kSamples)})->invoke({})[0];
        QVERIFY(distanceFrom([](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }, sample) < 1.95);
    }

    void multinomialFollowsItsLogits()
    {
        const std::vector<float> odds{0.1F, 0, 0.6F, 0.3F};
        std::vector<float> logits(odds.size());
        std::ranges::transform(odds, logits.begin(), [](float share) { return 100 + std::log(share); });
        const std::vector<int64_t> sample = integersOf(
            sampler(Op::Multinomial, {Tensor::of({1, 4}, logits), Tensor::scalar<int32_t>(kSamples)})->invoke({})[0]);
        for (int label = 0; label < 4; ++label) {
            const double deviation = std::sqrt(kSamples * odds[label] * (1 - odds[label]));
            const auto count = static_cast<double>(std::ranges::count(sample, label));
            QVERIFY(std::abs(count - kSamples * odds[label]) <= 4 * deviation);
        }
    }

    void theSeedDecidesTheNumbers()
    {
        const auto draw = [](uint64_t seed) {
            return sampler(Op::RandomUniform, {vectorShape(8)}, seed, 2)->invoke({});
        };
        QVERIFY(draw(1) == draw(1));
        QVERIFY(draw(1)[0] != draw(2)[0]);
        QVERIFY(draw(1)[0] != draw(1)[1]);
    }

    void goingBackReplaysTheStream()
    {
        const auto interpreter = sampler(Op::RandomStandardNormal, {vectorShape(5)});
        const Tensor first = interpreter->invoke({})[0];
        const Execution between = interpreter->execution();
        const Tensor second = interpreter->invoke({})[0];
        QVERIFY(second != first);
        interpreter->restore(between);
        QVERIFY(interpreter->invoke({})[0] == second);
        interpreter->resetState();
        QVERIFY(interpreter->invoke({})[0] == first);
    }
};

TENSORSTEP_TEST(RandomTest)
#include "random_test.moc"
