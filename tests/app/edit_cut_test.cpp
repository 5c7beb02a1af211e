#include "core/debug/workspace.h"
#include "core/io/npy.h"
#include "core/io/npz.h"
#include "core/model/open_model.h"
#include "core/rewrite/changed_model.h"
#include "core/runtime/constants.h"
#include "core/runtime/elements.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/sample_models.h"
#include "tests/support/suite.h"
#include "tests/support/tensors.h"

#include <QJsonArray>
#include <QProcess>
#include <QTemporaryDir>

using namespace tensorstep;
using namespace tensorstep::test;

class EditCutTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;
    /// Node n writes tensor 14 + n.
    const QString shapes_ = sourcePath("resources/samples/shapes_int8.tflite");
    const QString picture_ = sourcePath("resources/samples/triangle.png");

    QString path(const QString& name) const { return folder_.filePath(name); }
    ModelPtr open(const QString& name) const { return openModel(path(name).toStdString()); }

    std::map<std::string, Tensor> arrays(const QString& name) const
    {
        std::map<std::string, Tensor> values;
        for (const NamedTensor& entry : readNpz(path(name).toStdString())) {
            values[entry.name] = entry.value;
        }
        return values;
    }

    ProgramResult cut(const QString& model, const QString& nodes, const QStringList& more = {}) const
    {
        return runProgram(
            QStringList{"cut", model, "--nodes", nodes, "--output", path("cut.tflite"), "--save", path("cut.npz")} +
            more);
    }

    /// Whether the cut, on its saved inputs, gives its saved outputs.
    bool reproducesItsValues() const
    {
        const std::map<std::string, Tensor> expected = arrays("cut.npz");
        runProgram({"run", path("cut.tflite"), "--inputs", path("cut.npz"), "--save", path("again.npz")});
        const std::map<std::string, Tensor> outputs = arrays("again.npz");
        return !outputs.empty() &&
               std::ranges::all_of(outputs, [&](const auto& each) { return expected.at(each.first) == each.second; });
    }

private slots:
    void editAppliesEveryKindOfChange()
    {
        writeNpy(path("bias.npy").toStdString(), floats({0, 0, 0, 0, 100}));
        const ProgramResult result =
            runProgram({"edit", shapes_, "--output", path("new.tflite"), "--set", "logits/bias=" + path("bias.npy"),
                        "--quantization", "t19=0.2,-100", "--float", "1-2", "--float", "8", "--add-output", "t15",
                        "--input-shape", "1x40x40x3", "--json"});
        QCOMPARE(result.exitCode, 0);
        QCOMPARE(result.json()["changes"].toArray().size(), 5);
        const QJsonArray outputs =
            runProgram({"run", path("new.tflite"), "--input", picture_, "--json"}).json()["outputs"].toArray();
        QCOMPARE(outputs[0]["top"][0]["index"], 4);
        QCOMPARE(outputs[1]["type"], "float32");
        QCOMPARE(outputs[1]["shape"], (QJsonArray{1, 20, 20, 16}));
        QCOMPARE(open("new.tflite")->at(TensorId{0, 19}).quantization.zeroPoint(), -100);
    }

    void editWritesNothingForBadInput_data()
    {
        QTest::addColumn<QStringList>("arguments");
        QTest::addColumn<int>("exitCode");
        QTest::addColumn<QString>("message");
        QTest::newRow("no zero point") << QStringList{"--quantization", "t19=0.2"} << 2 << "TENSOR=SCALE,ZERO";
        QTest::newRow("decimal comma") << QStringList{"--quantization", "t19=0,2,0"} << 2 << "TENSOR=SCALE,ZERO";
        QTest::newRow("not a number") << QStringList{"--quantization", "t19=nan,0"} << 1 << "must be a positive";
        QTest::newRow("fixed scale") << QStringList{"--quantization", "t23=0.2,0"} << 1 << "would break node 9";
        QTest::newRow("backwards") << QStringList{"--float", "5-2"} << 2 << "the lower number first";
        QTest::newRow("no such node") << QStringList{"--float", "5,77"} << 2 << "there is no node 77";
        QTest::newRow("no such tensor") << QStringList{"--add-output", "nothing"} << 1 << "no tensor named 'nothing'";
        QTest::newRow("computed") << QStringList{"--set", "t0=" + picture_} << 1 << "is not a constant";
        QTest::newRow("channels") << QStringList{"--input-shape", "1x8x8x2"} << 1 << "node 0 (CONV_2D)";
    }

    void editWritesNothingForBadInput()
    {
        QFETCH(const QStringList, arguments);
        QFETCH(const int, exitCode);
        QFETCH(const QString, message);
        const ProgramResult result =
            runProgram(QStringList{"edit", shapes_, "--output", path("bad.tflite")} + arguments);
        QCOMPARE(result.exitCode, exitCode);
        VERIFY_CONTAINS(result.errors, message);
        QVERIFY(!QFile::exists(path("bad.tflite")));
    }

    void neitherWritesOverTheModel()
    {
        const QString model = chainModel().save(path("chain.tflite"));
        VERIFY_CONTAINS(runProgram({"edit", model, "--output", model}).errors, "it is the opened model");
        VERIFY_CONTAINS(
            runProgram({"cut", model, "--nodes", "0", "--output", path("x.tflite"), "--save", model}).errors,
            "it is the opened model");
        QVERIFY(!QFile::exists(path("x.tflite")));
    }

    void aWorkspaceBringsItsChangesAndEdits()
    {
        const ModelPtr original = openModel(chainModel().save(path("chain.tflite")).toStdString());
        Workspace workspace{{withChanges(original, {change::Outputs{0, {2}}})}};
        workspace.scenario.edits = {{{0, 1}, floats({9, 9, 9})}, {{0, 3}, floats({1, 1, 1})}};
        saveBytes(path("w.tensorstep"),
                  asBytes(workspaceText(workspace, modelHash(*original), folder_.path().toStdString())));
        const ProgramResult run = runProgram({"run", path("w.tensorstep"), "--json"});
        QCOMPARE(run.json()["outputs"].toArray().size(), 2);
        VERIFY_CONTAINS(run.errors, "the workspace makes 1 change to the model");
        const ProgramResult edit = runProgram({"edit", path("w.tensorstep"), "--output", path("w.tflite")});
        VERIFY_CONTAINS(edit.errors, "the copy lacks the edited values of tensor 3 'root'");
        QVERIFY(constantValue(*open("w.tflite"), {0, 1}) == floats({9, 9, 9}));
        QCOMPARE(open("w.tflite")->subgraphs[0].outputs, (std::vector{4, 2}));
    }

    void cutSavesTheValuesOfTheRun()
    {
        const QStringList inputs{"--input", picture_, "--input-shape", "1x40x40x3"};
        const ProgramResult result = cut(shapes_, "1-3,8", inputs + QStringList{"--json"});
        QCOMPARE(result.exitCode, 0);
        runProgram(QStringList{"run", shapes_, "--save-all", path("all.npz")} + inputs);
        const QJsonArray ports =
            result.json()["inputs"].toArray() + result.json()["outputs"][0] + result.json()["outputs"][1];
        QCOMPARE(arrays("cut.npz").size(), 4);
        for (const QJsonValue port : ports) {
            const Tensor value = arrays("cut.npz").at(fmt::format("t{}", port["tensor"].toInt()));
            QVERIFY(value == arrays("all.npz").at(fmt::format("t{}", port["origin"].toInt())));
            QVERIFY(open("cut.tflite")->at(TensorId{0, port["tensor"].toInt()}).shape == value.shape());
        }
        QVERIFY(reproducesItsValues());
    }

    void cutHidesNamesAndWeights()
    {
        QCOMPARE(cut(shapes_, "5-8", {"--strip-names", "--random-weights"}).exitCode, 0);
        const ModelPtr original = openModel(shapes_.toStdString());
        const ModelPtr hidden = open("cut.tflite");
        for (const TensorInfo& info : original->subgraphs[0].tensors) {
            QVERIFY(asText(hidden->bytes).find(info.name) == std::string_view::npos);
            QVERIFY(!info.quantization.isAffine() || !info.isConstant() ||
                    asText(hidden->bytes).find(asText(info.data.first(16))) == std::string_view::npos);
        }
        QCOMPARE(integersOf(constantValue(*hidden, {0, hidden->at(NodeId{0, 2}).inputs[1]})),
                 (std::vector<int64_t>{1, 2}));
        QVERIFY(reproducesItsValues());
    }

    void cutTakesANodeThatCannotRun()
    {
        const QString model = chainWithNullModel().save(path("null.tflite"));
        const ProgramResult result = cut(model, "1");
        QCOMPARE(result.exitCode, 0);
        VERIFY_CONTAINS(result.errors, "outputs are missing from the values");
        QCOMPARE(arrays("cut.npz").size(), 1);
        const ProgramResult beyond = cut(model, "2");
        QCOMPARE(beyond.exitCode, 1);
        VERIFY_CONTAINS(beyond.errors, "tensor 3 'root', has no value, because the run stops");
        QCOMPARE(open("cut.tflite")->codeOf({}).customName, "Unknown");
    }

    void cutSaysWhenStateIsLeftBehind()
    {
        const QString model = recurrentModel().save(path("rnn.tflite"));
        QVERIFY(!cut(model, "0").errors.contains("other values"));
        VERIFY_CONTAINS(cut(model, "0", {"--invocations", "3", "--at-invocation", "2"}).errors,
                        "the cut gives other values");
        VERIFY_CONTAINS(cut(model, "0", {"--at-invocation", "2"}).errors, "there is no invocation 2");
    }

    void theStockRuntimeTakesEditsAndCuts()
    {
        const QString python = qEnvironmentVariable("TENSORSTEP_RUNTIME_PYTHON");
        if (python.isEmpty()) {
            QSKIP("TENSORSTEP_RUNTIME_PYTHON names no Python with LiteRT or TensorFlow");
        }
        runProgram(
            {"edit", shapes_, "--output", path("mixed.tflite"), "--float", "1-3", "--quantization", "t19=0.2,-100"});
        const QString script = path("it's \"a\" check.py");
        QCOMPARE(cut(path("mixed.tflite"), "all", {"--input", picture_, "--script", script}).exitCode, 0);
        QProcess check;
        check.start(python, {script});
        QVERIFY(check.waitForFinished(300'000));
        VERIFY_CONTAINS(QString(check.readAllStandardOutput()), "BUILTIN_REF t23: agrees");
        QCOMPARE(check.exitCode(), 0);
    }
};

TENSORSTEP_TEST(EditCutTest)
#include "edit_cut_test.moc"
