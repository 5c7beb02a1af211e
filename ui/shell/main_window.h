#pragma once

#include "ui/framework/panel/panel.h"

#include <QMainWindow>

class QStackedWidget;

namespace tensorstep::ui {

class Banner;
class Docks;
class FileActions;
class OverlayCatalog;

/// Arranges the panels, menus and messages around one Session.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
    ~MainWindow() override;

    Session& session() const { return *session_; }
    OverlayCatalog& overlays() const { return *overlays_; }
    const std::vector<Panel*>& panels() const { return panels_; }
    /// Null for an unknown id.
    Panel* panel(const QString& id) const;
    Docks& docks() const { return *docks_; }
    /// Errors and notices.
    Banner& banner() const { return *banner_; }

    /// Opens a model or a workspace.
    void openFile(const QString& path, const OpenOptions& options = {});
    /// Reports a crash of an earlier window, and offers to open what that one had open.
    void recoverFromCrash();
    /// Whether all that was asked for is computed and shown.
    bool isSettled() const;

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    Menus makeMenus();
    void makeCentre(Panel* graph);
    void showModel();
    void showStop();

    std::unique_ptr<Session> session_;
    OverlayCatalog* overlays_;
    std::vector<Panel*> panels_;
    Banner* banner_;
    Banner* offerBanner_;
    Banner* stopBanner_;
    QStackedWidget* centre_ = nullptr;
    Docks* docks_ = nullptr;
    FileActions* files_ = nullptr;
};

} // namespace tensorstep::ui
