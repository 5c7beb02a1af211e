#include "ui/shell/file_actions.h"

#include "core/platform/atomic_file.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/paths.h"
#include "ui/framework/widgets/text.h"
#include "ui/panels/changes/saving.h"
#include "ui/shell/banner.h"
#include "ui/shell/crash_note.h"
#include "ui/shell/main_window.h"
#include "ui/shell/workspace_keeper.h"

#include <QDir>
#include <QInputDialog>
#include <QMenu>
#include <QSettings>
#include <QStandardPaths>
#include <QToolBar>

namespace tensorstep::ui {
namespace {

constexpr auto kRecentKey = "files/recent";
constexpr int kRecentCount = 10;

bool isInputFile(const QString& path)
{
    static const QStringList kSuffixes{"npy", "npz",  "csv", "tsv", "txt", "wav", "flac", "ogg", "raw", "png",
                                       "jpg", "jpeg", "bmp", "gif", "ppm", "pgm", "webp", "tif", "tiff"};
    return QFileInfo(path).isDir() || kSuffixes.contains(QFileInfo(path).suffix().toLower());
}

/// Samples become real files, so that they can be mapped, reopened and given to the command line.
QString unpackSample(const QString& name)
{
    const QDir folder(QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation) + "/samples");
    QFile packed(":/samples/" + name);
    require(packed.open(QIODevice::ReadOnly), "this build has no sample {}", name.toStdString());
    const QByteArray bytes = packed.readAll();
    QString path = folder.filePath(name);
    if (QFile existing(path); !existing.open(QIODevice::ReadOnly) || existing.readAll() != bytes) {
        folder.mkpath(".");
        writeFileAtomically(toPath(path), bytes.toStdString());
    }
    return path;
}

} // namespace

FileActions::FileActions(MainWindow& window, const Menus& menus, Banner& offers)
    : QObject(&window),
      window_(&window),
      session_(&window.session()),
      workspaces_(new WorkspaceKeeper(window, offers)),
      recent_(new QMenu(tr("Open &Recent"), &window))
{
    QAction* open =
        makeAction(this, {"open", tr("&Open…"), tr("Open a model or a workspace"), icon("open"), QKeySequence::Open},
                   [this] { askAndOpen(); });
    QAction* input =
        makeAction(this,
                   {"openInput",
                    tr("Use a File as &Input…"),
                    tr("Feed the model a picture, a sound or an array"),
                    {},
                    tr("Ctrl+I")},
                   [this] {
                       if (const QString path = askOpenPath(window_, tr("Use as Input"), {}); !path.isEmpty()) {
                           session_->useInputFile(path);
                       }
                   });
    QAction* close =
        makeAction(this, {"close", tr("&Close Model"), tr("Go back to the welcome page"), {}, tr("Ctrl+W")},
                   [this] { session_->close(); });
    QAction* quit =
        makeAction(this, {"quit", tr("&Quit"), tr("Close the window"), {}, tr("Ctrl+Q")}, [this] { window_->close(); });
    menus.file->addActions({open, recent_->menuAction(), input});
    menus.file->addSeparator();
    const QList<QAction*> saving = makeSaveActions();
    menus.file->addActions(saving);
    menus.file->addMenu(menus.exports);
    menus.file->addSeparator();
    menus.file->addActions({close, quit});
    menus.toolBar->addAction(open);
    menus.toolBar->addSeparator();

    const auto enable = [this, needModel = saving + QList{input, close, menus.exports->menuAction()}] {
        for (QAction* action : needModel) {
            action->setEnabled(session_->model() != nullptr);
        }
    };
    enable();
    fillRecentMenu();
    new CrashNote(*session_, this);
    connect(session_, &Session::modelChanged, this, enable);
    connect(session_, &Session::modelChanged, this, &FileActions::modelOpened);
    connect(session_, &Session::failed, this, [this] { pendingInputs_.clear(); });
    connect(session_, &Session::openingRequested, this, &FileActions::open);
    connect(session_, &Session::memberRequired, this, &FileActions::askMember);
}

void FileActions::open(const QString& path, const OpenOptions& options)
{
    if (WorkspaceFile::recognises(toPath(path))) {
        workspaces_->open(QFileInfo(path).absoluteFilePath());
    } else {
        workspaces_->openModel(QFileInfo(path).absoluteFilePath(), options);
    }
}

void FileActions::askAndOpen()
{
    const QString path = askOpenPath(window_, tr("Open a Model"),
                                     tr("Models and workspaces (*.tflite *.lite *.task *.litertlm *.zip *.gz *.c *.cc "
                                        "*.cpp *.h *.json *.tensorstep);;All files (*)"));
    if (!path.isEmpty()) {
        open(path);
    }
}

void FileActions::openSample(const QString& model, const QString& input)
{
    session_->attempt([&] {
        pendingInputs_ = input.isEmpty() ? QStringList() : QStringList(unpackSample(input));
        open(unpackSample(model));
    });
}

void FileActions::takeDropped(const QStringList& paths)
{
    const auto model = std::ranges::find_if_not(paths, isInputFile);
    if (model == paths.end() && session_->model()) {
        for (const QString& path : paths) {
            session_->useInputFile(path);
        }
    } else if (!paths.isEmpty()) {
        pendingInputs_.clear();
        std::ranges::copy_if(paths, std::back_inserter(pendingInputs_), isInputFile);
        open(model != paths.end() ? *model : paths.front());
    }
}

void FileActions::prepareToClose()
{
    workspaces_->flush();
}

void FileActions::recoverFromCrash()
{
    // Only offered, because the model itself may be the cause.
    if (const std::optional<CrashNote::Contents> crash = CrashNote::takeAbandoned()) {
        const QString model = toText(QFileInfo(crash->model).fileName().toStdString());
        window_->banner().showMessage(
            Banner::Tone::Warning, tr("TensorStep did not close normally while %1 was open.").arg(model),
            tr("Restore Workspace"), [this, crash] { open(crash->model, {.member = crash->member.toStdString()}); });
    }
}

QList<QAction*> FileActions::makeSaveActions()
{
    const auto suggestion = [this](const QString& suffix) {
        return QFileInfo(session_->model()->path).completeBaseName() + suffix;
    };
    const auto saveWorkspace = [=, this](QString path) {
        if (path.isEmpty()) {
            path =
                askSavePath(window_, tr("Save Workspace"), suggestion(".tensorstep"), tr("Workspaces (*.tensorstep)"));
        }
        if (!path.isEmpty()) {
            workspaces_->saveAs(path);
        }
    };
    return {
        makeAction(this,
                   {"reload", tr("Re&load Model"), tr("Read the file again, keeping the workspace"), {}, tr("Ctrl+R")},
                   [this] { workspaces_->reloadModel(); }),
        makeAction(this,
                   {"saveWorkspace",
                    tr("&Save Workspace"),
                    tr("Save inputs, breakpoints, watches, edits and view"),
                    {},
                    QKeySequence::Save},
                   [=, this] { saveWorkspace(workspaces_->namedFile()); }),
        makeAction(this,
                   {"saveWorkspaceAs", tr("Save Workspace &As…"), tr("Save the workspace to a file of your choice")},
                   [=] { saveWorkspace({}); }),
        makeSaveModelAction(*session_, window_)};
}

QStringList FileActions::recentFiles()
{
    return QSettings().value(kRecentKey).toStringList();
}

void FileActions::modelOpened()
{
    if (!session_->model()) {
        return;
    }
    QStringList recent = recentFiles();
    recent.prepend(fromPath(session_->model()->path));
    recent.removeDuplicates();
    QSettings().setValue(kRecentKey, recent.mid(0, kRecentCount));
    fillRecentMenu();
    for (const QString& path : std::exchange(pendingInputs_, {})) {
        session_->useInputFile(path);
    }
}

void FileActions::fillRecentMenu()
{
    for (QAction* old : recent_->actions()) {
        recent_->removeAction(old);
        old->deleteLater();
    }
    for (const QString& path : recentFiles()) {
        const QString shown = toText(path.toStdString());
        recent_->addAction(
            makeAction(recent_, {"openRecent", toMenuText(shown), toolTip(shown)}, [this, path] { open(path); }));
    }
    recent_->setEnabled(!recent_->isEmpty());
}

void FileActions::askMember(const QString& path, const QStringList& members)
{
    QStringList shown;
    for (const QString& member : members) {
        shown << toText(member.toStdString());
    }
    auto* dialog = new QInputDialog(window_);
    dialog->setObjectName("memberDialog");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(tr("Choose a Model"));
    dialog->setLabelText(tr("This file holds several models. Which one?"));
    dialog->setOption(QInputDialog::UseListViewForComboBoxItems);
    dialog->setComboBoxItems(shown);
    connect(dialog, &QInputDialog::textValueSelected, this, [this, path, members, shown](const QString& chosen) {
        open(path, {.member = members.value(shown.indexOf(chosen)).toStdString()});
    });
    dialog->open();
}

} // namespace tensorstep::ui
