// Holds every tuned kernel against its reference, on seeded random nodes and on each instruction set.

#include "core/kernels/simd/instruction_set.h"
#include "tests/support/suite.h"
#include "tests/support/tuned_trials.h"

#include <QTest>

#include <set>
#include <thread>

namespace tensorstep::test {
namespace {

using kernels::KernelSet;
using enum DataType;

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
        for (int family = 0; family < std::ssize(trialFamilies()); ++family) {
            QTest::newRow(trialFamilies()[family].name) << family;
        }
    }

    void matchesTheReference()
    {
        QFETCH(int, family);
        const int asked = qEnvironmentVariableIntValue("TUNED_TRIALS");
        const int trials = asked > 0 ? asked : 600;
        int taken = 0;
        for (int seed = 0; seed < trials; ++seed) {
            Dice dice(seed);
            Trial trial = trialFamilies()[family].draw(dice);
            trial.numerics = dice.choice(
                {Numerics::Reference, Numerics::Reference, Numerics::Xnnpack, Numerics::Optimized, Numerics::Tflm});
            bool ran = false;
            const std::string problem = check(trial, ran);
            QVERIFY2(problem.empty(), fmt::format("seed {}, {} numerics, {}: {}", seed, toString(trial.numerics),
                                                  trial.describe(), problem)
                                          .c_str());
            taken += ran ? 1 : 0;
        }
        QVERIFY2(taken > trials / 2, fmt::format("the tuned kernels took {} of {} nodes", taken, trials).c_str());
    }

    void everyTunedOperatorIsDrawn()
    {
        std::set<Op> drawn;
        for (const TrialFamily& family : trialFamilies()) {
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

    void thePoolRunsEachTaskOnce()
    {
        ThreadPool pool(5);
        for (int64_t count = 0; count < 600; ++count) {
            std::vector<int> calls(count);
            pool.forEach(count, [&](int64_t index) { ++calls[index]; });
            QCOMPARE(std::ranges::count(calls, 1), count);
            if (count % 100 == 0) {
                // Lets the helpers fall asleep.
                std::this_thread::sleep_for(std::chrono::milliseconds(5));
            }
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

#ifdef __SANITIZE_THREAD__
/// Qt is not instrumented, so its own watchdog thread looks like a race.
extern "C" const char* __tsan_default_suppressions()
{
    return "called_from_lib:libQt6Core.so\ncalled_from_lib:libQt6Test.so\n";
}
#endif

TENSORSTEP_TEST(tensorstep::test::TunedTest)
#include "tuned_test.moc"
