// Numerics on the command line, and the search for harm in half precision.

#include "core/analysis/diagnosis/diagnosis.h"
#include "core/io/npz.h"
#include "core/runtime/elements.h"
#include "tests/support/errors.h"
#include "tests/support/half_models.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/scenarios.h"
#include "tests/support/suite.h"
#include "tests/support/tensors.h"

#include <QJsonArray>
#include <QTemporaryDir>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

Findings onGpu(const ModelBuilder& model, const std::vector<float>& input)
{
    return checkHalfPrecision(loadedOn(model.build(), {Tensor::of({1, std::ssize(input)}, input)}), Target::Gpu);
}

/// x[1, 4] through each operator in turn, with a scalar constant as its second operand.
ModelBuilder scalarChain(const std::vector<std::pair<Op, float>>& steps, std::optional<Op> last = {})
{
    const TensorSpec spec{"t", DataType::Float32, {1, 4}};
    ModelBuilder model;
    int x = model.input(spec);
    for (const auto& [op, constant] : steps) {
        const int y = model.tensor(spec);
        model.op(op, {std::exchange(x, y), model.constant("c", Tensor::scalar(constant))}, {y});
    }
    if (last) {
        const int y = model.tensor(spec);
        model.op(*last, {std::exchange(x, y)}, {y}, last == Op::Softmax ? "beta: 1" : "");
    }
    model.markOutput(x);
    return model;
}

} // namespace

class NumericsCommandTest : public QObject {
    Q_OBJECT

private slots:
    void anOverflowIsBlamedWhereItBeginsAndProven()
    {
        const Findings findings = onGpu(normalizingModel(1e-3F), {300, -400, 20, 1});
        QCOMPARE(findings.size(), 1);
        const Finding& found = findings[0];
        QVERIFY(found.cause == Cause::HalfOverflow && found.severity == Severity::Error);
        QVERIFY(found.node == 1 && found.element == 1);
        VERIFY_CONTAINS(found.message, "reaches 160000");
        VERIFY_CONTAINS(found.advice, "Divide the values by 2 or more");
        const Experiment proof = found.experiment.value_or(Experiment());
        VERIFY_CONTAINS(proof.description, "with nodes 1, 2 in float32");
        QVERIFY(proof.beforeDb < 3 && proof.afterDb > 40);
        QVERIFY(onGpu(normalizingModel(1e-3F), {30, -40, 2, 1}).empty());
    }

    void aVanishingEpsilonMattersOnlyForSilence()
    {
        const Findings findings = onGpu(normalizingModel(1e-12F), {0, 0, 0, 0});
        QVERIFY(findings.size() == 1 && findings[0].cause == Cause::HalfPrecision && findings[0].node == 3);
        VERIFY_CONTAINS(findings[0].message, "holds 1e-12, which is 0 in half precision");
        VERIFY_CONTAINS(findings[0].advice, "epsilon");
        QVERIFY(onGpu(normalizingModel(1e-12F), {1, 2, 3, 4}).empty());
    }

    void differencesBesideALargeOffsetAreLost()
    {
        const Findings findings =
            onGpu(scalarChain({{Op::Mul, 2}, {Op::Add, 4096}, {Op::Sub, 4096}}), {0.3F, 0.7F, -0.2F, 0.1F});
        QVERIFY(findings.size() == 1 && findings[0].cause == Cause::HalfPrecision && findings[0].node == 1);
        VERIFY_CONTAINS(findings[0].message, "where halves are 4 apart");
    }

    void aHarmlessOverflowIsPassedOver()
    {
        QVERIFY(onGpu(scalarChain({{Op::Mul, 1e4F}}, Op::Softmax), {-100, 0, 1e-4F, 2e-4F}).empty());
        const Findings findings =
            onGpu(scalarChain({{Op::Mul, 1e4F}, {Op::Maximum, -1}, {Op::Mul, 6e4F}, {Op::Div, 6e4F}}),
                  {-100, 0, 1e-4F, 2e-4F});
        QVERIFY(findings.size() == 1 && findings[0].cause == Cause::HalfOverflow && findings[0].node == 2);
    }

    void laterHarmIsListedToo()
    {
        const std::pair up{Op::Mul, 1e3F};
        const std::pair down{Op::Div, 1e3F};
        const Findings findings = onGpu(scalarChain({up, down, {Op::Add, 1}, up, down}), {100, 200, 300, 400});
        QVERIFY(findings.size() == 1 && findings[0].node == 0);
        QVERIFY((findings[0].alsoAt == std::vector<NodeId>{{0, 3}}));
    }

    void diagnoseAndCompareNameTheSameNode()
    {
        const QString model = normalizingModel(1e-3F).save(folder_.filePath("norm.tflite"));
        const QString input = saveBytes(folder_.filePath("x.csv"), asBytes(std::string_view("300,-400,20,1")));
        const ProgramResult diagnosed = runProgram({"diagnose", model, "--input", input, "--target", "gpu", "--json"});
        QCOMPARE(diagnosed.exitCode, 4);
        const QJsonObject compared =
            runProgram({"compare", model, "--input", input, "--numerics-b", "fp16", "--json"}).json();
        const QJsonObject chosen =
            runProgram({"diagnose", model, "--input", input, "--numerics", "fp16", "--json"}).json();
        for (const QJsonValue& verdict :
             {diagnosed.json().value("findings")[0], compared["suspect"], chosen["findings"][0]}) {
            QCOMPARE(verdict["cause"].toString(), "half_overflow");
            QCOMPARE(verdict["node"].toInt(), 1);
            QVERIFY(verdict["experiment"]["after_db"].toDouble() > 40);
        }
        QCOMPARE(runProgram({"diagnose", model, "--input", input}).exitCode, 0);
        QCOMPARE(runProgram({"compare", model}).exitCode, 2);
    }

    void aHealthyModelHasNoSuspectUnderAnyNumerics()
    {
        for (const Numerics numerics : kAllNumerics) {
            const QString name = asQString(toString(numerics));
            for (const char* side : {"--numerics", "--numerics-b"}) {
                const QString other = side == QString("--numerics") ? "--numerics-b" : "--numerics";
                const ProgramResult result =
                    runProgram({"compare", int8_, "--input", ring_, side, name, other, "reference", "--json"});
                QVERIFY2(result.exitCode == 0 && result.json().value("suspect").isNull(),
                         qPrintable(name + result.errors + result.json().value("verdict").toString()));
                const bool identical = result.json().value("verdict").toString().contains("identical");
                QVERIFY2(numerics == Numerics::Tflm || identical == (numerics == Numerics::Reference),
                         qPrintable(name));
            }
        }
    }

    void realIsTheTwinThatShowsClipping()
    {
        ModelBuilder model;
        const int x = model.input({"x", DataType::Int8, {16}, {0.1F}});
        model.op(Op::Add, {x, x}, {model.output({"y", DataType::Int8, {16}, {0.01F}})});
        const QString path = model.save(folder_.filePath("clipping.tflite"));
        const QJsonObject report = runProgram({"compare", path, "--numerics-b", "real", "--json"}).json();
        QCOMPARE(report["suspect"]["cause"].toString(), "clipping");
        VERIFY_CONTAINS(report["verdict"].toString(), "A clips it");

        const QString input =
            saveBytes(folder_.filePath("big.csv"), asBytes(QString("100.25\n").repeated(16).toStdString()));
        const QString saved = folder_.filePath("real.npz");
        QCOMPARE(runProgram({"run", path, "--numerics", "real", "--input", input, "--save", saved}).exitCode, 0);
        QCOMPARE(readNpz(saved.toStdString()).at(0).value, floats(std::vector(16, 200.5F)));
    }

    void anotherRuntimesKernelIsNamed()
    {
        ModelBuilder model;
        model.op(Op::Relu6, {model.input({"x", DataType::Int8, {64}, {0.1F}})},
                 {model.output({"y", DataType::Int8, {64}, {0.025F}, {-128}})});
        const QJsonObject report =
            runProgram({"compare", model.save(folder_.filePath("relu6.tflite")), "--numerics-b", "tflm", "--json"})
                .json();
        QCOMPARE(report["suspect"]["cause"].toString(), "kernel");
        VERIFY_CONTAINS(report["verdict"].toString(), "with tflm numerics");
    }

    void aHugeFactorRunsAndIsReported()
    {
        ModelBuilder model;
        const int x = model.input({"x", DataType::Int8, {4}, {0.5F}});
        model.op(Op::Mul, {x, x}, {model.output({"y", DataType::Int8, {4}, {3e-35F}})});
        const QString path = model.save(folder_.filePath("huge.tflite"));
        QCOMPARE(runProgram({"run", path}).exitCode, 0);
        const QJsonValue finding = runProgram({"diagnose", path, "--no-run", "--json"}).json().value("findings")[0];
        QCOMPARE(finding["cause"].toString(), "integer_overflow");
        VERIFY_CONTAINS(finding["message"].toString(), "8.33e+33");
    }

private:
    QTemporaryDir folder_;
    QString int8_ = sourcePath("resources/samples/shapes_int8.tflite");
    QString ring_ = sourcePath("resources/samples/ring.png");
};

TENSORSTEP_TEST(NumericsCommandTest)
#include "numerics_test.moc"
