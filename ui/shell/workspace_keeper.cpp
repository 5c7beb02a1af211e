#include "ui/shell/workspace_keeper.h"

#include "core/model/model_source.h"
#include "core/platform/atomic_file.h"
#include "ui/framework/widgets/text.h"
#include "ui/shell/banner.h"
#include "ui/shell/main_window.h"

#include <QCryptographicHash>
#include <QDir>
#include <QJsonDocument>
#include <QStandardPaths>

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

/// Asked every second, so it does not read the edited values, which may be huge.
bool isSame(const Workspace& a, const Workspace& b)
{
    const auto fields = [](const Workspace& w) {
        return std::tie(w.entry, w.inputs, w.breakpoints, w.watches, w.plugins, w.flex, w.seed, w.view);
    };
    const auto sameEdit = [](const Edit& x, const Edit& y) {
        return x.tensor == y.tensor && x.writtenAt == y.writtenAt && x.value.isSameAs(y.value);
    };
    return fields(a) == fields(b) && std::ranges::equal(a.edits, b.edits, sameEdit);
}

std::string folderOf(const QString& path)
{
    return QFileInfo(path).absolutePath().toStdString();
}

} // namespace

WorkspaceKeeper::WorkspaceKeeper(MainWindow& window, Banner& offers)
    : QObject(&window), window_(&window), session_(&window.session()), offers_(&offers)
{
    connect(session_, &Session::modelAboutToChange, this, &WorkspaceKeeper::flush);
    connect(session_, &Session::modelChanged, this, &WorkspaceKeeper::modelOpened);
    connect(session_, &Session::busyChanged, this, [this] {
        if (!session_->isBusy()) {
            restoring_ = false;
            opening_ = std::nullopt;
        }
    });
    connect(session_, &Session::inputsChanged, this, [this] {
        std::erase_if(unusedInputs_,
                      [this](const auto& entry) { return !session_->inputSources(entry.first).empty(); });
    });
    connect(&timer_, &QTimer::timeout, this, &WorkspaceKeeper::tick);
    timer_.start(kTick);
}

QString WorkspaceKeeper::automaticPath(const Model& model)
{
    const QByteArray key = QCryptographicHash::hash(QByteArray::fromStdString(model.path + '\n' + model.member),
                                                    QCryptographicHash::Sha256);
    return QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation) + "/workspaces/" +
           key.toHex().left(24) + ".tensorstep";
}

void WorkspaceKeeper::open(const QString& path)
{
    session_->attempt([&] {
        WorkspaceFile file = WorkspaceFile::read(path.toStdString());
        session_->open(QString::fromStdString(file.model().path), {.member = file.model().member});
        opening_ = std::move(file);
    });
}

void WorkspaceKeeper::reloadModel()
{
    if (const ModelPtr& model = session_->model()) {
        session_->open(QString::fromStdString(model->path), session_->openOptions());
    }
}

void WorkspaceKeeper::saveAs(const QString& path)
{
    session_->attempt([&] {
        writeFileAtomically(path.toStdString(), workspaceText(capture(), *session_->model(), hash_, folderOf(path)));
        namedFile_ = path;
    });
}

void WorkspaceKeeper::flush()
{
    if (!session_->model() || !writable_ || restoring_) {
        return;
    }
    const QString path = automaticPath(*session_->model());
    // After a failure it stays off, or the message would come back every second.
    writable_ = session_->attempt([&] {
        Workspace workspace = capture();
        if (!saved_ || !isSame(workspace, *saved_)) {
            QDir().mkpath(QFileInfo(path).absolutePath());
            writeFileAtomically(path.toStdString(),
                                workspaceText(workspace, *session_->model(), hash_, folderOf(path)));
            saved_ = std::move(workspace);
        }
    });
}

Workspace WorkspaceKeeper::capture() const
{
    Workspace workspace{.entry = session_->entry(),
                        .inputs = unusedInputs_,
                        .breakpoints = session_->breakpoints(),
                        .watches = session_->watches(),
                        .edits = session_->snapshot()->edits,
                        .plugins = session_->engine().plugins,
                        .flex = session_->engine().flex,
                        .seed = session_->engine().seed};
    for (int subgraph = 0; subgraph < std::ssize(session_->model()->subgraphs); ++subgraph) {
        if (Session::InputSources sources = session_->inputSources(subgraph); !sources.empty()) {
            workspace.inputs[subgraph] = std::move(sources);
        }
    }
    std::ranges::copy_if(unloadedPlugins_, std::back_inserter(workspace.plugins), [this](const std::string& plugin) {
        return std::ranges::count(session_->engine().plugins, plugin) == 0;
    });
    QJsonObject view{{"selection", toJson(session_->selection().place())}};
    for (const Panel* panel : window_->panels()) {
        if (const QJsonObject state = panel->saveState(); !state.isEmpty()) {
            view[panel->objectName()] = state;
        }
    }
    workspace.view = QJsonDocument(view).toJson().toStdString();
    return workspace;
}

void WorkspaceKeeper::modelOpened()
{
    offers_->hide();
    const std::optional<WorkspaceFile> named = std::exchange(opening_, std::nullopt);
    namedFile_ = named ? QString::fromStdString(named->path()) : QString();
    saved_ = std::nullopt;
    unloadedPlugins_.clear();
    unusedInputs_.clear();
    reloadOffered_ = false;
    writable_ = false;
    if (!session_->model()) {
        return;
    }
    hash_ = modelHash(*session_->model());
    const QString automatic = automaticPath(*session_->model());
    std::optional<FittedWorkspace> fitted;
    try {
        if (QFileInfo::exists(automatic)) {
            fitted = WorkspaceFile::read(automatic.toStdString()).fitTo(*session_->model(), hash_);
        }
        writable_ = true;
    } catch (const Error& error) {
        session_->reportError(tr("%1. It is left as it is, so changes are kept only by File > Save Workspace As.")
                                  .arg(toMessage(error.what())));
    }
    if (named) {
        session_->attempt([&] { fitted = named->fitTo(*session_->model(), hash_); });
    }
    if (fitted) {
        restore(*fitted);
    }
}

void WorkspaceKeeper::restore(const FittedWorkspace& fitted)
{
    const Workspace& workspace = fitted.workspace;
    restoring_ = true;
    EngineOptions engine = session_->engine();
    // What the user has chosen since starting wins.
    engine.flex = engine.flex == FlexMode::Auto ? workspace.flex : engine.flex;
    engine.seed = engine.seed == 0 ? workspace.seed : engine.seed;
    if (engine != session_->engine()) {
        session_->setEngine(engine);
    }
    if (workspace.entry != 0) {
        session_->setEntry(workspace.entry);
    }
    unusedInputs_ = workspace.inputs;
    for (const auto& [subgraph, sources] : workspace.inputs) {
        session_->setInputSources(subgraph, sources);
    }
    if (!workspace.edits.empty()) {
        session_->setEdits(workspace.edits);
    }
    session_->setBreakpoints(workspace.breakpoints);
    session_->setWatches(workspace.watches);

    const QJsonObject view = QJsonDocument::fromJson(QByteArray::fromStdString(workspace.view)).object();
    if (!fitted.modelChanged) {
        session_->selection().go(placeFrom(view["selection"].toObject()));
    }
    for (Panel* panel : window_->panels()) {
        if (view.contains(panel->objectName())) {
            panel->restoreState(view[panel->objectName()].toObject());
        }
    }
    if (!fitted.dropped.empty()) {
        reportDropped(fitted.dropped);
    }
    std::ranges::copy_if(workspace.plugins, std::back_inserter(unloadedPlugins_),
                         [&](const std::string& plugin) { return std::ranges::count(engine.plugins, plugin) == 0; });
    offerPlugins();
}

void WorkspaceKeeper::reportDropped(const std::vector<std::string>& dropped)
{
    QString earlier = namedFile_;
    if (earlier.isEmpty()) {
        const QString automatic = automaticPath(*session_->model());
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
    if (unloadedPlugins_.empty()) {
        return;
    }
    offers_->showMessage(Banner::Tone::Warning,
                         tr("The workspace names a plugin, which would run as you: %1. Load it only if you trust it.")
                             .arg(joined(unloadedPlugins_)),
                         tr("Load"), [this] {
                             EngineOptions engine = session_->engine();
                             std::ranges::move(std::exchange(unloadedPlugins_, {}), std::back_inserter(engine.plugins));
                             session_->setEngine(engine);
                         });
}

void WorkspaceKeeper::tick()
{
    flush();
    if (session_->model() && !reloadOffered_ && fileHasChanged(*session_->model())) {
        reloadOffered_ = true;
        offers_->showMessage(Banner::Tone::Warning,
                             tr("The model has changed on disk, so the weights shown may no longer be its own. "
                                "Reloading keeps inputs, watches and breakpoints by tensor name."),
                             tr("Reload"), [this] { reloadModel(); });
    }
}

} // namespace tensorstep::ui
