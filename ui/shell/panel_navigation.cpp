#include "ui/shell/panel_navigation.h"

#include "ui/framework/widgets/controls.h"
#include "ui/shell/main_window.h"

#include <QApplication>
#include <QMenu>

namespace tensorstep::ui {
namespace {

void goTo(MainWindow& window, Panel& panel)
{
    window.session().showPanel(panel.objectName());
    // A floating panel is a window of its own.
    panel.activateWindow();
    panel.takeFocus();
}

/// Passes over closed panels. One behind another tab counts as visible.
void goToNeighbour(MainWindow& window, int direction)
{
    std::vector<Panel*> open;
    std::ranges::copy_if(window.panels(), std::back_inserter(open), &QWidget::isVisible);
    if (open.empty()) {
        return;
    }
    const auto current =
        std::ranges::find_if(open, [](const Panel* panel) { return panel->isAncestorOf(QApplication::focusWidget()); });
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

} // namespace tensorstep::ui
