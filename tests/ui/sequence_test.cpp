// Several invocations in the window: streams, the timeline, and signatures.

#include "core/runtime/elements.h"
#include "tests/support/sample_models.h"
#include "tests/support/suite.h"
#include "tests/ui_support/window_fixture.h"
#include "ui/framework/widgets/plot.h"

#include <QAbstractButton>
#include <QAction>
#include <QComboBox>
#include <QLabel>
#include <QSpinBox>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

struct Streaming : WindowFixture {
    ui::Plot& chart() const { return find<ui::Plot>("timelineChart"); }
    QString status() const { return find<QLabel>("status").text(); }

    void click(const QString& button) const
    {
        QTest::mouseClick(&find<QAbstractButton>(button), Qt::LeftButton);
        settle();
    }

    void choose(const QString& choice, int index) const
    {
        find<QComboBox>(choice).setCurrentIndex(index);
        emit find<QComboBox>(choice).activated(index);
        settle();
    }

    void type(const QString& number, int value) const
    {
        find<QSpinBox>(number).setValue(value);
        settle();
    }
};

} // namespace

class SequenceWindowTest : public QObject {
    Q_OBJECT

private slots:
    void sampleShowsItsTonesUnderTheWaveform()
    {
        const Streaming f;
        f.click("tone_detector");
        QCOMPARE(f.session().loaded().invocationCount(), 75);
        QVERIFY(!f.session().scenario().hasRandomInput());
        QVERIFY(f.chart().isVisible());
        const std::vector<ui::PlotSeries>& scores = f.chart().content().series;
        QCOMPARE(scores.size(), 3U);
        for (const auto& [tone, invocation] : {std::pair(0, 15), std::pair(1, 38), std::pair(2, 60)}) {
            QVERIFY(scores[tone].y.at(invocation) > 0.9 && scores[(tone + 1) % 3].y.at(invocation) < 0.1);
        }

        QTest::mouseClick(f.chart().surface(), Qt::LeftButton, {}, f.chart().pixelOf(38, 0.5));
        f.settle();
        VERIFY_CONTAINS(f.status(), "invocation 38 (0 to 74)");
        const int output = f.session().model()->signatures[0].outputs[0].tensor;
        QCOMPARE(numberAt(f.snapshot().computedValue({0, output}), 1), scores[1].y[38]);
    }

    void feedsBackBreaksResetsAndStepsAcross()
    {
        const Streaming f;
        f.open(leakyModel(1));
        f.session().setInputSources(0, {{0, {.kind = InputSource::Kind::Ones}}});
        f.panel("inputs");
        VERIFY_CONTAINS(f.status(), "random state");
        VERIFY_CONTAINS(f.find<QLabel>("inputStateOffer").text(), "state_out → ");
        f.click("inputFeedState");
        f.type("inputRepeat", 5);
        QCOMPARE(f.chart().content().series.at(0).y, (std::vector<double>{-1, -2, -3, -4, -5}));

        f.type("timelineInvocation", 3);
        f.trigger("resetAtInvocation");
        QCOMPARE(f.chart().content().series.at(0).y, (std::vector<double>{-1, -2, -3, -1, -2}));
        f.trigger("breakAtInvocation");
        f.trigger("restart");
        f.press(Qt::Key_F5);
        VERIFY_CONTAINS(f.status(), "Breakpoint, before #0 MUL · 0 of 3 nodes · invocation 3");
        f.press(Qt::Key_F10, Qt::ShiftModifier);
        QCOMPARE(f.snapshot().invocation, 2);
        QCOMPARE(numberAt(f.snapshot().computedValue({0, 5}), 0), 3.0);

        f.session().setWatches({{0, 3}});
        f.settle();
        f.choose("timelineProbe", 2);
        QCOMPARE(f.chart().content().series.at(0).y, (std::vector<double>{0, 1, 2, 0, 1}));
    }

    void inputsPanelStreamsALogWithAHop()
    {
        const Streaming f;
        f.open(recurrentModel());
        f.drop(saveBytes(f.path("log.csv"), asBytes("0\n0\n0\n0\n0\n0\n")));
        QCOMPARE(f.session().loaded().invocationCount(), 3);
        f.panel("inputs");
        f.type("inputHop", 1);
        QCOMPARE(f.session().loaded().invocationCount(), 5);

        f.panel("variables");
        f.trigger("variableHistory");
        VERIFY_CONTAINS(f.find<QComboBox>("timelineProbe").currentText(), "state");
        QCOMPARE(f.chart().content().series.at(1).y.at(1), 3.25);
    }

    void signatureAboveTheGraphIsTheOneThatRuns()
    {
        const Streaming f;
        f.open(twoSignatureModel());
        f.session().setInputSources(0, {{0, {.kind = InputSource::Kind::Text, .text = "1 -1"}}});
        f.press(Qt::Key_F5);
        f.choose("subgraphPicker", 1);
        f.panel("inputs");
        VERIFY_CONTAINS(f.find<QComboBox>("inputSignature").currentText(), "use");
        f.press(Qt::Key_F5);
        QCOMPARE(f.snapshot().entry, 1);
        QCOMPARE(numberAt(f.snapshot().computedValue({1, 1}), 1), -1.0);
    }

    void runToHereStaysInTheIteration()
    {
        const Streaming f;
        f.open(nestedLoopModel(1, 600));
        f.session().setBreakpoints({{.node = NodeId{4, 1}, .hitCount = 501}});
        f.press(Qt::Key_F5);
        QCOMPARE(f.snapshot().execution.frames.back().iteration, 500);
        f.session().goBefore({4, 0});
        f.settle();
        QCOMPARE(f.snapshot().nextNode(), (NodeId{4, 0}));
        QCOMPARE(f.snapshot().execution.frames.back().iteration, 500);
        f.press(Qt::Key_F10);
        f.session().goAfter({4, 0});
        f.settle();
        QCOMPARE(f.snapshot().execution.frames.back().iteration, 500);
    }
};

TENSORSTEP_TEST(SequenceWindowTest)
#include "sequence_test.moc"
