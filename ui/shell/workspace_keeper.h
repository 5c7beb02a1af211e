#pragma once

#include "core/model/open_model.h"
#include "ui/framework/session/job.h"
#include "ui/shell/automatic_workspace.h"

#include <QJsonObject>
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

    /// Opens a model with its automatic workspace.
    void openModel(const QString& path, const OpenOptions& options);
    /// Opens the model that a workspace file names, with that workspace.
    void open(const QString& path);
    /// Writes a copy for the user to keep or share.
    void saveAs(const QString& path);
    /// Saves the automatic workspace, if it has changed, and waits for that.
    void flush();
    void reloadModel();

    /// The file that the user last opened or saved for this model; may be empty.
    const QString& namedFile() const { return namedFile_; }

private:
    Workspace capture() const;
    QJsonObject captureView() const;
    bool takeChanges();
    void saveInBackground();
    void reportOverruled(const QString& path);
    void modelOpened();
    void restore(const FittedWorkspace& fitted);
    void restorePanels(const QJsonObject& view);
    void reportDropped(const std::vector<std::string>& dropped);
    void offerPlugins();
    void tick();

    MainWindow* window_;
    Session* session_;
    Banner* offers_;
    QTimer timer_;

    std::optional<WorkspaceFile> opening_;
    /// What the panels showed before the model was replaced, in case the new one is the same with other changes.
    QJsonObject lastView_;
    QString namedFile_;
    std::string hash_;
    /// Null when the file must not be overwritten.
    std::shared_ptr<AutomaticWorkspace> automatic_;
    Job saving_;
    int64_t serial_ = 0;
    /// What the session had when last asked, and the same with what it has not taken up from a stored workspace:
    /// plugins without consent, and inputs whose files are missing.
    Workspace seen_;
    Workspace whole_;
    /// Nothing is saved while a stored scenario is still being applied.
    bool restoring_ = false;
    bool reloadOffered_ = false;
};

} // namespace tensorstep::ui
