#pragma once

#include "ui/framework/panel/panel.h"

#include <QStringList>

namespace tensorstep::ui {

class Banner;
class MainWindow;
class WorkspaceKeeper;

/// The File menu: opening by dialog, drop, sample or recent file, and saving.
class FileActions : public QObject {
public:
    FileActions(MainWindow& window, const Menus& menus, Banner& offers);

    void open(const QString& path, const OpenOptions& options = {});
    void askAndOpen();
    /// Opens a model from resources/samples, with a file from there as its input if one is named.
    void openSample(const QString& model, const QString& input);
    /// A model is opened, and the other files become its inputs.
    void takeDropped(const QStringList& paths);
    void prepareToClose();
    /// Says so if an earlier window crashed, and offers to bring back what it had open.
    void recoverFromCrash();

    static QStringList recentFiles();

private:
    QList<QAction*> makeSaveActions();
    void modelOpened();
    void fillRecentMenu();
    void askMember(const QString& path, const QStringList& members);

    MainWindow* window_;
    Session* session_;
    WorkspaceKeeper* workspaces_;
    QMenu* recent_;
    /// To be used once the model that came with them has opened.
    QStringList pendingInputs_;
};

} // namespace tensorstep::ui
