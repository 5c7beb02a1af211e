#include "ui/shell/workspace_keeper.h"

#include "core/debug/workspace_move.h"
#include "core/model/model_source.h"
#include "core/platform/atomic_file.h"
#include "ui/framework/widgets/paths.h"
#include "ui/framework/widgets/text.h"
#include "ui/shell/banner.h"
#include "ui/shell/main_window.h"

#include <QDir>
#include <QJsonDocument>

namespace tensorstep::ui {
namespace {

constexpr auto kTick = std::chrono::seconds(1);

QJsonObject toJson(const Place& place)
{
    return {{"subgraph", place.subgraph},
            {"node", place.node ? place.node->node : -1},
            {"tensor", place.tensor ? place.tensor->tensor : -1}};
}

Place placeFrom(const QJsonObject& json)
{
    Place place{.subgraph = json["subgraph"].toInt()};
    if (const int node = json["node"].toInt(-1); node >= 0) {
        place.node = {place.subgraph, node};
    }
    if (const int tensor = json["tensor"].toInt(-1); tensor >= 0) {
        place.tensor = {place.subgraph, tensor};
    }
    return place;
}

QString joined(const std::vector<std::string>& untrusted)
{
    QStringList texts;
    for (const std::string& text : untrusted) {
        texts << toText(text);
    }
    return texts.join(", ");
}

Path folderOf(const QString& path)
{
    return QFileInfo(path).filesystemAbsolutePath();
}

/// The model with the changes of a workspace, by default its automatic one. Making them takes a while, so the worker
/// does it before the window hears of the model.
ModelPtr withStoredChanges(const std::optional<WorkspaceFile>& named, const ModelPtr& model)
{
    try {
        const WorkspaceFile file = named ? *named : WorkspaceFile::read(toPath(AutomaticWorkspace::pathFor(*model)));
        return file.fitTo(model, modelHash(*model)).workspace.scenario.model;
    } catch (const Error&) {
        // There is none, or `modelOpened` says what is wrong with it.
        return model;
    }
}

} // namespace

WorkspaceKeeper::WorkspaceKeeper(MainWindow& window, Banner& offers)
    : QObject(&window), window_(&window), session_(&window.session()), offers_(&offers)
{
    connect(session_, &Session::modelAboutToChange, this, [this] {
        flush();
        lastView_ = session_->model() ? captureView() : QJsonObject();
    });
    connect(session_, &Session::modelChanged, this, &WorkspaceKeeper::modelOpened);
    connect(session_, &Session::busyChanged, this, [this] {
        if (!session_->isBusy()) {
            restoring_ = false;
            opening_ = std::nullopt;
        }
    });
    // After a failure it stays off, or the message would come back every second.
    connect(&saving_, &Job::failed, this, [this](const QString& message) {
        automatic_ = nullptr;
        session_->reportError(message);
    });
    connect(&timer_, &QTimer::timeout, this, &WorkspaceKeeper::tick);
    timer_.start(kTick);
}

void WorkspaceKeeper::openModel(const QString& path, const OpenOptions& options)
{
    // The worker reads the file, so it must be up to date.
    flush();
    session_->open(path, options, std::bind_front(withStoredChanges, std::nullopt));
}

void WorkspaceKeeper::open(const QString& path)
{
    session_->attempt([&] {
        WorkspaceFile file = WorkspaceFile::read(toPath(path));
        session_->open(fromPath(file.model().path), {.member = file.model().member},
                       std::bind_front(withStoredChanges, file));
        opening_ = std::move(file);
    });
}

void WorkspaceKeeper::reloadModel()
{
    if (const ModelPtr& model = session_->model()) {
        openModel(fromPath(model->path), session_->openOptions());
    }
}

void WorkspaceKeeper::saveAs(const QString& path)
{
    session_->attempt([&] {
        writeFileAtomically(toPath(path),
                            workspaceText(mergedWorkspace(seen_, capture(), whole_), hash_, folderOf(path)));
        namedFile_ = path;
    });
}

/// Returns whether there is something new to save.
bool WorkspaceKeeper::takeChanges()
{
    if (!session_->model() || !automatic_ || restoring_) {
        return false;
    }
    Workspace now = capture();
    if (now == seen_ && serial_ > 0) {
        return false;
    }
    whole_ = mergedWorkspace(seen_, now, whole_);
    seen_ = std::move(now);
    ++serial_;
    return true;
}

void WorkspaceKeeper::flush()
{
    if (takeChanges() || saving_.isRunning()) {
        saving_.cancel();
        session_->attempt([this] { reportOverruled(automatic_->save(whole_, serial_)); });
    }
}

void WorkspaceKeeper::saveInBackground()
{
    if (!saving_.isRunning() && takeChanges()) {
        saving_.start([file = automatic_, workspace = whole_,
                       serial = serial_](const CancelFlag&) { return file->save(workspace, serial); },
                      [this](const QString& overruled) { reportOverruled(overruled); });
    }
}

void WorkspaceKeeper::reportOverruled(const QString& path)
{
    if (!path.isEmpty()) {
        session_->reportNotice(tr("Another window has given this model other inputs. It will reopen with the ones "
                                  "here, and the other window's workspace is kept as %1.")
                                   .arg(path));
    }
}

Workspace WorkspaceKeeper::capture() const
{
    return {.scenario = session_->scenario(),
            .spareInputs = session_->inputSources(),
            .breakpoints = session_->breakpoints(),
            .watches = session_->watches(),
            .position = session_->snapshot()->moment(),
            .view = QJsonDocument(captureView()).toJson().toStdString()};
}

QJsonObject WorkspaceKeeper::captureView() const
{
    QJsonObject view{{"selection", toJson(session_->selection().place())}};
    for (const Panel* panel : window_->panels()) {
        if (const QJsonObject state = panel->saveState(); !state.isEmpty()) {
            view[panel->objectName()] = state;
        }
    }
    return view;
}

void WorkspaceKeeper::modelOpened()
{
    const ModelPtr& model = session_->model();
    if (model && originalOf(model) == originalOf(seen_.scenario.model)) {
        restorePanels(lastView_);
        return;
    }
    offers_->hide();
    const std::optional<WorkspaceFile> named = std::exchange(opening_, std::nullopt);
    namedFile_ = named ? fromPath(named->path()) : QString();
    reloadOffered_ = false;
    restoring_ = false;
    serial_ = 0;
    automatic_ = nullptr;
    seen_ = whole_ = {{model}};
    if (!model) {
        return;
    }
    hash_ = modelHash(*originalOf(model));
    std::optional<FittedWorkspace> fitted;
    try {
        auto automatic = std::make_shared<AutomaticWorkspace>(model, hash_);
        fitted = automatic->read();
        automatic_ = std::move(automatic);
    } catch (const Error& error) {
        session_->reportError(tr("%1. It is left as it is, so changes are kept only by File > Save Workspace As.")
                                  .arg(toMessage(error.what())));
    }
    if (named) {
        session_->attempt([&] { fitted = named->fitTo(model, hash_); });
    }
    if (fitted) {
        restore(*fitted);
    }
}

void WorkspaceKeeper::restore(const FittedWorkspace& fitted)
{
    // Another window may have stored other changes since the worker read them.
    const Workspace workspace = movedTo(fitted.workspace, session_->model());
    restoring_ = true;
    seen_ = workspace;
    whole_ = fitted.workspace;
    // What the user has chosen since starting wins. Threads and memory are settings of this machine.
    EngineOptions engine = session_->engine();
    const auto takeUnlessChosen = [&](auto EngineOptions::* field) {
        if (engine.*field == EngineOptions().*field) {
            engine.*field = workspace.scenario.engine.*field;
        }
    };
    takeUnlessChosen(&EngineOptions::flex);
    takeUnlessChosen(&EngineOptions::seed);
    takeUnlessChosen(&EngineOptions::referenceKernels);
    takeUnlessChosen(&EngineOptions::numerics);
    takeUnlessChosen(&EngineOptions::stepLimit);
    takeUnlessChosen(&EngineOptions::kernelTimeoutSeconds);
    if (engine != session_->engine()) {
        session_->setEngine(engine);
    }
    std::erase_if(seen_.scenario.engine.plugins,
                  [&](const PluginChoice& plugin) { return std::ranges::count(engine.plugins, plugin) == 0; });
    session_->restoreScenario(workspace.scenario, workspace.spareInputs, [this](const Scenario& taken) {
        if (taken.model == seen_.scenario.model) {
            seen_.scenario.invocations = taken.invocations;
            seen_.scenario.edits = taken.edits;
        }
    });
    if (workspace.position != Moment()) {
        session_->goTo(workspace.position, true);
    }
    session_->setBreakpoints(workspace.breakpoints);
    session_->setWatches(workspace.watches);

    const QJsonObject view = QJsonDocument::fromJson(QByteArray::fromStdString(workspace.view)).object();
    if (!fitted.modelChanged) {
        session_->selection().go(placeFrom(view["selection"].toObject()));
    }
    restorePanels(view);
    if (!fitted.dropped.empty()) {
        reportDropped(fitted.dropped);
    }
    offerPlugins();
}

void WorkspaceKeeper::restorePanels(const QJsonObject& view)
{
    for (Panel* panel : window_->panels()) {
        if (view.contains(panel->objectName())) {
            panel->restoreState(view[panel->objectName()].toObject());
        }
    }
}

void WorkspaceKeeper::reportDropped(const std::vector<std::string>& dropped)
{
    QString earlier = namedFile_;
    if (earlier.isEmpty()) {
        const QString automatic = AutomaticWorkspace::pathFor(*session_->model());
        earlier = QString(automatic).replace(".tensorstep", ".earlier.tensorstep");
        QFile::remove(earlier);
        QFile::copy(automatic, earlier);
    }
    session_->reportNotice(tr("The model has changed since its workspace was saved, and this no longer fits it: %1. "
                              "The earlier workspace is %2.")
                               .arg(joined(dropped), earlier));
}

void WorkspaceKeeper::offerPlugins()
{
    std::vector<PluginChoice> unloaded = whole_.scenario.engine.plugins;
    std::erase_if(unloaded, [this](const PluginChoice& plugin) {
        return std::ranges::count(seen_.scenario.engine.plugins, plugin) > 0;
    });
    if (unloaded.empty()) {
        return;
    }
    offers_->showMessage(Banner::Tone::Warning,
                         tr("The workspace names a plugin, which would run as you: %1. Load it only if you trust it.")
                             .arg(toText(toString(unloaded))),
                         tr("Load"), [this, unloaded] {
                             EngineOptions engine = session_->engine();
                             std::ranges::copy(unloaded, std::back_inserter(engine.plugins));
                             session_->setEngine(engine);
                         });
}

void WorkspaceKeeper::tick()
{
    saveInBackground();
    if (session_->model() && !reloadOffered_ && fileHasChanged(*session_->model())) {
        reloadOffered_ = true;
        offers_->showMessage(Banner::Tone::Warning,
                             tr("The model has changed on disk, so the weights shown may no longer be its own. "
                                "Reloading keeps inputs, watches and breakpoints by tensor name."),
                             tr("Reload"), [this] { reloadModel(); });
    }
}

} // namespace tensorstep::ui
