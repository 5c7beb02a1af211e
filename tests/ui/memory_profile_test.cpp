#include "tests/support/suite.h"
#include "tests/ui_support/window_fixture.h"
#include "ui/framework/panel/panel.h"
#include "ui/framework/widgets/plot.h"
#include "ui/graph/overlays/overlay_catalog.h"

#include <QAbstractItemModelTester>
#include <QAction>
#include <QComboBox>
#include <QFile>
#include <QJsonArray>
#include <QJsonDocument>
#include <QLabel>
#include <QLineEdit>
#include <QTest>
#include <QTextBrowser>
#include <QTreeView>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

/// Tensors of 3, 2, 3, 3, 1, 2 and 4 KiB, each made by a gather from the one before: 8 KiB greedily, and 6 at best.
ModelBuilder wastefulChain()
{
    constexpr int64_t kFloatsInKibibyte = 256;
    ModelBuilder m;
    int tensor = m.input({"<b>x</b>", DataType::Float32, {3, kFloatsInKibibyte}});
    for (const int64_t rows : {2, 3, 3, 1, 2, 4}) {
        const std::vector<uint8_t> zeros(rows * sizeof(int32_t));
        const int indices = m.constant({"rows", DataType::Int32, {rows}}, zeros);
        const int next = m.tensor({"y", DataType::Float32, {rows, kFloatsInKibibyte}});
        m.op(Op::Gather, {tensor, indices}, {next});
        tensor = next;
    }
    m.markOutput(tensor);
    return m;
}

void click(const WindowFixture& w, ui::Plot& plot, QPointF point)
{
    QTest::mouseClick(plot.surface(), Qt::LeftButton, {}, plot.pixelOf(point.x(), point.y()));
    w.settle();
}

void choose(const WindowFixture& w, const QString& box, int index)
{
    w.find<QComboBox>(box).setCurrentIndex(index);
    w.settle();
}

QByteArray exported(const WindowFixture& w, const QString& action, const QString& name)
{
    w.chooseFileWhenAsked(w.path(name));
    w.trigger(action);
    QFile file(w.path(name));
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

ui::OverlayPtr chosenOverlay(const WindowFixture& w)
{
    return w.window().overlays().chosen()({.model = w.session().model()});
}

} // namespace

class MemoryProfileTest : public QObject {
    Q_OBJECT

private slots:
    void arenaIsLinkedToSelectionAndStep()
    {
        const WindowFixture w;
        w.open(wastefulChain());
        QVERIFY(!w.find<ui::Panel>("memory").isOnScreen());
        w.trigger("showMemory");
        auto& plot = w.find<ui::Plot>("arenaChart");
        const auto& details = w.find<QTextBrowser>("memoryDetails");
        VERIFY_CONTAINS(details.toPlainText(), "Peak at #2 GATHER");
        VERIFY_CONTAINS(details.toPlainText(), "Saving\n2,048 B");
        VERIFY_CONTAINS(w.find<QLabel>("memoryCaveat").text(), "CMSIS-NN");
        QCOMPARE(plot.content().boxes.size(), 7U);
        QCOMPARE(plot.content().markers.at(0).position, 8.0);

        click(w, plot, plot.content().boxes[0].area.center());
        QVERIFY((w.selection().tensor() == TensorId{0, 0}));
        VERIFY_CONTAINS(details.toPlainText(), "Overwritten by\nt6 at #2 GATHER");
        VERIFY_CONTAINS(plot.content().markers.at(0).label, "tighter plan: 6.0 KiB");

        w.press(Qt::Key_F10);
        w.press(Qt::Key_F10);
        QCOMPARE(plot.content().markers.at(1).position, 2.0);
        w.selection().selectNode({0, 5});
        w.settle();
        QCOMPARE(plot.content().boxes.back().area, QRectF(4.5, 0, 1, 4));
        VERIFY_CONTAINS(details.toPlainText(), "Never overwritten");

        choose(w, "memoryPlans", 1);
        QCOMPARE(plot.content().markers.at(0).position, 6.0);
        w.trigger("showMemoryOverlay");
        QCOMPARE(chosenOverlay(w)->marks.at(2).weight, 1.0);
    }

    void answersABudgetAndRemembersIt()
    {
        WindowFixture w;
        w.open(wastefulChain());
        w.trigger("showMemory");
        const auto answerTo = [&](const char* budget) {
            w.find<QLineEdit>("memoryBudget").setText(budget);
            w.settle();
            return w.find<QTextBrowser>("memoryDetails").toPlainText();
        };
        VERIFY_CONTAINS(answerTo(""), "Persistent");
        VERIFY_CONTAINS(answerTo("lots"), "not a size");
        VERIFY_CONTAINS(answerTo("1M"), "1,048,576 bytes");
        VERIFY_CONTAINS(answerTo("8K"), "No: the arena needs");
        VERIFY_CONTAINS(answerTo("8K"), "Use the tighter plan");
        w.restartApplication();
        w.open(w.path("model.tflite"));
        QCOMPARE(w.find<QLineEdit>("memoryBudget").text(), "8K");

        w.openSample("flex_and_custom.tflite");
        w.trigger("showMemory");
        VERIFY_CONTAINS(answerTo("1M"), "Not known");
    }

    void exportsThePlanWhileHiddenAndReadsItBack()
    {
        const WindowFixture w;
        QVERIFY(!w.action("exportPlannedModel").isEnabled());
        w.open(wastefulChain());
        QCOMPARE(exported(w, "exportMemoryCsv", "plan.csv").count('\n'), 8);
        const QByteArray original = exported(w, "exportPlannedModel", "model.tflite");
        QVERIFY(!w.message().startsWith("Saved"));
        QVERIFY(!original.contains("OfflineMemoryAllocation"));
        QVERIFY(exported(w, "exportPlannedModel", "planned.tflite").contains("OfflineMemoryAllocation"));

        w.open(w.path("planned.tflite"));
        w.trigger("showMemory");
        const auto& plans = w.find<QComboBox>("memoryPlans");
        QCOMPARE(plans.count(), 1);
        VERIFY_CONTAINS(plans.currentText(), "Offline plan: 6");
    }

    void memorySaysWhyItIsEmpty()
    {
        const WindowFixture w;
        ModelBuilder m;
        const int x = m.input({"vast", DataType::Float32, {1 << 30, 1 << 20}});
        m.op(Op::Relu, {x}, {m.output({"y", DataType::Float32, {1}})});
        w.open(m);
        VERIFY_CONTAINS(w.panel("memory").hint(), "'vast' of subgraph 0 is too large");
        w.openSample("shapes_int8.tflite");
        QCOMPARE(w.panel("memory").hint(), "");
    }

    void profileShowsCostsBeforeAnyRun()
    {
        const WindowFixture w;
        w.openSample("shapes_int8.tflite");
        const auto& table = w.find<QTreeView>("profileTable");
        const QAbstractItemModelTester tester(table.model());
        w.trigger("showProfile");
        VERIFY_CONTAINS(rowText(*table.model(), 0), "CONV_2D ×4");
        VERIFY_CONTAINS(w.find<QLabel>("profileSummary").text(), "From shapes");
        QVERIFY(!w.action("exportTrace").isEnabled());

        auto& plot = w.find<ui::Plot>("profileChart");
        const std::vector<double> macs = plot.content().series.at(0).y;
        const auto costliest = static_cast<int>(std::ranges::max_element(macs) - macs.begin());
        QTest::mouseClick(table.viewport(), Qt::LeftButton, {}, table.visualRect(table.model()->index(0, 0)).center());
        w.settle();
        QVERIFY((w.selection().node() == NodeId{0, costliest}));

        choose(w, "profileGrouping", 1);
        QCOMPARE(table.model()->rowCount(), 10);
        click(w, plot, {1, macs[costliest] / 2});
        QVERIFY((w.selection().node() == NodeId{0, 1}));
        VERIFY_CONTAINS(rowText(*table.model(), table.currentIndex().row()), "#1 DEPTHWISE_CONV_2D");
        w.trigger("showProfileOverlay");
        QCOMPARE(chosenOverlay(w)->marks.at(costliest).weight, 1.0);
        QCOMPARE(exported(w, "exportProfileCsv", "profile.csv").count(",,\n"), 10);
    }

    void measuresWithoutMovingTheDebugger()
    {
        const WindowFixture w;
        w.openSample("shapes_int8.tflite");
        w.press(Qt::Key_F10);
        w.trigger("measureTime");
        QVERIFY((w.snapshot().nextNode() == NodeId{0, 1}));
        VERIFY_CONTAINS(w.find<QLabel>("profileSummary").text(), "in this interpreter on this machine");
        VERIFY_CONTAINS(w.find<ui::Plot>("profileChart").content().yLabel, "Time");
        const QJsonDocument trace = QJsonDocument::fromJson(exported(w, "exportTrace", "trace.json"));
        QCOMPARE(trace["traceEvents"].toArray().size(), 11);
        w.trigger("showProfileOverlay");
        VERIFY_CONTAINS(chosenOverlay(w)->marks.at(0).text, "s");

        w.openSample("flex_and_custom.tflite");
        QVERIFY(w.window().overlays().chosen().id != "time");
        w.trigger("measureTime");
        VERIFY_CONTAINS(w.message(), "only the nodes before the stop");
        VERIFY_CONTAINS(w.message(), "Mish");
    }

    void measuringAnEndlessLoopCanBeStopped()
    {
        ModelBuilder m;
        const TensorSpec flag{"flag", DataType::Bool, {}};
        m.op(Op::While, {m.constant("yes", Tensor::of<bool>({}, {true}))}, {m.output(flag)},
             "cond_subgraph_index: 1, body_subgraph_index: 1");
        m.subgraph("same");
        m.markOutput(m.input(flag));
        const WindowFixture w;
        w.open(m);
        w.action("measureTime").trigger();
        QCOMPARE(w.action("measureTime").text(), "Stop Measuring");
        w.trigger("measureTime");
        QCOMPARE(w.action("measureTime").text(), "Measure Time");
        VERIFY_CONTAINS(w.find<QLabel>("profileSummary").text(), "From shapes");
    }
};

TENSORSTEP_TEST(MemoryProfileTest)
#include "memory_profile_test.moc"
