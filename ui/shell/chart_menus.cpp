#include "ui/shell/chart_menus.h"

#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/plot.h"
#include "ui/shell/main_window.h"

#include <QMenu>

namespace tensorstep::ui {
namespace {

using ChartAction = QAction* (Plot::*)() const;

void listCharts(const MainWindow& window, QMenu& menu, ChartAction action)
{
    menu.clear();
    for (const Panel* panel : window.panels()) {
        for (const Plot* plot : panel->charts()) {
            if (panel->isOnScreen() && plot->isVisible()) {
                const QAction* own = (plot->*action)();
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

void addChartMenu(MainWindow& window, QMenu& parent, const QString& title, const QString& id, ChartAction action)
{
    QMenu* menu = parent.addMenu(title);
    menu->setObjectName(id);
    QObject::connect(menu, &QMenu::aboutToShow, menu, [&window, menu, action] { listCharts(window, *menu, action); });
}

} // namespace

void addChartMenus(MainWindow& window, const Menus& menus)
{
    addChartMenu(window, *menus.exports, MainWindow::tr("&Chart"), "savePlotMenu", &Plot::saveAction);
    addChartMenu(window, *menus.edit, MainWindow::tr("Copy C&hart as Image"), "copyPlotMenu", &Plot::copyAction);
}

} // namespace tensorstep::ui
