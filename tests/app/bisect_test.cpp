#include "core/analysis/bisect/external_runner.h"
#include "core/analysis/bisect/narrowing.h"
#include "core/model/open_model.h"
#include "core/runtime/elements.h"
#include "tests/support/errors.h"
#include "tests/support/program.h"
#include "tests/support/runners.h"
#include "tests/support/sample_models.h"
#include "tests/support/suite.h"
#include "tests/support/tensors.h"

#include <QJsonArray>
#include <QTemporaryDir>

#include <numeric>

using namespace tensorstep;
using namespace tensorstep::test;

class BisectTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;
    /// Node n writes tensor 14 + n. Node 7 is a MEAN.
    const QString shapes_ = sourcePath("resources/samples/shapes_int8.tflite");
    const QString sums_ = sumsModel(40).save(path("sums.tflite"));

    QString path(const QString& name) const { return folder_.filePath(name); }

    ProgramResult bisect(const QString& model, const QString& runner, QStringList more = {}) const
    {
        if (model.contains("shapes_")) {
            more << "--input" << sourcePath("resources/samples/triangle.png");
        }
        QDir().mkpath(path("temporary"));
        return runProgram(
            QStringList{"bisect", model, "--runner", runner} + more,
            QString("export TMPDIR='%1' TENSORSTEP='%2'").arg(path("temporary"), buildPath("tensorstep")));
    }

    QString atShapesNode(int node) const
    {
        return " --at " + QString::fromStdString(openModel(shapes_.toStdString())->at(TensorId{0, 14 + node}).name);
    }

    QString adbRunner(const QString& flags) const
    {
        QDir().mkpath(path("the device"));
        return QString("/usr/bin/python3 '%1' --adb '%2' --binary '%3' --folder '%4' %5")
            .arg(buildPath("tensorstep-run-adb"), sourcePath("tests/runners/adb.sh"), path("benchmark_model"),
                 path("the device"), flags);
    }

private slots:
    void initTestCase()
    {
        const std::string script = fmt::format("#!/bin/sh\nexec /usr/bin/python3 '{}' \"$@\"\n",
                                               sourcePath("tests/runners/benchmark_model.py").toStdString());
        QVERIFY(QFile::setPermissions(saveBytes(path("benchmark_model"), asBytes(script)),
                                      QFile::ReadOwner | QFile::ExeOwner));
    }

    void cleanup() { QVERIFY(QDir(path("temporary")).isEmpty()); }

    void narrowingAsksFewQuestions()
    {
        std::vector<int> nodes(10'000);
        std::iota(nodes.begin(), nodes.end(), 0);
        for (const std::set<int>& fault :
             std::vector<std::set<int>>{{0}, {9999}, {4321}, {77, 78}, {12, 9000}, {5, 6, 7000}}) {
            std::set<std::set<int>> asked;
            const auto shows = [&](const std::set<int>& chosen) {
                return std::ranges::includes(*asked.insert(chosen).first, fault);
            };
            QVERIFY(narrowDown(nodes, false, shows) == fault);
            QVERIFY(asked.size() <= (*fault.rbegin() - *fault.begin() < 2 ? 18 : 48));
        }
        // Node 14 helps only until the nodes before it are gone.
        const auto unsteady = [](const std::set<int>& chosen) {
            return chosen.contains(10) && chosen.contains(11) && (chosen.size() == 2 || chosen.contains(14));
        };
        QVERIFY(narrowDown({9, 10, 11, 12, 13, 14}, false, unsteady) == (std::set{10, 11}));
        QVERIFY(!narrowDown(nodes, false, [](const auto&) { return false; }));
    }

    void aCommandIsSplitWithoutAShell()
    {
        QCOMPARE(splitCommand(" a  'b c' d\"e 'f\"g \"\" $HOME;\\x"),
                 (std::vector<std::string>{"a", "b c", "de 'fg", "", "$HOME;\\x"}));
        QCOMPARE(bisect(sums_, "run 'this").exitCode, 2);
        QCOMPARE(bisect(sums_, " ").exitCode, 2);
        const ProgramResult absent = bisect(sums_, "no-such-runner --fast");
        QCOMPARE(absent.exitCode, 1);
        VERIFY_CONTAINS(absent.errors, "'no-such-runner': cannot start a process: No such file");
    }

    void findsThePlantedFault_data()
    {
        QTest::addColumn<QString>("model");
        QTest::addColumn<QString>("fault");
        QTest::addColumn<QJsonArray>("nodes");
        QTest::addColumn<QString>("symptom");
        QTest::addColumn<int>("mostRuns");
        QTest::newRow("wrong") << sums_ << "wrong --at sum17" << QJsonArray{17} << "wrong_values" << 3;
        QTest::newRow("first wrong") << sums_ << "wrong --at sum0" << QJsonArray{0} << "wrong_values" << 4;
        QTest::newRow("wrong among other integers")
            << shapes_ << "wrong --numerics xnnpack" + atShapesNode(5) << QJsonArray{5} << "wrong_values" << 3;
        QTest::newRow("fused") << sums_ << "fused --at sum17" << QJsonArray{17, 18} << "wrong_values" << 12;
        QTest::newRow("fused integers") << shapes_ << "fused" + atShapesNode(1) << QJsonArray{1, 2} << "wrong_values"
                                        << 12;
        QTest::newRow("slightly fused") << shapes_ << "fused-slightly" + atShapesNode(6) << QJsonArray{6, 7}
                                        << "wrong_values" << 14;
        QTest::newRow("crash") << sums_ << "crash --at sum29" << QJsonArray{29} << "crash" << 10;
        QTest::newRow("first crashes") << sums_ << "crash --at sum0" << QJsonArray{0} << "crash" << 10;
        QTest::newRow("fused crash") << sums_ << "fused-crash --at sum8" << QJsonArray{8, 9} << "crash" << 12;
        QTest::newRow("refusal") << sums_ << "error --at sum39" << QJsonArray{39} << "failure" << 10;
        QTest::newRow("misshapen") << sums_ << "misshapen --at sum5" << QJsonArray{5} << "wrong_shape" << 3;
        QTest::newRow("missing") << sums_ << "missing --at sum39" << QJsonArray{39} << "missing_output" << 10;
    }

    void findsThePlantedFault()
    {
        QFETCH(const QString, model);
        QFETCH(const QString, fault);
        QFETCH(const QJsonArray, nodes);
        QFETCH(const QString, symptom);
        QFETCH(const int, mostRuns);
        const ProgramResult result = bisect(model, faultyRunner(fault), {"--json"});
        QVERIFY2(result.exitCode == 4, qPrintable(result.errors));
        QCOMPARE(result.json()["nodes"].toArray(), nodes);
        QCOMPARE(result.json()["suspect"].toObject()["node"].toInt(-1), nodes.last().toInt());
        QCOMPARE(result.json()["symptom"].toString(), symptom);
        QVERIFY2(result.json()["runs"].toInt() <= mostRuns, qPrintable(result.errors));
    }

    void tellsANodeFromWhatUnpacksItsWeights()
    {
        ModelBuilder m;
        const int x = m.input({"x", DataType::Float32, {3}});
        const int step = m.tensor({"unpacked", DataType::Float32, {3}});
        const int sum = m.tensor({"sum", DataType::Float32, {3}});
        m.op(Op::Dequantize, {m.constant("halves", converted(floats({1, 2, 3}), DataType::Float16))}, {step});
        m.op(Op::Add, {x, step}, {sum});
        m.op(Op::Mul, {sum, step}, {m.output({"product", DataType::Float32, {3}})});
        const QString model = m.save(path("halves.tflite"));
        const auto nodesFor = [&](const QString& fault) {
            return bisect(model, faultyRunner(fault), {"--json"}).json()["nodes"].toArray();
        };
        // As XNNPACK does, it fails wherever unpacked weights are an output.
        QCOMPARE(nodesFor("error --at sum --never-shows unpacked"), QJsonArray{1});
        QCOMPARE(nodesFor("error --at unpacked"), QJsonArray{0});
    }

    void endsARunnerThatHangs()
    {
        // In the shell, which starts quickly on a busy machine too.
        const QString runner = QString("sh -c 'grep -q sum2 \"$1\" && sleep 600; "
                                       "exec \"$0\" run \"$1\" --inputs \"$2\" --save \"$3\"' '%1'")
                                   .arg(buildPath("tensorstep"));
        const ProgramResult result = bisect(sumsModel(3).save(path("three.tflite")), runner, {"--timeout", "2"});
        QCOMPARE(result.exitCode, 4);
        VERIFY_CONTAINS(result.output, "node 2 (ADD): when it runs alone, the runner did not end within");
    }

    void theSmallestModelShowsTheFault()
    {
        const QString runner = faultyRunner("fused --at sum20");
        const ProgramResult result = bisect(sums_, runner, {"--output", path("bug.tflite"), "--save", path("bug.npz")});
        VERIFY_CONTAINS(result.output, "node 21 (ADD): when it runs with node 20 (ADD)");
        VERIFY_CONTAINS(result.output, "may fuse them");
        QCOMPARE(openModel(path("bug.tflite").toStdString())->subgraphs[0].operators.size(), 2);
        QCOMPARE(bisect(path("bug.tflite"), runner, {"--inputs", path("bug.npz")}).exitCode, 4);
        VERIFY_CONTAINS(bisect(sums_, runner, {"--output", sums_}).errors, "it is the opened model");
    }

    void blamesNoNodeOfAHealthyRunner_data()
    {
        QTest::addColumn<QString>("model");
        QTest::addColumn<QString>("fault");
        QTest::newRow("integers") << shapes_ << "none --numerics xnnpack";
        QTest::newRow("halves") << sourcePath("resources/samples/shapes_float.tflite") << "none --numerics fp16";
        QTest::newRow("only the first output") << shapes_ << "no-extras --numerics optimized";
        QTest::newRow("loops and variables") << nestedLoopModel(2, 3, true).save(path("loops.tflite")) << "none";
    }

    void blamesNoNodeOfAHealthyRunner()
    {
        QFETCH(const QString, model);
        QFETCH(const QString, fault);
        const ProgramResult result = bisect(model, faultyRunner(fault), {"--json"});
        QVERIFY2(result.exitCode == 0, qPrintable(result.errors));
        QVERIFY(result.json()["suspect"].isNull());
        QVERIFY(result.json()["runs"].toInt() <= 4);
    }

    void blamesNoNodeOfABrokenRunner_data()
    {
        QTest::addColumn<QString>("fault");
        QTest::addColumn<QString>("text");
        QTest::newRow("always") << "always"
                                << "exited with status 7.\nThe runner was called 4 times.\n\n"
                                   "On the whole model, it printed:\nplanted <b>always</b>\\x1b[31m\n";
        QTest::newRow("silent") << "silent" << "fails on every model that it is given";
        QTest::newRow("zeros") << "zeros" << "fails on every model that it is given";
        QTest::newRow("erratic") << "once --at sum3" << "No node can be blamed";
    }

    void blamesNoNodeOfABrokenRunner()
    {
        QFETCH(const QString, fault);
        QFETCH(const QString, text);
        const ProgramResult result = bisect(sums_, faultyRunner(fault), {"--output", path("none.tflite")});
        QCOMPARE(result.exitCode, 1);
        VERIFY_CONTAINS(result.output, text);
        QVERIFY(!QFile::exists(path("none.tflite")));
    }

    void goesPastANodeThatOnlyTheRunnerHas()
    {
        ModelBuilder m;
        const int mished = m.tensor({"mished", DataType::Float32, {3}});
        m.customOp("Mish", {m.input({"x", DataType::Float32, {3}})}, {mished});
        m.op(Op::Add, {mished, m.constant("step", floats({1, 2, 3}))}, {m.output({"sum", DataType::Float32, {3}})});
        const QString model = m.save(path("mish.tflite"));
        const QString plugin = QString(" --plugin '%1'").arg(buildPath("libmish.so"));
        const ProgramResult healthy = bisect(model, faultyRunner("none" + plugin));
        QCOMPARE(healthy.exitCode, 3);
        VERIFY_CONTAINS(healthy.errors, "TensorStep cannot run it: node 0 (Mish)");
        VERIFY_CONTAINS(bisect(model, faultyRunner("wrong --at sum" + plugin)).output, "The suspect is node 1");
        VERIFY_CONTAINS(bisect(model, faultyRunner("none")).output, "The suspect is node 0");
    }

    void theAdbRunnerDrivesAStandIn()
    {
        const ProgramResult healthy = bisect(shapes_, adbRunner("--serial stand-in --use_gpu=false"));
        QVERIFY2(healthy.exitCode == 0, qPrintable(healthy.output + healthy.errors));
        QCOMPARE(bisect(recurrentModel().save(path("rnn.tflite")), adbRunner({})).exitCode, 0);
        const ProgramResult refused = bisect(shapes_, adbRunner("--use_gpu=true"));
        VERIFY_CONTAINS(refused.output, "The suspect is node 7 (MEAN)");
        VERIFY_CONTAINS(refused.output, "Failed to apply GPU delegate");
        QVERIFY(QDir(path("the device")).isEmpty());
        VERIFY_CONTAINS(bisect(shapes_, adbRunner("--serial other")).output, "device 'other' not found");
    }

    void thePythonRunnerRunsTheStockRuntime()
    {
        const QString python = qEnvironmentVariable("TENSORSTEP_RUNTIME_PYTHON");
        if (python.isEmpty()) {
            QSKIP("TENSORSTEP_RUNTIME_PYTHON names no Python with LiteRT or TensorFlow");
        }
        const QString runner = QString("'%1' '%2'").arg(python, buildPath("tensorstep-run-litert"));
        QCOMPARE(bisect(shapes_, runner + " --delegate none").exitCode, 0);
        VERIFY_CONTAINS(
            bisect(shapes_, faultyRunner(QString("wrong --around \"%1\"").arg(runner) + atShapesNode(2))).output,
            "The suspect is node 2");
    }
};

TENSORSTEP_TEST(BisectTest)
#include "bisect_test.moc"
