// The views of a tensor and of the file, driven as a user would.

#include "core/base/complex_types.h"
#include "core/io/npy.h"
#include "core/io/npz.h"
#include "core/runtime/elements.h"
#include "tests/support/suite.h"
#include "tests/ui_support/window_fixture.h"
#include "ui/framework/byte_display/hex_view.h"
#include "ui/framework/tensor_display/image_canvas.h"
#include "ui/framework/widgets/plot.h"
#include "ui/panels/image/range_bar.h"
#include "ui/panels/values/value_grid.h"

#include <QAbstractItemModelTester>
#include <QClipboard>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QProgressDialog>
#include <QPushButton>
#include <QScrollBar>
#include <QSignalSpy>
#include <QTextBrowser>
#include <QTreeView>

#include <cmath>
#include <numeric>

using namespace tensorstep;
using namespace tensorstep::test;
using Mark = ui::ValueGrid::Mark;

namespace {

/// Shows a tensor in a panel, and returns one of the panel's widgets.
template <class T>
T& view(const WindowFixture& f, const QString& panel, const QString& widget, int tensor)
{
    f.selection().selectTensor({0, tensor});
    f.panel(panel);
    return dynamic_cast<T&>(f.find<QWidget>(widget));
}

ui::ValueGrid& grid(const WindowFixture& f, int tensor)
{
    return view<ui::ValueGrid>(f, "values", "valueGrid", tensor);
}

ui::ImageCanvas& canvas(const WindowFixture& f, int tensor)
{
    return view<ui::ImageCanvas>(f, "image", "imageCanvas", tensor);
}

QString label(const WindowFixture& f, const QString& id)
{
    return f.find<QLabel>(id).text();
}

void click(const WindowFixture& f, QWidget* widget, QPointF at, Qt::KeyboardModifiers keys = {})
{
    QTest::mouseClick(widget, Qt::LeftButton, keys, at.toPoint());
    f.settle();
}

void drag(const WindowFixture& f, QWidget* widget, QPoint from, QPoint to)
{
    QTest::mousePress(widget, Qt::LeftButton, {}, from);
    QTest::mouseMove(widget, to);
    QTest::mouseRelease(widget, Qt::LeftButton, {}, to);
    f.settle();
}

void choose(const WindowFixture& f, const QString& id, int index)
{
    auto& choice = f.find<QComboBox>(id);
    choice.setCurrentIndex(index);
    emit choice.activated(index);
    f.settle();
}

void enter(const WindowFixture& f, const QString& id, const QString& text)
{
    auto& field = f.find<QLineEdit>(id);
    field.selectAll();
    QTest::keyClicks(&field, text);
    QTest::keyClick(&field, Qt::Key_Return);
    f.settle();
}

void edit(const WindowFixture& f, ui::ValueGrid& table, ui::Cell cell, const QString& text)
{
    click(f, table.viewport(), table.boxOf(cell).center());
    f.press(Qt::Key_F2);
    enter(f, "valueEditor", text);
}

Tensor ramp(const Shape& shape)
{
    Tensor value = Tensor::uninitialized(DataType::Float32, shape);
    std::iota(value.mutableValues<float>().begin(), value.mutableValues<float>().end(), 0.0F);
    return value;
}

ModelBuilder holding(const Tensor& value)
{
    ModelBuilder m;
    m.markOutput(m.constant("value", value));
    return m;
}

/// t2 = t0 + t1, and t3 = -t2.
ModelBuilder sum()
{
    ModelBuilder m;
    m.constant("a", Tensor::of<float>({3}, {0.896099F, 2, 3}));
    m.constant("b", Tensor::of<float>({3}, {10, 20, 30}));
    m.op(Op::Add, {0, 1}, {m.tensor({"sum", DataType::Float32, {3}})});
    m.op(Op::Neg, {2}, {m.output({"y", DataType::Float32, {3}})});
    return m;
}

ModelBuilder oddTypes()
{
    using Bytes = std::vector<uint8_t>;
    ModelBuilder m;
    m.constant({"int4", DataType::Int4, {3}}, Bytes{0x8f, 0x07});
    m.constant({"int2", DataType::Int2, {4}}, Bytes{0b11100100});
    m.constant({"half", DataType::Float16, {1}}, Bytes{0x00, 0x3e});
    m.constant({"brain", DataType::BFloat16, {}}, Bytes{0x20, 0xc0});
    m.constant("<b>words</b>", Tensor::ofStrings({3}, std::vector<std::string>{"=1+1", "", "a\nb"}));
    m.constant("complex", Tensor::of<Complex64>({1}, {{1, -2}}));
    m.constant({.name = "blocks",
                .type = DataType::Int8,
                .shape = {4},
                .fields = "quantization: {details_type: BlockwiseQuantization,"
                          "details: {scales: 7, zero_points: -1, block_size: 2}}"},
               Bytes{1, 2, 3, 4});
    m.constant("scales", Tensor::of<float>({2}, {0.5, 10}));
    m.constant({.name = "sparse",
                .type = DataType::Int8,
                .shape = {5},
                .fields = "sparsity: {traversal_order: [0], dim_metadata: [{format: SPARSE_CSR,"
                          "array_segments_type: Uint8Vector, array_segments: {values: [0, 2]},"
                          "array_indices_type: Uint8Vector, array_indices: {values: [1, 4]}}]}"},
               Bytes{7, 9});
    m.markOutput(m.constant("flags", Tensor::of<bool>({2}, {true, false})));
    return m;
}

} // namespace

class TensorViewsTest : public QObject {
    Q_OBJECT

private slots:
    void steppingShowsFeatureMapsAndKeepsTheSettings()
    {
        const WindowFixture f;
        f.openSample("shapes_int8.tflite");
        VERIFY_CONTAINS(f.panel("image").hint(), "Select a tensor");
        f.drop(sourcePath("resources/samples/ring.png"));
        const ui::ImageCanvas& image = canvas(f, 0);
        QCOMPARE(image.picture().layout.colourStride(), 1);
        choose(f, "imageColours", 3);
        for (int node = 0; node < 2; ++node) {
            f.press(Qt::Key_F10);
            const int output = f.session().model()->at(NodeId{0, node}).outputs[0];
            QVERIFY(label(f, "imageTitle").startsWith(QString("t%1 · int8").arg(output)));
            QVERIFY(image.picture().numbers.value().isSameAs(f.snapshot().computedValue({0, output})));
            QVERIFY(!image.boxOf(0)->intersects(*image.boxOf(1)));
            QVERIFY(image.toImage().allGray());
        }
        f.selection().selectNode({0, 5});
        for (const char* panel : {"image", "values", "histogram", "bytes"}) {
            VERIFY_CONTAINS(f.panel(panel).hint(), "Not computed yet: #5");
        }
    }

    void imageLinksElementsAndMarksNan()
    {
        const WindowFixture f;
        Tensor value = ramp({1, 4, 5, 6});
        setNumber(value, 7, std::nan(""));
        f.open(holding(value));
        ui::ImageCanvas& image = canvas(f, 0);
        QCOMPARE(image.grab().toImage().pixel(image.boxOf(7)->center().toPoint()), ui::ColourScale::kNonFinite);
        click(f, &image, image.boxOf(63)->center());
        QCOMPARE(f.selection().element(), 63);
        QCOMPARE(label(f, "imageReadout"), "[0, 2, 0, 3] = 63");
        f.press(Qt::Key_Right);
        QCOMPARE(f.selection().element(), 69);

        choose(f, "imageMode", 3);
        QVERIFY(image.boxOf(69) && !image.boxOf(70));
        f.selection().selectElement(70);
        f.settle();
        QVERIFY(image.boxOf(70) && !image.boxOf(69));
        choose(f, "imageSliceColumns", 3);
        QCOMPARE(image.picture().layout.size(), QSizeF(6, 4));
        const double fitted = image.boxOf(70)->width();
        f.trigger("imageZoomIn");
        QVERIFY(image.boxOf(70)->width() > fitted);

        f.chooseFileWhenAsked(f.path("image.png"));
        f.trigger("exportImage");
        QTRY_COMPARE(QImage(f.path("image.png")).size(), QSize(6, 4) * 171);
    }

    void everyElementHasOnePlaceInAPicture()
    {
        for (const Shape& shape : std::vector<Shape>{{2, 3, 4, 5}, {1, 3, 8, 8}, {7, 1, 1, 40}, {2, 3, 2, 4, 5}}) {
            const Tensor value = ramp(shape);
            const ui::ImageLayout layout(shape, ui::usualArrangement(shape, ui::TensorRole::Computed), {700, 180});
            for (int64_t element = 0; element < value.count(); ++element) {
                QCOMPARE(layout.elementAt(layout.cellOf(element)->center()), element);
            }
            const QImage thumbnail = ui::renderThumbnail(value, {}, {64, 48});
            QVERIFY(thumbnail.width() == 64 || thumbnail.height() == 48);
        }
    }

    void aGreyInputLooksGrey()
    {
        const Tensor value = ramp({1, 20, 20, 1});
        QVERIFY(ui::renderThumbnail(value, {}, {40, 40}, ui::TensorRole::Input).allGray());
        QVERIFY(!ui::renderThumbnail(value, {}, {40, 40}, ui::TensorRole::Computed).allGray());
    }

    void aLargeImageArrivesFromTheBackground()
    {
        const WindowFixture f;
        ModelBuilder m;
        m.input({"x", DataType::Float32, {3000, 3000}});
        f.open(m);
        f.session().setInputSources(0, {{0, {.kind = InputSource::Kind::Ones}}});
        f.press(Qt::Key_F5);
        ui::ImageCanvas& image = canvas(f, 0);
        QCOMPARE(image.grab().toImage().pixel(image.rect().center()), image.picture().scale.colourOf(1));
        f.panel("histogram");
        VERIFY_CONTAINS(f.find<QTextBrowser>("statistics").toPlainText(), "9,000,000");
    }

    void aLongLineKeepsItsPeak()
    {
        const WindowFixture f;
        Tensor value = Tensor::zeros(DataType::Int8, {1, 20'000});
        setNumber(value, 12'346, 9);
        f.open(holding(value));
        auto& plot = view<ui::Plot>(f, "image", "imagePlot", 0);
        const ui::PlotSeries& line = plot.content().series.at(0);
        QCOMPARE(line.x[std::ranges::max_element(line.y) - line.y.begin()], 12'346.0);
        click(f, plot.surface(), plot.pixelOf(5'000, 4));
        QVERIFY(std::abs(f.selection().element().value() - 5'000) < 50);
    }

    void histogramHasStatisticsAndSetsTheImagesRange()
    {
        WindowFixture f;
        f.open(holding(ramp({10, 10})));
        auto& plot = view<ui::Plot>(f, "histogram", "histogramPlot", 0);
        VERIFY_CONTAINS(f.find<QTextBrowser>("statistics").toPlainText().simplified(), "Min 0 Max 99 Mean 49.5");
        drag(f, plot.surface(), plot.pixelOf(99, 2), plot.pixelOf(50, 2));
        const ui::ImageCanvas& image = canvas(f, 0);
        QVERIFY(std::abs(image.picture().scale.range().high - 50) < 1);
        auto& bar = view<ui::RangeBar>(f, "image", "imageRange", 0);
        drag(f, &bar, QPointF(20, bar.heightOf(0)).toPoint(), QPointF(20, bar.heightOf(20)).toPoint());
        QVERIFY(std::abs(plot.content().markers.at(0).position - 20) < 2);

        f.panel("histogram");
        choose(f, "histogramChart", 1);
        QCOMPARE(plot.content().boxes.at(3).area.top(), 30.0);
        f.chooseFileWhenAsked(f.path("chart.png"));
        f.trigger("exportHistogram");
        QTRY_VERIFY(!QImage(f.path("chart.png")).isNull());

        f.restartApplication();
        f.open(f.path("model.tflite"));
        QCOMPARE(f.find<QComboBox>("histogramChart").currentIndex(), 1);
        QVERIFY(std::abs(canvas(f, 0).picture().scale.range().high - 50) < 1);
    }

    void quantizedValuesAreRealOrStoredAndClippingIsMarked()
    {
        const WindowFixture f;
        ModelBuilder m;
        m.constant("x", Tensor::of<float>({3}, {1.5, 500, -2}));
        m.constant({"w", DataType::Int8, {2, 1}, {0.25F, 4}}, std::vector<uint8_t>{2, 3});
        m.op(Op::Quantize, {0}, {m.output({"q", DataType::Int8, {3}, {0.5F}, {10}})});
        f.open(m);
        f.press(Qt::Key_F5);
        ui::ValueGrid& table = grid(f, 2);
        QCOMPARE(table.selectedText(), "1.5\t58.5\t-2");
        QCOMPARE(table.markAt({0, 0}), Mark::None);
        QCOMPARE(table.markAt({0, 1}), Mark::Clipped);
        edit(f, table, {0, 0}, "100");
        VERIFY_CONTAINS(f.message(), "its quantization reaches from -69 to 58.5");
        edit(f, table, {0, 0}, "3.1");
        choose(f, "valueNumbers", 1);
        QCOMPARE(table.textAt({0, 0}), "16");
        const auto& plot = view<ui::Plot>(f, "histogram", "histogramPlot", 1);
        choose(f, "histogramChart", 2);
        QCOMPARE(plot.content().series.at(0).y, (std::vector{0.25, 4.0}));
    }

    void tableSlicesAnyRankAndCopies()
    {
        const WindowFixture f;
        f.open(holding(ramp({2, 3, 2, 4, 5})));
        ui::ValueGrid& table = grid(f, 0);
        QCOMPARE(table.table().rows(), 48);
        QCOMPARE(table.table().rowLabel(47), "1, 2, 1, 3");
        choose(f, "valueSliceColumns", 3);
        QCOMPARE(table.textAt({6, 2}), "31");
        choose(f, "valueSliceRows", 2);
        f.selection().selectElement(239);
        f.settle();
        QCOMPARE(table.selectedText(), "239");
        click(f, table.viewport(), table.boxOf({1, 2}).center(), Qt::ShiftModifier);
        f.press(Qt::Key_C, Qt::ControlModifier);
        QCOMPARE(QApplication::clipboard()->text(), "194\t199\n234\t239");
        QCOMPARE(f.selection().element(), 194);
        const QSignalSpy requested(&f.session(), &ui::Session::panelRequested);
        f.trigger("explainValue");
        QCOMPARE(requested.at(0).at(0).toString(), "explain");
    }

    void everyTypeIsReadableAndEditable()
    {
        const WindowFixture f;
        f.open(oddTypes());
        const QStringList expected{"-1\t-8\t7", "0\t1\t-2\t-1",   "1.5",     "-2.5",          "'=1+1\n\na\\nb",
                                   "1-2i",      "0.5\t1\t30\t40", "0.5\t10", "0\t7\t0\t0\t9", "true\tfalse"};
        for (int tensor = 0; tensor < expected.size(); ++tensor) {
            QCOMPARE(grid(f, tensor).selectedText(), expected[tensor]);
            for (const char* panel : {"image", "histogram", "bytes"}) {
                QCOMPARE(f.panel(panel).hint().isEmpty(), tensor != 4 || panel == QString("bytes"));
            }
        }
        ui::ValueGrid& table = grid(f, 8);
        choose(f, "valueStorage", 1);
        QCOMPARE(table.selectedText(), "7\t9");
        const std::map<int, QString> typed{{0, "-3"}, {2, "0.25"}, {4, "longer"}, {5, "-0.5+3i"}, {9, "false"}};
        for (const auto& [tensor, text] : typed) {
            edit(f, grid(f, tensor), {}, text);
            QCOMPARE(table.textAt({}), text);
        }
        edit(f, grid(f, 0), {}, "8");
        VERIFY_CONTAINS(f.message(), "tensor 0 'int4' cannot become '8': int4 holds whole numbers from -8 to 7");
        QCOMPARE(table.textAt({0, 1}), "-8");
    }

    void editsAreMarkedUsedAndUndone()
    {
        const WindowFixture f;
        f.open(sum());
        f.press(Qt::Key_F10);
        ui::ValueGrid& table = grid(f, 2);
        edit(f, table, {0, 1}, "nan");
        QCOMPARE(table.markAt({0, 1}), Mark::Edited);
        QCOMPARE(table.markAt({0, 2}), Mark::None);
        VERIFY_CONTAINS(label(f, "valuesTitle"), "edited");
        f.press(Qt::Key_F5);
        QCOMPARE(grid(f, 3).markAt({0, 1}), Mark::NonFinite);
        f.trigger("undoEdit");

        writeNpy(f.path("b.npy").toStdString(), Tensor::of<double>({3}, {10, 20, 70}));
        grid(f, 1);
        f.chooseFileWhenAsked(f.path("b.npy"));
        f.trigger("replaceTensor");
        VERIFY_CONTAINS(f.message(), "float64");
        QCOMPARE(grid(f, 1).markAt({0, 1}), Mark::None);
        QCOMPARE(table.markAt({0, 2}), Mark::Edited);
        f.press(Qt::Key_F5);
        QCOMPARE(grid(f, 3).textAt({0, 2}), "-73");
    }

    void savesATensorAndAllWeights()
    {
        const WindowFixture f;
        f.open(oddTypes());
        grid(f, 6);
        const auto save = [&](const QString& action, const QString& name) {
            f.chooseFileWhenAsked(f.path(name));
            f.trigger(action);
            QFile file(f.path(name));
            return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
        };
        QCOMPARE(save("saveTensor", "t.csv"), "0.5,1,30,40\n");
        QCOMPARE(save("saveTensor", "t.bin"), "\1\2\3\4");
        save("saveTensor", "t.npy");
        QVERIFY(readNpy(f.path("t.npy").toStdString()) == Tensor::of<float>({4}, {0.5, 1, 30, 40}));
        save("saveWeights", "w.npz");
        const std::vector<NamedTensor> weights = readNpz(f.path("w.npz").toStdString());
        QCOMPARE(weights.size(), 10U);
        QVERIFY(weights[8].name == "t8" && weights[8].value == Tensor::of<int8_t>({5}, {0, 7, 0, 0, 9}));
        VERIFY_CONTAINS(QString(save("saveTensor", "model.tflite").mid(4, 4)), "TFL3");
        VERIFY_CONTAINS(f.message(), "it is the opened model");
    }

    void aLongSaveCanBeCancelled()
    {
        const WindowFixture f;
        ModelBuilder m;
        const int extents = m.constant("extents", Tensor::of<int32_t>({2}, {8192, 8192}));
        const int value = m.constant("value", Tensor::of<float>({}, {0.123F}));
        const int filled = m.output({"filled"});
        m.op(Op::Fill, {extents, value}, {filled});
        f.open(m);
        f.press(Qt::Key_F5);
        grid(f, filled);
        QVERIFY(QDir().mkdir(f.path("saved")));
        f.chooseFileWhenAsked(f.path("saved/large.csv"));
        f.action("saveTensor").trigger();
        QTRY_VERIFY(!QDir(f.path("saved"), {}, {}, QDir::Files | QDir::Hidden).entryList().isEmpty());
        f.window().findChild<QProgressDialog*>()->findChild<QPushButton*>()->click();
        QTRY_VERIFY(QDir(f.path("saved"), {}, {}, QDir::Files | QDir::Hidden).entryList().isEmpty());
    }

    void valuesAndBytesSelectEachOther()
    {
        const WindowFixture f;
        f.open(sum());
        auto& hex = view<ui::HexView>(f, "bytes", "tensorBytes", 0);
        const TensorInfo& info = f.session().model()->at(TensorId{0, 0});
        QCOMPARE(label(f, "bytesOrigin"),
                 QString("Tensor 0 is stored in buffer 1: 12 B at file offset %1").arg(info.fileOffset));
        f.selection().selectElement(2);
        f.settle();
        QCOMPARE(hex.selection(), (ui::ByteRange{8, 12}));
        click(f, hex.viewport(), hex.boxOf(2).center());
        QCOMPARE(f.selection().element(), 0);
        f.trigger("bytesDecimal");
        f.press(Qt::Key_C, Qt::ControlModifier);
        QCOMPARE(QApplication::clipboard()->text(), "190 102 101 63");
        enter(f, "bytesOffset", QString::number(info.fileOffset + 5));
        QCOMPARE(f.selection().element(), 1);

        f.open(oddTypes().save(f.path("odd.tflite")));
        for (const auto& [tensor, offset, element] : {std::tuple(0, 1, 2), {4, 25, 2}, {8, 1, 4}}) {
            view<ui::HexView>(f, "bytes", "tensorBytes", tensor);
            click(f, hex.viewport(), hex.boxOf(offset).center());
            QCOMPARE(f.selection().element(), element);
        }
    }

    void reachesTheEndOfMoreRowsThanAnIntCounts()
    {
        constexpr int64_t kSize = int64_t{5} << 30;
        const WindowFixture f;
        ModelBuilder m;
        const int buffer = m.rawBuffer(fmt::format("offset: 4096, size: {}", kSize));
        m.tensor(
            {.type = DataType::UInt8, .shape = {5 << 14, 1 << 15, 2}, .fields = fmt::format("buffer: {}", buffer)});
        QFile file(m.save(f.path("large.tflite")));
        QVERIFY(file.open(QIODevice::ReadWrite) && file.seek(4096 + kSize - 1) && file.putChar(42) && file.flush());
        f.open(file.fileName());
        f.panel("values");
        ui::ValueGrid& table = grid(f, 0);
        table.verticalScrollBar()->triggerAction(QAbstractSlider::SliderToMaximum);
        QVERIFY(table.firstRow() > kSize / 2 - 100);
        f.trigger("copyValues");
        VERIFY_CONTAINS(f.message(), "too many to copy");
        table.setFocus();
        f.press(Qt::Key_End, Qt::ControlModifier);
        QCOMPARE(label(f, "valuesReadout"), "[81919, 32767, 1] = 42");
        f.panel("bytes");
        VERIFY_CONTAINS(label(f, "bytesReadout"), "2a at 0x140000fff");
    }

    void fileViewNamesOwners()
    {
        const WindowFixture f;
        f.open(sum());
        auto& hex = view<ui::HexView>(f, "file", "fileBytes", 1);
        auto& tree = f.find<QTreeView>("fileStructure");
        const QAbstractItemModelTester tester(tree.model());
        VERIFY_CONTAINS(label(f, "fileOwner"), "buffer 2");
        VERIFY_CONTAINS(f.find<QTextBrowser>("fileReadings").toPlainText().simplified(), "float32 10 ");
        const size_t name = asText(hex.bytes()).find("sum");
        enter(f, "fileOffset", "0x" + QString::number(name, 16));
        VERIFY_CONTAINS(label(f, "fileOwner"), "subgraphs[0].tensors[2].name");
        VERIFY_CONTAINS(tree.currentIndex().data().toString(), "sum");
        tree.setCurrentIndex(tree.currentIndex().parent());
        QVERIFY(hex.selection().size() > 4 && !hex.selection().contains(static_cast<int64_t>(name)));
        enter(f, "fileOffset", "99999");
        VERIFY_CONTAINS(f.message(), "Offset 99999 is outside");
    }

    void tablesSortFilterAndShowSharing()
    {
        const WindowFixture f;
        ModelBuilder m = sum();
        m.tensor({.name = "twin\n", .shape = {3}, .fields = "buffer: 2"});
        m.constant("large", ramp({300}));
        f.open(m);
        auto& tensors = view<QTreeView>(f, "tensors", "tensorsTable", 4);
        const QAbstractItemModelTester tensorsTester(tensors.model());
        QCOMPARE(rowText(*tensors.model(), tensors.currentIndex().row()),
                 "t4 | twin\\n | 3 | float32 | 12 B | constant | buffer 2 | t1 | ");
        tensors.sortByColumn(4, Qt::DescendingOrder);
        f.settle();
        QCOMPARE(tensors.currentIndex().row(), 5);
        click(f, tensors.viewport(), tensors.visualRect(tensors.model()->index(0, 0)).center());
        QCOMPARE(f.selection().tensor(), (TensorId{0, 5}));
        enter(f, "tensorsFilter", "OUTPUT float");
        QCOMPARE(tensors.model()->rowCount(), 1);

        auto& buffers = view<QTreeView>(f, "buffers", "buffersTable", 4);
        const QAbstractItemModelTester buffersTester(buffers.model());
        VERIFY_CONTAINS(rowText(*buffers.model(), buffers.currentIndex().row()), "| t1, t4 | b");
        VERIFY_CONTAINS(f.find<QWidget>("fileUsage").findChild<QLabel*>()->text(), "weights&nbsp;1.2&nbsp;KiB");
        f.open(oddTypes().save(f.path("odd.tflite")));
        f.panel("buffers");
        QCOMPARE(buffers.model()->rowCount(), 11);
    }
};

TENSORSTEP_TEST(TensorViewsTest)
#include "tensor_views_test.moc"
