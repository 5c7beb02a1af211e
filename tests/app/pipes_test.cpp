#include "tests/support/errors.h"
#include "tests/support/model_builder.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"

#include <QJsonArray>
#include <QProcess>
#include <QTemporaryDir>
#include <QTest>

#include <csignal>

using namespace tensorstep;
using test::ProgramResult;

class PipesTest : public QObject {
    Q_OBJECT

    /// In the scratch folder, where $0 is the program, $1 a classifier and $2 the picture of a ring.
    ProgramResult shell(const QString& script) const
    {
        return test::runProgram(
            {test::sourcePath("resources/samples/shapes_int8.tflite"), test::sourcePath("resources/samples/ring.png")},
            QString("cd '%1' && %2; exit").arg(folder_.path(), script));
    }

    QTemporaryDir folder_;

private slots:
    void filesComeFromPipes_data()
    {
        QTest::addColumn<QString>("script");
        const auto row = [](const char* name, const QString& script) { QTest::newRow(name) << script + " --json"; };
        row("picture", R"(cat "$2" | "$0" run "$1" --input -)");
        row("redirected", R"("$0" run "$1" --input - < "$2")");
        row("by name", R"(cat "$2" | "$0" run "$1" --input /dev/stdin)");
        row("late writer", R"(mkfifo late; (sleep 0.3; cat "$2" > late) & "$0" run "$1" --input late)");
        row("model", R"(gzip < "$1" | "$0" run - --input "$2")");
        row("archive", R"("$0" run "$1" --input "$2" --save-all - | "$0" run "$1" --inputs -)");
        row("labels", R"(printf '["a", "b", "c", "d", "ring"]' | "$0" run "$1" --input "$2" --labels -)");
        row("saved model", R"("$0" info "$1" --save - | "$0" run - --input "$2")");
    }

    void filesComeFromPipes()
    {
        QFETCH(QString, script);
        const ProgramResult result = shell(script);
        QVERIFY2(result.exitCode == 0, qPrintable(result.errors));
        const QJsonObject json = result.json();
        QCOMPARE(json["outputs"][0]["top"][0]["label"].toString(), "ring");
    }

    void aFileHasStandardOutputToItself()
    {
        const ProgramResult result =
            shell(R"("$0" run "$1" --save - > piped.npz && "$0" run "$1" --save named.npz >&2 )"
                  R"(&& cmp piped.npz named.npz && test ! -e ./-)");
        QVERIFY2(result.exitCode == 0, qPrintable(result.output + result.errors));
        QCOMPARE(shell(R"("$0" run "$1" --save - --save-all -)").exitCode, 2);
    }

    void aDumpOpensAgain()
    {
        const ProgramResult original = shell(R"("$0" dump "$1" --buffers)");
        QCOMPARE(shell(R"("$0" dump "$1" --buffers | "$0" dump - --buffers)").output, original.output);
        VERIFY_CONTAINS(shell(R"("$0" dump "$1" | "$0" run -)").errors, "a dump without the weights");
    }

    void aFullDiskIsNamed()
    {
        for (const QString arguments : {R"(info "$1")", R"(ops "$1" --json)", R"(dump "$1" --buffers)",
                                        R"(tensor "$1" --all --output -)", "--help"}) {
            const ProgramResult result = shell("\"$0\" " + arguments + " > /dev/full");
            QCOMPARE(result.exitCode, 1);
            VERIFY_CONTAINS(result.errors, "cannot write to standard output: No space left on device");
        }
    }

    void anInterruptionLeavesNoFile()
    {
        test::ModelBuilder m;
        m.tensor({"w",
                  DataType::Int8,
                  {1 << 30},
                  {},
                  {},
                  0,
                  fmt::format("buffer: {}", m.rawBuffer("offset: 4096, size: 1073741824"))});
        QFile model(m.save(folder_.filePath("large.tflite")));
        QVERIFY(model.resize(4096 + (1 << 30)));
        for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
            const QTemporaryDir target;
            const auto files = [&] { return QDir(target.path()).entryList(QDir::Files | QDir::Hidden); };
            QProcess process;
            process.setChildProcessModifier([signal] { std::signal(signal, SIG_DFL); });
            process.start(test::buildPath("tensorstep"),
                          {"tensor", model.fileName(), "0", "--output", target.filePath("w.csv")});
            QTRY_COMPARE_WITH_TIMEOUT(files().size(), 1, 60'000);
            QCOMPARE(::kill(static_cast<pid_t>(process.processId()), signal), 0);
            QVERIFY(process.waitForFinished());
            QCOMPARE(process.exitStatus(), QProcess::CrashExit);
            QCOMPARE(files(), QStringList());
        }
    }
};

TENSORSTEP_TEST(PipesTest)
#include "pipes_test.moc"
