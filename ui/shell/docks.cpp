#include "ui/shell/docks.h"

#include "ui/framework/panel/panel.h"
#include "ui/shell/centre_page.h"

#include <QAction>
#include <QDockWidget>
#include <QLayout>
#include <QMainWindow>
#include <QMenu>
#include <QSettings>
#include <QStackedWidget>
#include <QTabBar>
#include <QTimer>

#include <map>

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

/// Of the window's width and height.
QSizeF usualShareOf(PanelPlace place)
{
    switch (place) {
    case PanelPlace::Left: return {0.21, 0.53};
    case PanelPlace::RightUpper: return {0.25, 0.64};
    case PanelPlace::RightLower: return {0.25, 0.22};
    default: return {0.375, 0.36};
    }
}

} // namespace

Docks::Docks(QMainWindow& window, const std::vector<PlacedPanel>& panels, QStackedWidget& centre)
    : QObject(&window), window_(&window), centre_(&centre), page_(new CentrePage([this] { leaveCentre(); }))
{
    centre.addWidget(page_);
    window.setDockOptions(QMainWindow::AllowTabbedDocks | QMainWindow::AllowNestedDocks | QMainWindow::GroupedDragging);
    window.setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
    for (const PlacedPanel& placed : panels) {
        if (placed.place == PanelPlace::Centre) {
            graph_ = placed.panel;
            graph_->keepFreshWhileHidden();
            graph_->invalidate();
            continue;
        }
        auto* dock = new QDockWidget(placed.panel->windowTitle(), &window);
        dock->setObjectName(placed.panel->objectName() + "Dock");
        dock->setWidget(placed.panel);
        dock->hide();
        dock->toggleViewAction()->setEnabled(false);
        dock->toggleViewAction()->setToolTip(tr("Show or hide the %1 panel").arg(dock->windowTitle()));
        const auto changed = [this] {
            if (!std::exchange(titleBarsPending_, true)) {
                QTimer::singleShot(0, this, &Docks::updateTitleBars);
            }
        };
        connect(dock, &QDockWidget::visibilityChanged, this, changed);
        connect(dock, &QDockWidget::dockLocationChanged, this, changed);
        connect(dock, &QDockWidget::topLevelChanged, this, changed);
        // Dragging a panel makes it the user's.
        connect(dock, &QDockWidget::topLevelChanged, this,
                [this, index = entries_.size()] { entries_[index].isPassing = false; });
        entries_.push_back({dock, placed});
    }
}

void Docks::addToggles(QMenu& menu)
{
    for (size_t i = 0; i < entries_.size(); ++i) {
        if (i > 0 && entries_[i].placed.place != entries_[i - 1].placed.place) {
            menu.addSeparator();
        }
        menu.addAction(entries_[i].dock->toggleViewAction());
        connect(entries_[i].dock->toggleViewAction(), &QAction::triggered, this, [this, i](bool checked) {
            Entry& entry = entries_[i];
            offered_.insert(entry.placed.place);
            if (checked) {
                leaveCentre();
                open(entry, false);
            }
        });
    }
}

void Docks::showFor(const QString& modelPath)
{
    if (modelPath == modelPath_) {
        return;
    }
    rememberLayout();
    const bool wasShown = !std::exchange(modelPath_, modelPath).isEmpty();
    offered_.clear();
    loan_ = Loan::Possible;
    if (wasShown == !modelPath.isEmpty()) {
        return;
    }
    for (const Entry& entry : entries_) {
        entry.dock->toggleViewAction()->setEnabled(!wasShown);
        entry.dock->hide();
    }
    if (!wasShown) {
        // First, so that a panel which the saved layout does not know has a place.
        resetLayout();
        window_->restoreState(QSettings().value(kLayoutKey).toByteArray());
        std::erase_if(unsized_, [this](PanelPlace place) { return isOpen(place); });
        updateTitleBars();
    }
}

Docks::Entry* Docks::find(const QString& id)
{
    const auto found =
        std::ranges::find(entries_, id, [](const Entry& entry) { return entry.placed.panel->objectName(); });
    return found != entries_.end() && !modelPath_.isEmpty() ? &*found : nullptr;
}

QDockWidget* Docks::firstOpenAt(PanelPlace place) const
{
    const auto found = std::ranges::find_if(
        entries_, [place](const Entry& entry) { return entry.placed.place == place && !entry.dock->isHidden(); });
    return found != entries_.end() ? found->dock : nullptr;
}

bool Docks::isOpen(PanelPlace place) const
{
    return firstOpenAt(place) != nullptr;
}

void Docks::bringToFront(const QString& id)
{
    Entry* entry = find(id);
    if (entry == nullptr) {
        if (id == graph_->objectName() && centred_ != nullptr) {
            leaveCentre();
        }
    } else if (entry != centred_) {
        leaveCentre();
        const bool needsRoom = entry->placed.isWide && !entry->placed.panel->isOnScreen();
        open(*entry, true);
        if (needsRoom) {
            widen(*entry);
        }
    }
}

void Docks::offer(const QString& id)
{
    Entry* entry = find(id);
    if (entry == nullptr || isMaximized()) {
        return;
    }
    const PanelPlace place = entry->placed.place;
    const auto fillsBottom = [](const Entry& each) { return each.placed.isWide && each.placed.panel->isOnScreen(); };
    if (place == PanelPlace::BottomLeft && std::ranges::any_of(entries_, fillsBottom)) {
        return;
    }
    if (offered_.insert(place).second && !isOpen(place)) {
        open(*entry, true);
    }
}

void Docks::open(Entry& entry, bool passing)
{
    const PanelPlace place = entry.placed.place;
    const bool opensPlace = !isOpen(place);
    for (Entry& each : entries_) {
        const bool comesAlong = opensPlace && each.placed.place == place && each.placed.comesWithPlace;
        if (&each == &entry || comesAlong) {
            each.isPassing = passing && (each.isPassing || each.dock->isHidden());
            each.dock->show();
        }
    }
    // Tabs exist only once the window is laid out.
    window_->layout()->activate();
    entry.dock->raise();
    if (unsized_.erase(place) > 0) {
        giveUsualSize(place);
    }
}

void Docks::widen(const Entry& entry)
{
    if (entry.dock->window() != window_ || window_->dockWidgetArea(entry.dock) != Qt::BottomDockWidgetArea) {
        return;
    }
    for (const Entry& each : entries_) {
        if (each.placed.place == PanelPlace::BottomLeft && each.isPassing && !each.dock->isHidden()) {
            offered_.erase(PanelPlace::BottomLeft);
            each.dock->hide();
        }
    }
    window_->layout()->activate();
    window_->resizeDocks({entry.dock}, {std::max(entry.dock->width(), window_->width() * 2 / 3)}, Qt::Horizontal);
    window_->resizeDocks({entry.dock}, {std::max(entry.dock->height(), window_->height() / 2)}, Qt::Vertical);
}

/// With its neighbour, because Qt shares out the room in proportion to both.
void Docks::giveUsualSize(PanelPlace place)
{
    QList<QDockWidget*> docks;
    QList<int> widths;
    QList<int> heights;
    for (const Entry& entry : entries_) {
        if (areaOf(entry.placed.place) == areaOf(place) && entry.dock == firstOpenAt(entry.placed.place) &&
            entry.dock->window() == window_) {
            docks << entry.dock;
            widths << qRound(window_->width() * usualShareOf(entry.placed.place).width());
            heights << qRound(window_->height() * usualShareOf(entry.placed.place).height());
        }
    }
    // The width of a side and the height of the bottom stay as they are when something is there already.
    const bool isSide = areaOf(place) != Qt::BottomDockWidgetArea;
    if (docks.size() == 1 || !isSide) {
        window_->resizeDocks(docks, widths, Qt::Horizontal);
    }
    if (docks.size() == 1 || isSide) {
        window_->resizeDocks(docks, heights, Qt::Vertical);
    }
}

void Docks::setOpen(PanelPlace place, bool open)
{
    leaveCentre();
    offered_.insert(place);
    for (Entry& entry : entries_) {
        if (entry.placed.place == place && !open) {
            entry.dock->hide();
        } else if (entry.placed.place == place && !isOpen(place)) {
            this->open(entry, false);
        }
    }
    emit rearranged();
}

void Docks::maximize(const QString& id)
{
    Entry* chosen = find(id);
    if (modelPath_.isEmpty() || (chosen == nullptr && id != graph_->objectName())) {
        return;
    }
    leaveCentre();
    layoutBeforeMaximizing_ = window_->saveState();
    centred_ = chosen;
    if (chosen != nullptr) {
        page_->hold(*chosen->placed.panel);
        centre_->setCurrentWidget(page_);
    }
    for (const Entry& entry : entries_) {
        // A floating panel takes none of the window's room.
        if (&entry == chosen || entry.dock->window() == window_) {
            entry.dock->hide();
        }
    }
    window_->layout()->activate();
    (chosen != nullptr ? chosen->placed.panel : graph_)->takeFocus();
    emit rearranged();
}

void Docks::lend(const QString& id)
{
    const Entry* entry = find(id);
    const auto isInUse = [](const Entry& each) {
        return each.placed.panel->isOnScreen() &&
               (!each.placed.comesWithPlace || each.placed.place == PanelPlace::RightLower);
    };
    if (entry != nullptr && entry->isPassing && loan_ == Loan::Possible && !isMaximized() &&
        std::ranges::none_of(entries_, isInUse)) {
        maximize(id);
        loan_ = Loan::Made;
    }
}

void Docks::takeBack()
{
    if (loan_ == Loan::Made) {
        loan_ = Loan::Possible;
        leaveCentre();
    }
}

void Docks::leaveCentre()
{
    if (!isMaximized()) {
        return;
    }
    if (loan_ == Loan::Made) {
        loan_ = Loan::Declined;
    }
    Panel* panel = graph_;
    if (const Entry* entry = std::exchange(centred_, nullptr)) {
        panel = entry->placed.panel;
        entry->dock->setWidget(panel);
        panel->show();
        centre_->setCurrentWidget(graph_);
    }
    window_->restoreState(std::exchange(layoutBeforeMaximizing_, {}));
    updateTitleBars();
    (panel->isOnScreen() ? panel : graph_)->takeFocus();
}

void Docks::resetLayout()
{
    if (modelPath_.isEmpty()) {
        return;
    }
    leaveCentre();
    offered_.clear();
    for (Entry& entry : entries_) {
        entry.dock->setFloating(false);
        entry.isPassing = false;
        window_->removeDockWidget(entry.dock);
    }
    window_->setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
    std::map<PanelPlace, QDockWidget*> firsts;
    for (const Entry& entry : entries_) {
        if (firsts.emplace(entry.placed.place, entry.dock).second) {
            window_->addDockWidget(areaOf(entry.placed.place), entry.dock);
            unsized_.insert(entry.placed.place);
        }
    }
    for (const Entry& entry : entries_) {
        if (QDockWidget* first = firsts.at(entry.placed.place); entry.dock != first) {
            window_->tabifyDockWidget(first, entry.dock);
        }
        entry.dock->hide();
    }
    open(*find("inspector"), false);
    updateTitleBars();
}

void Docks::rememberLayout()
{
    if (modelPath_.isEmpty()) {
        return;
    }
    leaveCentre();
    for (Entry& entry : entries_) {
        if (std::exchange(entry.isPassing, false)) {
            entry.dock->hide();
        }
    }
    QSettings().setValue(kLayoutKey, window_->saveState());
}

/// A tab already names its panel and drags it, so a title bar under it would only take room.
void Docks::updateTitleBars()
{
    titleBarsPending_ = false;
    for (const Entry& entry : entries_) {
        QDockWidget* dock = entry.dock;
        const bool tabbed =
            !dock->isFloating() && std::ranges::any_of(window_->tabifiedDockWidgets(dock),
                                                       [](QDockWidget* other) { return !other->isHidden(); });
        if (QWidget* blank = dock->titleBarWidget(); tabbed != (blank != nullptr)) {
            dock->setTitleBarWidget(tabbed ? new QWidget(dock) : nullptr);
            delete blank;
        }
        entry.placed.panel->refreshIfNeeded();
    }
    // Qt makes the docks' tab bars by itself, and has no accessor for them.
    for (QObject* child : window_->children()) {
        if (auto* tabs = qobject_cast<QTabBar*>(child)) {
            tabs->setElideMode(Qt::ElideNone);
            tabs->setUsesScrollButtons(true);
            tabs->setAccessibleName(tr("Panels"));
        }
    }
    emit rearranged();
}

} // namespace tensorstep::ui
