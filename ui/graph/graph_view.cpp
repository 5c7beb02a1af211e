#include "ui/graph/graph_view.h"

#include "ui/framework/widgets/controls.h"
#include "ui/graph/canvas_area.h"
#include "ui/graph/group_bar.h"
#include "ui/graph/layout_task.h"
#include "ui/graph/subgraph_bar.h"
#include "ui/graph/view_controls.h"

#include <QToolBar>
#include <QVBoxLayout>

#include <cmath>

namespace tensorstep::ui {
namespace {

/// The first node of the box nearest to the middle of the view, or -1.
int centralNode(const GraphCanvas& canvas)
{
    const layout::Scene& scene = *canvas.scene();
    const layout::Point centre = canvas.camera().centre;
    int node = -1;
    double nearest = std::numeric_limits<double>::infinity();
    for (const auto& [bounds, box] : scene.boxIndex.find(canvas.visibleArea(), 8 / canvas.camera().zoom)) {
        const double distance = box == canvas.decoration().selectedBox
                                    ? -1
                                    : std::hypot(bounds.centre().x - centre.x, bounds.centre().y - centre.y);
        if (distance < nearest && !scene.graph.nodesOfBox[box].empty()) {
            nearest = distance;
            node = scene.graph.nodesOfBox[box].back();
        }
    }
    return node;
}

/// The box that shows or hides a node or a group; for an open group, the strip that has its title.
layout::Rect headOf(const layout::Scene& scene, layout::Outline::Member member)
{
    if (member.group < 0) {
        return scene.rects[scene.graph.boxOfNode[member.node]];
    }
    const int box = layout::boxOfGroup(scene, member.group);
    if (box >= 0) {
        return scene.rects[box];
    }
    layout::Rect strip = scene.regions[scene.graph.frameOfGroup[member.group]].bounds;
    strip.bottom = strip.top + layout::kTabHeight;
    return strip;
}

} // namespace

GraphView::GraphView(Selection& selection, QWidget* parent)
    : QWidget(parent),
      selection_(&selection),
      overlay_(standardOverlays().front()),
      canvas_(new GraphCanvas),
      area_(new CanvasArea(*canvas_)),
      subgraphs_(new SubgraphBar(selection)),
      groups_(new GroupBar),
      layout_(new LayoutTask)
{
    QToolBar* bar = makeControlBar(this);
    bar->addWidget(subgraphs_);
    menu_ = addViewControls(*this, *bar);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(bar);
    column->addWidget(groups_);
    column->addWidget(area_, 1);
    column->addWidget(layout_);
    setFocusProxy(canvas_);

    connect(selection_, &Selection::changed, this, &GraphView::selectionChanged);
    connect(layout_, &LayoutTask::finished, this, &GraphView::takeScene);
    connect(layout_, &LayoutTask::retryRequested, this, [this] { layout_->start(model_, subgraph_, settings_); });
    connect(&overlayJob_, &Job::failed, this, &GraphView::failed);
    connect(canvas_, &GraphCanvas::picked, this, &GraphView::pick);
    connect(canvas_, &GraphCanvas::activated, this, &GraphView::activate);
    connect(canvas_, &GraphCanvas::menuRequested, this, &GraphView::openMenu);
    connect(subgraphs_, &SubgraphBar::picked, this, &GraphView::subgraphPicked);
    connect(canvas_, &GraphCanvas::leaveRequested, this, &GraphView::leave);
    connect(groups_, &GroupBar::picked, this, [this](int group) { selection_->go(placeOf(group)); });
}

void GraphView::addControl(QWidget* control)
{
    subgraphs_->layout()->addWidget(control);
}

void GraphView::setModel(ModelPtr model)
{
    model_ = std::move(model);
    pages_.clear();
    snapshot_ = nullptr;
    support_ = nullptr;
    breakpoints_.clear();
    matches_.clear();
    settings_.collapsed.clear();
    settings_.groupByStructure = false;
    settings_.groupIfBig = true;
    subgraph_ = -1;
    revealed_ = {};
    follows_ = false;
    layout_->stop();
    overlayJob_.cancel();
    canvas_->setScene(nullptr, {});
    subgraphs_->setModel(model_);
    groups_->hide();
    emit settingsChanged();
    if (model_) {
        showSubgraph();
    }
}

void GraphView::showSubgraph()
{
    if (canvas_->scene() && canvas_->hasMoved()) {
        pages_[subgraph_].camera = canvas_->camera();
    }
    subgraph_ = selection_->subgraph();
    anchor_.reset();
    layout_->stop();
    overlayJob_.cancel();
    updateOverlay();
    present();
    if (!pages_[subgraph_].scene) {
        layout_->start(model_, subgraph_, settings_);
    }
}

void GraphView::takeScene(const layout::ScenePtr& scene)
{
    Page& page = pages_[subgraph_];
    if (canvas_->scene() && !page.camera) {
        page.camera = cameraAfterRelayout(*scene);
    }
    page.scene = scene;
    if (std::exchange(settings_.groupIfBig, false)) {
        settings_.groupByStructure = scene->options.grouping.isByStructure;
        emit settingsChanged();
    }
    const std::optional<layout::Outline::Member> anchor = std::exchange(anchor_, std::nullopt);
    present();
    if (anchor) {
        canvas_->reveal(headOf(*scene, *anchor), false);
    }
}

std::optional<Camera> GraphView::cameraAfterRelayout(const layout::Scene& scene) const
{
    const layout::Outline::Member anchor =
        anchor_ ? *anchor_ : layout::Outline::Member{.node = canvas_->hasMoved() ? centralNode(*canvas_) : -1};
    if (anchor.group < 0 && anchor.node < 0) {
        return std::nullopt;
    }
    const auto topOf = [anchor](const layout::Scene& in) {
        const layout::Rect rect = headOf(in, anchor);
        return layout::Point{rect.centre().x, rect.top};
    };
    return canvas_->camera().pinning(topOf(scene), canvas_->pixelOf(topOf(*canvas_->scene())), canvas_->size());
}

void GraphView::present()
{
    Page& page = pages_[subgraph_];
    pickedBox_ = -1;
    groups_->setVisible(page.scene && page.scene->options.grouping.isByStructure);
    canvas_->setScene(page.scene, page.scene ? std::exchange(page.camera, std::nullopt) : std::nullopt);
    if (page.scene) {
        canvas_->editDecoration() = {snapshot_, support_, page.overlay, breakpoints_};
        showMatches();
        followRun(false);
        showSelection();
    }
}

void GraphView::setRun(SnapshotPtr snapshot, std::shared_ptr<const SupportTable> support, bool follow)
{
    const bool outdatesOverlay = support != support_ || (overlay_.followsRun && snapshot != snapshot_);
    follows_ =
        follow && (follows_ || (snapshot && snapshot_ && snapshot->execution.step != snapshot_->execution.step) ||
                   (snapshot && !snapshot_ && snapshot->execution.step > 0));
    snapshot_ = std::move(snapshot);
    support_ = std::move(support);
    if (!model_) {
        return;
    }
    canvas_->editDecoration().snapshot = snapshot_;
    canvas_->editDecoration().support = support_;
    if (snapshot_) {
        subgraphs_->noteCalls(*snapshot_);
        followRun(snapshot_->stop.reason == StopReason::Stepped);
    }
    // Starting over at every snapshot of a run, a slow overlay would never finish.
    const bool isRunning = snapshot_ && snapshot_->stop.reason == StopReason::Running;
    if (outdatesOverlay && !(isRunning && overlayJob_.isRunning())) {
        setOverlay(overlay_);
    }
}

void GraphView::followRun(bool glide)
{
    if (!follows_ || !canvas_->scene()) {
        return;
    }
    follows_ = false;
    if (const std::optional<NodeId> next = snapshot_->nextNode(); next && next->subgraph == subgraph_) {
        canvas_->reveal(headOf(*canvas_->scene(), {.node = next->node}), glide);
    }
}

void GraphView::setBreakpoints(std::set<NodeId> nodes)
{
    breakpoints_ = std::move(nodes);
    canvas_->editDecoration().breakpoints = breakpoints_;
}

void GraphView::setOverlay(OverlaySource source)
{
    overlay_ = std::move(source);
    for (auto& [subgraph, page] : pages_) {
        page.overlayIsCurrent = false;
    }
    if (model_) {
        updateOverlay();
    }
}

void GraphView::updateOverlay()
{
    if (pages_[subgraph_].overlayIsCurrent) {
        return;
    }
    const OverlayInput input{model_, subgraph_, snapshot_, support_};
    overlayJob_.start([source = overlay_, input](const CancelFlag& cancel) { return source(input, cancel); },
                      [this](const OverlayPtr& overlay) {
                          pages_[subgraph_].overlay = overlay;
                          pages_[subgraph_].overlayIsCurrent = true;
                          canvas_->editDecoration().overlay = overlay;
                      });
}

void GraphView::setMatches(std::vector<SearchMatch> matches)
{
    matches_ = std::move(matches);
    if (canvas_->scene()) {
        showMatches();
    }
}

void GraphView::showMatches()
{
    const layout::DisplayGraph& graph = canvas_->scene()->graph;
    std::vector<int> boxes;
    for (const SearchMatch& match : matches_) {
        if (match.subgraph == subgraph_) {
            boxes.push_back(match.node >= 0 ? graph.boxOfNode[match.node] : graph.sourceOfTensor[match.tensor]);
        }
    }
    std::ranges::sort(boxes);
    boxes.erase(std::ranges::unique(boxes).begin(), boxes.end());
    canvas_->editDecoration().matchedBoxes = std::move(boxes);
}

void GraphView::selectionChanged()
{
    if (model_ && selection_->subgraph() != subgraph_) {
        showSubgraph();
    } else if (canvas_->scene()) {
        showSelection();
    }
}

void GraphView::showSelection()
{
    const layout::Scene& scene = *canvas_->scene();
    Place place = selection_->place();
    place.element.reset();
    const int group = selectedGroup();
    Decoration& decoration = canvas_->editDecoration();
    decoration.selectedTensor = !place.node && group < 0 && place.tensor ? place.tensor->tensor : -1;
    decoration.selectedFrame = group >= 0 ? scene.graph.frameOfGroup[group] : -1;
    const int home = group >= 0     ? layout::boxOfGroup(scene, group)
                     : place.node   ? scene.graph.boxOfNode[place.node->node]
                     : place.tensor ? layout::boxOfTensor(scene, place.tensor->tensor)
                                    : -1;
    pickedBox_ = place == revealed_ ? pickedBox_ : -1;
    decoration.selectedBox = pickedBox_ >= 0 ? pickedBox_ : home;
    decoration.lineage.clear();
    if (settings_.lineage && home >= 0) {
        decoration.lineage = layout::lineageOf(scene.graph, decoration.selectedBox);
    }
    groups_->showPath(scene.options.grouping, groupAtSelection());
    if (std::exchange(revealed_, place) != place && (home >= 0 || group >= 0)) {
        canvas_->reveal(home >= 0 ? scene.rects[home] : headOf(scene, {.group = group}), false);
        // While stepping, the layout stays as it is.
        if (!selection_->isFollowing()) {
            uncoverSelection();
        }
    }
}

void GraphView::setSettings(const ViewSettings& settings)
{
    ViewSettings wanted = settings;
    wanted.groupIfBig = wanted.groupIfBig && !wanted.groupByStructure;
    if (wanted.groupByStructure != settings_.groupByStructure && wanted.collapsed == settings_.collapsed) {
        // They are numbers of the other kind of group.
        wanted.collapsed.clear();
    }
    if (wanted.groupByStructure != settings_.groupByStructure) {
        anchor_.reset();
    }
    const bool needsLayout = static_cast<const LayoutSettings&>(wanted) != settings_;
    settings_ = std::move(wanted);
    area_->setExtras(settings_.minimap, settings_.legend);
    if (needsLayout && model_) {
        for (auto& [subgraph, page] : pages_) {
            page.scene = nullptr;
            page.camera.reset();
        }
        layout_->start(model_, subgraph_, settings_);
    }
    if (canvas_->scene()) {
        showSelection();
    }
    emit settingsChanged();
}

QJsonObject GraphView::saveState() const
{
    QJsonObject state = toJson(settings_);
    state["subgraph"] = subgraph_;
    const auto page = pages_.find(subgraph_);
    std::optional<Camera> camera = page != pages_.end() ? page->second.camera : std::nullopt;
    if (!camera && canvas_->scene() && canvas_->hasMoved()) {
        camera = canvas_->camera();
    }
    if (camera) {
        state["zoom"] = camera->zoom;
        state["centreX"] = camera->centre.x;
        state["centreY"] = camera->centre.y;
    }
    return state;
}

void GraphView::restoreState(const QJsonObject& state)
{
    setSettings(viewSettingsFromJson(state));
    const int subgraph = state["subgraph"].toInt(-1);
    if (!model_ || subgraph < 0 || subgraph >= std::ssize(model_->subgraphs)) {
        return;
    }
    if (subgraph != selection_->subgraph()) {
        selection_->showSubgraph(subgraph);
    }
    if (state["zoom"].toDouble() > 0) {
        pages_[subgraph_].camera =
            Camera{{state["centreX"].toDouble(), state["centreY"].toDouble()}, state["zoom"].toDouble()};
        revealed_ = selection_->place();
        revealed_.element.reset();
        if (pages_[subgraph_].scene) {
            present();
        }
    }
}

} // namespace tensorstep::ui
