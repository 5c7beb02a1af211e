#include "ui/graph/export/export.h"

#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/sample_graphs.h"
#include "tests/support/suite.h"
#include "ui/graph/export/writers.h"
#include "ui/graph/view_settings.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QTest>
#include <QXmlStreamReader>

using namespace tensorstep;
using namespace tensorstep::test;
using namespace tensorstep::ui;

namespace {

/// Each is short enough to be shown whole.
const std::vector<std::pair<std::string, QString>> kHostileNames = {
    {"<script>alert(1)</script>", "<script>alert(1)</script>"},
    {"\"q\" 'q' \\ &amp; ]]>", "\"q\" 'q' \\ &amp; ]]>"},
    {"two\nlines", "two\\nlines"},
    {"=1+1", "=1+1"},
    {"\x1b[31mred", "\\x1b[31mred"},
    {"bad\xff\xc3", "bad\\xff\\xc3"},
};

ModelBuilder hostileModel()
{
    ModelBuilder m;
    std::vector<int> inputs;
    inputs.reserve(kHostileNames.size());
    for (const auto& [name, shown] : kHostileNames) {
        inputs.push_back(m.input({name, DataType::Float32, {1}}));
    }
    m.customOp("<img src=x onerror=\"y\">", inputs, {m.output({"not xml \xef\xbf\xbf", DataType::Float32, {1}})});
    return m;
}

struct Markup {
    QString error;
    QSet<QString> elements;
    QString text;
};

Markup parseMarkup(const QByteArray& source)
{
    Markup markup;
    QXmlStreamReader reader(source);
    while (!reader.atEnd()) {
        if (reader.readNext() == QXmlStreamReader::StartElement) {
            markup.elements << reader.name().toString();
        } else if (reader.isCharacters()) {
            markup.text += reader.text();
        }
    }
    markup.error = reader.hasError() ? reader.errorString() : QString();
    return markup;
}

} // namespace

class ExportTest : public QObject {
    Q_OBJECT

    QByteArray exported(const QString& model, const QString& name, const QStringList& options = {})
    {
        const ProgramResult result =
            runProgram(QStringList{"export", model, "--output", folder_.filePath(name)} + options);
        require(result.exitCode == 0, "export failed: {}", result.errors.toStdString());
        notices_ = result.errors;
        QFile file(folder_.filePath(name));
        return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
    }

    QString save(const ModelBuilder& model) const { return model.save(folder_.filePath("model.tflite")); }

    QTemporaryDir folder_;
    QString notices_;
    QString sample_ = sourcePath("resources/samples/shapes_int8.tflite");

private slots:
    void hostileNamesStayTextInMarkup()
    {
        const QString model = save(hostileModel());
        for (const QString name : {"graph.svg", "report.html"}) {
            const Markup markup = parseMarkup(exported(model, name));
            QCOMPARE(markup.error, QString());
            QVERIFY(!markup.elements.contains("script") && !markup.elements.contains("img"));
            QVERIFY(markup.text.contains("<img src=x"));
            for (const auto& [stored, shown] : kHostileNames) {
                QVERIFY2(markup.text.contains(shown), qPrintable(name + ": " + shown));
            }
        }
    }

    void hostileNamesStayTextInListings()
    {
        const QString model = save(hostileModel());
        const QJsonArray nodes = QJsonDocument::fromJson(exported(model, "graph.json"))["nodes"].toArray();
        for (int input = 0; input < std::ssize(kHostileNames); ++input) {
            QCOMPARE(nodes[input]["name"].toString(), kHostileNames[input].second);
        }
        const QByteArray dot = exported(model, "graph.dot");
        QVERIFY(dot.contains(R"(label="\"q\" 'q' \\ &amp;amp; ]]>  float32")"));
        QVERIFY(dot.contains(R"(label="two\\nlines)"));
        QVERIFY(!dot.contains('\x1b') && !dot.contains('\xff'));
        QVERIFY(exported(model, "graph.pdf").startsWith("%PDF"));
        QVERIFY(!QImage::fromData(exported(model, "graph.png")).isNull());
    }

    void jsonHasEveryNodeAndTheState()
    {
        GraphSketch sketch;
        const int weights = sketch.addNode(Op::Cast, {sketch.addConstant()});
        const int product = sketch.addNode(Op::Mul, {sketch.addInput("x"), weights});
        const QString model = save(builderOf(*sketch.finish({sketch.addNode(Op::Add, {product, product})})));
        const QJsonDocument json =
            QJsonDocument::fromJson(exported(model, "graph.json", {"--until", "2", "--overlay", "type"}));
        const QJsonArray nodes = json["nodes"].toArray();
        QCOMPARE(nodes.size(), 5);
        QVERIFY(nodes[0]["node"].isNull() && nodes[4]["node"].isNull());
        QCOMPARE(nodes[2]["state"].toString(), "done");
        QCOMPARE(nodes[3]["state"].toString(), "next");
        QCOMPARE(nodes[3]["overlay"]["text"].toString(), "float32");
        QCOMPARE(json["edges"].toArray().size(), 4);
    }

    void svgHasRealTextAndALegend()
    {
        const Markup markup = parseMarkup(exported(sample_, "graph.svg", {"--overlay", "saturation"}));
        for (const char* text : {"CONV_2D", "1×32×32×3", "Share saturated", "0 %"}) {
            QVERIFY2(markup.text.contains(text), text);
        }
        QVERIFY(!markup.elements.contains("image"));
    }

    void theReportExplainsNullRegistrations()
    {
        const QString model = sourcePath("resources/samples/flex_and_custom.tflite");
        const Markup markup = parseMarkup(exported(model, "report.html", {"--until", "end"}));
        QVERIFY(markup.text.contains("2 Flex") && markup.text.contains("node 5 (Mish)"));
        QVERIFY(markup.elements.contains("svg"));
    }

    void theReportHasTheFindingsOfARun()
    {
        ModelBuilder m;
        const int negative = m.tensor({"negative", DataType::Float32, {1}});
        m.op(Op::Sub, {m.input({"x", DataType::Float32, {1}}), m.constant("five", Tensor::of<float>({1}, {5}))},
             {negative});
        m.op(Op::Sqrt, {negative}, {m.output({"y", DataType::Float32, {1}})});
        const Markup markup = parseMarkup(exported(save(m), "report.html"));
        QVERIFY(markup.text.contains("a whole run on random inputs: 1 "));
        QVERIFY(markup.text.contains("node 1 (SQRT)"));
    }

    void everyStateHasItsOwnLook()
    {
        const ModelPtr model = skipGraph(2);
        const layout::ScenePtr scene = layOutSubgraph(model, 0, {});
        std::vector<Snapshot> snapshots(7, Snapshot{.model = model, .execution = {.frames = {Frame{}}, .step = 1}});
        // Of node 1: not run, next, done, stale, failed, calling, and done with a supplied value.
        for (const int index : {1, 2, 4, 5, 6}) {
            snapshots[index].execution.frames[0].next = index == 2 || index == 6 ? 2 : 1;
        }
        snapshots[3].stale =
            std::make_shared<std::map<int, std::vector<bool>>>(std::map<int, std::vector<bool>>{{0, {false, true}}});
        snapshots[4].stop = {.reason = StopReason::Error, .node = NodeId{0, 1}};
        snapshots[5].execution.frames.push_back({.subgraph = 1});
        snapshots[6].execution.frames[0].tensors.edit(2).dependsOnSupplied = true;
        std::vector<Decoration> looks;
        looks.reserve(snapshots.size() + 2);
        for (const Snapshot& snapshot : snapshots) {
            looks.push_back({std::make_shared<Snapshot>(snapshot)});
        }
        looks.push_back({.snapshot = looks[0].snapshot, .breakpoints = {{0, 1}}});
        looks.push_back(
            {looks[0].snapshot, std::make_shared<SupportTable>(SupportTable{{{}, {.runner = Runner::None}}})});

        // With every signal colour the same, only shapes are left to tell them apart.
        Theme plain = Theme::light();
        plain.done = plain.next = plain.warning = plain.error = plain.edited = Qt::black;
        std::vector<QImage> images;
        for (const Decoration& look : looks) {
            const QImage image =
                rasterize({scene, look, scene->rects[scene->graph.boxOfNode[1]].grown(22), {.theme = &plain}}).image;
            QVERIFY2(std::ranges::count(images, image) == 0, qPrintable(QString::number(images.size())));
            images.push_back(image);
        }
    }

    void aLongGraphIsScaledOrPagedButNeverCut()
    {
        const ModelPtr chain = skipGraph(700);
        const layout::Rect bounds = layOutSubgraph(chain, 0, {})->bounds;
        const QString model = save(builderOf(*chain));
        const QImage image = QImage::fromData(exported(model, "long.png"));
        QVERIFY(notices_.contains("scaled to"));
        QVERIFY(std::abs(image.height() / bounds.height() - image.width() / bounds.width()) < 0.01);
        QVERIFY(exported(model, "long.pdf").count("/Type /Page\n") > 1);
        QVERIFY(notices_.contains("pages"));
    }

    void aPictureFitsASlideOrAPage()
    {
        const QImage strip = QImage::fromData(exported(sample_, "strip.png"));
        const QImage slide = QImage::fromData(exported(sample_, "slide.png", {"--fit", "16:9", "--transparent"}));
        QVERIFY(std::abs(slide.width() * 9 - slide.height() * 16) < 32);
        QVERIFY(slide.height() < strip.height() / 2);
        QCOMPARE(slide.pixelColor(2, 2).alpha(), 0);
        QCOMPARE(slide.pixelColor(2, slide.height() - 3).alpha(), 0);
        QCOMPARE(strip.pixelColor(2, 2).alpha(), 255);
        const QImage page = QImage::fromData(exported(sample_, "page.png", {"--fit", "page"}));
        QVERIFY(std::abs(page.width() * 297.0 / 210 - page.height()) < 3);
    }

    void marksAndLegendCanBeLeftOut()
    {
        const QByteArray tick = Theme::light().done.name().toUtf8();
        const QByteArray full = exported(sample_, "full.svg", {"--overlay", "range"});
        QVERIFY(full.contains(tick));
        const QByteArray bare = exported(sample_, "bare.svg", {"--overlay", "range", "--no-marks"});
        QVERIFY(!bare.contains(tick) && bare.contains("…"));
        QVERIFY(exported(sample_, "keyed.svg").contains("Convolution"));
        QVERIFY(!exported(sample_, "plain.svg", {"--no-legend"}).contains("Convolution"));
    }

    void groupsAreDrawnButNotListedInJson()
    {
        const QString model = save(builderOf(*maskedBlocks(600)));
        QVERIFY(parseMarkup(exported(model, "top.svg", {"--group"})).text.contains("stage ×6"));
        const QString text = parseMarkup(exported(model, "block.svg", {"--expand", "block_31"})).text;
        QVERIFY(text.contains("block_39") && text.contains("stage_5") && !text.contains("block_55"));
        QCOMPARE(exported(model, "grouped.json", {"--expand", "block_31"}), exported(model, "plain.json"));
    }

    void aWideGraphTakesFewPages()
    {
        QCOMPARE(exported(save(builderOf(*fanGraph(1500))), "fan.pdf").count("/Type /Page\n"), 8);
        QVERIFY(notices_.contains("8 pages, scaled to"));
    }

    void tooLargeAnImageIsRefused()
    {
        const QString path = folder_.filePath("huge.png");
        const ProgramResult result = runProgram({"export", save(builderOf(*fanGraph(2000))), "--output", path});
        QCOMPARE(result.exitCode, 1);
        QVERIFY(result.errors.contains("SVG"));
        QVERIFY(!QFile::exists(path));
    }

    void wrongArgumentsAreRefused()
    {
        const QString path = folder_.filePath("x.svg");
        QCOMPARE(runProgram({"export", sample_, "--output", folder_.filePath("x.gif")}).exitCode, 2);
        QCOMPARE(runProgram({"export", sample_, "--output", path, "--overlay", "mood"}).exitCode, 2);
        QCOMPARE(runProgram({"export", sample_, "--output", path, "--until", "999"}).exitCode, 2);
        for (const char* shape : {"16", "16:0", "0:0", "a:b", "1:2:3", "-16:9"}) {
            QCOMPARE(runProgram({"export", sample_, "--output", path, QString("--fit=") + shape}).exitCode, 2);
        }
        QCOMPARE(runProgram({"export", sample_, "--output", folder_.filePath("x.json"), "--fit", "4:3"}).exitCode, 2);
        QCOMPARE(runProgram({"export", sample_, "--output", path, "--expand", "nothing"}).exitCode, 2);
        QCOMPARE(runProgram({"export", sample_, "--output", folder_.filePath("no/such/x.svg")}).exitCode, 1);
    }
};

TENSORSTEP_TEST(ExportTest)
#include "export_test.moc"
