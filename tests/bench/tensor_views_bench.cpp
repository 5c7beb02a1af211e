// How fast the tensor views move on a 1 GiB tensor and on 200,000 rows. docs/tensors.md has the figures.

#include "tests/ui_support/window_fixture.h"
#include "ui/framework/tensor_display/image_canvas.h"

#include <QAbstractScrollArea>
#include <QLineEdit>
#include <QScrollBar>
#include <QTreeView>

#include <ctime>
#include <random>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

constexpr int64_t kSide = 16384;
constexpr int kTensors = 200'000;
constexpr int kFrames = 100;

/// Processor time of all threads, which other programs and the fixture's waiting disturb less than the clock.
void measure(const std::string& what, int repeats, const std::function<void(int)>& work)
{
    const std::clock_t start = std::clock();
    for (int repeat = 0; repeat < repeats; ++repeat) {
        work(repeat);
    }
    fmt::print("{:<36} {:8.1f} ms\n", what, 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / repeats);
}

QString writeLargeTensor(const QString& path)
{
    constexpr int64_t kOffset = 4096;
    ModelBuilder m;
    const int buffer = m.rawBuffer(fmt::format("offset: {}, size: {}", kOffset, kSide * kSide * 4));
    m.tensor({.shape = {kSide, kSide}, .fields = fmt::format("buffer: {}", buffer)});
    std::vector<float> numbers(2 * kSide);
    std::ranges::generate(numbers, [random = std::mt19937(), normal = std::normal_distribution<float>()]() mutable {
        return normal(random);
    });
    QFile file(m.save(path));
    bool written = file.open(QIODevice::ReadWrite) && file.seek(kOffset);
    for (int64_t row = 0; row < kSide && written; ++row) {
        written = file.write(reinterpret_cast<const char*>(&numbers[row]), kSide * 4) == kSide * 4;
    }
    require(written, "cannot write {}", path.toStdString());
    return path;
}

void measureScrolling(const WindowFixture& f, const QString& panel, const QString& widget)
{
    f.panel(panel);
    auto& area = f.find<QAbstractScrollArea>(widget);
    measure(panel.toStdString() + ": jump and paint", kFrames, [&](int frame) {
        area.verticalScrollBar()->setValue(area.verticalScrollBar()->maximum() / kFrames * frame);
        area.viewport()->repaint();
    });
}

void measureLargeTensor()
{
    const WindowFixture f;
    f.open(writeLargeTensor(f.path("large.tflite")));
    measure("image: select and show", 1, [&](int) {
        f.selection().selectTensor({0, 0});
        f.panel("image");
    });
    auto& canvas = dynamic_cast<ui::ImageCanvas&>(f.find<QWidget>("imageCanvas"));
    measure("image: zoom and paint", kFrames, [&](int) {
        canvas.zoomBy(1.09);
        canvas.repaint();
        f.settle();
    });
    measureScrolling(f, "values", "valueGrid");
    measureScrolling(f, "bytes", "tensorBytes");
    measure("histogram: exact statistics", 1, [&](int) { f.panel("histogram"); });
}

void measureLongTable()
{
    const WindowFixture f;
    ModelBuilder m;
    for (int64_t tensor = 0; tensor < kTensors; ++tensor) {
        m.tensor({fmt::format("model/block_{}/output", tensor * 7919 % kTensors), DataType::Float32, {1, tensor % 97}});
    }
    f.open(m);
    measure("tensors: show", 1, [&](int) { f.panel("tensors"); });
    measureScrolling(f, "tensors", "tensorsTable");
    measure("tensors: sort by name", 1, [&](int) {
        f.find<QTreeView>("tensorsTable").sortByColumn(1, Qt::AscendingOrder);
        f.settle();
    });
    measure("tensors: filter", 1, [&](int) {
        f.find<QLineEdit>("tensorsFilter").setText("block_77");
        f.settle();
    });
}

} // namespace

int main(int argc, char** argv)
{
    qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    try {
        measureLargeTensor();
        measureLongTable();
    } catch (const Error& error) {
        fmt::print(stderr, "{}\n", error.what());
        return 1;
    }
    return 0;
}
