#include "core/io/npz.h"
#include "core/runtime/elements.h"
#include "tests/support/suite.h"
#include "tests/ui_support/window_fixture.h"
#include "ui/framework/panel/panel.h"
#include "ui/framework/tensor_display/picture_view.h"
#include "ui/framework/widgets/plot.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSpinBox>
#include <QTest>
#include <QTreeWidget>

using namespace tensorstep;
using test::ModelBuilder;
using test::WindowFixture;

namespace {

QString picture(const QString& shape)
{
    return test::sourcePath("resources/samples/" + shape + ".png");
}

void choose(const WindowFixture& w, const QString& id, const QString& item)
{
    auto& choice = w.find<QComboBox>(id);
    require(choice.isVisible() && choice.findText(item) >= 0, "{} does not offer {}", id.toStdString(),
            item.toStdString());
    choice.setCurrentText(item);
    emit choice.activated(choice.currentIndex());
    w.settle();
}

void type(const WindowFixture& w, const QString& text)
{
    w.find<QPlainTextEdit>("inputText").setPlainText(text);
    w.find<QPushButton>("inputUseText").click();
    w.settle();
}

void enterShape(const WindowFixture& w, const QString& text)
{
    auto& shape = w.find<QLineEdit>("inputShape");
    shape.setText(text);
    QTest::keyClick(&shape, Qt::Key_Return);
    w.settle();
}

QString text(const WindowFixture& w, const QString& id)
{
    return w.find<QLabel>(id).text();
}

const ui::PictureView& pictureView(const WindowFixture& w, const QString& id)
{
    return dynamic_cast<ui::PictureView&>(w.find<QWidget>(id));
}

QStringList rows(const WindowFixture& w, const QString& id = "outputRows")
{
    const QAbstractItemModel& model = *w.find<QTreeWidget>(id).model();
    QStringList all;
    for (int row = 0; row < model.rowCount(); ++row) {
        all << test::rowText(model, row);
    }
    return all;
}

void clickRow(const WindowFixture& w, const QString& id, int row)
{
    const auto& list = w.find<QTreeWidget>(id);
    QTest::mouseClick(list.viewport(), Qt::LeftButton, {}, list.visualItemRect(list.topLevelItem(row)).center());
    w.settle();
}

Tensor input(const WindowFixture& w, int position = 0)
{
    return w.snapshot().inputs->values.at(position);
}

ModelBuilder twoSignatures()
{
    ModelBuilder m;
    const int a = m.input({"a", DataType::Float32, {2}});
    const int b = m.input({"<b>b</b>", DataType::Float32, {2}});
    m.op(Op::Add, {a, b}, {m.output({"sum", DataType::Float32, {2}})});
    m.signature("add");
    m.subgraph("second");
    const int level = m.input({"level", DataType::Int8, {2}, {0.5}});
    m.op(Op::Dequantize, {level}, {m.output({"real", DataType::Float32, {2}})});
    m.signature("widen");
    return m;
}

} // namespace

class InputsOutputsTest : public QObject {
    Q_OBJECT

private slots:
    void aDroppedPictureIsShownAndClassified()
    {
        const WindowFixture w;
        w.openSample("shapes_int8.tflite");
        w.panel("inputs");
        w.panel("outputs");
        QVERIFY(rows(w).isEmpty());
        VERIFY_CONTAINS(w.panel("outputs").hint(), "not computed yet");

        w.drop(picture("ring"));
        QCOMPARE(w.find<QPushButton>("inputFile").text(), "ring.png");
        const QImage seen = pictureView(w, "inputPicture").image();
        QCOMPARE(seen.size(), QSize(32, 32));
        QVERIFY(std::abs(seen.pixelColor(0, 0).blue() - 78) <= 1);
        VERIFY_CONTAINS(text(w, "inputSummary"), ", 0% clipped");
        VERIFY_CONTAINS(text(w, "inputNotices"), "the model's metadata");

        w.press(Qt::Key_F5);
        VERIFY_CONTAINS(rows(w).at(0), "4 | ring | 0.9");
        clickRow(w, "outputRows", 0);
        QCOMPARE(w.selection().element(), 4);
        w.session().restart();
        w.settle();
        QVERIFY(rows(w).isEmpty());
    }

    void imageOptionsChangeTheInput()
    {
        const WindowFixture w;
        w.openSample("shapes_int8.tflite");
        w.panel("inputs");
        QVERIFY(!w.find<QComboBox>("inputResize").isVisible());
        w.chooseFileWhenAsked(picture("ring"));
        choose(w, "inputKind", "File");
        const int64_t blue = integerAt(input(w), 2);
        choose(w, "inputColors", "BGR");
        QCOMPARE(integerAt(input(w), 0), blue);

        choose(w, "inputNormalization", "0..255");
        VERIFY_CONTAINS(text(w, "inputSummary"), "100% clipped");
        const ui::PlotContent& histogram = w.find<ui::Plot>("inputHistogram").content();
        QCOMPARE(histogram.markers.size(), 2U);
        QVERIFY(histogram.series.at(1).x.at(0) > histogram.markers[1].position);

        choose(w, "inputResize", "Resize the input");
        QCOMPARE(toString(input(w).shape()), "[1, 128, 128, 3]");
        choose(w, "inputLayout", "NCHW");
        VERIFY_CONTAINS(text(w, "inputProblem"), "in this layout");
        QCOMPARE(toString(input(w).shape()), "[1, 128, 128, 3]");
    }

    void typedValuesWaitForTheirShape()
    {
        const WindowFixture w;
        w.open(twoSignatures());
        w.panel("inputs");
        choose(w, "inputKind", "Ones");
        auto& list = w.find<QTreeView>("inputList");
        QCOMPARE(test::rowText(*list.model(), 0), "t0 a | Ones");
        QCOMPARE(test::rowText(*list.model(), 1), "t1 <b>b</b> | Random");
        QTest::keyClick(&list, Qt::Key_Down);
        w.settle();
        choose(w, "inputKind", "Typed");
        const Tensor before = input(w, 1);
        type(w, "1, 2, 3, 4");
        VERIFY_CONTAINS(text(w, "inputProblem"), "found 4 values");
        QCOMPARE(w.find<QLabel>("inputProblem").textFormat(), Qt::PlainText);
        QCOMPARE(input(w, 1), before);
        enterShape(w, "two");
        VERIFY_CONTAINS(text(w, "inputProblem"), "is not a shape");
        enterShape(w, "2x2");
        QCOMPARE(text(w, "inputProblem"), "");
        w.panel("outputs");
        w.press(Qt::Key_F5);
        QCOMPARE(rows(w).at(0), "3 | [1, 1] | 5");
    }

    void eachSignatureKeepsItsInputs()
    {
        const WindowFixture w;
        w.open(twoSignatures());
        w.panel("inputs");
        const Tensor seeded = input(w);
        w.find<QSpinBox>("inputSeed").setValue(7);
        w.settle();
        QVERIFY(input(w) != seeded);
        choose(w, "inputKind", "Zeros");

        choose(w, "inputSignature", "Signature widen");
        QCOMPARE(w.session().entry(), 1);
        choose(w, "inputKind", "Typed");
        type(w, "3 -4");
        QCOMPARE(input(w), Tensor::of<int8_t>({2}, {6, -8}));
        w.find<QCheckBox>("inputStored").click();
        w.settle();
        QCOMPARE(input(w), Tensor::of<int8_t>({2}, {3, -4}));

        choose(w, "inputSignature", "Signature add");
        QCOMPARE(w.find<QComboBox>("inputKind").currentText(), "Zeros");
        QCOMPARE(input(w), Tensor::zeros(DataType::Float32, {2}));
    }

    void anArchiveOffersItsArrays()
    {
        const WindowFixture w;
        w.open(twoSignatures());
        w.panel("inputs");
        const Tensor second = Tensor::of<float>({2}, {3, 4});
        writeNpz(w.path("takes.npz").toStdString(), {{"first", Tensor::of<float>({2}, {1, 2})}, {"second", second}});
        w.chooseFileWhenAsked(w.path("takes.npz"));
        w.find<QPushButton>("inputFile").click();
        w.settle();
        VERIFY_CONTAINS(text(w, "inputProblem"), "none of its 2 arrays");
        choose(w, "inputKey", "second");
        QCOMPARE(input(w), second);
    }

    void theTableNamesEveryPort()
    {
        const WindowFixture w;
        w.open(twoSignatures());
        w.trigger("showPortTable");
        QCOMPARE(rows(w, "outputTable"),
                 (QStringList{"input 0 | t0 | a | a | float32 2", "input 1 | t1 | <b>b</b> | <b>b</b> | float32 2",
                              "output 0 | t2 | sum | sum | float32 2"}));
        clickRow(w, "outputTable", 1);
        QCOMPARE(w.selection().tensor()->tensor, 1);
        w.panel("inputs");
        QCOMPARE(w.find<QTreeView>("inputList").currentIndex().row(), 1);
    }
};

TENSORSTEP_TEST(InputsOutputsTest)
#include "inputs_outputs_test.moc"
