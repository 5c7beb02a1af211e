#pragma once

#include "ui/framework/session/session.h"

#include <QJsonObject>
#include <QWidget>

class QAction;
class QLabel;
class QMenu;
class QPushButton;
class QStackedLayout;
class QStatusBar;
class QToolBar;
class QVBoxLayout;

namespace tensorstep::ui {

class Plot;

/// The window's own actions that panels repeat in their bars and context menus.
struct SharedActions {
    QAction* run = nullptr;
    QAction* restart = nullptr;
    QAction* invokeAgain = nullptr;
    QAction* stepBack = nullptr;
    QAction* stepOver = nullptr;
    QAction* runToSelection = nullptr;
    QAction* toggleBreakpoint = nullptr;
    QAction* toggleWatch = nullptr;
    QAction* explainValue = nullptr;
};

/// Where panels put their actions.
struct Menus {
    QMenu* file = nullptr;
    /// Inside File.
    QMenu* exports = nullptr;
    QMenu* edit = nullptr;
    QMenu* view = nullptr;
    /// Inside View: what the Bytes and File panels share.
    QMenu* bytes = nullptr;
    QMenu* debug = nullptr;
    /// Kernels, Flex and plugins.
    QMenu* engine = nullptr;
    QMenu* analyze = nullptr;
    QMenu* help = nullptr;
    QToolBar* toolBar = nullptr;
    QStatusBar* statusBar = nullptr;
    SharedActions shared;
};

/// A view of the session that does no work while it is hidden, and is never an empty grey area.
class Panel : public QWidget {
    Q_OBJECT

public:
    /// `id` is the object name, and the key in workspaces and in `Session::showPanel`.
    Panel(Session& session, const QString& id, const QString& title);

    /// Called once, by the main window.
    virtual void addActions(const Menus& menus);
    /// The panel's part of a workspace. It is restored right after the model has opened, and may come from another
    /// version of the model or from a damaged file.
    virtual QJsonObject saveState() const { return {}; }
    virtual void restoreState(const QJsonObject& state);

    /// Asks for `refresh`: soon when on screen, else when next shown. A new model does this by itself.
    void invalidate();
    /// Catches up if the panel is out of date and has come on screen.
    void refreshIfNeeded();
    bool isOnScreen() const;
    /// For a panel whose actions use what it shows, also while another has its room.
    void keepFreshWhileHidden() { keptFresh_ = true; }
    /// Gives the keyboard to the main view, or else to the first control.
    void takeFocus();
    bool isAwaitingRefresh() const { return outOfDate_ && (keptFresh_ || isOnScreen()); }
    /// What stands in place of the content; empty when the content shows.
    QString hint() const;
    const std::vector<Plot*>& charts() const { return charts_; }

protected:
    /// Brings the view up to date. Only called with a model open; an exception becomes the hint.
    virtual void refresh() = 0;
    /// Called at once when the model changes, hidden or not: cancel jobs, and drop what refers to the old one.
    virtual void forgetModel() {}

    Session& session() const { return *session_; }
    /// Has no margins. The panel adds its widgets here.
    QVBoxLayout& body() const { return *body_; }
    /// Puts plain text in place of the body: what is missing, and how to get it.
    void showHint(const QString& text);
    /// The same for a tensor without a value, with a button that runs there if that would give it one.
    void showAbsence(const QString& text, TensorId id);
    void showBody();
    /// Lists a chart in the menus that save and copy charts.
    void offerChart(Plot* chart) { charts_.push_back(chart); }

    template <class Sender, class Signal>
    void refreshOn(const Sender& sender, Signal signal)
    {
        connect(&sender, signal, this, &Panel::invalidate);
    }

    void showEvent(QShowEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    void scheduleRefresh();

    Session* session_;
    QStackedLayout* pages_;
    QVBoxLayout* body_;
    QLabel* hint_;
    QPushButton* runThere_;
    TensorId absent_;
    std::vector<Plot*> charts_;
    bool outOfDate_ = true;
    bool scheduled_ = false;
    bool keptFresh_ = false;
};

} // namespace tensorstep::ui
