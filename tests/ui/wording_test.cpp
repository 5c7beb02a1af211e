// Whether the window says what things are, and the same in every panel.

#include "core/base/nested_text.h"
#include "tests/support/program.h"
#include "tests/support/sample_models.h"
#include "tests/support/suite.h"
#include "tests/ui_support/window_fixture.h"
#include "ui/framework/panel/details_view.h"
#include "ui/framework/tensor_display/image_canvas.h"
#include "ui/framework/tensor_display/picture_view.h"
#include "ui/framework/theme/theme.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/plot.h"

#include <QCheckBox>
#include <QLabel>
#include <QListWidget>
#include <QMenu>
#include <QMenuBar>
#include <QPushButton>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

QString pageOf(const WindowFixture& f)
{
    f.settle();
    return f.find<QTextBrowser>("inspectorText").toPlainText();
}

/// Tensors: x 0, axes 1, mean 2, weights 3, y 4, which the signature calls "score".
ModelBuilder convertedModel()
{
    ModelBuilder m;
    const int x = m.input({"serving_default_x:0", DataType::Float32, {1, 2, 2}});
    const int axes = m.constant("axes", Tensor::of<int32_t>({1}, {2}));
    const int mean = m.tensor({"net/pool/Mean;net/pool/Fused", DataType::Float32, {1, 2}});
    const int weights = m.constant("weights", Tensor::of<float>({1, 2}, {0.5, -1}));
    m.op(Op::Mean, {x, axes}, {mean}, "keep_dims: false");
    m.op(Op::FullyConnected, {mean, weights, -1}, {m.output({"PartitionedCall:0", DataType::Float32, {1, 1}})},
         "keep_num_dims: false");
    m.modelFields(R"(signature_defs: [{signature_key: "serve", inputs: [{name: "x", tensor_index: 0}],
                                       outputs: [{name: "score", tensor_index: 4}]}])");
    return m;
}

} // namespace

class WordingTest : public QObject {
    Q_OBJECT

private slots:
    void nodesShowTheirLayerAndSmallConstants()
    {
        const WindowFixture f;
        f.open(convertedModel());
        f.selection().selectNode({0, 0});
        VERIFY_CONTAINS(pageOf(f), "net/pool/Mean\n");
        VERIFY_CONTAINS(pageOf(f), "axes\n[2]\nt1 int32, 1 value");
        f.session().edit({0, 1}, Tensor::of<int32_t>({1}, {1}));
        VERIFY_CONTAINS(pageOf(f), "axes\n[1]\n");
        f.selection().selectNode({0, 1});
        VERIFY_CONTAINS(pageOf(f), "quantized_bias_type\nnot set");
        VERIFY_CONTAINS(pageOf(f), "keep_num_dims\nfalse");
    }

    void theGraphNestsValuesAndLeavesOutUnsetOptions()
    {
        const auto number = [](int64_t i) { return std::to_string(i); };
        QCOMPARE(nestedText({}, number), "0");
        QCOMPARE(nestedText({0}, number), "[]");
        QCOMPARE(nestedText({1, 1, 2}, number), "[0, 1]");
        QCOMPARE(nestedText({2, 1}, number), "[[0], [1]]");
        QCOMPARE(nestedText({3, 2}, number), "[[0, 1], [2, 3], [4, 5]]");

        const WindowFixture f;
        const QString model = convertedModel().save(f.path("model.tflite"));
        QCOMPARE(runProgram({"export", model, "--options", "--output", f.path("graph.svg")}).exitCode, 0);
        QFile picture(f.path("graph.svg"));
        QVERIFY(picture.open(QIODevice::ReadOnly));
        const QByteArray text = picture.readAll();
        QVERIFY(text.contains("keep_num_dims") && !text.contains("quantized_bias_type"));
    }

    void portsGoByTheirSignaturesNames()
    {
        const WindowFixture f;
        f.open(convertedModel());
        QVERIFY(pageOf(f).contains("score") && !pageOf(f).contains("PartitionedCall"));
        f.selection().selectTensor({0, 4});
        VERIFY_CONTAINS(pageOf(f), "\nscore\n");
        VERIFY_CONTAINS(pageOf(f), "stored name\nPartitionedCall:0");
        VERIFY_CONTAINS(f.panel("values").hint(), "· score");
        VERIFY_CONTAINS(runProgram({"info", f.path("model.tflite")}).output, "output  'score' (tensor 4");
        VERIFY_CONTAINS(runProgram({"run", f.path("model.tflite")}).output, "Output 0 'score': tensor 4");
    }

    void whatIsNotComputedOffersToRunThere()
    {
        const WindowFixture f;
        f.open(chainModel());
        f.selection().selectTensor({0, 3});
        f.panel("values");
        auto& button = f.find<QPushButton>("valuesRunThere");
        QCOMPARE(button.text(), "Run Through #1 SQRT");
        QTest::mouseClick(&button, Qt::LeftButton);
        QCOMPARE(f.panel("values").hint(), "");
        QCOMPARE(f.snapshot().lastDoneNode(), (NodeId{0, 1}));
        QCOMPARE(f.selection().place(), (ui::Place{0, {}, TensorId{0, 3}}));

        f.selection().selectTensor({0, 4});
        VERIFY_CONTAINS(pageOf(f), "Not computed yet");
        f.find<ui::DetailsView>("inspectorText").follow(QUrl("command:runThere"));
        VERIFY_CONTAINS(pageOf(f), "values\n[");
    }

    void outputsOfferToRun()
    {
        const WindowFixture f;
        f.open(chainModel());
        VERIFY_CONTAINS(f.panel("outputs").hint(), "not computed yet");
        QTest::mouseClick(&f.find<QPushButton>("outputsRunThere"), Qt::LeftButton);
        QCOMPARE(f.panel("outputs").hint(), "");
        QCOMPARE(f.snapshot().lastDoneNode(), (NodeId{0, 2}));
    }

    void noRunIsOfferedPastANodeThatCannotRun()
    {
        const WindowFixture f;
        f.open(chainWithNullModel());
        f.press(Qt::Key_F5);
        f.selection().selectTensor({0, 4});
        VERIFY_CONTAINS(f.panel("values").hint(), "Not computed yet");
        QVERIFY(!f.find<QPushButton>("valuesRunThere").isVisible());
    }

    void theNodePanelFollowsTheSelection()
    {
        const WindowFixture f;
        f.open(chainModel());
        f.press(Qt::Key_F5);
        f.selection().selectNode({0, 1});
        f.selection().selectTensor({0, 2});
        f.panel("node");
        QCOMPARE(f.find<QLabel>("currentNode").text(), "#1 SQRT · done");
    }

    void anInputHasOneLook()
    {
        const WindowFixture f;
        ModelBuilder m;
        const int x = m.input({"x", DataType::Float32, {1, 8, 8, 3}});
        m.op(Op::Neg, {x}, {m.output({"y", DataType::Float32, {1, 8, 8, 3}})});
        f.open(m);
        const QColor orange(200, 120, 40);
        QImage plain(8, 8, QImage::Format_RGB32);
        plain.fill(orange);
        QVERIFY(plain.save(f.path("orange.png")));
        InputSource source{.kind = InputSource::Kind::File, .path = f.path("orange.png").toStdString()};
        source.image.normalization = ImageNormalization::ImageNet;
        f.session().setInputSources(0, {{0, source}});
        f.press(Qt::Key_F10);
        f.selection().selectTensor({0, 0});
        f.panel("inputs");
        const auto middleOf = [](const QImage& image) { return image.pixelColor(image.rect().center()); };
        QCOMPARE(middleOf(dynamic_cast<ui::PictureView&>(f.find<QWidget>("inputPicture")).image()), orange);
        QCOMPARE(middleOf(dynamic_cast<ui::ImageCanvas&>(f.find<QWidget>("imageCanvas")).toImage()), orange);
        QCOMPARE(middleOf(f.find<QListWidget>("currentOperands").item(0)->icon().pixmap(72).toImage()), orange);

        f.panel("outputs");
        QVERIFY(!f.find<QLabel>("outputNote").text().contains("a guess"));
        source.image.normalization = ImageNormalization::Auto;
        f.session().setInputSources(0, {{0, source}});
        f.settle();
        f.press(Qt::Key_F5);
        VERIFY_CONTAINS(f.find<QLabel>("outputNote").text(), "scaled to 0..1, which is a guess");
    }

    void featureMapsAreNumberedAndClassesCounted()
    {
        const Shape shape{1, 8, 8, 6};
        const ui::ImageLayout layout(shape, ui::usualArrangement(shape, ui::TensorRole::Computed), {300, 200});
        const std::vector<ui::ImageLayout::Tile> tiles = layout.tilesIn({{}, layout.size()});
        QCOMPARE(tiles.size(), 6U);
        QCOMPARE(tiles[4].label, "4");
        QCOMPARE(*layout.elementAt(tiles[4].box.center()) % 6, 4);
        QCOMPARE(layout.tilesIn(tiles[4].box.adjusted(1, 1, -1, -1)).size(), 1U);

        const WindowFixture f;
        f.open(chainModel());
        f.press(Qt::Key_F10);
        QVERIFY(f.find<ui::Plot>("imagePlot").content().countsX);
    }

    void aStreamOfOneFrameOpensNoTimeline()
    {
        const WindowFixture f;
        f.open(leakyModel(1));
        const auto stream = [&](const QString& name, std::string_view rows) {
            const std::string path = saveBytes(f.path(name), asBytes(rows)).toStdString();
            f.session().setInputSources(0, {{0, {.kind = InputSource::Kind::Stream, .path = path}}});
            f.settle();
        };
        stream("one.csv", "1,2\n");
        QVERIFY(f.session().scenario().isSequence() && !f.window().panel("timeline")->isOnScreen());
        stream("two.csv", "1,2\n3,4\n");
        QVERIFY(f.window().panel("timeline")->isOnScreen());
    }

    void menusAgreeOnKeysAndCapitals()
    {
        const WindowFixture f;
        f.open(chainModel());
        const QStringList small{"a",  "an", "and", "as", "at",  "by", "for", "from",
                                "in", "of", "on",  "or", "the", "to", "with"};
        QStringList faults;
        for (const QMenu* menu : ui::menusUnder(*f.window().menuBar())) {
            QStringList keys;
            for (const QAction* action : menu->actions()) {
                const QString text = action->text().section('\t', 0, 0);
                const QKeySequence printed = action->text().endsWith('\t') ? QKeySequence() : action->shortcut();
                for (const QKeySequence& key : {printed, QKeySequence::mnemonic(text)}) {
                    if (!key.isEmpty() && keys.contains(key.toString())) {
                        faults << text + " repeats " + key.toString();
                    }
                    keys << key.toString();
                }
                for (const QString& word : QString(text).remove('&').split(' ', Qt::SkipEmptyParts)) {
                    if (word[0].isLower() && !small.contains(word) && !word.contains(".tflite")) {
                        faults << text + " lacks a capital";
                    }
                }
            }
        }
        QCOMPARE(faults.join("; "), "");
    }

    void anUntickedBoxShowsInTheDark()
    {
        ui::applyTheme(ui::ThemeMode::Dark);
        QCheckBox box;
        const QImage shown = box.grab().toImage();
        int lightest = 0;
        for (int x = 0; x < shown.width(); ++x) {
            lightest = std::max(lightest, qGray(shown.pixel(x, shown.height() / 2)));
        }
        QVERIFY(lightest > qGray(ui::theme().window.rgb()) + 80);
    }

    void librariesKeepQuiet()
    {
        const WindowFixture f;
        QFile sample(sourcePath("resources/samples/cross.png"));
        QVERIFY(sample.open(QIODevice::ReadOnly));
        // After the header, a comment with a wrong checksum, on which libpng remarks.
        const QByteArray flawed = sample.readAll().insert(33, QByteArray("\0\0\0\3tEXta\0b\0\0\0\0", 15));
        const QString picture = saveBytes(f.path("flawed.png"), asBytes(flawed.toStdString()));
        const QStringList arguments{"run", sourcePath("resources/samples/shapes_float.tflite"), "--input", picture};
        VERIFY_CONTAINS(runProgram(arguments, "export QT_LOGGING_RULES= QT_FORCE_STDERR_LOGGING=1").errors, "libpng");
        const ProgramResult result = runProgram(arguments, "unset QT_LOGGING_RULES");
        QVERIFY(result.exitCode == 0 && !result.errors.contains("libpng"));
    }
};

TENSORSTEP_TEST(WordingTest)
#include "wording_test.moc"
