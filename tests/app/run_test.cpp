#include "core/io/npy.h"
#include "core/io/npz.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/sample_models.h"
#include "tests/support/suite.h"

#include <QJsonArray>
#include <QTemporaryDir>
#include <QTest>

using namespace tensorstep;
using namespace tensorstep::test;

class RunTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;

    QString array(const QString& name, const std::vector<float>& values) const
    {
        writeNpy(folder_.filePath(name).toStdString(), Tensor::of({std::ssize(values)}, values));
        return folder_.filePath(name);
    }

    ProgramResult run(const ModelBuilder& model, const QStringList& arguments) const
    {
        return runProgram(QStringList{"run", model.save(folder_.filePath("model.tflite"))} + arguments);
    }

    static QStringList keysOf(const QString& archive)
    {
        QStringList keys;
        for (const NamedTensor& entry : readNpz(archive.toStdString())) {
            keys << QString::fromStdString(entry.name);
        }
        return keys;
    }

private slots:
    void classifiesPictureWithEmbeddedLabels()
    {
        for (const QString model : {"shapes_float", "shapes_int8"}) {
            const ProgramResult result =
                runProgram({"run", sourcePath("resources/samples/" + model + ".tflite"), "--input",
                            sourcePath("resources/samples/triangle.png"), "--json"});
            QCOMPARE(result.exitCode, 0);
            const QJsonObject json = result.json();
            QCOMPARE(json["status"], "finished");
            QVERIFY(json["stopped_at"].isNull());
            QCOMPARE(json["outputs"][0]["top"][0]["label"], "triangle");
        }
    }

    void untilTheEndIsNoStop() { QCOMPARE(run(chainModel(), {"--until", "end"}).exitCode, 0); }

    void aFoldersSummaryNamesClassesAndCountsRuns()
    {
        const QStringList broken{sourcePath("resources/samples/shapes_outlier_int8.tflite"), "--input-folder",
                                 sourcePath("resources/pictures")};
        VERIFY_CONTAINS(runProgram(QStringList{"run"} + broken).output, "of class 4 ring taken for class");
        VERIFY_CONTAINS(runProgram(QStringList{"diagnose"} + broken).output, "the file and 20 runs");
    }

    void aWorkspaceGivenForAModelIsNamed()
    {
        const ProgramResult result = runProgram({"info", sourcePath("tests/data/workspaces/version_2.tensorstep")});
        QCOMPARE(result.exitCode, 1);
        VERIFY_CONTAINS(result.errors, "is a workspace");
        VERIFY_CONTAINS(result.errors, "tone_detector.tflite");
    }

    void saysWhenInputsAreRandomAndRepeatsThem()
    {
        const ProgramResult first = run(chainModel(), {"--seed", "4"});
        VERIFY_CONTAINS(first.errors, "random");
        QCOMPARE(run(chainModel(), {"--seed", "4"}).output, first.output);
        QVERIFY(run(chainModel(), {"--seed", "5"}).output != first.output);
    }

    void stopsAtNullRegistrationAndStillSaves()
    {
        const QString saved = folder_.filePath("all.npz");
        const ProgramResult result = run(chainWithNullModel(), {"--save-all", saved, "--json"});
        QCOMPARE(result.exitCode, 3);
        const QJsonObject json = result.json();
        QCOMPARE(json["status"], "null_registration");
        QCOMPARE(json["stopped_at"]["node"], 1);
        VERIFY_CONTAINS(result.errors, "unresolved custom operator 'Unknown'");
        QCOMPARE(keysOf(saved), (QStringList{"t0", "t2"}));
    }

    void suppliedOutputSkipsTheNode_data()
    {
        QTest::addColumn<QString>("assignment");
        QTest::addColumn<double>("highest");
        QTest::newRow("file") << "root=" + array("root.npy", {1, 5, 2}) << 25.0;
        QTest::newRow("zeros") << "t3=zeros" << 0.0;
        QTest::newRow("input") << "t3=input" << 16.0;
    }

    void suppliedOutputSkipsTheNode()
    {
        QFETCH(QString, assignment);
        QFETCH(double, highest);
        const ProgramResult result =
            run(chainWithNullModel(), {"--input", array("x.npy", {1, 1, 1}), "--set", assignment, "--json"});
        QCOMPARE(result.exitCode, 0);
        const QJsonObject json = result.json();
        QCOMPARE(json["outputs"][0]["top"][0]["value"].toDouble(), highest);
        QCOMPARE(json["outputs"][0]["depends_on_supplied"], true);

        const QStringList same{folder_.filePath("model.tflite"), "--input", folder_.filePath("x.npy"), "--set",
                               assignment};
        QVERIFY(!runProgram(QStringList{"diagnose", "--json"} + same).output.contains("incomplete_run"));
        VERIFY_CONTAINS(
            runProgram(QStringList{"explain"} + same.mid(0, 1) + QStringList{"y", "0"} + same.mid(1)).output, "MUL");
    }

    void breakpointsExitWithFour()
    {
        const ProgramResult nan =
            run(chainModel(), {"--input", array("x.npy", {0, -9, 0}), "--break-on", "nan", "--json"});
        QCOMPARE(nan.exitCode, 4);
        QCOMPARE(nan.json()["message"], "node 1 (SQRT) wrote tensor 3 'root': element 1 is nan");
        QCOMPARE(nan.json()["stopped_at"].toObject(),
                 (QJsonObject{
                     {"subgraph", 0}, {"node", 1}, {"op", "SQRT"}, {"tensor", 3}, {"element", 1}, {"invocation", 0}}));

        const ProgramResult until = run(chainModel(), {"--until", "2", "--trace"});
        QCOMPARE(until.exitCode, 4);
        VERIFY_CONTAINS(until.output, "node 1 (SQRT): t3 float32 [3]");
        QVERIFY(!until.output.contains("node 2 (MUL):"));
    }

    void savesEveryTensorUnderNoBudget()
    {
        const QString roomy = folder_.filePath("roomy.npz");
        const QString tight = folder_.filePath("tight.npz");
        QCOMPARE(run(nestedLoopModel(2, 2), {"--save-all", roomy}).exitCode, 0);
        QCOMPARE(run(nestedLoopModel(2, 2), {"--save-all", tight, "--memory-budget", "0"}).exitCode, 0);
        const std::vector<NamedTensor> recomputed = readNpz(tight.toStdString());
        QCOMPARE(recomputed.size(), 5U);
        for (const auto& [name, value] : readNpz(roomy.toStdString())) {
            QVERIFY(std::ranges::find(recomputed, name, &NamedTensor::name)->value == value);
        }
    }

    void endlessLoopMeetsTheStepLimit()
    {
        const ProgramResult result = run(nestedLoopModel(1 << 30, 1 << 30), {"--max-steps", "5000"});
        QCOMPARE(result.exitCode, 1);
        VERIFY_CONTAINS(result.errors, "after 5,000 steps");
    }

    void wrongUsageExitsWithTwo()
    {
        for (const QStringList& arguments :
             {QStringList{"--until", "9"}, {"--break-on", "max"}, {"--signature", "absent"}, {"--no-such-flag"}}) {
            QCOMPARE(run(chainModel(), arguments).exitCode, 2);
        }
        QCOMPARE(runProgram({"--seed", "1", "run", folder_.filePath("model.tflite")}).exitCode, 2);
    }

    void neverWritesOverTheModel()
    {
        const ProgramResult result = run(chainModel(), {"--save", folder_.filePath("model.tflite")});
        QCOMPARE(result.exitCode, 1);
        VERIFY_CONTAINS(result.errors, "it is the opened model");
    }
};

TENSORSTEP_TEST(RunTest)
#include "run_test.moc"
