// Opening, closing and selecting groups.

#include "ui/graph/graph_view.h"

namespace tensorstep::ui {
namespace {

/// The selected node; or for a tensor that no wire shows, the first node that writes or reads it; or -1.
int nodeToUncover(const layout::Scene& scene, const Place& place)
{
    if (place.node || !place.tensor || std::ranges::count(scene.graph.tensorOfWire, place.tensor->tensor) > 0) {
        return place.node ? place.node->node : -1;
    }
    const std::vector<Operator>& operators = scene.subgraph().operators;
    const auto user = std::ranges::find_if(operators, [tensor = place.tensor->tensor](const Operator& op) {
        return std::ranges::count(op.outputs, tensor) + std::ranges::count(op.inputs, tensor) > 0;
    });
    return user == operators.end() ? -1 : static_cast<int>(user - operators.begin());
}

} // namespace

void GraphView::setCollapsed(int group, bool collapsed)
{
    ViewSettings wanted = settings_;
    wanted.collapsed[subgraph_][group] = collapsed;
    // Until a layout with the other kind of groups has arrived, the number means nothing.
    if (canvas_->scene()->options.grouping.isByStructure == settings_.groupByStructure && wanted != settings_) {
        anchor_ = {.group = group};
        setSettings(wanted);
    }
}

void GraphView::setAllCollapsed(bool collapsed)
{
    ViewSettings wanted = settings_;
    wanted.collapsed[subgraph_] = {{ViewSettings::kAllGroups, collapsed}};
    setSettings(wanted);
}

Place GraphView::placeOf(int group) const
{
    if (group < 0) {
        return {subgraph_};
    }
    if (group == selectedGroup()) {
        return selection_->place();
    }
    const auto nodes = std::make_shared<layout::NodeSet>(canvas_->scene()->options.grouping.setOf(group));
    return {
        .subgraph = subgraph_, .tensor = selection_->placeOf({subgraph_, nodes->nodes.back()}).tensor, .group = nodes};
}

int GraphView::selectedGroup() const
{
    const Place& place = selection_->place();
    const layout::ScenePtr& scene = canvas_->scene();
    const bool isDrawn = place.group && scene && scene->options.subgraph == place.subgraph;
    return isDrawn ? scene->options.grouping.find(*place.group) : -1;
}

int GraphView::groupAtSelection() const
{
    const std::optional<NodeId> node = selection_->node();
    return node ? canvas_->scene()->options.grouping.around(node->node) : selectedGroup();
}

void GraphView::uncoverSelection()
{
    const layout::Scene& scene = *canvas_->scene();
    const layout::Grouping& grouping = scene.options.grouping;
    if (grouping.groups.empty() || grouping.isByStructure != settings_.groupByStructure) {
        return;
    }
    const int group = selectedGroup();
    const int node = group < 0 ? nodeToUncover(scene, selection_->place()) : -1;
    const int around = group >= 0 ? grouping.groups[group].parent : node >= 0 ? grouping.around(node) : -1;
    ViewSettings wanted = settings_;
    for (const int outer : grouping.pathTo(around)) {
        if (grouping.groups[outer].collapsed) {
            wanted.collapsed[subgraph_][outer] = false;
        }
    }
    if (wanted != settings_) {
        anchor_ = {group, node};
        setSettings(wanted);
    }
}

} // namespace tensorstep::ui
