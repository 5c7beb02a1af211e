// What the generated cases cannot show of TFLite Micro's operators: inputs that change, going back, and bad options.

#include "core/kernels/registry/registry.h"
#include "core/runtime/elements.h"
#include "core/runtime/interpreter.h"
#include "tests/support/errors.h"
#include "tests/support/model_builder.h"
#include "tests/support/suite.h"

#include <QTest>

using namespace tensorstep;

namespace {

Tensor samples(const std::vector<int16_t>& values)
{
    return Tensor::of<int16_t>({std::ssize(values)}, values);
}

/// One node whose inputs are the graph's.
class MicroNode {
public:
    MicroNode(const std::string& name, const std::string& options, const std::vector<DataType>& inputTypes,
              const std::vector<test::TensorSpec>& outputSpecs)
    {
        test::ModelBuilder m;
        std::vector<int> inputs(inputTypes.size());
        std::vector<int> outputs(outputSpecs.size());
        std::ranges::transform(inputTypes, inputs.begin(), [&](DataType type) { return m.input({"in", type}); });
        std::ranges::transform(outputSpecs, outputs.begin(), [&](const auto& spec) { return m.output(spec); });
        m.customOp(name, inputs, outputs, test::flexBufferFromJson("{" + options + "}"));
        Resolver resolver;
        resolver.add(kernels::builtinRegistry().provider(kernels::KernelSet::Reference));
        interpreter = std::make_unique<Interpreter>(m.build(), resolver);
    }

    /// The values of each output: "1 2 3 | true".
    QString operator()(const std::vector<Tensor>& inputs) const
    {
        QStringList texts;
        for (const Tensor& output : interpreter->invoke(inputs)) {
            QStringList values;
            for (int64_t i = 0; i < output.count(); ++i) {
                values << elementText(output, i).c_str();
            }
            texts << values.join(' ');
        }
        return texts.join(" | ");
    }

    QString feed(const std::vector<int16_t>& values) const { return (*this)({samples(values)}); }

    std::unique_ptr<Interpreter> interpreter;
};

MicroNode onSamples(const std::string& name, const std::string& options)
{
    std::vector<test::TensorSpec> outputs{{"out", name == "SignalEnergy" ? DataType::UInt32 : DataType::Int16}};
    if (name == "SignalFramer" || name == "SignalStacker") {
        outputs.push_back({"valid", DataType::Bool});
    }
    return {name, options, {DataType::Int16}, outputs};
}

} // namespace

class MicroTest : public QObject {
    Q_OBJECT

private slots:
    void theFramerWaitsForAWholeFrame()
    {
        const MicroNode framer = onSamples("SignalFramer", "frame_size: 5, frame_step: 2, prefill: false");
        QCOMPARE(framer.feed({1, 2}), "0 0 0 0 0 | false");
        QCOMPARE(framer.feed({3, 4, 5, 6}), "0 0 0 0 0 1 2 3 4 5 | false");
        QCOMPARE(framer.feed({7, 8, 9, 10}), "3 4 5 6 7 5 6 7 8 9 | true");
    }

    void theStackerRepeatsTheFirstFrameAndSkipsSteps()
    {
        const MicroNode stacker = onSamples(
            "SignalStacker", "num_channels: 2, stacker_left_context: 1, stacker_right_context: 1, stacker_step: 2");
        QCOMPARE(stacker.feed({1, 2}), "0 0 0 0 0 0 | false");
        QCOMPARE(stacker.feed({3, 4}), "1 2 1 2 3 4 | true");
        QCOMPARE(stacker.feed({5, 6}), "0 0 0 0 0 0 | false");
        QCOMPARE(stacker.feed({7, 8}), "3 4 5 6 7 8 | true");
    }

    void energyIsZeroOutsideItsRange()
    {
        QCOMPARE(onSamples("SignalEnergy", "start_index: 1, end_index: 2").feed({1, 2, 3, -4, 5, 6}), "0 25 0");
    }

    void clampingPullsTheNoiseDownWithTheSignal()
    {
        const auto afterADrop = [](const std::string& clamping) {
            const MicroNode node("SignalFilterBankSpectralSubtraction",
                                 "smoothing: 8, one_minus_smoothing: 8, alternate_smoothing: 4, "
                                 "alternate_one_minus_smoothing: 12, min_signal_remaining: 2, num_channels: 2, "
                                 "smoothing_bits: 0, spectral_subtraction_bits: 4, clamping: " +
                                     clamping,
                                 {DataType::UInt32}, {{"out", DataType::UInt32}, {"noise", DataType::UInt32}});
            const QString first = node({Tensor::of<uint32_t>({2}, {800, 800})});
            return first + ", " + node({Tensor::of<uint32_t>({2}, {80, 80})});
        };
        QCOMPARE(afterADrop("false"), "400 600 | 400 200, 10 10 | 240 170");
        QCOMPARE(afterADrop("true"), "400 600 | 400 200, 10 10 | 80 80");
    }

    void stateIsPartOfTheExecution()
    {
        const MicroNode delay = onSamples("SignalDelay", "delay_length: 3");
        QCOMPARE(delay.feed({1, 2}), "0 0");
        const Execution earlier = delay.interpreter->execution();
        QCOMPARE(delay.feed({3, 4}), "0 1");
        QCOMPARE(delay.feed({5, 6}), "2 3");

        QCOMPARE(earlier.state->size(), 1U);
        QCOMPARE(earlier.state->begin()->second.tensors, std::vector{samples({0, 1, 2})});
        delay.interpreter->restore(earlier);
        QCOMPARE(delay.feed({7, 8}), "0 1");
        VERIFY_CONTAINS(test::errorOf([&] { delay({Tensor::zeros(DataType::Int16, {2, 2})}); }),
                        "does not fit the state [3] of earlier invocations");
        delay.interpreter->resetState();
        QCOMPARE(delay.feed({1, 2, 3, 4}), "0 0 0 1");
    }

    void aCircularBufferRunsUnlessItIsStrided()
    {
        const auto buffer = [](const char* options) {
            return MicroNode("CIRCULAR_BUFFER", options, {DataType::Int8},
                             {{"out", DataType::Int8, {1, 3, 1, 1}, {0.5F}, {-7}, 0, "is_variable: true"}});
        };
        const auto slot = [](int8_t value) { return std::vector{Tensor::of<int8_t>({1, 1, 1, 1}, {value})}; };
        const MicroNode everyTime = buffer("cycles_max: 1");
        QCOMPARE(everyTime(slot(1)), "-7 -7 1");
        QCOMPARE(everyTime(slot(2)), "-7 1 2");
        VERIFY_CONTAINS(test::errorOf([&] { buffer("cycles_max: 2")(slot(1)); }), "only once in 2 invocations");
    }

    void badOptionsAreNamed_data()
    {
        QTest::addColumn<QString>("op");
        QTest::addColumn<QString>("options");
        QTest::addColumn<QString>("message");
        const auto row = [](const char* op, const char* options, const char* message) {
            QTest::newRow(message) << op << options << message;
        };
        row("SignalDelay", "length: 1", "it lacks the option delay_length");
        row("SignalDelay", "axis: 0, delay_length: 1", "would read its option 'axis' as delay_length");
        row("SignalDelay", "delay_length: -1", "its delay_length is -1, expected 0 to");
        row("SignalDelay", "delay_length: 1.5", "its delay_length is 1.5, expected an integer");
        row("SignalRfft", "T: 7, fft_length: 14", "its fft_length is 14, but TFLite Micro needs");
        row("SignalRfft", "T: 7, fft_length: 9", "its fft_length is 9, but TFLite Micro needs");
        row("SignalRfft", "T: 7, fft_length: 4", "has rows of 6, longer than the fft_length of 4");
        row("SignalIrfft", "T: 7, fft_length: 8", "has rows of 6, expected 10");
        row("SignalEnergy", "start_index: 0, end_index: 4", "its end_index is 4, expected 0 to 3");
        row("SignalFramer", "frame_size: 8, frame_step: 4, prefill: true", "a multiple of the frame_step of 4");
        row("SignalFramer", "frame_size: 2, frame_step: 3, prefill: true", "its frame_step is 3, expected 1 to 2");
        row("SignalOverlapAdd", "T: 7, frame_step: 2", "expected [..., frames, samples]");
        row("SignalStacker", "num_channels: 6, stacker_left_context: 1, stacker_right_context: 0, stacker_step: 3",
            "its stacker_step is 3, expected 1 to 2");
    }

    void badOptionsAreNamed()
    {
        QFETCH(const QString, op);
        QFETCH(const QString, options);
        QFETCH(const QString, message);
        const MicroNode node = onSamples(op.toStdString(), options.toStdString());
        VERIFY_CONTAINS(test::errorOf([&] { node.feed({1, 2, 3, 4, 5, 6}); }), message);
    }

    void onlyPaddingMayLeaveTheSpectrum()
    {
        std::vector<DataType> types(6, DataType::Int16);
        types[0] = DataType::UInt32;
        const MicroNode bank("SignalFilterBank", "num_channels: 1", types, {{"out", DataType::UInt64}});
        const auto withLastWeight = [&](int16_t weight) {
            return bank({Tensor::of<uint32_t>({2}, {10, 100}), samples({1, 2, weight}), samples({3, 4, 0}),
                         samples({0, 1}), samples({0, 1}), samples({1, 2})});
        };
        QCOMPARE(withLastWeight(0), "230");
        VERIFY_CONTAINS(test::errorOf([&] { withLastWeight(1); }), "a band of 2 from there leaves the 2 bins");
    }
};

TENSORSTEP_TEST(MicroTest)
#include "micro_test.moc"
