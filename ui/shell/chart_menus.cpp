#include "ui/shell/chart_menus.h"

#include "ui/shell/main_window.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/plot.h"

#include <QMenu>

namespace tensorstep::ui {
namespace {

void listCharts(const MainWindow& window, QMenu& menu, const QString& actionId)
{
    menu.clear();
    for (const Panel* panel : window.panels()) {
        for (const Plot* plot : panel->findChildren<Plot*>()) {
            if (panel->isOnScreen() && plot->isVisible()) {
                const auto* own = plot->findChild<QAction*>(actionId);
                QAction* entry = makeAction(&menu, {{}, plot->accessibleName(), own->toolTip()}, {});
                QObject::connect(entry, &QAction::triggered, own, &QAction::trigger);
                menu.addAction(entry);
            }
        }
    }
    if (menu.isEmpty()) {
        menu.addAction(MainWindow::tr("No chart is on screen"))->setEnabled(false);
    }
}

void addChartMenu(MainWindow& window, QMenu& parent, const QString& title, const QString& actionId)
{
    QMenu* menu = parent.addMenu(title);
    menu->setObjectName(actionId + "Menu");
    QObject::connect(menu, &QMenu::aboutToShow, menu,
                     [&window, menu, actionId] { listCharts(window, *menu, actionId); });
}

} // namespace

void addChartMenus(MainWindow& window, const Menus& menus)
{
    addChartMenu(window, *menus.exports, MainWindow::tr("&Chart"), "savePlot");
    addChartMenu(window, *menus.edit, MainWindow::tr("Copy C&hart as Image"), "copyPlot");
}

} // namespace tensorstep::ui
