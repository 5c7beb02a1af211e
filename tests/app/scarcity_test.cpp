// The program when memory or the disk runs out.

#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/sample_models.h"
#include "tests/support/suite.h"

#include <QDir>
#include <QTemporaryDir>
#include <QTest>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

constexpr auto kTwoGigabytes = "ulimit -v 2000000";
/// Writes past 512 bytes fail, as on a full disk.
constexpr auto kFullDisk = "trap '' XFSZ; ulimit -f 1";

/// `count` nodes that each fill a float tensor of `elements`.
ModelBuilder fillingModel(int count, int32_t elements)
{
    ModelBuilder m;
    const int extents = m.constant("extents", Tensor::of<int32_t>({1}, {elements}));
    const int value = m.input({"value"});
    for (int i = 0; i < count; ++i) {
        m.op(Op::Fill, {extents, value}, {m.output({fmt::format("filled{}", i)})});
    }
    return m;
}

} // namespace

class ScarcityTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;

private slots:
    void memoryThatRunsOutFailsTheNode_data()
    {
        QTest::addColumn<int>("count");
        QTest::addColumn<int32_t>("elements");
        QTest::newRow("one tensor") << 1 << (1 << 30);
        QTest::newRow("many tensors") << 12 << (1 << 26);
    }

    void memoryThatRunsOutFailsTheNode()
    {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
        QSKIP("A sanitizer needs more address space than the cap allows");
#endif
        QFETCH(int, count);
        QFETCH(int32_t, elements);
        const QString model = fillingModel(count, elements).save(folder_.filePath("fill.tflite"));
        const ProgramResult result = runProgram({"run", model, "--top", "0"}, kTwoGigabytes);
        QCOMPARE(result.exitCode, 1);
        VERIFY_CONTAINS(result.errors, "(FILL)");
        VERIFY_CONTAINS(result.errors, "out of memory");
    }

    void aFullDiskLeavesTheEarlierFileWhole_data()
    {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("command");
        QTest::newRow("tensors") << "all.npz" << "run --save-all";
        QTest::newRow("weights") << "weights.npz" << "tensor --all --output";
        QTest::newRow("model") << "copy.tflite" << "info --save";
        QTest::newRow("plan") << "planned.tflite" << "memory --write-plan";
        QTest::newRow("trace") << "trace.json" << "bench --runs 1 --trace";
        if (runProgram({"--help"}).output.contains("export")) {
            for (const char* suffix : {"svg", "png", "pdf", "dot", "json", "html"}) {
                QTest::newRow(suffix) << QString("graph.") + suffix << "export --output";
            }
        }
    }

    void aFullDiskLeavesTheEarlierFileWhole()
    {
        QFETCH(QString, name);
        QFETCH(QString, command);
        const QTemporaryDir disk;
        const QStringList arguments = command.split(' ');
        const QString model = sourcePath("resources/samples/shapes_int8.tflite");
        const QString earlier = saveBytes(disk.filePath(name), asBytes("earlier"));

        const ProgramResult full = runProgram(arguments + QStringList{earlier, model}, kFullDisk);
        QCOMPARE(full.exitCode, 1);
        VERIFY_CONTAINS(full.errors, "cannot write " + earlier);
        QFile kept(earlier);
        QVERIFY(kept.open(QIODevice::ReadOnly));
        QCOMPARE(kept.readAll(), "earlier");
        QCOMPARE(QDir(disk.path()).entryList(QDir::Files | QDir::Hidden), QStringList{name});

        const QString unwritable = disk.filePath("absent/" + name);
        const ProgramResult nowhere = runProgram(arguments + QStringList{unwritable, model});
        QCOMPARE(nowhere.exitCode, 1);
        VERIFY_CONTAINS(nowhere.errors, "cannot write " + unwritable);
    }
};

TENSORSTEP_TEST(ScarcityTest)
#include "scarcity_test.moc"
