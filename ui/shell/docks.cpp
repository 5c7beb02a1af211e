#include "ui/shell/docks.h"

#include "ui/framework/panel/panel.h"

#include <QAction>
#include <QDockWidget>
#include <QMainWindow>
#include <QMenu>
#include <QSettings>
#include <QTabBar>
#include <QTimer>

namespace tensorstep::ui {
namespace {

constexpr auto kLayoutKey = "window/docks";

Qt::DockWidgetArea areaOf(PanelPlace place)
{
    switch (place) {
    case PanelPlace::Left: return Qt::LeftDockWidgetArea;
    case PanelPlace::RightUpper:
    case PanelPlace::RightLower: return Qt::RightDockWidgetArea;
    default: return Qt::BottomDockWidgetArea;
    }
}

} // namespace

Docks::Docks(QMainWindow& window, const std::vector<PlacedPanel>& panels) : QObject(&window), window_(&window)
{
    window.setDockOptions(QMainWindow::AllowTabbedDocks | QMainWindow::AllowNestedDocks | QMainWindow::GroupedDragging);
    window.setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
    for (const PlacedPanel& placed : panels) {
        if (placed.place == PanelPlace::Centre) {
            continue;
        }
        auto* dock = new QDockWidget(placed.panel->windowTitle(), &window);
        dock->setObjectName(placed.panel->objectName() + "Dock");
        dock->setWidget(placed.panel);
        dock->hide();
        dock->toggleViewAction()->setEnabled(false);
        dock->toggleViewAction()->setToolTip(tr("Show or hide the %1 panel").arg(dock->windowTitle()));
        connect(dock->toggleViewAction(), &QAction::triggered, dock, &QWidget::raise);
        const auto rearranged = [this] {
            if (!std::exchange(titleBarsPending_, true)) {
                QTimer::singleShot(0, this, &Docks::updateTitleBars);
            }
        };
        connect(dock, &QDockWidget::visibilityChanged, this, rearranged);
        connect(dock, &QDockWidget::dockLocationChanged, this, rearranged);
        connect(dock, &QDockWidget::topLevelChanged, this, rearranged);
        entries_.push_back({dock, placed});
    }
}

void Docks::addToggles(QMenu& menu) const
{
    for (size_t i = 0; i < entries_.size(); ++i) {
        if (i > 0 && entries_[i].placed.place != entries_[i - 1].placed.place) {
            menu.addSeparator();
        }
        menu.addAction(entries_[i].dock->toggleViewAction());
    }
}

void Docks::setShown(bool shown)
{
    if (shown == shown_) {
        return;
    }
    saveLayout();
    shown_ = shown;
    for (const Entry& entry : entries_) {
        entry.dock->toggleViewAction()->setEnabled(shown);
        entry.dock->hide();
    }
    if (shown) {
        // First, so that a panel which the saved layout does not know has a place.
        resetLayout();
        window_->restoreState(QSettings().value(kLayoutKey).toByteArray());
        updateTitleBars();
    }
}

void Docks::bringToFront(const QString& id)
{
    for (const Entry& entry : entries_) {
        if (shown_ && entry.placed.panel->objectName() == id) {
            entry.dock->show();
            entry.dock->raise();
        }
    }
}

QDockWidget* Docks::firstAt(PanelPlace place) const
{
    const auto found = std::ranges::find(entries_, place, [](const Entry& entry) { return entry.placed.place; });
    return found != entries_.end() ? found->dock : nullptr;
}

void Docks::resetLayout()
{
    if (!shown_) {
        return;
    }
    for (const Entry& entry : entries_) {
        entry.dock->setFloating(false);
        window_->removeDockWidget(entry.dock);
    }
    for (const auto& [dock, placed] : entries_) {
        if (dock == firstAt(placed.place)) {
            window_->addDockWidget(areaOf(placed.place), dock);
        }
    }
    for (const auto& [dock, placed] : entries_) {
        if (dock != firstAt(placed.place)) {
            window_->tabifyDockWidget(firstAt(placed.place), dock);
        }
        dock->setVisible(placed.shownAtFirst);
    }
    const auto size = [this](PanelPlace place, double width, double height) {
        if (QDockWidget* dock = firstAt(place)) {
            window_->resizeDocks({dock}, {static_cast<int>(window_->width() * width)}, Qt::Horizontal);
            window_->resizeDocks({dock}, {static_cast<int>(window_->height() * height)}, Qt::Vertical);
            dock->raise();
        }
    };
    size(PanelPlace::Left, 0.19, 0.53);
    size(PanelPlace::RightUpper, 0.25, 0.34);
    size(PanelPlace::RightLower, 0.25, 0.19);
    size(PanelPlace::BottomLeft, 0.56, 0.35);
    size(PanelPlace::BottomRight, 0.44, 0.35);
    updateTitleBars();
}

void Docks::saveLayout() const
{
    if (shown_) {
        QSettings().setValue(kLayoutKey, window_->saveState());
    }
}

/// A tab already names its panel and drags it, so a title bar under it would only take room.
void Docks::updateTitleBars()
{
    titleBarsPending_ = false;
    for (const auto& [dock, placed] : entries_) {
        const bool tabbed =
            !dock->isFloating() && std::ranges::any_of(window_->tabifiedDockWidgets(dock),
                                                       [](QDockWidget* other) { return !other->isHidden(); });
        if (QWidget* blank = dock->titleBarWidget(); tabbed != (blank != nullptr)) {
            dock->setTitleBarWidget(tabbed ? new QWidget(dock) : nullptr);
            delete blank;
        }
        placed.panel->refreshIfNeeded();
    }
    // Qt makes the docks' tab bars by itself, and has no accessor for them.
    for (QObject* child : window_->children()) {
        if (auto* tabs = qobject_cast<QTabBar*>(child)) {
            tabs->setElideMode(Qt::ElideNone);
            tabs->setUsesScrollButtons(true);
            tabs->setAccessibleName(tr("Panels"));
        }
    }
}

} // namespace tensorstep::ui
