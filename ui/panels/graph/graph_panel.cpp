#include "ui/panels/graph/graph_panel.h"

#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"
#include "ui/graph/graph_view.h"
#include "ui/graph/overlays/overlay_catalog.h"
#include "ui/panels/graph/export_actions.h"
#include "ui/panels/graph/search_box.h"

#include <QComboBox>
#include <QLabel>
#include <QMenu>
#include <QToolBar>
#include <QVBoxLayout>

namespace tensorstep::ui {
namespace {

std::set<NodeId> breakpointNodes(const Session& session)
{
    std::set<NodeId> nodes;
    for (const Breakpoint& breakpoint : session.breakpoints()) {
        std::optional<NodeId> node = breakpoint.node;
        if (const std::optional<TensorId>& tensor = breakpoint.tensor;
            !node && tensor && session.model()->contains(*tensor)) {
            node = {tensor->subgraph, session.links(tensor->subgraph).producer(tensor->tensor)};
        }
        if (breakpoint.enabled && node && session.model()->contains(*node)) {
            nodes.insert(*node);
        }
    }
    return nodes;
}

} // namespace

GraphPanel::GraphPanel(Session& session, OverlayCatalog& overlays)
    : Panel(session, "graph", tr("Graph")),
      overlays_(&overlays),
      view_(new GraphView(session.selection())),
      search_(new SearchBox)
{
    body().addWidget(view_);
    setFocusProxy(view_);
    refreshOn(session, &Session::snapshotChanged);
    refreshOn(session, &Session::breakpointsChanged);
    refreshOn(session, &Session::engineChanged);

    // Before the selection can move within the new model.
    connect(&session, &Session::modelAboutToChange, view_, [this] { view_->setModel(nullptr); });
    connect(overlays_, &OverlayCatalog::changed, view_, [this] { view_->setOverlay(overlays_->chosen()); });
    // A signature that is picked is the one that runs. A loop's body is only looked at.
    connect(view_, &GraphView::subgraphPicked, &session, [&session](int subgraph) {
        if (subgraph == 0 || std::ranges::count(session.model()->signatures, subgraph, &Signature::subgraph) > 0) {
            session.setEntry(subgraph);
        }
    });
    connect(view_, &GraphView::failed, &session, &Session::reportError);
    connect(view_, &GraphView::menuOpening, this, [this](QMenu* menu, std::optional<NodeId> node, bool isGroup) {
        if (node) {
            addNodeActions(*menu, *node);
        } else if (isGroup) {
            addGroupActions(*menu);
        }
    });
    connect(&view_->canvas(), &GraphCanvas::sceneChanged, this, &GraphPanel::tellStrides);
    connect(&session, &Session::stopped, this, &GraphPanel::selectGroupSteppedOver);
}

void GraphPanel::forgetModel()
{
    view_->setModel(session().model());
    search_->setModel(session().model());
}

void GraphPanel::refresh()
{
    view_->setRun(session().snapshot(), session().supportTable(), session().followsExecution());
    view_->setBreakpoints(breakpointNodes(session()));
}

void GraphPanel::tellStrides()
{
    std::map<NodeId, int> strides;
    if (const layout::ScenePtr& scene = view_->canvas().scene()) {
        for (const auto& [first, last] : layout::collapsedStretches(scene->options.grouping)) {
            strides.emplace_hint(strides.end(), NodeId{scene->options.subgraph, first}, last);
        }
    }
    session().setStrides(std::move(strides));
}

void GraphPanel::selectGroupSteppedOver()
{
    Selection& selection = session().selection();
    const layout::ScenePtr& scene = view_->canvas().scene();
    const std::optional<NodeId> node = selection.node();
    const Snapshot& snapshot = *session().snapshot();
    if (scene && node && selection.isFollowing() && snapshot.stop.reason == StopReason::Stepped &&
        snapshot.stateOf(*node) == NodeState::Done) {
        if (const int group = scene->options.grouping.steppedOverAt(node->node, node->node + 1); group >= 0) {
            selection.follow(view_->placeOf(group));
        }
    }
}

void GraphPanel::addActions(const Menus& menus)
{
    menus.view->addSeparator();
    menus.view->addMenu(&view_->menu());
    menus.toolBar->addSeparator();
    addOverlayPicker(menus);
    addSearch(menus);
    auto* exports = new ExportActions(session(), *view_);
    exports->addTo(*menus.exports, *menus.edit);
    connect(view_, &GraphView::menuOpening, exports, [exports](QMenu* menu) {
        menu->addSeparator();
        menu->addAction(exports->copyAction());
    });
}

void GraphPanel::addOverlayPicker(const Menus& menus)
{
    auto* picker = new QComboBox;
    nameControl(picker, "overlayPicker", tr("Overlay"), tr("What the colours of the graph show"));
    picker->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    menus.toolBar->addWidget(makePlainLabel(tr(" Colour by ")));
    menus.toolBar->addWidget(picker);
    QMenu* menu = menus.view->addMenu(tr("&Overlay"));
    OverlayCatalog* overlays = overlays_;
    const auto fill = [picker, overlays] {
        picker->clear();
        for (const OverlaySource& source : overlays->sources()) {
            picker->addItem(source.title, source.id);
        }
        picker->setCurrentIndex(picker->findData(overlays->chosen().id));
    };
    fill();
    connect(overlays, &OverlayCatalog::changed, picker, fill);
    connect(picker, &QComboBox::activated, overlays,
            [picker, overlays] { overlays->choose(picker->currentData().toString()); });
    connect(menu, &QMenu::aboutToShow, overlays, [menu, overlays] {
        menu->clear();
        for (const OverlaySource& source : overlays->sources()) {
            QAction* action =
                menu->addAction(source.title, overlays, [overlays, id = source.id] { overlays->choose(id); });
            action->setCheckable(true);
            action->setChecked(source.id == overlays->chosen().id);
        }
    });
    picker->setEnabled(false);
    connect(&session(), &Session::modelChanged, picker,
            [this, picker] { picker->setEnabled(session().model() != nullptr); });
}

void GraphPanel::addSearch(const Menus& menus)
{
    SearchBox* box = search_;
    // Not in the main toolbar, whose overflow menu would swallow it in a narrow window.
    view_->addControl(box);
    menus.edit->addSeparator();
    menus.edit->addAction(
        makeAction(this, {"find", tr("&Find…"), tr("Search the graph"), icon("search"), QKeySequence::Find}, [this] {
            session().showPanel(objectName());
            search_->beginTyping();
        }));
    menus.edit->addAction(makeAction(this, {"findNext", tr("Find &Next"), tr("Go to the next match"), {}, Qt::Key_F3},
                                     [box] { box->advance(1); }));
    menus.edit->addAction(
        makeAction(this, {"findPrevious", tr("Find &Previous"), tr("Go to the previous match"), {}, tr("Shift+F3")},
                   [box] { box->advance(-1); }));

    connect(box, &SearchBox::matchesChanged, view_, [this, box] { view_->setMatches(box->matches()); });
    connect(box, &SearchBox::dismissed, view_, qOverload<>(&QWidget::setFocus));
    connect(box, &SearchBox::matchChosen, view_, [this](const SearchMatch& match) {
        if (match.node < 0) {
            session().selection().selectTensor({match.subgraph, match.tensor});
        } else {
            session().selection().selectNode({match.subgraph, match.node});
        }
    });
}

void GraphPanel::addNodeActions(QMenu& menu, NodeId node)
{
    const QString toggle = session().hasBreakpoint(node) ? tr("Remove Breakpoint") : tr("Set Breakpoint");
    menu.addAction(icon("breakpoint", &Theme::error), toggle, this, [this, node] { session().toggleBreakpoint(node); });
    menu.addAction(icon("run_to"), tr("Run to Here"), this, [this, node] { session().goBefore(node); });
    menu.addAction(tr("Run Through This Node"), this, [this, node] { session().goAfter(node); });
}

void GraphPanel::addGroupActions(QMenu& menu)
{
    const Place& place = session().selection().place();
    const NodeId first{place.subgraph, place.group->nodes.front()};
    const NodeId last{place.subgraph, place.group->nodes.back()};
    menu.addAction(icon("run_to"), tr("Run to Here"), this, [this, first] { session().goBefore(first); });
    menu.addAction(tr("Run Through This Group"), this, [this, last] { session().goAfter(last); });
}

QJsonObject GraphPanel::saveState() const
{
    QJsonObject state = view_->saveState();
    state["overlay"] = overlays_->chosen().id;
    state["search"] = search_->query();
    return state;
}

void GraphPanel::restoreState(const QJsonObject& state)
{
    view_->restoreState(state);
    search_->setQuery(state["search"].toString());
    overlays_->choose(state["overlay"].toString());
}

} // namespace tensorstep::ui
