#include "ui/shell/panel_navigation.h"

#include "ui/framework/widgets/controls.h"
#include "ui/shell/docks.h"
#include "ui/shell/main_window.h"

#include <QApplication>
#include <QLayout>
#include <QMenu>
#include <QMenuBar>
#include <QToolBar>

namespace tensorstep::ui {
namespace {

void goTo(MainWindow& window, Panel& panel)
{
    window.session().showPanel(panel.objectName());
    // A floating panel is a window of its own.
    panel.activateWindow();
    panel.takeFocus();
}

Panel* focusedPanel(const MainWindow& window)
{
    const auto found = std::ranges::find_if(
        window.panels(), [](const Panel* panel) { return panel->isAncestorOf(QApplication::focusWidget()); });
    return found != window.panels().end() ? *found : nullptr;
}

/// The panel under the pointer counts first, since many are only looked at and never get the keyboard.
void toggleMaximized(MainWindow& window)
{
    if (window.docks().isMaximized()) {
        window.docks().leaveCentre();
        return;
    }
    const auto pointedAt = std::ranges::find_if(window.panels(), &QWidget::underMouse);
    const Panel* panel = pointedAt != window.panels().end() ? *pointedAt : focusedPanel(window);
    window.docks().maximize((panel != nullptr ? panel : window.panels().front())->objectName());
}

/// Passes over closed panels. One behind another tab counts as visible.
void goToNeighbour(MainWindow& window, int direction)
{
    window.docks().leaveCentre();
    std::vector<Panel*> open;
    std::ranges::copy_if(window.panels(), std::back_inserter(open), &QWidget::isVisible);
    if (open.empty()) {
        return;
    }
    const auto current = std::ranges::find(open, focusedPanel(window));
    const auto count = std::ssize(open);
    goTo(window, *open[current == open.end() ? 0 : (current - open.begin() + direction + count) % count]);
}

} // namespace

void addPanelNavigation(MainWindow& window, QMenu& menu)
{
    const auto tr = [](const char* text) { return MainWindow::tr(text); };
    QMenu* panels = menu.addMenu(tr("Go to Pa&nel"));
    panels->addAction(makeAction(&window,
                                 {"nextPanel", tr("&Next"), tr("Go to the next open panel"), {}, tr("Ctrl+Tab")},
                                 [&] { goToNeighbour(window, 1); }));
    panels->addAction(makeAction(
        &window, {"previousPanel", tr("&Previous"), tr("Go to the previous open panel"), {}, tr("Ctrl+Shift+Tab")},
        [&] { goToNeighbour(window, -1); }));
    panels->addSeparator();
    for (Panel* panel : window.panels()) {
        const QKeySequence keys = panel == window.panels().front() ? tr("Ctrl+1") : QString();
        panels->addAction(makeAction(&window,
                                     {panel->objectName() + "Focus",
                                      panel->windowTitle(),
                                      tr("Show this panel, and give it the keyboard"),
                                      {},
                                      keys},
                                     [&window, panel] { goTo(window, *panel); }));
    }
    const auto enable = [&window, panels] { panels->setEnabled(window.session().model() != nullptr); };
    enable();
    QObject::connect(&window.session(), &Session::modelChanged, panels, enable);
}

void addPlaceToggles(MainWindow& window, QMenu& menu)
{
    const auto tr = [](const char* text) { return MainWindow::tr(text); };
    const std::vector<std::pair<PanelPlace, ActionSpec>> places{
        {PanelPlace::Left, {"showModelPanels", tr("Model"), tr("Operators, tensors and inputs"), {}, tr("Ctrl+2")}},
        {PanelPlace::BottomLeft,
         {"showTensorPanels",
          tr("Tensor"),
          tr("The selected tensor's image, values, histogram and bytes"),
          {},
          tr("Ctrl+3")}},
        {PanelPlace::BottomRight,
         {"showResultPanels",
          tr("Results"),
          tr("Outputs, findings, explanations and registrations"),
          {},
          tr("Ctrl+4")}},
        {PanelPlace::RightLower,
         {"showDebuggerPanels",
          tr("Debugger"),
          tr("The node's operands, watches, the stack, breakpoints and variables"),
          {},
          tr("Ctrl+5")}},
        {PanelPlace::RightUpper, {"showInspector", tr("Inspector"), tr("Details of the selection"), {}, tr("Ctrl+6")}}};
    Docks& docks = window.docks();
    auto* bar = new QToolBar;
    bar->layout()->setContentsMargins({});
    bar->setFixedHeight(window.menuBar()->sizeHint().height() + 2);
    const auto add = [&](const ActionSpec& spec, const std::function<bool()>& isOn,
                         const std::function<void()>& toggle) {
        QAction* action = makeAction(&window, spec, toggle);
        action->setCheckable(true);
        menu.addAction(action);
        bar->addAction(action);
        const auto showState = [&window, action, isOn] {
            action->setEnabled(window.session().model() != nullptr);
            action->setChecked(isOn());
        };
        showState();
        QObject::connect(&docks, &Docks::rearranged, action, showState);
        QObject::connect(&window.session(), &Session::modelChanged, action, showState);
        return action;
    };
    for (const auto& each : places) {
        const PanelPlace place = each.first;
        add(
            each.second, [&docks, place] { return docks.isOpen(place); },
            [&docks, place] { docks.setOpen(place, !docks.isOpen(place)); });
    }
    bar->addSeparator();
    add(
        {"maximizePanel",
         tr("Maximize Panel"),
         tr("Give the whole window to the panel under the pointer, or else to the one with the keyboard"),
         {},
         Qt::Key_F12},
        [&docks] { return docks.isMaximized(); }, [&window] { toggleMaximized(window); })
        ->setIconText(tr("Maximize"));
    window.menuBar()->setCornerWidget(bar);
}

} // namespace tensorstep::ui
