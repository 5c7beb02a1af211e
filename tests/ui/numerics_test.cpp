#include "core/runtime/elements.h"
#include "tests/support/half_models.h"
#include "tests/support/suite.h"
#include "tests/ui_support/window_fixture.h"
#include "ui/framework/panel/panel.h"

#include <QComboBox>
#include <QLabel>
#include <QTextBrowser>
#include <QToolButton>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

void openOverflow(const WindowFixture& w)
{
    w.open(normalizingModel(1e-3F));
    w.session().useInputFile(saveBytes(w.path("x.csv"), asBytes(std::string_view("300,-400,20,1"))));
    w.settle();
}

} // namespace

class NumericsWindowTest : public QObject {
    Q_OBJECT

private slots:
    void theToolbarChoosesForSteppingAndExplain()
    {
        WindowFixture w;
        openOverflow(w);
        w.press(Qt::Key_F5);
        QCOMPARE(numberAt(w.snapshot().execution.slot({0, 2}).value, 1), 160000);
        w.trigger("numerics_fp16");
        QCOMPARE(w.find<QToolButton>("numerics").text(), "Numerics: Half (GPU)");
        w.press(Qt::Key_F5);
        QCOMPARE(numberAt(w.snapshot().execution.slot({0, 2}).value, 1), HUGE_VAL);
        w.selection().selectTensor({0, 2}, 1);
        VERIFY_CONTAINS(w.panel("explain").findChild<QTextBrowser*>()->toPlainText(),
                        "160000, rounded to half precision");

        w.restartApplication();
        w.open(w.path("model.tflite"));
        QVERIFY(w.action("numerics_fp16").isChecked());
    }

    void anEditUnderRealIsAStoredNumber()
    {
        ModelBuilder model;
        const int x = model.input({"x", DataType::Int8, {2}, {0.5F}});
        model.op(Op::Add, {x, x}, {model.output({"y", DataType::Int8, {2}, {0.25F}})});
        const WindowFixture w;
        w.open(model);
        w.session().useInputFile(saveBytes(w.path("x.csv"), asBytes(std::string_view("50.1,1.5"))));
        w.trigger("numerics_real");
        w.press(Qt::Key_F5);
        w.session().editElement({0, 1}, 1, Tensor::scalar(2.1F));
        w.settle();
        QCOMPARE(w.snapshot().execution.slot({0, 1}).value, Tensor::of<float>({2}, {100.2F, 2}));
        w.trigger("numerics_reference");
        w.press(Qt::Key_F5);
        QCOMPARE(w.snapshot().execution.slot({0, 1}).value, Tensor::of<int8_t>({2}, {127, 8}));
    }

    void compareNeedsNoSecondFile()
    {
        WindowFixture w;
        openOverflow(w);
        w.trigger("compareNumerics_fp16");
        VERIFY_CONTAINS(w.find<QLabel>("compareVerdict").text(), "The suspect is node 1 (SQUARE)");
        w.restartApplication();
        w.open(w.path("model.tflite"));
        w.panel("compare");
        VERIFY_CONTAINS(w.find<QLabel>("compareVerdict").text(), "with nodes 1, 2 in float32");
    }

    void theGpuTargetShowsItsExperiment()
    {
        const WindowFixture w;
        openOverflow(w);
        w.panel("findings");
        w.trigger("runChecks");
        w.find<QComboBox>("findingsTarget").setCurrentText("GPU delegate");
        w.settle();
        const QString details = w.find<QTextBrowser>("findingDetails").toPlainText();
        VERIFY_CONTAINS(details, "Overflow in half precision");
        VERIFY_CONTAINS(details, "Experiment: with nodes 1, 2 in float32");
    }
};

TENSORSTEP_TEST(NumericsWindowTest)
#include "numerics_test.moc"
