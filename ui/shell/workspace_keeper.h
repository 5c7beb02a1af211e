#pragma once

#include "core/debug/workspace.h"

#include <QTimer>

namespace tensorstep::ui {

class Banner;
class MainWindow;
class Session;

/// Keeps each model's workspace saved as the user works, brings it back when the model opens, and offers to reload a
/// model that has changed on disk.
class WorkspaceKeeper : public QObject {
public:
    WorkspaceKeeper(MainWindow& window, Banner& offers);

    /// Opens the model that a workspace file names, with that workspace.
    void open(const QString& path);
    /// Writes a copy for the user to keep or share.
    void saveAs(const QString& path);
    /// Saves the automatic workspace, if it has changed.
    void flush();
    void reloadModel();

    /// The file that the user last opened or saved for this model; may be empty.
    const QString& namedFile() const { return namedFile_; }
    /// Where a model's workspace is kept between runs.
    static QString automaticPath(const Model& model);

private:
    Workspace capture() const;
    void modelOpened();
    void restore(const FittedWorkspace& fitted);
    void reportDropped(const std::vector<std::string>& dropped);
    void offerPlugins();
    void tick();

    MainWindow* window_;
    Session* session_;
    Banner* offers_;
    QTimer timer_;

    std::optional<WorkspaceFile> opening_;
    QString namedFile_;
    std::string hash_;
    std::optional<Workspace> saved_;
    /// Off while a restored workspace is still being applied, and for good when the file must not be overwritten.
    bool restoring_ = false;
    bool writable_ = false;
    bool reloadOffered_ = false;
    /// What the workspace had but the session has not taken up, so that saving does not lose it.
    std::vector<std::string> unloadedPlugins_;
    std::map<int, std::map<int, InputSource>> unusedInputs_;
};

} // namespace tensorstep::ui
