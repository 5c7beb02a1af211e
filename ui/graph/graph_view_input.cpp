// What clicks and keys on the canvas do.

#include "ui/graph/graph_view.h"

#include "core/model/links.h"
#include "ui/framework/widgets/text.h"
#include "ui/graph/hover_text.h"
#include "ui/graph/subgraph_bar.h"

#include <QMenu>

namespace tensorstep::ui {
namespace {

std::optional<NodeId> operatorAt(const layout::Scene& scene, const layout::Hit& hit)
{
    if (hit.box < 0 || scene.graph.boxes[hit.box].kind != layout::BoxKind::Operator) {
        return std::nullopt;
    }
    return NodeId{scene.options.subgraph, scene.graph.boxes[hit.box].index};
}

/// Where the stub of a tag leads: to the tensor's source, or from there to its first distant reader.
int farEndOf(const layout::DisplayGraph& graph, int tag)
{
    const int tensor = graph.boxes[tag].index;
    const int source = graph.sourceOfTensor[tensor];
    if (!graph.wires.entering[tag].empty()) {
        for (const int edge : graph.flow.leaving[source]) {
            if (graph.edges[edge].isStub && graph.edges[edge].tensor == tensor) {
                return graph.edges[edge].to;
            }
        }
    }
    return source;
}

} // namespace

void GraphView::pick(const layout::Hit& hit)
{
    const layout::ScenePtr scene = canvas_->scene();
    if (hit.frame >= 0) {
        setCollapsed(scene->graph.frames[hit.frame].group, true);
        return;
    }
    if (hit.row >= 0 && scene->texts[hit.box].rows[hit.row].subgraph >= 0) {
        enter(*operatorAt(*scene, hit), scene->texts[hit.box].rows[hit.row].subgraph);
        return;
    }
    Place place{subgraph_};
    if (const int tensor = tensorAt(*scene, hit); tensor >= 0) {
        place.tensor = {subgraph_, tensor};
    } else if (const std::optional<NodeId> node = operatorAt(*scene, hit)) {
        place = selection_->placeOf(*node);
    } else if (hit.box >= 0) {
        place = placeOf(scene->graph.boxes[hit.box].index);
    }
    // The user is looking at it already, so the view stays.
    revealed_ = place;
    pickedBox_ = hit.box >= 0 && scene->graph.boxes[hit.box].kind == layout::BoxKind::Tag ? -1 : hit.box;
    selection_->go(place);
    selectionChanged();
}

void GraphView::activate(const layout::Hit& hit)
{
    if (hit.box < 0) {
        return;
    }
    const layout::ScenePtr scene = canvas_->scene();
    const layout::Box& box = scene->graph.boxes[hit.box];
    if (box.kind == layout::BoxKind::Group) {
        setCollapsed(box.index, false);
    } else if (box.kind == layout::BoxKind::Tag) {
        const int end = farEndOf(scene->graph, hit.box);
        canvas_->reveal(scene->rects[end], true);
        pick({.box = end});
    } else if (const std::optional<NodeId> node = operatorAt(*scene, hit)) {
        // The last is the body of a loop.
        if (const std::vector<int> called = calledSubgraphs(*model_, model_->at(*node)); !called.empty()) {
            enter(*node, model_->codeOf(*node).op == Op::If ? called.front() : called.back());
        }
    }
}

void GraphView::enter(NodeId caller, int subgraph)
{
    subgraphs_->noteCall(caller, subgraph);
    selection_->showSubgraph(subgraph);
}

void GraphView::leave()
{
    const layout::Scene& scene = *canvas_->scene();
    std::vector<int> open = scene.options.grouping.pathTo(groupAtSelection());
    std::erase_if(open, [&](int group) { return scene.graph.frameOfGroup[group] < 0; });
    if (open.empty() || !scene.options.grouping.isByStructure) {
        subgraphs_->leave();
    } else {
        selection_->go(placeOf(open.back()));
        setCollapsed(open.back(), true);
    }
}

void GraphView::openMenu(const layout::Hit& hit, const QPoint& position)
{
    const layout::ScenePtr scene = canvas_->scene();
    const std::optional<NodeId> node = operatorAt(*scene, hit);
    if (hit.box >= 0 || hit.wire >= 0) {
        pick({.box = hit.box, .wire = hit.wire});
    }
    auto* menu = new QMenu(this);
    menu->setObjectName("graphContextMenu");
    menu->setAttribute(Qt::WA_DeleteOnClose);
    // Its entries refer to this scene.
    connect(canvas_, &GraphCanvas::sceneChanged, menu, &QMenu::close);
    for (const int called : node ? calledSubgraphs(*model_, model_->at(*node)) : std::vector<int>()) {
        menu->addAction(tr("Enter Subgraph %1").arg(toMenuText(subgraphTitle(*model_, called))), this,
                        [this, node, called] { enter(*node, called); });
    }
    if (hit.box >= 0) {
        const layout::Box box = scene->graph.boxes[hit.box];
        if (box.kind == layout::BoxKind::Group) {
            menu->addAction(tr("Expand"), this, [this, box] { setCollapsed(box.index, false); });
        }
        if (box.frame >= 0) {
            const QString title = toMenuText(toText(scene->regions[box.frame].title));
            const int group = scene->graph.frames[box.frame].group;
            menu->addAction(tr("Collapse %1").arg(title), this, [this, group] { setCollapsed(group, true); });
        }
    }
    menu->addSeparator();
    emit menuOpening(menu, node, hit.box >= 0 && selection_->place().group);
    menu->addSeparator();
    menu->addMenu(menu_);
    menu->popup(position);
}

} // namespace tensorstep::ui
