#include "core/runtime/elements.h"
#include "tests/support/suite.h"
#include "tests/ui_support/window_fixture.h"
#include "ui/framework/panel/panel.h"

#include <QComboBox>
#include <QLabel>
#include <QSpinBox>
#include <QTest>
#include <QTextBrowser>

using namespace tensorstep;
using test::ModelBuilder;
using test::WindowFixture;

namespace {

QString noticesIn(const WindowFixture& w)
{
    return w.find<QLabel>("inputNotices").text();
}

QString inspected(const WindowFixture& w, int tensor)
{
    const ui::Panel& inspector = w.panel("inspector");
    w.selection().selectTensor({0, tensor});
    w.settle();
    return inspector.findChild<QTextBrowser*>()->toPlainText();
}

} // namespace

class OrdinaryFilesTest : public QObject {
    Q_OBJECT

private slots:
    void theFilterIsChosenAndNamed()
    {
        const WindowFixture w;
        ModelBuilder m;
        m.input({"image", DataType::UInt8, {1, 4, 4, 3}});
        w.open(m);
        w.panel("inputs");
        QImage dots(16, 16, QImage::Format_RGB32);
        dots.fill(Qt::black);
        dots.setPixel(2, 2, qRgb(200, 200, 200));
        QVERIFY(dots.save(w.path("dots.webp"), "WEBP", 100));
        w.drop(w.path("dots.webp"));
        VERIFY_CONTAINS(noticesIn(w), "antialiased");
        auto& filter = w.find<QComboBox>("inputFilter");
        QVERIFY(filter.isVisible());
        for (const auto& [name, level] : {std::pair("tf.image.resize", 50), std::pair("nearest", 200)}) {
            QTest::keyClick(&filter, Qt::Key_Down);
            w.settle();
            VERIFY_CONTAINS(noticesIn(w), name);
            QCOMPARE(integerAt(w.snapshot().inputs->values.at(0), 0), level);
        }
    }

    void soundIsResampledOnRequest()
    {
        const WindowFixture w;
        ModelBuilder m;
        m.input({"wave", DataType::Float32, {1, 160000}});
        w.open(m);
        w.panel("inputs");
        w.drop(test::sourcePath("resources/samples/three_tones.wav"));
        auto& rate = w.find<QSpinBox>("inputSampleRate");
        QVERIFY(rate.isVisible());
        rate.setValue(22050);
        w.settle();
        VERIFY_CONTAINS(noticesIn(w), "to 22050 Hz");
    }

    void aDroppedTextIsTokenized()
    {
        const WindowFixture w;
        ModelBuilder m;
        m.input({"mask", DataType::Int32, {1, 4}});
        m.input({"ids", DataType::Int32, {1, 4}});
        m.metadata("TFLITE_METADATA",
                   test::flatBufferFromJson("metadata",
                                            "{subgraph_metadata: [{input_process_units: [{options_type: "
                                            "BertTokenizerOptions, options: {vocab_file: [{name: 'v'}]}}]}]}"));
        w.open(
            test::saveBytes(w.path("bert.tflite"), test::withZip(m.bytes(), {{"v", "[PAD]\n[CLS]\n[SEP]\ngood\n"}})));
        w.drop(test::saveBytes(w.path("review.txt"), asBytes("Good\r\n")));
        QCOMPARE(w.snapshot().inputs->values.at(0), Tensor::of<int32_t>({1, 4}, {1, 1, 1, 0}));
        QCOMPARE(w.snapshot().inputs->values.at(1), Tensor::of<int32_t>({1, 4}, {1, 3, 2, 0}));
    }

    void theInspectorMarksCompressedAndCustomTensors()
    {
        const WindowFixture w;
        ModelBuilder m;
        m.constant({"w", DataType::Int8, {8}}, asBytes("\x0f"));
        m.rawBuffer("data: [3, 4]");
        m.metadata("COMPRESSION_METADATA",
                   test::flatBufferFromJson("compression",
                                            "{subgraphs: [{lut_tensors: [{value_buffer: 2, index_bitwidth: 1}]}]}"));
        w.open(m);
        VERIFY_CONTAINS(inspected(w, 0), "1-bit indices into the tables in buffer 2");

        w.drop(test::saveBytes(w.path("model.json"),
                               asBytes("{version: 3, subgraphs: [{tensors: [{type: INT8, quantization: {scale: [0.5], "
                                       "details_type: CustomQuantization, details: {}}}]}]}")));
        VERIFY_CONTAINS(inspected(w, 0), "custom, so the real values are not known");
    }
};

TENSORSTEP_TEST(OrdinaryFilesTest)
#include "ordinary_files_test.moc"
