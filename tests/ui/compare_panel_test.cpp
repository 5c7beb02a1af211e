#include "tests/support/program.h"
#include "tests/support/suite.h"
#include "tests/ui_support/window_fixture.h"
#include "ui/framework/panel/panel.h"
#include "ui/framework/widgets/plot.h"
#include "ui/graph/graph_view.h"
#include "ui/graph/overlays/overlay_catalog.h"
#include "ui/panels/compare/comparison_runner.h"

#include <QAbstractItemModelTester>
#include <QAction>
#include <QLabel>
#include <QTableView>
#include <QTreeView>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

QString sample(const QString& name)
{
    return sourcePath("resources/samples/" + name);
}

/// x → 0: × x → 1: + x → 2: + x. With a scale for the sum, in int8 behind a QUANTIZE.
ModelBuilder twin(std::optional<float> sumScale = {})
{
    const Shape shape{1, 8, 8, 2};
    const auto spec = [&](const std::string& name, float scale) {
        return sumScale ? TensorSpec{name, DataType::Int8, shape, {scale}} : TensorSpec{name, DataType::Float32, shape};
    };
    ModelBuilder m;
    int x = m.input({"x", DataType::Float32, shape});
    if (sumScale) {
        const int quantized = m.tensor(spec("q", 1.F / 127));
        m.op(Op::Quantize, {x}, {quantized});
        x = quantized;
    }
    const int square = m.tensor(spec("square", 1.F / 127));
    const int sum = m.tensor(spec("<b>sum</b>", sumScale.value_or(0)));
    m.op(Op::Mul, {x, x}, {square});
    m.op(Op::Add, {square, x}, {sum});
    m.op(Op::Add, {sum, x}, {m.output(spec("y", 3.F / 127))});
    return m;
}

struct Comparing : WindowFixture {
    void choose(const QString& actionId, const QString& file) const
    {
        chooseFileWhenAsked(file);
        trigger(actionId);
    }

    void openBrokenTwins() const
    {
        open(twin());
        choose("compareWith", twin(0.001F).save(path("broken.tflite")));
    }

    void openSamples() const
    {
        openSample("shapes_float.tflite");
        session().useInputFile(sample("ring.png"));
        settle();
        choose("compareWith", sample("shapes_int8.tflite"));
    }

    QString verdict() const { return find<QLabel>("compareVerdict").text(); }
    QAbstractItemModel& list(const QString& id) const { return *find<QTreeView>(id).model(); }
    ui::ComparisonRunner& runner() const { return find<ui::ComparisonRunner>({}); }
    ui::GraphCanvas& canvas(const QString& id) const { return find<ui::GraphView>(id).canvas(); }
};

} // namespace

class ComparePanelTest : public QObject {
    Q_OBJECT

private slots:
    void namesTheSuspectInTableChartAndGraph()
    {
        const Comparing f;
        QVERIFY(!f.action("compareWith").isEnabled());
        f.openBrokenTwins();
        for (const char* id : {"compareTensors", "compareChanges", "compareUnmatched", "compareSamples"}) {
            const QAbstractItemModelTester tester(&f.list(id));
        }
        VERIFY_CONTAINS(f.verdict(), "The suspect is node 1 (ADD)");
        VERIFY_CONTAINS(f.verdict(), "random inputs");
        QCOMPARE(f.list("compareTensors").rowCount(), 4);
        VERIFY_CONTAINS(rowText(f.list("compareTensors"), 2), "<b>sum</b>");
        VERIFY_CONTAINS(rowText(f.list("compareChanges"), 1), "QUANTIZE is only in B");
        QCOMPARE(f.selection().node(), NodeId(0, 1));
        const ui::OverlaySource& overlay = f.window().overlays().chosen();
        const std::vector<ui::Overlay::Mark> marks = overlay({f.session().model()})->marks;
        QVERIFY(marks[1].weight > marks[0].weight && marks[1].text.endsWith("dB"));

        auto& chart = f.find<ui::Plot>("compareChart");
        auto& table = f.find<QTreeView>("compareTensors");
        QTest::mouseClick(chart.surface(), Qt::LeftButton, {}, chart.pixelOf(2, 20));
        QCOMPARE(f.selection().node(), NodeId(0, 2));
        QCOMPARE(table.currentIndex().row(), 3);
        table.sortByColumn(2, Qt::AscendingOrder);
        table.setCurrentIndex(table.model()->index(0, 0));
        QCOMPARE(f.selection().node(), NodeId(0, 1));

        f.choose("exportComparison", f.path("rows.csv"));
        QFile csv(f.path("rows.csv"));
        QVERIFY(csv.open(QIODevice::ReadOnly));
        QCOMPARE(csv.readAll().count('\n'), 5);
    }

    void linksBothGraphsAndShowsTheValues()
    {
        const Comparing f;
        f.openBrokenTwins();
        f.trigger("sideBySide");
        f.trigger("stepOver");
        QCOMPARE(f.find<QLabel>("sideBySidePosition").text(), "A is before #1 ADD · B is before #2 ADD");
        ui::GraphCanvas& inB = f.canvas("graphB");
        QCOMPARE(inB.decoration().snapshot->stateOf({0, 1}), NodeState::Done);
        QCOMPARE(inB.decoration().selectedBox, inB.scene()->graph.boxOfNode[1]);

        inB.fit();
        const layout::Point last = inB.scene()->rects[inB.scene()->graph.boxOfNode[3]].centre();
        QTest::mouseClick(&inB, Qt::LeftButton, {}, inB.pixelOf(last));
        QCOMPARE(f.selection().node(), NodeId(0, 2));

        f.trigger("runToDivergence");
        QCOMPARE(f.snapshot().lastDoneNode(), NodeId(0, 1));
        VERIFY_CONTAINS(f.find<QLabel>("pairTitle").text(), "#1 ADD");
        QVERIFY(f.find<QWidget>("pairImageDifference").isVisible());
        const auto& table = f.find<QTableView>("pairTable");
        QCOMPARE(table.model()->rowCount(), 128);
        const QStringList worst = rowText(*table.model(), table.currentIndex().row()).split(" | ");
        QCOMPARE(worst[2], "0.127");
        QVERIFY(worst[1].toDouble() > 1 && std::abs(0.127 - worst[1].toDouble() - worst[3].toDouble()) < 1e-4);

        f.openSample("shapes_int8.tflite");
        QVERIFY(!f.find<QWidget>("sideBySideWindow").isVisible() && !f.action("sideBySide").isEnabled());
        QVERIFY(f.window().overlays().chosen().id != "snr");
    }

    void followsTheInputAndTakesAFolder()
    {
        const Comparing f;
        f.openSamples();
        VERIFY_CONTAINS(f.verdict(), "No suspect");
        const QString onRing = rowText(f.list("compareTensors"), 3);
        f.session().useInputFile(sample("cross.png"));
        f.settle();
        QVERIFY(rowText(f.list("compareTensors"), 3) != onRing);

        f.runner().start({f.runner().choice().path, {}, sample("")});
        QVERIFY(f.find<QWidget>("compareProgress").isVisible());
        f.trigger("compareCancel");
        QVERIFY(!f.find<QWidget>("compareProgress").isVisible());
        QCOMPARE(f.list("compareSamples").rowCount(), 1);

        f.choose("compareFolder", sample(""));
        VERIFY_CONTAINS(f.verdict(), "Over 5 of the folder's");
        VERIFY_CONTAINS(rowText(f.list("compareSamples"), 0), "circle.png");
        f.trigger("compareOneInput");
        QCOMPARE(f.list("compareSamples").rowCount(), 1);
    }

    void comesBackWithItsFolder()
    {
        Comparing f;
        f.openSamples();
        f.choose("compareFolder", sample(""));
        f.restartApplication();
        f.openSample("shapes_float.tflite");
        f.panel("compare");
        VERIFY_CONTAINS(f.verdict(), "Over 5 of the folder's");
    }

    void takesADumpAndKeepsItsResultWhenAFileIsBad()
    {
        const Comparing f;
        runProgram({"run", sample("shapes_int8.tflite"), "--input", sample("ring.png"), "--save-all", f.path("d.npz")});
        f.openSample("shapes_int8.tflite");
        f.choose("compareWith", f.path("d.npz"));
        VERIFY_CONTAINS(f.verdict(), "identical to A in 11");
        f.trigger("sideBySide");
        f.selection().selectNode({0, 9});
        f.settle();
        QVERIFY(!f.find<QWidget>("graphB").isVisible() && f.find<QWidget>("pairLines").isVisible());

        f.choose("compareWith", sample("ring.png"));
        VERIFY_CONTAINS(f.message(), "ring.png");
        VERIFY_CONTAINS(f.verdict(), "identical");
    }

    void remembersTheOtherModel()
    {
        Comparing f;
        f.openBrokenTwins();
        f.restartApplication();
        f.open(f.path("model.tflite"));
        f.panel("compare");
        VERIFY_CONTAINS(f.verdict(), "The suspect is node 1");
    }
};

TENSORSTEP_TEST(ComparePanelTest)
#include "compare_panel_test.moc"
