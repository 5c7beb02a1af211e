#include "ui/shell/file_actions.h"

#include "core/base/atomic_file.h"
#include "ui/shell/main_window.h"
#include "ui/theme/icons.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"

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
    return kSuffixes.contains(QFileInfo(path).suffix().toLower());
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
        writeFileAtomically(path.toStdString(), bytes.toStdString());
    }
    return path;
}

} // namespace

FileActions::FileActions(MainWindow& window, const Menus& menus)
    : QObject(&window), window_(&window), session_(&window.session()), recent_(new QMenu(tr("Open &Recent"), &window))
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
    menus.file->addMenu(menus.exports);
    menus.file->addSeparator();
    menus.file->addActions({close, quit});
    menus.toolBar->addAction(open);
    menus.toolBar->addSeparator();

    const auto enable = [this, needModel = QList{input, close, menus.exports->menuAction()}] {
        for (QAction* action : needModel) {
            action->setEnabled(session_->model() != nullptr);
        }
    };
    enable();
    fillRecentMenu();
    connect(session_, &Session::modelChanged, this, enable);
    connect(session_, &Session::modelChanged, this, &FileActions::modelOpened);
    connect(session_, &Session::failed, this, [this] { pendingInputs_.clear(); });
    connect(session_, &Session::memberRequired, this, &FileActions::askMember);
}

void FileActions::open(const QString& path, const OpenOptions& options)
{
    session_->open(QFileInfo(path).absoluteFilePath(), options);
}

void FileActions::askAndOpen()
{
    const QString path = askOpenPath(window_, tr("Open a Model"),
                                     tr("Models and workspaces (*.tflite *.lite *.task *.litertlm *.zip *.gz *.c *.cc "
                                        "*.cpp *.h *.tensorstep);;All files (*)"));
    if (!path.isEmpty()) {
        open(path);
    }
}

void FileActions::openSample(const QString& model, const QString& picture)
{
    session_->attempt([&] {
        pendingInputs_ = picture.isEmpty() ? QStringList() : QStringList(unpackSample(picture));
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

void FileActions::prepareToClose() {}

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
    recent.prepend(QString::fromStdString(session_->model()->path));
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
