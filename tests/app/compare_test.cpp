#include "core/analysis/compare/comparer.h"
#include "core/io/npz.h"
#include "core/runtime/elements.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/sample_models.h"
#include "tests/support/scenarios.h"
#include "tests/support/suite.h"

#include <QJsonArray>
#include <QTemporaryDir>

#include <cmath>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

constexpr int64_t kWidth = 64;

std::vector<float> wave(float frequency)
{
    std::vector<float> values(kWidth);
    for (int i = 0; i < kWidth; ++i) {
        values[i] = std::sin(frequency * static_cast<float>(i + 1));
    }
    return values;
}

/// x → 0: + offsets → 1: × gains → 2: + x, and the ways in which a twin may differ.
struct Net {
    std::string prefix = "a/";
    /// Between a QUANTIZE and a DEQUANTIZE.
    bool quantized = false;
    float productScale = 2.F / 127;
    float gainFrequency = 0.7F;
    std::string activation = "NONE";
    bool negatesSum = false;
    Op last = Op::Add;

    ModelBuilder builder() const
    {
        ModelBuilder m;
        const auto spec = [&](const std::string& name, float scale) {
            return quantized ? TensorSpec{prefix + name, DataType::Int8, {kWidth}, {scale}}
                             : TensorSpec{prefix + name, DataType::Float32, {kWidth}};
        };
        const auto weight = [&](const std::string& name, float frequency) {
            std::vector<float> values = wave(frequency);
            std::ranges::for_each(values, [&](float& value) { value *= quantized ? 127 : 1; });
            const TensorSpec stored = spec(name, 1.F / 127);
            return m.constant(stored, converted(Tensor::of({kWidth}, values), stored.type).bytes());
        };
        const auto apply = [&](Op op, const std::vector<int>& inputs, const TensorSpec& result,
                               const std::string& options = {}) {
            const int output = m.tensor(result);
            m.op(op, inputs, {output}, options);
            return output;
        };
        int x = m.input({prefix + "x", DataType::Float32, {kWidth}});
        x = quantized ? apply(Op::Quantize, {x}, spec("q", 1.F / 127)) : x;
        int sum = apply(Op::Add, {x, weight("offsets", 1.3F)}, spec("sum", 2.F / 127),
                        "fused_activation_function: " + activation);
        sum = negatesSum ? apply(Op::Neg, {sum}, spec("negated", 2.F / 127)) : sum;
        const int product = apply(Op::Mul, {sum, weight("gains", gainFrequency)}, spec("product", productScale));
        const int y = apply(last, {product, x}, spec("y", 3.F / 127));
        m.markOutput(quantized ? apply(Op::Dequantize, {y}, {prefix + "out", DataType::Float32, {kWidth}}) : y);
        return m;
    }
};

Comparison compared(const ModelBuilder& a, const ModelBuilder& b)
{
    return compare({.a = test::loadedOn(a.build()), .b = {b.build()}});
}

QString changesOf(const Comparison& comparison, Change::Kind kind)
{
    QStringList texts;
    for (const Change& change : comparison.changes) {
        if (change.kind == kind) {
            texts << QString::fromStdString(change.text);
        }
    }
    return texts.join("; ");
}

/// Node and cause, or "none".
std::string suspectOf(const Comparison& comparison)
{
    const std::optional<Suspect>& suspect = comparison.suspect;
    return suspect ? fmt::format("{} {}", comparison.rows[suspect->row].node, toString(suspect->cause)) : "none";
}

QString sample(const QString& name)
{
    return sourcePath("resources/samples/" + name);
}

} // namespace

class CompareTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;

    /// The int8 sample against its own dump, in which one element of a node's result is moved by some steps.
    Comparison againstDump(int node, int steps)
    {
        const QString path = folder_.filePath("dump.npz");
        runProgram({"run", sample("shapes_int8.tflite"), "--input", sample("ring.png"), "--save-all", path});
        const ComparedSide a{openModel(sample("shapes_int8.tflite").toStdString())};
        std::vector<NamedTensor> arrays = readNpz(path.toStdString());
        Tensor& value =
            std::ranges::find(arrays, fmt::format("t{}", a.model->at(NodeId{0, node}).outputs[0]), &NamedTensor::name)
                ->value;
        value = value.clone();
        setInteger(value, 0, integerAt(value, 0) + (integerAt(value, 0) > 0 ? -steps : steps));
        arrays.push_back({"stray", value});
        writeNpz(path.toStdString(), arrays);
        return compare({.a = test::loadedOn(a.model), .b = openOtherSide(a, path.toStdString())});
    }

private slots:
    void measuresByTheFormulas()
    {
        Difference difference;
        difference.add({Tensor::of<float>({2}, {3, 4}), {}}, {Tensor::of<float>({2}, {3, 4.5}), {}});
        QCOMPARE(difference.snrDb(), 20.0);
        QCOMPARE(difference.maxAbs(), 0.5);
        QCOMPARE(difference.cosine(), 27 / (5 * std::sqrt(29.25)));
        difference.add({Tensor::scalar(NAN), {}}, {Tensor::scalar(NAN), {}});
        QCOMPARE(difference.snrDb(), 20.0);
        difference.add({Tensor::scalar(1.F), {}}, {Tensor::scalar(NAN), {}});
        QCOMPARE(formatSnr(difference.snrDb()), "-inf dB");
        QCOMPARE(difference.cosine(), 0.0);
    }

    void measuresLongValuesAlike_data()
    {
        QTest::addColumn<bool>("asDoubles");
        QTest::addColumn<bool>("withInfinity");
        for (const int row : {0, 1, 2, 3}) {
            QTest::addRow("%d", row) << (row % 2 == 1) << (row / 2 == 1);
        }
    }

    void measuresLongValuesAlike()
    {
        QFETCH(bool, asDoubles);
        QFETCH(bool, withInfinity);
        // Several chunks, and an end that fills no vector.
        constexpr int64_t kCount = 10'003;
        std::vector<float> a(kCount, 2);
        std::vector<float> b(kCount, 3);
        a[5] = -4;
        b[kCount - 1] = 7;
        if (withInfinity) {
            a[4100] = b[4100] = INFINITY;
        }
        const auto numbers = [&](const std::vector<float>& values) {
            const Tensor value = Tensor::of<float>({kCount}, values);
            return RealNumbers(asDoubles ? converted(value, DataType::Float64) : value, {});
        };
        Difference difference;
        difference.add(numbers(a), numbers(b));
        const double plain = kCount - (withInfinity ? 3 : 2);
        QCOMPARE(difference.energyA, 4 * plain + 16 + 4);
        QCOMPARE(difference.energyB, 9 * plain + 9 + 49);
        QCOMPARE(difference.product, 6 * plain - 12 + 14);
        QCOMPARE(difference.errorEnergy, plain + 49 + 25);
        QCOMPARE(difference.maxAbs(), 7.0);
        QCOMPARE(std::pair(difference.rangeA.min, difference.rangeA.max), std::pair(-4.0, 2.0));
        QCOMPARE(std::pair(difference.rangeB.min, difference.rangeB.max), std::pair(3.0, 7.0));
    }

    void aModelEqualsItself()
    {
        for (const ModelBuilder& model :
             {Net{.quantized = true}.builder(), nestedLoopModel(2, 3, true), recurrentModel()}) {
            const Comparison comparison = compared(model, model);
            QCOMPARE(comparison.matched.at(0).matching.nodes.size(),
                     std::ssize(comparison.a.model->subgraphs[0].operators));
            QVERIFY(comparison.changes.empty() && !comparison.suspect && comparison.firstDivergence() == nullptr);
            VERIFY_CONTAINS(comparison.verdict, "identical");
        }
    }

    void matchesAcrossRenamesAndConversions()
    {
        const Comparison comparison = compared(Net().builder(), Net{.prefix = "b/", .quantized = true}.builder());
        QCOMPARE(comparison.rows.size(), 4);
        for (int node = 0; node < 3; ++node) {
            QCOMPARE(comparison.rows[node + 1].nodeB, node + 1);
            QVERIFY(comparison.rows[node + 1].total.snrDb() > 30 && comparison.rows[node + 1].levelsUsed > 20);
        }
        QCOMPARE(suspectOf(comparison), "none");
        QCOMPARE(changesOf(comparison, Change::Kind::NodeAdded), "QUANTIZE is only in B; DEQUANTIZE is only in B");
        QCOMPARE(comparison.unmatched.size(), 1);
        QCOMPARE(comparison.unmatched[0].name, "b/out");
    }

    void separatesOwnErrorFromInherited()
    {
        const Comparison comparison =
            compared(Net().builder(), Net{.quantized = true, .productScale = 0.001F}.builder());
        QCOMPARE(suspectOf(comparison), "1 clipping");
        QVERIFY(comparison.rows[2].saturatedShare() > 0.5);
        const ComparisonRow& after = comparison.rows[3];
        QVERIFY(after.total.snrDb() < 15 && after.own.snrDb() > 30 && !after.faulty);
        QCOMPARE(comparison.firstDivergence()->node, 1);
    }

    void namesTheCause()
    {
        const auto suspectWith = [](const Net& twin) { return suspectOf(compared(Net().builder(), twin.builder())); };
        QCOMPARE(suspectWith({.quantized = true, .productScale = 1}), "1 coarse_scale");
        QCOMPARE(suspectWith({.prefix = "b/", .quantized = true, .gainFrequency = 0.8F}), "1 weights");
        QCOMPARE(suspectWith({.gainFrequency = 0.7001F}), "1 weights");
        QCOMPARE(suspectWith({.activation = "RELU"}), "0 structure");
        QCOMPARE(suspectWith({.prefix = "b/", .negatesSum = true}), "1 structure");
        QCOMPARE(suspectWith({.prefix = "b/", .last = Op::Sub}), "2 structure");
        QCOMPARE(suspectWith({.gainFrequency = NAN}), "1 non_finite");
        QCOMPARE(suspectOf(compared(Net{.quantized = true, .productScale = 0.001F}.builder(), Net().builder())),
                 "2 clipping");
    }

    void blamesAWrongScaleOnTheNodeThatWritesIt()
    {
        const ModelPtr reference = openModel(sample("shapes_float.tflite").toStdString());
        const ModelPtr healthy = openModel(sample("shapes_int8.tflite").toStdString());
        // The stem is read by a convolution with a bias, the sum by a pool, and the pool by a convolution.
        for (const int node : {0, 3, 4}) {
            const auto broken = std::make_shared<Model>(*healthy);
            broken->subgraphs[0].tensors[healthy->at(NodeId{0, node}).outputs[0]].quantization.scales[0] *= 16;
            QCOMPARE(suspectOf(compare({.a = test::loadedOn(reference), .b = {broken}})),
                     fmt::format("{} scale_mismatch", node));
        }
    }

    void listsStructuralChanges()
    {
        const Comparison comparison =
            compared(Net{.negatesSum = true}.builder(),
                     Net{.gainFrequency = 1, .activation = "RELU", .last = Op::Sub}.builder());
        QCOMPARE(changesOf(comparison, Change::Kind::NodeRemoved), "NEG is only in A");
        QCOMPARE(changesOf(comparison, Change::Kind::Operator), "ADD → SUB");
        QCOMPARE(changesOf(comparison, Change::Kind::Option), "fused_activation_function: NONE → RELU");
        VERIFY_CONTAINS(changesOf(comparison, Change::Kind::Weights), "operand 1");
    }

    void followsReorderedInputsAndOutputs()
    {
        const auto model = [](bool swapped) {
            ModelBuilder m;
            const int first = m.input({swapped ? "v" : "u", DataType::Float32, {8}});
            const int second = m.input({swapped ? "u" : "v", DataType::Float32, {8}});
            const int difference = m.tensor({"", DataType::Float32, {8}});
            const int negated = m.tensor({"", DataType::Float32, {8}});
            m.op(Op::Sub, {swapped ? second : first, swapped ? first : second}, {difference});
            m.op(Op::Neg, {difference}, {negated});
            m.markOutput(swapped ? negated : difference);
            m.markOutput(swapped ? difference : negated);
            return m;
        };
        const Comparison comparison = compared(model(false), model(true));
        VERIFY_CONTAINS(comparison.verdict, "the same values as A in 4");
        QVERIFY(comparison.isDoubtful && comparison.verdict.find("identical") == std::string::npos);
        QCOMPARE(changesOf(comparison, Change::Kind::InputOrder),
                 "input 0 'u' is input 1 in B; input 1 'v' is input 0 in B");
        VERIFY_CONTAINS(changesOf(comparison, Change::Kind::OutputOrder), "is output 1 in B");
    }

    void tellsRenamedBranchesApartByTheirWeights()
    {
        const auto model = [](const std::vector<float>& frequencies) {
            ModelBuilder m;
            const int x = m.input({"", DataType::Float32, {kWidth}});
            for (const float frequency : frequencies) {
                const int gains = m.constant("", Tensor::of({kWidth}, wave(frequency)));
                m.op(Op::Mul, {x, gains}, {m.output({"", DataType::Float32, {kWidth}})});
            }
            return m;
        };
        const Comparison comparison = compared(model({1, 2, 3}), model({3, 1, 2}));
        QCOMPARE(comparison.matched.at(0).matching.nodes.inB(2), 0);
        VERIFY_CONTAINS(comparison.verdict, "in another order");
    }

    void matchesAFusedActivationWithASeparateOne()
    {
        ModelBuilder separate;
        const int x = separate.input({"x", DataType::Float32, {8}});
        const int sum = separate.tensor({"sum", DataType::Float32, {8}});
        separate.op(Op::Add, {x, x}, {sum});
        separate.op(Op::Relu, {sum}, {separate.output({"relu", DataType::Float32, {8}})});
        ModelBuilder fused;
        const int in = fused.input({"in", DataType::Float32, {8}});
        fused.op(Op::Add, {in, in}, {fused.output({"out", DataType::Float32, {8}})}, "fused_activation_function: RELU");
        const Comparison comparison = compared(separate, fused);
        QCOMPARE(comparison.rows.back().node, 1);
        VERIFY_CONTAINS(comparison.verdict, "identical");
    }

    void tellsRoundingInADumpFromAFault()
    {
        const Comparison rounded = againstDump(9, 1);
        QVERIFY(rounded.onlyRounding && !rounded.suspect);
        VERIFY_CONTAINS(rounded.verdict, "one quantization step");
        QCOMPARE(rounded.unmatched.back().name, "stray");
        const Comparison faulty = againstDump(2, 9);
        QCOMPARE(suspectOf(faulty), "2 kernel");
        VERIFY_CONTAINS(faulty.verdict, "9 quantization steps");
    }

    void theCommandChecksAndExports()
    {
        const QString a = Net{.prefix = "=\x1b"}.builder().save(folder_.filePath("a.tflite"));
        const QString good = Net{.quantized = true}.builder().save(folder_.filePath("good.tflite"));
        const QString bad =
            Net{.quantized = true, .productScale = 0.001F}.builder().save(folder_.filePath("bad.tflite"));
        const ProgramResult passed = runProgram({"compare", a, good, "--min-snr", "20"});
        QCOMPARE(passed.exitCode, 0);
        QVERIFY(passed.output.contains("No suspect") && !passed.output.contains('\x1b'));

        QFile csv(folder_.filePath("rows.csv"));
        const ProgramResult failed =
            runProgram({"compare", a, bad, "--min-snr", "20", "--json", "--csv", csv.fileName()});
        QCOMPARE(failed.exitCode, 4);
        QCOMPARE(failed.json()["suspect"].toObject()["node"].toInt(), 1);
        QCOMPARE(failed.json()["rows"].toArray().size(), 3);
        QVERIFY(!failed.json()["structure"].toArray().isEmpty());
        QVERIFY(csv.open(QIODevice::ReadOnly));
        const QByteArrayList lines = csv.readAll().trimmed().split('\n');
        QCOMPARE(lines.size(), 5);
        QVERIFY(lines[3].startsWith("1,MUL,") && lines[3].endsWith(",1,0") && !lines[3].contains(",="));
    }

    void theCommandAggregatesOverAFolder()
    {
        const ProgramResult result = runProgram({"compare", sample("shapes_float.tflite"), sample("shapes_int8.tflite"),
                                                 "--input-folder", sample(""), "--json"});
        QCOMPARE(result.exitCode, 0);
        QVERIFY(result.json()["suspect"].isNull());
        QCOMPARE(result.json()["rows"].toArray().size(), 10);
        const QJsonArray samples = result.json()["samples"].toArray();
        QCOMPARE(std::ranges::count_if(samples, [](const QJsonValue& entry) { return entry["skipped"].isNull(); }), 5);
        VERIFY_CONTAINS(result.errors, "skipped: ");
    }

    void theCommandReportsWhatStopsIt()
    {
        const QString a = chainModel().save(folder_.filePath("chain.tflite"));
        const ProgramResult stopped =
            runProgram({"compare", a, chainWithNullModel().save(folder_.filePath("null.tflite")), "--json"});
        QCOMPARE(stopped.exitCode, 3);
        QCOMPARE(stopped.json()["rows"].toArray().size(), 1);
        VERIFY_CONTAINS(stopped.errors, "B stops early: node 1");

        const QString foreign = folder_.filePath("foreign.npz");
        writeNpz(foreign.toStdString(), {{"other", Tensor::scalar(1.F)}});
        VERIFY_CONTAINS(runProgram({"compare", a, foreign}).errors, "no array is named after a tensor");
        VERIFY_CONTAINS(runProgram({"compare", a, a, "--input-folder", foreign}).errors, "the folder cannot be read");
        QCOMPARE(runProgram({"compare", a, folder_.filePath("missing.tflite")}).exitCode, 1);
    }
};

TENSORSTEP_TEST(CompareTest)
#include "compare_test.moc"
