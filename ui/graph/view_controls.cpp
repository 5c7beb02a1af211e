#include "ui/graph/view_controls.h"

#include "ui/framework/widgets/controls.h"
#include "ui/graph/graph_view.h"

#include <QMenu>
#include <QToolBar>
#include <QToolButton>

namespace tensorstep::ui {
namespace {

constexpr double kZoomPerClick = 1.4;

void addZoomActions(GraphCanvas& canvas, QToolBar& bar, QMenu& menu)
{
    const auto add = [&](const ActionSpec& spec, const QString& brief, const std::function<void()>& triggered) {
        QAction* action = makeAction(&menu, spec, triggered);
        action->setIconText(brief);
        menu.addAction(action);
        bar.addAction(action);
        return action;
    };
    // The canvas handles these keys itself, so that they do not reach into other panels.
    add({"zoomOut", GraphView::tr("Zoom Out\t-"), GraphView::tr("Zoom out (- or Ctrl+wheel)")}, "−",
        [&canvas] { canvas.zoomBy(1 / kZoomPerClick); });
    QAction* actual = add({"actualSize", GraphView::tr("Actual Size\t0"), GraphView::tr("Zoom to 100 % (0)")}, "100 %",
                          [&canvas] { canvas.zoomBy(1 / canvas.camera().zoom); });
    add({"zoomIn", GraphView::tr("Zoom In\t+"), GraphView::tr("Zoom in (+ or Ctrl+wheel)")}, "+",
        [&canvas] { canvas.zoomBy(kZoomPerClick); });
    add({"fitGraph", GraphView::tr("Fit\tSpace"), GraphView::tr("Show the whole graph (Space)")}, GraphView::tr("Fit"),
        [&canvas] { canvas.fit(); });
    bar.widgetForAction(actual)->setFixedWidth(bar.fontMetrics().horizontalAdvance("400 %") + 16);
    QObject::connect(&canvas, &GraphCanvas::cameraChanged, actual, [&canvas, actual] {
        const double percent = 100 * canvas.camera().zoom;
        actual->setIconText(percent < 1 ? "<1 %" : QString::number(percent, 'f', 0) + " %");
    });
}

void addSwitch(GraphView& view, QMenu& menu, const ViewSwitch& each)
{
    QAction* action = makeAction(&menu, {each.id, GraphView::tr(each.text), GraphView::tr(each.tip)}, [&view, each] {
        ViewSettings settings = view.settings();
        settings.*each.field = !(settings.*each.field);
        view.setSettings(settings);
    });
    action->setCheckable(true);
    const auto show = [&view, action, each] { action->setChecked(view.settings().*each.field); };
    QObject::connect(&view, &GraphView::settingsChanged, action, show);
    show();
    menu.addAction(action);
}

void addGroupAction(GraphView& view, QMenu& menu, const ActionSpec& spec, bool collapses)
{
    QAction* action = makeAction(&menu, spec, [&view, collapses] { view.setAllCollapsed(collapses); });
    QObject::connect(&view.canvas(), &GraphCanvas::sceneChanged, action, [&view, action] {
        action->setEnabled(view.canvas().scene() && !view.canvas().scene()->options.grouping.groups.empty());
    });
    menu.addAction(action);
}

} // namespace

QMenu* addViewControls(GraphView& view, QToolBar& bar)
{
    auto* menu = new QMenu(GraphView::tr("Gr&aph"), &view);
    menu->setToolTipsVisible(true);
    for (const ViewSwitch& each : viewSwitches()) {
        addSwitch(view, *menu, each);
    }
    menu->addSeparator();
    addGroupAction(view, *menu, {"expandGroups", GraphView::tr("&Expand All Groups"), GraphView::tr("Show every node")},
                   false);
    addGroupAction(view, *menu,
                   {"collapseGroups", GraphView::tr("&Collapse All Groups"),
                    GraphView::tr("Show each group or Flex partition as one node")},
                   true);
    menu->addSeparator();
    addZoomActions(view.canvas(), bar, *menu);

    auto* button = new QToolButton;
    nameControl(button, "graphMenuButton", GraphView::tr("Graph options"),
                GraphView::tr("Choose what the graph shows"));
    button->setText(GraphView::tr("Show"));
    button->setMenu(menu);
    button->setPopupMode(QToolButton::InstantPopup);
    bar.addWidget(button);
    return menu;
}

} // namespace tensorstep::ui
