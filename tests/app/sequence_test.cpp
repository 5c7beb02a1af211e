// Streams, fed-back state and workspaces on the command line.

#include "core/io/npy.h"
#include "core/io/npz.h"
#include "core/runtime/elements.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/sample_models.h"
#include "tests/support/suite.h"

#include <QJsonArray>

using namespace tensorstep;
using namespace tensorstep::test;

class SequenceTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;

    QString text(const QString& name, const std::string& contents) const
    {
        return saveBytes(folder_.filePath(name), asBytes(contents));
    }
    QString leaky(float gain = 0.5) const { return leakyModel(gain).save(folder_.filePath("leaky.tflite")); }

    /// All numbers of the last output that `run` saves; none when it fails.
    std::vector<double> saved(const QStringList& arguments) const
    {
        const QString archive = folder_.filePath("saved.npz");
        QFile::remove(archive);
        const ProgramResult result = runProgram(QStringList{"run", "--save", archive} + arguments);
        require(result.exitCode == 0, "{}", result.errors.toStdString());
        const Tensor value = readNpz(archive.toStdString()).back().value;
        std::vector<double> numbers(value.count());
        for (int64_t element = 0; element < value.count(); ++element) {
            numbers[element] = numberAt(value, element);
        }
        return numbers;
    }

private slots:
    void streamsEveryKindOfFile()
    {
        const QString array = folder_.filePath("frames.npy");
        writeNpy(array.toStdString(), Tensor::of<float>({3, 1, 2}, {2, 4, 0, 0, 8, 0}));
        QVERIFY(QDir(folder_.path()).mkdir("frames"));
        text("frames/1.txt", "2 4");
        text("frames/2.txt", "0 0");
        text("frames/10.txt", "8 0");
        for (const QString& frames :
             {array, text("log.csv", "\xEF\xBB\xBFleft,right\r\n2,4\r\n0,0\r\n8,0\r\n"),
              text("dated.csv", "2024-05-01 10:00:01,2,4\n2024-05-01 10:00:02,0,0\n2024-05-01 10:00:03,8,0\n"),
              text("bare.csv", "2,4\n0,0\n8,0"), folder_.filePath("frames")}) {
            QCOMPARE(saved({leaky(), "--stream", "x=" + frames, "--feed", "state_out=state_in"}),
                     (std::vector<double>{2, 4, 1, 2, 8.5, 1}));
        }
    }

    void hopOverlapsFramesAndResetForgets()
    {
        const QStringList run{leaky(1), "--stream",          "x=" + text("samples.txt", "1\n2\n3\n4\n"), "--hop", "1",
                              "--feed", "state_out=state_in"};
        QCOMPARE(saved(run), (std::vector<double>{1, 2, 3, 5, 6, 9}));
        QCOMPARE(saved(run + QStringList{"--reset-at", "2"}), (std::vector<double>{1, 2, 3, 5, 3, 4}));
    }

    void frontEndTurnsTheFileIntoRows()
    {
        const QString front = leakyModel(1).save(folder_.filePath("front.tflite"));
        ModelBuilder m;
        m.op(Op::Abs, {m.input({"features", DataType::Float32, {1, 4}})}, {m.output({"y", DataType::Float32, {1, 4}})});
        QCOMPARE(saved({m.save(folder_.filePath("back.tflite")), "--stream", text("rows.csv", "1,2\n1,2\n1,2\n"),
                        "--front-end", front, "--hop", "1"}),
                 (std::vector<double>{1, 2, 2, 4, 2, 4, 3, 6}));
    }

    void soundGoesInAtEitherScale()
    {
        ModelBuilder m;
        m.op(Op::Abs, {m.input({"audio", DataType::Float32, {1, 320}})},
             {m.output({"y", DataType::Float32, {1, 320}})});
        const QStringList run{m.save(folder_.filePath("sound.tflite")), "--stream",
                              sourcePath("resources/samples/three_tones.wav")};
        const std::vector<double> unit = saved(run);
        QCOMPARE(unit.size(), 24'000U);
        QCOMPARE(std::ranges::max(saved(run + QStringList{"--normalize", "pcm16"})), 32768 * std::ranges::max(unit));
    }

    void stopsInAnInvocation()
    {
        const QStringList run{"run",           leaky(2), "--input-fill", "x=ones", "--feed", "state_out=state_in",
                              "--invocations", "200",    "--json"};
        const auto stoppedIn = [&](const QStringList& more) {
            return runProgram(run + more).json()["stopped_at"].toObject()["invocation"].toInt(-1);
        };
        QCOMPARE(stoppedIn({"--until-invocation", "7"}), 7);
        QCOMPARE(stoppedIn({"--break-on", "max > 100"}), 6);
    }

    void saysWhatIsLeftRandomOrShouldBeStreamed()
    {
        VERIFY_CONTAINS(runProgram({"run", leaky(), "--input-fill", "x=ones"}).errors, "--feed");
        const QString array = folder_.filePath("many.npy");
        writeNpy(array.toStdString(), Tensor::zeros(DataType::Float32, {66, 1, 2}));
        VERIFY_CONTAINS(runProgram({"run", leaky(), "--input", "x=" + array}).errors, "--stream");
    }

    void misfitsNameBothEnds()
    {
        ModelBuilder m;
        m.op(Op::Cast, {m.input({"floats", DataType::Float32, {2}})}, {m.output({"integers", DataType::Int32, {2}})});
        const QString cast = m.save(folder_.filePath("cast.tflite"));
        const std::vector<std::pair<QStringList, QStringList>> cases{
            {{cast, "--feed", "integers=floats"}, {"'floats'", "'integers'", "types differ"}},
            {{cast, "--feed", "absent=floats"}, {"'absent'"}},
            {{leaky(), "--stream", "x=" + text("three.csv", "1,2,3\n4,5,6\n")}, {"'x'", "three.csv", "3 columns"}},
            {{leaky(), "--stream", "x=" + text("long.csv", "1,2\n3,4\n"), "--stream",
              "state_in=" + text("short.csv", "1,2\n")},
             {"long.csv", "short.csv"}}};
        for (const auto& [arguments, parts] : cases) {
            const ProgramResult result = runProgram(QStringList("run") + arguments);
            QVERIFY(result.exitCode > 0);
            for (const QString& part : parts) {
                VERIFY_CONTAINS(result.errors, part);
            }
        }
    }

    void commandsTakeAWorkspace()
    {
        const QString workspace = sourcePath("tests/data/workspaces/version_2.tensorstep");
        QCOMPARE(runProgram({"run", workspace, "--json"}).json()["stopped_at"].toObject()["invocation"], 20);
        const ProgramResult diagnosed = runProgram({"diagnose", workspace, "--json"});
        QCOMPARE(diagnosed.exitCode, 0);
        QCOMPARE(diagnosed.json().value("findings"), QJsonValue(QJsonArray()));
        const ProgramResult compared =
            runProgram({"compare", workspace, sourcePath("resources/samples/tone_detector.tflite"), "--json"});
        QCOMPARE(compared.json()["snr_db_by_invocation"].toArray().size(), 149);
        QCOMPARE(runProgram({"bench", workspace, "--runs", "1"}).exitCode, 0);
    }
};

TENSORSTEP_TEST(SequenceTest)
#include "sequence_test.moc"
