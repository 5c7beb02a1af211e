#include "app/cli/arguments.h"
#include "app/cli/input_arguments.h"
#include "app/cli/result_output.h"
#include "app/commands/commands.h"
#include "app/window/application.h"
#include "core/base/text.h"
#include "core/platform/standard_streams.h"
#include "ui/framework/result_display/result_choices.h"
#include "ui/framework/widgets/image_file.h"
#include "ui/framework/widgets/paths.h"
#include "ui/panels/outputs/outputs_panel.h"
#include "ui/shell/docks.h"
#include "ui/shell/engine_dialog.h"
#include "ui/shell/main_window.h"
#include "ui/shell/view_actions.h"

#include <QFileInfo>
#include <QRegularExpression>
#include <QSettings>
#include <QTemporaryDir>
#include <QTimer>

#include <csignal>

namespace tensorstep::app {
namespace {

void waitUntilSettled(const ui::MainWindow& window)
{
    // Showing one thing can ask for the next, so it must hold over a turn of the event loop.
    for (int calmTurns = 0; calmTurns < 2; calmTurns = window.isSettled() ? calmTurns + 1 : 0) {
        QEventLoop turn;
        QTimer::singleShot(calmTurns > 0 ? 0 : 1, &turn, &QEventLoop::quit);
        turn.exec();
    }
}

/// Ctrl+C then saves the workspace, and does not pass for a crash. A second one ends the program at once.
void closeOnInterrupt(QWidget& window)
{
    static volatile std::sig_atomic_t interrupted = 0;
    for (const int number : {SIGINT, SIGTERM}) {
        std::signal(number, [](int received) {
            interrupted = 1;
            std::signal(received, SIG_DFL);
        });
    }
    auto* poll = new QTimer(&window);
    QObject::connect(poll, &QTimer::timeout, &window, [&window] {
        if (interrupted != 0) {
            window.close();
            QApplication::exit();
        }
    });
    poll->start(std::chrono::milliseconds(200));
}

void requirePanel(const ui::MainWindow& window, const std::string& id)
{
    if (window.panel(QString::fromStdString(id)) == nullptr) {
        QStringList known;
        std::ranges::transform(window.panels(), std::back_inserter(known), &QObject::objectName);
        throw UsageError(
            fmt::format("there is no panel {}; choose from {}", quotedName(id), known.join(", ").toStdString()));
    }
}

class WindowCommand : public Command {
public:
    CommandHelp help() const override
    {
        return {.examples = {"tensorstep model.tflite", "tensorstep model.tflite --input cat.jpg --until 12",
                             "tensorstep model.tflite --screenshot window.png", "tensorstep run --help"}};
    }

    void declare(Parser& parser) override
    {
        parser.option("file", "FILE", model_.path, "A model or a workspace to open in the window");
        model_.declareOptions(parser);
        entry_.declare(parser);
        inputs_.declare(parser);
        labels_.declare(parser);
        shown_.declare(parser);
        engine_.declare(parser);
        parser.option("--until", "NODE", until_, "Run up to this node, or with 'end' to the end");
        parser.integer("--select-tensor", tensor_, 0, std::numeric_limits<int>::max(), "Select this tensor");
        parser.repeated("--panel", "ID", panels_, "Bring a panel to the front, such as bytes or findings");
        parser.option("--maximize", "ID", maximized_, "Give a panel the whole window");
        parser.choice("--theme", theme_, {"light", "dark"}, "Use these colours, this time");
        parser.option("--size", "WIDTHxHEIGHT", size_, "The window's size");
        parser.option("--screenshot", "OUT.png", screenshot_, "Save the window once the graph is painted, and exit");
    }

    ExitCode run() override
    {
        const auto application = startApplication(screenshot_.empty() ? Display::Required : Display::IfAny);
        std::optional<QTemporaryDir> scratch;
        if (!screenshot_.empty()) {
            // A screenshot neither depends on the user's settings and workspaces nor changes them.
            QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, scratch.emplace().path());
            qputenv("XDG_DATA_HOME", scratch->path().toLocal8Bit());
        }
        ui::applyTheme(theme_.empty() ? ui::rememberedThemeMode()
                                      : (theme_ == "dark" ? ui::ThemeMode::Dark : ui::ThemeMode::Light));
        ui::MainWindow window;
        resize(window);
        open(window);
        window.show();
        if (screenshot_.empty()) {
            closeOnInterrupt(window);
            QApplication::exec();
            return ExitCode::Done;
        }
        QString failure;
        QObject::connect(&window.session(), &ui::Session::failed, [&](const QString& message) { failure = message; });
        QObject::connect(&window.session(), &ui::Session::memberRequired,
                         [&](const QString& path, const QStringList& names) {
                             failure = path + " holds several models; choose one with --member: " + names.join(", ");
                         });
        waitUntilSettled(window);
        if (usageError_) {
            throw UsageError(failure.toStdString());
        }
        require(failure.isEmpty(), "{}", failure.toStdString());
        ui::savePng(window.grab().toImage(), ui::fromPath(screenshot_));
        return ExitCode::Done;
    }

private:
    void resize(QWidget& window) const
    {
        const auto size = QRegularExpression(R"(^(\d{3,4})x(\d{3,4})$)").match(QString::fromStdString(size_));
        if (size.hasMatch()) {
            window.resize(size.captured(1).toInt(), size.captured(2).toInt());
        } else if (!size_.empty()) {
            throw UsageError("--size takes a width and a height, such as 1600x1000");
        } else if (!screenshot_.empty()) {
            window.resize(1366, 768);
        }
    }

    void applyResultArguments(ui::OutputsPanel& outputs) const
    {
        if (ResultOptions given = shown_.options(); given != ResultOptions()) {
            outputs.choices().change([&](ResultOptions& options) {
                given.labels = options.labels;
                given.topCount = options.topCount;
                options = given;
            });
        }
        if (!labels_.path.empty()) {
            outputs.loadLabels(ui::fromPath(labels_.path));
        }
    }

    void open(ui::MainWindow& window)
    {
        ui::Session& session = window.session();
        session.setEngine(engine_.options(ui::rememberedEngineOptions()));
        window.recoverFromCrash();
        if (model_.path.empty()) {
            return;
        }
        const auto apply = [this, &window, &session] {
            try {
                applyArguments(window);
                applyResultArguments(dynamic_cast<ui::OutputsPanel&>(*window.panel("outputs")));
            } catch (const Error& error) {
                usageError_ = dynamic_cast<const UsageError*>(&error) != nullptr;
                session.reportError(QString::fromUtf8(error.what()));
            }
        };
        QObject::connect(&session, &ui::Session::modelChanged, &window, apply, Qt::SingleShotConnection);
        window.openFile(ui::fromPath(rereadable(model_.path)), model_.options);
    }

    void applyArguments(ui::MainWindow& window) const
    {
        ui::Session& session = window.session();
        for (const std::string& id : panels_) {
            requirePanel(window, id);
        }
        if (!maximized_.empty()) {
            requirePanel(window, maximized_);
        }
        const Model& model = *session.model();
        const int subgraph = entry_.resolve(model);
        if (entry_.isGiven()) {
            session.setEntry(subgraph);
            session.selection().showSubgraph(subgraph);
        }
        if (InputSources sources = inputs_.sources(model, subgraph); !sources.empty()) {
            for (auto& [tensor, source] : sources) {
                for (Path* path : {&source.path, &source.frontEnd}) {
                    *path = path->empty() ? "" : QFileInfo(*path).filesystemAbsoluteFilePath();
                }
            }
            session.setEntry(subgraph);
            session.setInputSources(subgraph, sources);
        }
        if (!until_.empty()) {
            const Goal goal = until_ == "end" ? Goal{} : Goal::before(parseNode(model, subgraph, until_));
            session.goTo({});
            session.run(goal);
        }
        std::optional<TensorId> selected;
        if (tensor_) {
            selected = {subgraph, findTensor(model, subgraph, fmt::format("t{}", *tensor_))};
        }
        // After the run, which moves the selection and may bring a panel forward.
        auto* once = new QObject(&session);
        const auto finish = [this, &window, &session, selected, once] {
            if (session.isBusy()) {
                return;
            }
            session.disconnect(once);
            if (selected) {
                session.selection().selectTensor(*selected);
            }
            for (const std::string& id : panels_) {
                session.showPanel(QString::fromStdString(id));
            }
            window.docks().maximize(QString::fromStdString(maximized_));
        };
        QObject::connect(&session, &ui::Session::busyChanged, once, finish);
    }

    ModelArguments model_;
    EntryArguments entry_;
    InputArguments inputs_;
    LabelArguments labels_;
    ResultArguments shown_;
    EngineArguments engine_;
    std::string until_;
    std::optional<int64_t> tensor_;
    std::vector<std::string> panels_;
    std::string maximized_;
    std::string theme_;
    std::string size_;
    Path screenshot_;
    bool usageError_ = false;
};

} // namespace

std::unique_ptr<Command> makeWindowCommand()
{
    return std::make_unique<WindowCommand>();
}

} // namespace tensorstep::app
