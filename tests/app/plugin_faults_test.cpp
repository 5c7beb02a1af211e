#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/plugins.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"
#include "tests/support/tensors.h"

#include <QProcess>
#include <QRegularExpression>
#include <QTemporaryDir>
#include <QTest>

using namespace tensorstep;
using namespace tensorstep::test;

class PluginFaultsTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;

    QStringList runArguments(const std::string& plan)
    {
        ModelBuilder m;
        m.customOp("Faulty", {m.constant("w", floats({1, 2}))}, {m.output({"y"})}, asBytes(plan));
        return {"run", m.save(folder_.filePath("model.tflite")), "--plugin", asQString(testPlugin("faulty")), "--json"};
    }

private slots:
    void reportsAFailedNode()
    {
        for (const auto& [plan, text] : {std::pair{"invoke segfault", "SIGSEGV"}, std::pair{"invoke exit", "status 0"},
                                         std::pair{"invoke hang", "timed out after 0.5 s"}}) {
            const ProgramResult result = runProgram(runArguments(plan) + QStringList{"--kernel-timeout", "0.5"});
            QCOMPARE(result.exitCode, 1);
            QCOMPARE(result.json()["status"].toString(), "error");
            QCOMPARE(result.json()["stopped_at"].toObject()["node"].toInt(-1), 0);
            VERIFY_CONTAINS(result.json()["message"].toString(), "libfaulty.so");
            VERIFY_CONTAINS(result.json()["message"].toString(), text);
        }
    }

    void reportsACrashInFree()
    {
        const ProgramResult result = runProgram(runArguments("free abort"));
        QCOMPARE(result.exitCode, 1);
        VERIFY_CONTAINS(result.json()["message"].toString(),
                        "node 0 (Faulty) failed: the plugin libfaulty.so crashed with SIGABRT (Aborted) in free");
    }

    void keepsWhatAPluginPrintsOutOfTheJson()
    {
        for (const QString stage : {"load", "invoke", "free", "unload"}) {
            const ProgramResult result =
                runProgram(runArguments(stage.toStdString() + " print"), "export FAULTY_PLUGIN='" + stage + " print'");
            QCOMPARE(result.json()["status"].toString(), "finished");
            QCOMPARE(result.errors.count("printed in " + stage), 1);
        }
    }

    void refusesATimeoutThatIsNoDuration()
    {
        for (const char* seconds : {"-1", "nan", "soon"}) {
            QCOMPARE(runProgram(runArguments("") + QStringList{"--kernel-timeout", seconds}).exitCode, 2);
        }
    }

    void leavesNoProcessBehindWhenKilled()
    {
        QProcess program;
        program.start(buildPath("tensorstep"), runArguments("invoke fork"));
        QString errors;
        QTRY_VERIFY_WITH_TIMEOUT(errors.append(program.readAllStandardError()).count("hangs") == 2, 60'000);
        program.kill();
        program.waitForFinished();
        for (const QRegularExpressionMatch& match : QRegularExpression(R"(process (\d+) hangs)").globalMatch(errors)) {
            QTRY_VERIFY(!isRunning(match.captured(1).toLongLong()));
        }
    }

    void waitsForADebuggerWhenAsked()
    {
        QProcess program;
        program.start("env", QStringList{"TENSORSTEP_WAIT_FOR_DEBUGGER=1", buildPath("tensorstep")} + runArguments(""));
        QString errors;
        QTRY_VERIFY_WITH_TIMEOUT(errors.append(program.readAllStandardError()).contains("debugger: gdb -p "), 60'000);
        QVERIFY(isRunning(errors.section("gdb -p ", 1).trimmed().toLongLong()));
        QVERIFY(!program.waitForFinished(300));
        program.kill();
        program.waitForFinished();
    }
};

TENSORSTEP_TEST(PluginFaultsTest)
#include "plugin_faults_test.moc"
