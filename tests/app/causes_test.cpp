// Causes that are proven by experiment, in `diagnose` and in `compare`.

#include "core/analysis/causes/harm.h"
#include "core/analysis/compare/comparer.h"
#include "core/analysis/diagnosis/diagnosis.h"
#include "core/analysis/targets/registrations.h"
#include "core/io/npy.h"
#include "core/runtime/elements.h"
#include "tests/support/errors.h"
#include "tests/support/model_builder.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/scenarios.h"
#include "tests/support/suite.h"
#include "tests/support/twin_models.h"

#include <QDir>
#include <QJsonArray>
#include <QTemporaryDir>

#include <cmath>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

/// "outlier_channel #1", with "unproven" unless its experiment brings the outputs back; "none" without a verdict.
QString verdictText(Cause cause, int node, const std::optional<Experiment>& experiment)
{
    const bool isProven = experiment && experiment->afterDb > experiment->beforeDb + 6;
    return asQString(fmt::format("{} #{}{}", toString(cause), node, isProven ? "" : " unproven"));
}

QString verdictText(const Findings& findings)
{
    return findings.empty() || findings[0].severity == Severity::Note
               ? "none"
               : verdictText(findings[0].cause, findings[0].node.value_or(-1), findings[0].experiment);
}

QString verdictText(const Comparison& comparison)
{
    const std::optional<Suspect>& suspect = comparison.suspect;
    return suspect ? verdictText(suspect->cause, comparison.rows[suspect->row].node, suspect->experiment) : "none";
}

int threeLayers(TwinBuilder& net, int x)
{
    return net.dense(net.dense(net.dense(x)));
}

/// A smooth picture of 16 × 24 pixels from 0 to 1, with its values in the order given.
Tensor gradientPicture(bool planar, bool transposed)
{
    Tensor picture = Tensor::zeros(DataType::Float32, {1, 16, 24, 3});
    for (int y = 0; y < 16; ++y) {
        for (int x = 0; x < 24; ++x) {
            for (int c = 0; c < 3; ++c) {
                const int pixel = transposed ? x * 16 + y : y * 24 + x;
                setNumber(picture, planar ? c * 16 * 24 + pixel : pixel * 3 + c,
                          0.5 + 0.45 * std::sin(0.2 * x + 0.25 * y + c));
            }
        }
    }
    return picture;
}

QString shippedSample(const QString& name)
{
    return sourcePath("resources/samples/" + name);
}

} // namespace

class CausesTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;

private slots:
    void anEmptyOutputWithAHugeAxisIsNotJudged()
    {
        constexpr int64_t kLength = int64_t{1} << 40;
        const causes::Gauge joined{.parts = {{kLength / 2}, {kLength / 2}}, .axis = 1};
        const causes::Readings readings{{joined.tensor, {Tensor::zeros(DataType::Float32, {0, kLength})}}};
        QVERIFY(!causes::harmOf({joined}, readings, readings));
    }

    void joinedPartsAreJudgedAsTheyLeaveTheModel()
    {
        ModelBuilder m;
        const int boxes = m.input({"boxes", DataType::Float32, {1, 6, 4}});
        const int scores = m.input({"scores", DataType::Float32, {1, 6, 2}});
        const int joined = m.tensor({"joined", DataType::Float32, {1, 6, 6}});
        m.op(Op::Concatenation, {boxes, scores}, {joined}, "axis: 2");
        const int order = m.constant({"order", DataType::Int32, {3}}, Tensor::of<int32_t>({3}, {0, 2, 1}).bytes());
        const int output = m.output({"y", DataType::Float32, {1, 6, 6}});
        m.op(Op::Transpose, {joined, order}, {output});
        const ModelPtr model = m.build();
        const std::vector<causes::Gauge> gauges = causes::gaugesOf(Dataflow(*model, 0), {output});
        QCOMPARE(gauges.size(), 1U);
        QVERIFY(gauges[0].tensor.tensor == output && gauges[0].axis == 1 && gauges[0].parts.size() == 2);
    }

    void aMildlyChangedScaleIsBlamedOnItsProducer()
    {
        constexpr float kStep = 1.F / 127;
        ModelBuilder m;
        const int x = m.input({"x", DataType::Int8, {kRows, kChannels}, {kStep}});
        const int wide = m.tensor({"wide", DataType::Int8, {kRows, kChannels}, {4 * kStep}});
        m.op(Op::Relu, {x}, {wide});
        const int weights = m.constant({"weights", DataType::Int8, {1, kChannels}, {kStep}},
                                       Tensor::of<int8_t>({kChannels}, {90, 90, 90, 90, 90, 90, 90, 90}).bytes());
        const int bias =
            m.constant({"bias", DataType::Int32, {1}, {kStep * kStep}}, Tensor::of<int32_t>({1}, {3}).bytes());
        m.op(Op::FullyConnected, {wide, weights, bias}, {m.output({"y", DataType::Int8, {kRows, 1}, {5 * kStep}})});
        const LoadedScenario loaded = loadedOn(m.build(), {rowsOfNoise()});
        const Model& model = *loaded.model();
        const Findings findings = rankFindings(
            model, {checkFile(model, supportTableOf(model, loaded.engine().resolver())), checkValues(loaded)});
        QCOMPARE(findings.at(0).node, 0);
        QCOMPARE(std::ranges::count(findings, FindingKind::BiasScale, &Finding::kind), 0);
    }

    void aSoundQuantizationHasNoVerdict()
    {
        const Twins twins(threeLayers);
        QVERIFY(twins.findings().empty());
        QCOMPARE(verdictText(twins.comparison()), "none");
        QVERIFY(!twins.comparison().isDoubtful);
    }

    void anOutlierChannelIsNamed()
    {
        const Twins twins([](TwinBuilder& net, int x) { return net.dense(net.dense(net.dense(x), 60), 1, 1.F / 60); });
        QCOMPARE(verdictText(twins.findings()), "outlier_channel #1");
        VERIFY_CONTAINS(twins.findings()[0].message, "channel 3 reaches");
        QCOMPARE(verdictText(twins.comparison()), "outlier_channel #1");
        VERIFY_CONTAINS(twins.comparison().verdict, "with B's nodes 1, 2 in float, the output goes from");
        const LoadedScenario quantized = loadedOn(twins.quantized, {rowsOfNoise()});
        QCOMPARE(verdictText(compare({.a = quantized, .b = {twins.plain}})), "outlier_channel #1");
        QCOMPARE(verdictText(compare({.a = quantized, .b = {twins.quantized}, .numericsB = Numerics::Real})),
                 "outlier_channel #1");
    }

    void anOutlierThatDoesNoHarmIsNoFault()
    {
        const Twins twins([](TwinBuilder& net, int x) { return net.dense(net.dense(net.dense(x), 60)); });
        QCOMPARE(verdictText(twins.findings()), "none");
        QCOMPARE(verdictText(twins.comparison()), "none");
    }

    void largeBoxesDoNotHideDeadScores()
    {
        const Twins twins([](TwinBuilder& net, int x) {
            const int boxes = net.apply(Op::Mul, {net.dense(x), net.constant(Tensor::scalar(600.F))});
            const int scores = net.dense(x);
            net.shareNextRange(boxes);
            const int moved = net.apply(Op::Mul, {scores, scores});
            net.shareNextRange(boxes);
            return net.apply(Op::Concatenation, {boxes, moved}, 2 * kChannels, "axis: 1");
        });
        QCOMPARE(verdictText(twins.findings()), "shared_scale #4");
        QCOMPARE(verdictText(twins.comparison()), "shared_scale #4");
        VERIFY_CONTAINS(twins.comparison().verdict, "part 1 of the output goes from");
    }

    void aMaskStretchesTheRange()
    {
        const Twins twins([](TwinBuilder& net, int x) {
            const int mask = net.constant(Tensor::of<float>({kChannels}, {0, 0, 0, 0, 0, 0, -1e4F, -1e4F}));
            return net.dense(net.apply(Op::Relu, {net.apply(Op::Add, {net.dense(x), mask})}));
        });
        QCOMPARE(verdictText(twins.findings()), "extreme_constant #1");
        VERIFY_CONTAINS(twins.findings()[0].message, "-1e+04");
        QCOMPARE(verdictText(twins.comparison()), "extreme_constant #1");
    }

    void smallValuesRoundToZeroBeforeARoot()
    {
        const Twins twins([](TwinBuilder& net, int x) {
            const int y = net.dense(x);
            const int power = net.apply(Op::Add, {net.apply(Op::Mul, {y, y}), net.constant(Tensor::scalar(1e-3F))});
            return net.dense(net.apply(Op::Rsqrt, {power}));
        });
        QCOMPARE(verdictText(twins.findings()), "rounded_to_zero #2");
        QCOMPARE(verdictText(twins.comparison()), "rounded_to_zero #2");
    }

    void oneWeightScaleIsProvenOnlyAgainstTheOriginal()
    {
        const Twins twins([](TwinBuilder& net, int x) {
            net.isPerTensor = true;
            // The activation keeps the large channel from stretching the result's range too.
            return net.dense(net.dense(net.dense(x), 100, 1, "RELU_N1_TO_1"));
        });
        QCOMPARE(verdictText(twins.findings()), "none");
        QCOMPARE(verdictText(twins.comparison()), "per_tensor_weights #1");
    }

    void anInputOfAnotherRangeIsTheCause()
    {
        const Twins twins(threeLayers);
        QCOMPARE(verdictText(twins.findings(128)), "input_range #-1");
        VERIFY_CONTAINS(twins.findings(127)[0].advice, "Feed x * 0.00784");
        QCOMPARE(verdictText(twins.comparison(128)), "input_range #-1");
        QCOMPARE(verdictText(Twins(threeLayers, 128).comparison()), "input_range #-1");
    }

    void aSumOverflowsItsAccumulator()
    {
        constexpr int64_t kDepth = 1024;
        ModelBuilder m;
        const int x = m.input({"x", DataType::Int16, {1, kDepth}, {1.F / 32767}});
        const int weights = m.constant({"w", DataType::Int8, {2, kDepth}, {1.F / 127}},
                                       Tensor::of({2 * kDepth}, std::vector<int8_t>(2 * kDepth, 127)).bytes());
        const int bias =
            m.constant({"b", DataType::Int32, {2}, {1.F / 32767 / 127}}, Tensor::zeros(DataType::Int32, {2}).bytes());
        m.op(Op::FullyConnected, {x, weights, bias}, {m.output({"y", DataType::Int16, {1, 2}, {1.F / 16}})},
             "quantized_bias_type: INT32");
        const auto verdictAt = [&](float level) {
            return verdictText(checkValues(loadedOn(m.build(), {Tensor::of({1, kDepth}, std::vector(kDepth, level))})));
        };
        QCOMPARE(verdictAt(0.9F), "integer_overflow #0");
        QCOMPARE(verdictAt(0.3F), "none");
    }

    void pixelsInAnotherOrderAreSeen()
    {
        const auto titleFor = [](const TensorSpec& spec, const Tensor& picture) {
            ModelBuilder m;
            m.op(Op::Relu, {m.input(spec)}, {m.output(spec)});
            const Findings findings = checkValues(loadedOn(m.build(), {picture}));
            return findings.empty() ? "none" : findings[0].title;
        };
        const TensorSpec floats{"x", DataType::Float32, {1, 16, 24, 3}};
        QCOMPARE(titleFor(floats, gradientPicture(false, false)), "none");
        QCOMPARE(titleFor(floats, noiseOf(floats.shape, 1)), "none");
        QCOMPARE(titleFor(floats, gradientPicture(true, false)), "Input is planar");
        QCOMPARE(titleFor(floats, gradientPicture(false, true)), "Input is transposed");

        const TensorSpec bytes{"x", DataType::Int8, floats.shape, {1.F / 255}, {-128}};
        Tensor cast = Tensor::zeros(DataType::Int8, floats.shape);
        const Tensor picture = gradientPicture(false, false);
        for (int64_t i = 0; i < cast.count(); ++i) {
            setInteger(cast, i, std::lround(255 * numberAt(picture, i)));
        }
        QCOMPARE(titleFor(bytes, picture), "none");
        QCOMPARE(titleFor(bytes, cast), "Input has the wrong signedness");
    }

    void thePictureIsCheckedAgainstTheMetadata()
    {
        const auto findingsWith = [](const QString& range) {
            return runProgram({"diagnose", shippedSample("shapes_float.tflite"), "--input", shippedSample("ring.png"),
                               "--normalize", range, "--json"})
                .json()["findings"]
                .toArray();
        };
        QVERIFY(findingsWith("-1..1").isEmpty());
        const QJsonObject wrong = findingsWith("0..255").at(0).toObject();
        QCOMPARE(wrong["cause"].toString(), "input_range");
        VERIFY_CONTAINS(wrong["advice"].toString(), "--normalize -1..1");
        QVERIFY(wrong["experiment"]["before_db"].toDouble(99) < 0);
    }

    void aPlaceholderLengthGetsOneThatWorks()
    {
        ModelBuilder m;
        const int x = m.input({.name = "x", .shape = {1, 1, 1, 1}, .fields = "shape_signature: [-1, 1, -1, 1]"});
        m.op(Op::Conv2d, {x, m.constant("w", noiseOf({2, 1, 50, 1}, 1)), m.constant("b", noiseOf({2}, 2))},
             {m.output({"y", DataType::Float32, {1, 1, 1, 2}})}, "padding: VALID, stride_w: 1, stride_h: 1");
        const Findings findings = checkValues(loadedOn(m.build()));
        QVERIFY(findings.size() == 1 && findings[0].cause == Cause::PlaceholderShape);
        VERIFY_CONTAINS(findings[0].advice, "--input-shape t0=1x1x50x1");
    }

    void badOutputsWithoutACauseAreDoubted()
    {
        // Every layer of B loses a little, and none stands out.
        ModelBuilder a;
        ModelBuilder b;
        const TensorSpec plain{"x", DataType::Float32, {kRows, kChannels}};
        const TensorSpec bytes{"x", DataType::Int8, plain.shape, {1.F / 127}};
        int x = a.input(plain);
        int q = b.input(bytes);
        for (int layer = 0; layer < 60; ++layer) {
            const int gainA = a.constant("gain", Tensor::scalar(1.F));
            const int gainB =
                b.constant({"gain", DataType::Int8, {}, {0.97F / 127}}, Tensor::scalar<int8_t>(127).bytes());
            const int nextX = a.tensor(plain);
            const int nextQ = b.tensor(bytes);
            a.op(Op::Mul, {std::exchange(x, nextX), gainA}, {nextX});
            b.op(Op::Mul, {std::exchange(q, nextQ), gainB}, {nextQ});
        }
        a.markOutput(x);
        b.markOutput(q);
        const Comparison comparison = compare({.a = loadedOn(a.build(), {rowsOfNoise()}), .b = {b.build()}});
        QVERIFY(!comparison.suspect && comparison.isDoubtful);
        VERIFY_CONTAINS(comparison.verdict, "The outputs are bad, but no cause is proven");
    }

    void aDumpMayBeRawFilesOrFirstValues()
    {
        const ModelPtr model = Twins(threeLayers).quantized;
        Player player(loadedOn(model, {rowsOfNoise()}));
        player.play({});
        const auto against = [&](const QString& name, size_t bytes, int brokenNode, double tolerance = 0) {
            QDir(folder_.path()).mkdir(name);
            for (int node = -1; node < 3; ++node) {
                const int tensor = node < 0 ? 0 : model->at(NodeId{0, node}).outputs[0];
                Tensor value = player.interpreter().value({0, tensor}).clone();
                for (int64_t i = 0; node == brokenNode && i < value.count(); ++i) {
                    setNumber(value, i, numberAt(value, i) + 9);
                }
                saveBytes(folder_.filePath(QString("%1/t%2.bin").arg(name).arg(tensor)),
                          node < 0 ? value.bytes() : value.bytes().first(bytes));
            }
            return compare({.a = loadedOn(model),
                            .b = openOtherSide({model}, folder_.filePath(name).toStdString()),
                            .tolerance = tolerance});
        };
        VERIFY_CONTAINS(against("whole", kRows * kChannels, 9).verdict, "identical to A in 4");
        QCOMPARE(verdictText(against("broken", kRows * kChannels, 1)), "kernel #1 unproven");
        QCOMPARE(verdictText(against("tolerated", kRows * kChannels, 1, 1)), "none");
        VERIFY_CONTAINS(against("heads", 20, 9).verdict, "identical to A in 4");
        QCOMPARE(verdictText(against("broken heads", 20, 1)), "kernel #1 unproven");
    }

    void aDumpsFaultIsFoundPastAnotherRuntimesArithmetic()
    {
        ModelBuilder m;
        const int x = m.input({"x", DataType::Int8, {64}, {0.01F}});
        const int clamped = m.tensor({"clamped", DataType::Int8, {64}, {0.02F}});
        m.op(Op::Relu6, {x}, {clamped});
        const int y = m.output({"y", DataType::Int8, {64}, {0.04F}});
        m.op(Op::Add, {clamped, x}, {y});
        const QTemporaryDir folder;
        const QString model = m.save(folder.filePath("m.tflite"));
        const QString dump = folder.filePath("dump.npz");
        const auto suspectWith = [&](const QStringList& fault) {
            runProgram(QStringList{"run", model, "--numerics", "tflm", "--save-all", dump} + fault);
            return runProgram({"compare", model, dump, "--json"}).json().value("suspect");
        };
        QVERIFY(suspectWith({}).isNull());
        QCOMPARE(suspectWith({"--set", "y=zeros"})["node"].toInt(), 1);
    }

    void aDumpInHalfPrecisionIsNoFault()
    {
        const ModelPtr model = Twins(threeLayers).plain;
        Player player(loadedOn(model, {rowsOfNoise()}));
        player.play({});
        QDir(folder_.path()).mkdir("halves");
        for (const int tensor : {0, 2, 4, 6}) {
            saveBytes(folder_.filePath(QString("halves/t%1.bin").arg(tensor)),
                      converted(player.interpreter().value({0, tensor}), DataType::Float16).bytes());
        }
        const Comparison comparison =
            compare({.a = loadedOn(model), .b = openOtherSide({model}, folder_.filePath("halves").toStdString())});
        QVERIFY(comparison.rows.size() == 4 && !comparison.suspect && !comparison.rows.back().total.isZero());
    }

    void subfoldersNameTheClasses()
    {
        const QDir set(folder_.filePath("set"));
        for (const auto& [picture, subfolder] : {std::pair{"ring.png", "Ring"},
                                                 {"cross.png", "cross"},
                                                 {"circle.png", "circle"},
                                                 {"square.png", "circle"}}) {
            set.mkpath(subfolder);
            QFile::copy(shippedSample(picture), set.filePath(QString(subfolder) + '/' + picture));
        }
        const QString plain = shippedSample("shapes_float.tflite");
        const QJsonObject report =
            runProgram({"compare", plain, shippedSample("shapes_int8.tflite"), "--input-folder", set.path(), "--json"})
                .json();
        QCOMPARE(report["agreement"].toDouble(), 1.0);
        QVERIFY(report["flipped"].isArray() && report["flipped"].toArray().isEmpty());
        QCOMPARE(report["accuracy"].toDouble(), 0.75);
        QCOMPARE(report["confusion"].toArray().size(), 4);
        QCOMPARE(runProgram({"run", plain, "--input-folder", set.path(), "--json"}).json()["accuracy"].toDouble(),
                 0.75);
        const ProgramResult wrong =
            runProgram({"diagnose", plain, "--input-folder", set.path(), "--normalize", "0..255", "--json"});
        QCOMPARE(wrong.json().value("findings")[0]["cause"].toString(), "input_range");
    }

    void flippedInputsAreListed()
    {
        const auto classifier = [&](Op op) {
            ModelBuilder m;
            m.op(op, {m.input({"x", DataType::Float32, {1, 2}})}, {m.output({"y", DataType::Float32, {1, 2}})});
            return m.save(folder_.filePath(asQString(toString(op)) + ".tflite"));
        };
        QDir(folder_.path()).mkdir("numbers");
        writeNpy(folder_.filePath("numbers/kept.npy").toStdString(), Tensor::of<float>({1, 2}, {1, 2}));
        writeNpy(folder_.filePath("numbers/flips.npy").toStdString(), Tensor::of<float>({1, 2}, {1, -2}));
        const QJsonObject report = runProgram({"compare", classifier(Op::Relu), classifier(Op::Abs), "--input-folder",
                                               folder_.filePath("numbers"), "--json"})
                                       .json();
        QCOMPARE(report["agreement"].toDouble(), 0.5);
        QCOMPARE(report["flipped"].toArray(), QJsonArray{"flips.npy"});
    }
};

TENSORSTEP_TEST(CausesTest)
#include "causes_test.moc"
