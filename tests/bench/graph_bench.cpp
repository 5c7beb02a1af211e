// How fast large graphs open and move. docs/graph.md has the method and the figures.

#include "core/base/text.h"
#include "tests/support/paths.h"
#include "tests/support/sample_graphs.h"
#include "tests/ui_support/window_fixture.h"
#include "ui/graph/graph_view.h"
#include "ui/panels/graph/graph_panel.h"

#include <QAction>
#include <QApplication>
#include <QElapsedTimer>
#include <QFileInfo>
#include <QLineEdit>

#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

constexpr QSize kCanvasSize(1600, 1000);

class Timings {
public:
    void time(const std::function<void()>& work)
    {
        QElapsedTimer timer;
        timer.start();
        work();
        milliseconds_.push_back(static_cast<double>(timer.nsecsElapsed()) / 1e6);
    }

    void print(const std::string& what)
    {
        std::ranges::sort(milliseconds_);
        fmt::print("  {:<32} median {:7.1f} ms, slowest {:7.1f} ms\n", what, milliseconds_[milliseconds_.size() / 2],
                   milliseconds_.back());
    }

private:
    std::vector<double> milliseconds_;
};

/// Five weights of 1 GiB, stored by offset in a sparse file.
void writeHeavyModel(const QString& path)
{
    constexpr int64_t kHeader = 4096;
    constexpr int64_t kWidth = 16384;
    constexpr int64_t kWeightBytes = kWidth * kWidth * 4;
    ModelBuilder m;
    int x = m.input({"x", DataType::Float32, {1, kWidth}});
    for (int layer = 0; layer < 5; ++layer) {
        const int buffer =
            m.rawBuffer(fmt::format("offset: {}, size: {}", kHeader + layer * kWeightBytes, kWeightBytes));
        const int weights =
            m.tensor({.name = "weights", .shape = {kWidth, kWidth}, .fields = fmt::format("buffer: {}", buffer)});
        const int y = m.tensor({"y", DataType::Float32, {1, kWidth}});
        m.op(Op::FullyConnected, {std::exchange(x, y), weights, -1}, {y});
    }
    m.markOutput(x);
    require(QFile::resize(m.save(path), kHeader + 5 * kWeightBytes), "cannot grow {}", path.toStdString());
}

void writeModels(const QString& folder)
{
    for (const int operators : {1'000, 10'000, 100'000}) {
        builderOf(*maskedBlocks(operators)).save(QString("%1/blocks_%2.tflite").arg(folder).arg(operators));
    }
    for (const int width : {3'000, 30'000}) {
        builderOf(*fanGraph(width)).save(QString("%1/fan_%2.tflite").arg(folder).arg(width));
    }
    builderOf(*skipGraph(100'000)).save(folder + "/skips_100000.tflite");
    writeHeavyModel(folder + "/weights_5gib.tflite");
}

/// Returns the process's peak resident bytes.
int64_t runToEnd(std::vector<std::string> words)
{
    words.insert(words.begin(), buildPath("tensorstep").toStdString());
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    pid_t child = 0;
    require(posix_spawn(&child, arguments[0], nullptr, nullptr, arguments.data(), environ) == 0, "cannot start {}",
            words[0]);
    int status = 0;
    rusage usage{};
    require(wait4(child, &status, 0, &usage) == child && status == 0, "{} failed", words[1]);
    return usage.ru_maxrss * 1024;
}

/// The last word is the name of a file to write.
void measureProcess(const char* what, std::vector<std::string> words)
{
    const QTemporaryDir folder;
    words.back() = folder.filePath(QString::fromStdString(words.back())).toStdString();
    Timings timings;
    int64_t peak = 0;
    for (int run = 0; run < 5; ++run) {
        timings.time([&] { peak = std::max(peak, runToEnd(words)); });
    }
    timings.print(fmt::format("{}, peak {} MB", what, peak / 1'000'000));
}

void measureOpening(const QString& model)
{
    measureProcess("open", {model.toStdString(), "--screenshot", "window.png"});
}

void measurePdf(const QString& model)
{
    measureProcess("PDF", {"export", model.toStdString(), "--output", "graph.pdf"});
}

void measureFrames(ui::GraphCanvas& canvas)
{
    const layout::Scene& scene = *canvas.scene();
    const layout::Point middle = scene.rects[scene.graph.boxOfNode[scene.graph.boxOfNode.size() / 2]].centre();
    const double widest = ui::Camera::fitting(scene.bounds, canvas.size()).zoom;
    const auto frame = [&](Timings& timings, const ui::Camera& camera) {
        timings.time([&] {
            canvas.setCamera(camera);
            canvas.repaint();
        });
    };
    for (const double zoom : {4.0, 1.0, 0.5, 0.3, 0.15, 0.05, 0.01, 0.002, widest}) {
        Timings timings;
        for (int step = 0; step < 30 && zoom >= widest; ++step) {
            frame(timings, {{middle.x + step * 3 / zoom, middle.y + step * 11 / zoom}, zoom});
        }
        if (zoom >= widest) {
            timings.print(fmt::format("pan at {:.3g} %", 100 * zoom));
        }
    }
    Timings timings;
    constexpr int kZoomFrames = 120;
    for (int step = 0; step <= kZoomFrames; ++step) {
        frame(timings, {middle, 4 * std::pow(widest / 4, static_cast<double>(step) / kZoomFrames)});
    }
    timings.print("zoom from 400 % to the whole");
}

void measureInteraction(const QString& model)
{
    const WindowFixture fixture;
    fixture.open(model);
    ui::GraphCanvas& canvas = static_cast<ui::GraphPanel&>(fixture.find<ui::Panel>("graph")).view().canvas();
    require(canvas.scene() && !canvas.scene()->graph.boxOfNode.empty(), "nothing to draw: {}",
            fixture.message().toStdString());
    // The docks take their share of any growth.
    for (int attempt = 0; attempt < 30 && canvas.size() != kCanvasSize; ++attempt) {
        fixture.window().resize(fixture.window().size() + kCanvasSize - canvas.size());
        fixture.settle();
    }
    require(canvas.size() == kCanvasSize, "the canvas is {}x{}", canvas.width(), canvas.height());
    // The fixture's own waiting sleeps for longer than what is measured here.
    const auto finish = [&] {
        do {
            QApplication::processEvents();
            usleep(100);
        } while (!fixture.window().isSettled());
        QApplication::processEvents();
    };
    const auto measure = [&](const char* change) {
        fmt::print(" {}\n", change != nullptr ? change : "as opened");
        fixture.find<QLineEdit>("searchField").clear();
        canvas.setCamera({canvas.camera().centre, 1});
        fixture.settle();
        if (change != nullptr) {
            Timings layouts;
            layouts.time([&] {
                fixture.action(change).trigger();
                finish();
            });
            layouts.print("new layout");
        }
        fixture.trigger("restart");
        Timings steps;
        for (int step = 0; step < 30; ++step) {
            steps.time([&] {
                fixture.action("stepOver").trigger();
                finish();
            });
        }
        steps.print("step, with all panels");
        Timings searches;
        for (const char* query : {"attention", "block_77/", "zzz", "float32", "1x?", "op:add", "#500", "keep=1",
                                  "/block_\\d*7/mlp/", "a"}) {
            searches.time([&] {
                fixture.find<QLineEdit>("searchField").setText(query);
                finish();
            });
        }
        searches.print("search");
        // With most nodes marked by the last search.
        measureFrames(canvas);
    };
    measure(nullptr);
    if (fixture.action("groupByNames").isChecked()) {
        measure("expandGroups");
        measure("groupByNames");
    }
}

} // namespace

int main(int argc, char** argv)
{
    qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    QStringList arguments = QApplication::arguments().mid(1);
    const QString command = arguments.size() < 2 ? QString() : arguments.takeFirst();
    try {
        const std::map<QString, void (*)(const QString&)> commands = {
            {"write", writeModels}, {"open", measureOpening}, {"pdf", measurePdf}, {"interact", measureInteraction}};
        require(commands.contains(command), "usage: graph_bench write FOLDER | (open | pdf | interact) MODEL...");
        for (const QString& path : arguments) {
            fmt::print("{}\n", printable(QFileInfo(path).fileName().toStdString()));
            commands.at(command)(path);
        }
    } catch (const Error& error) {
        fmt::print(stderr, "{}\n", error.what());
        return 1;
    }
    return 0;
}
