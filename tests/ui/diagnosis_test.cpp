// The Findings and Explain panels.

#include "tests/support/sample_models.h"
#include "tests/support/suite.h"
#include "tests/ui_support/window_fixture.h"
#include "ui/framework/panel/panel.h"

#include <QAbstractButton>
#include <QAbstractItemModelTester>
#include <QComboBox>
#include <QLabel>
#include <QTextBrowser>
#include <QTreeView>

#include <cmath>

using namespace tensorstep;
using test::ModelBuilder;
using test::WindowFixture;

namespace {

constexpr DataType kFloat = DataType::Float32;

void typeInput(const WindowFixture& w, const std::string& text)
{
    w.session().setInputSources(0, {{0, {.kind = InputSource::Kind::Text, .text = text}}});
    w.settle();
}

QStringList findings(const WindowFixture& w)
{
    const QAbstractItemModel& model = *w.find<QTreeView>("findingsList").model();
    QStringList rows;
    for (int row = 0; row < model.rowCount(); ++row) {
        rows << test::rowText(model, row);
    }
    return rows;
}

void clickFirstFinding(const WindowFixture& w)
{
    const auto& list = w.find<QTreeView>("findingsList");
    QTest::mouseClick(list.viewport(), Qt::LeftButton, {}, list.visualRect(list.model()->index(0, 0)).center());
    w.settle();
}

QString explanation(const WindowFixture& w)
{
    return w.find<QTextBrowser>("explanation").toPlainText();
}

void clickLink(const WindowFixture& w, const QString& text)
{
    auto& view = w.find<QTextBrowser>("explanation");
    QTextCursor cursor = view.document()->find(text);
    while (!cursor.isNull() && !cursor.charFormat().isAnchor()) {
        cursor = view.document()->find(text, cursor);
    }
    require(!cursor.isNull(), "there is no link {}", text.toStdString());
    cursor.setPosition(cursor.selectionStart() + 2);
    view.setTextCursor(cursor);
    view.ensureCursorVisible();
    QTest::mouseClick(view.viewport(), Qt::LeftButton, {}, view.cursorRect().center());
    w.settle();
}

/// Takes the logarithm of x for ever, which is NaN once it has become negative.
ModelBuilder endlessLogarithm()
{
    ModelBuilder m;
    const int x = m.input({"x", kFloat, {1}});
    m.op(Op::While, {x}, {m.output({"y", kFloat, {1}})}, "cond_subgraph_index: 1, body_subgraph_index: 2");
    m.subgraph("condition");
    const int tested = m.input({"x", kFloat, {1}});
    m.op(Op::NotEqual, {tested, m.constant("goal", Tensor::scalar(-7.0F))}, {m.output({"more", DataType::Bool, {1}})});
    m.subgraph("body");
    const int value = m.input({"x", kFloat, {1}});
    m.op(Op::Log, {value}, {m.output({"log", kFloat, {1}})});
    return m;
}

} // namespace

class DiagnosisPanelsTest : public QObject {
    Q_OBJECT

private slots:
    void theFileIsCheckedOnOpening()
    {
        const WindowFixture w;
        w.open(test::chainWithNullModel());
        const QAbstractItemModelTester tester(w.find<QTreeView>("findingsList").model());
        auto& count = w.find<QAbstractButton>("findingsCount");
        QVERIFY(count.isVisible() && !w.window().panel("findings")->isOnScreen());
        QCOMPARE(count.text(), "1 error");
        QTest::mouseClick(&count, Qt::LeftButton);
        w.settle();
        QCOMPARE(findings(w), QStringList{"No kernel for Unknown | #1 Unknown"});
        QCOMPARE(w.find<QLabel>("findingsSummary").text(), "1 error · values not checked yet");
        VERIFY_CONTAINS(w.find<QTextBrowser>("findingDetails").toPlainText(), "Load a plugin");
        clickFirstFinding(w);
        QCOMPARE(w.snapshot().nextNode(), (NodeId{0, 1}));
        QCOMPARE(w.selection().node(), (NodeId{0, 1}));
        w.session().close();
        w.settle();
        QCOMPARE(findings(w), QStringList());
    }

    void aRunIsCheckedAndAClickGoesBackToTheEvidence()
    {
        const WindowFixture w;
        w.open(test::chainModel());
        typeInput(w, "1 1 -9");
        QVERIFY(!w.find<QAbstractButton>("findingsCount").isVisible());
        w.press(Qt::Key_F5);
        QCOMPARE(w.find<QAbstractButton>("findingsCount").text(), "1 error");
        w.panel("findings");
        QCOMPARE(findings(w), QStringList{"First non-finite value | #1 SQRT"});
        clickFirstFinding(w);
        QCOMPARE(w.snapshot().lastDoneNode(), (NodeId{0, 1}));
        QCOMPARE(w.selection().tensor(), (TensorId{0, 3}));
        QCOMPARE(w.selection().element(), 2);
        QCOMPARE(findings(w).size(), 1);

        w.session().edit({0, 1}, Tensor::of<float>({3}, {10, 10, 10}));
        w.settle();
        QCOMPARE(findings(w), QStringList());
        w.press(Qt::Key_F7);
        QCOMPARE(w.find<QLabel>("findingsSummary").text(), "No findings · file and values checked");
    }

    void oneClickAppliesAnExperiment()
    {
        ModelBuilder m;
        const int x = m.input({"x", DataType::Int8, {4}, {0.01F}});
        const int sum = m.tensor({"sum", DataType::Int8, {4}, {0.001F}});
        m.op(Op::Add, {x, x}, {sum});
        m.op(Op::Add, {sum, x}, {m.output({"y", DataType::Int8, {4}, {0.03F}})});
        const WindowFixture w;
        w.open(m);
        typeInput(w, "1 -1 0.5 0.25");
        w.press(Qt::Key_F5);
        w.panel("findings");
        QCOMPARE(findings(w), QStringList{"Saturated output | #0 ADD"});
        w.trigger("applyExperiment");
        QCOMPARE(w.snapshot().execution.slot({0, sum}).value, Tensor::of<float>({4}, {2, -2, 1, 0.5}));
        QCOMPARE(w.action("applyExperiment").text(), "Undo Experiment");
        w.trigger("applyExperiment");
        QCOMPARE(w.snapshot().execution.slot({0, sum}).value, Tensor::of<int8_t>({4}, {127, -128, 127, 127}));

        w.press(Qt::Key_F7);
        w.trigger("applyExperiment");
        w.openSample("shapes_float.tflite");
        QVERIFY(w.session().engine().nodeNumerics.empty() && !w.action("applyExperiment").isVisible());
    }

    void aFindingInALoopLeadsToItsIteration()
    {
        const WindowFixture w;
        w.session().setEngine({.stepLimit = 200'000});
        w.open(endlessLogarithm());
        typeInput(w, "10");
        w.trigger("runChecks");
        QCOMPARE(w.snapshot().execution.step, 0);
        QCOMPARE(findings(w).size(), 2);
        QCOMPARE(findings(w)[0], "First non-finite value | 2:#0 LOG");
        VERIFY_CONTAINS(findings(w)[1], "Loop may never end");
        clickFirstFinding(w);
        // 10, 2.3, 0.83, -0.18, NaN
        QCOMPARE(w.snapshot().execution.frames.back().iteration, 3);
        QCOMPARE(w.selection().tensor(), (TensorId{2, 1}));
        QVERIFY(std::isnan(w.snapshot().computedValue({2, 1}).values<float>()[0]));
    }

    void theTargetDecidesAndNamesStayText()
    {
        ModelBuilder m;
        const int x = m.input({"<b>x</b>", kFloat, {1, 1}});
        const int weights = m.constant({"w", DataType::Int8, {1, 1}, {0.5F}}, Tensor::scalar<int8_t>(1).bytes());
        m.op(Op::FullyConnected, {x, weights}, {m.output({"y", kFloat, {1, 1}})});
        const WindowFixture w;
        w.open(m);
        w.panel("findings");
        QCOMPARE(findings(w), QStringList());
        w.find<QComboBox>("findingsTarget").setCurrentText("TFLite Micro");
        w.settle();
        VERIFY_CONTAINS(w.find<QTextBrowser>("findingDetails").toPlainText(), "no hybrid kernels");
        QCOMPARE(w.panel("findings").saveState().value("target").toString(), "tflm");
        typeInput(w, "nan");
        w.trigger("runChecks");
        VERIFY_CONTAINS(w.find<QTextBrowser>("findingDetails").toPlainText(), "'<b>x</b>'");
    }

    void operandsLeadUpstream()
    {
        const WindowFixture w;
        w.open(test::chainModel());
        typeInput(w, "0 7 0");
        w.selection().selectTensor({0, 3}, 1);
        w.press(Qt::Key_F4);
        VERIFY_CONTAINS(w.panel("explain").hint(), "not computed yet");
        w.press(Qt::Key_F5);
        w.selection().selectTensor({0, 3}, 1);
        w.panel("explain");
        VERIFY_CONTAINS(explanation(w), "sqrt(9)");
        VERIFY_CONTAINS(explanation(w), "equals the kernel's result, 3");
        clickLink(w, " [1]");
        QCOMPARE(w.selection().tensor(), (TensorId{0, 2}));
        QCOMPARE(w.selection().element(), 1);
        VERIFY_CONTAINS(explanation(w), "7 + 2");
        clickLink(w, " [1]");
        VERIFY_CONTAINS(explanation(w), "an input of the model");
    }

    void aConvolutionShowsItsArithmetic()
    {
        const WindowFixture w;
        w.openSample("shapes_int8.tflite");
        w.press(Qt::Key_F5);
        const TensorId stem{0, w.session().model()->at(NodeId{0, 0}).outputs[0]};
        const Shape& shape = w.session().model()->at(stem).shape;
        w.selection().selectTensor(stem, (shape[2] + 1) * shape[3]);
        w.panel("explain");
        for (const char* part : {"Accumulator", "Bias", "Multiplier", "Shift", "Zero point", "Clamp", "20 of 27",
                                 "equals the kernel's result"}) {
            VERIFY_CONTAINS(explanation(w), part);
        }
        clickLink(w, "Show more");
        VERIFY_CONTAINS(explanation(w), "Terms (27)");
    }
};

TENSORSTEP_TEST(DiagnosisPanelsTest)
#include "diagnosis_test.moc"
