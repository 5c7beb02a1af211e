#include "ui/graph/hover_text.h"

#include "core/base/text.h"
#include "core/model/names.h"
#include "ui/framework/widgets/text.h"

#include <QObject>

namespace tensorstep::ui {
namespace {

constexpr size_t kNameLength = 240;

QString nameText(const Model& model, TensorId id)
{
    return toText(layout::shortened(printable(shownNameOf(model, id)), kNameLength));
}

QStringList tensorLines(const layout::Scene& scene, const Decoration& decoration, int tensor)
{
    const TensorId id{scene.options.subgraph, tensor};
    const TensorInfo& info = scene.model->at(id);
    QStringList lines = {tensorNumber(id) + " " + nameText(*scene.model, id),
                         toText(toString(info.type) + " " + currentShapeLabel(scene, decoration, tensor))};
    if (!info.data.empty()) {
        lines.back() += ", " + toText(formatBytes(std::ssize(info.data)));
    }
    return lines;
}

QStringList nodeLines(const layout::Scene& scene, const Decoration& decoration, int box)
{
    const NodeId id{scene.options.subgraph, scene.graph.boxes[box].index};
    QStringList lines = {nodeTitle(*scene.model, id)};
    if (decoration.snapshot) {
        lines.back() += ", " + toText(nameOf(decoration.snapshot->stateOf(id)));
    }
    if (const std::vector<int>& outputs = scene.model->at(id).outputs; !outputs.empty() && outputs[0] >= 0) {
        lines << nameText(*scene.model, {id.subgraph, outputs[0]});
    }
    if (decoration.support && (*decoration.support)[id.subgraph][id.node].isNull()) {
        lines
            << QObject::tr("Null registration: %1").arg(toMessage((*decoration.support)[id.subgraph][id.node].reason));
    }
    if (const int64_t folded = std::ssize(scene.graph.nodesOfBox[box]) - 1; folded > 0) {
        lines << QObject::tr("Holds %1 of constants").arg(toText(countOf(folded, "conversion")));
    }
    return lines;
}

QStringList groupLines(const layout::Scene& scene, const Decoration& decoration, int box)
{
    const layout::Grouping::Group& group = scene.options.grouping.groups[scene.graph.boxes[box].index];
    return {toText(layout::shortened(group.name, kNameLength)),
            QObject::tr("%1 of %2 operators done")
                .arg(statusOf(scene, decoration, box).doneNodes)
                .arg(scene.graph.nodesOfBox[box].size()),
            toText(group.note), QObject::tr("Double-click to expand")};
}

} // namespace

int tensorAt(const layout::Scene& scene, const layout::Hit& hit)
{
    if (hit.box < 0) {
        return hit.wire >= 0 ? scene.graph.tensorOfWire[hit.wire] : -1;
    }
    if (hit.row >= 0) {
        return scene.texts[hit.box].rows[hit.row].tensor;
    }
    return scene.graph.nodesOfBox[hit.box].empty() ? scene.graph.boxes[hit.box].index : -1;
}

QString hoverText(const layout::Scene& scene, const Decoration& decoration, const layout::Hit& hit)
{
    QStringList lines;
    const auto isA = [&](layout::BoxKind kind) { return hit.box >= 0 && scene.graph.boxes[hit.box].kind == kind; };
    if (const int tensor = tensorAt(scene, hit); tensor >= 0) {
        lines = tensorLines(scene, decoration, tensor);
    } else if (hit.box >= 0) {
        lines = isA(layout::BoxKind::Group) ? groupLines(scene, decoration, hit.box)
                                            : nodeLines(scene, decoration, hit.box);
    } else if (hit.frame >= 0) {
        lines << toText(scene.options.grouping.groups[scene.graph.frames[hit.frame].group].note)
              << QObject::tr("Click to collapse");
    }
    if (isA(layout::BoxKind::Tag)) {
        lines << QObject::tr("This edge is not drawn all the way. Double-click to go to its other end.");
    }
    lines.removeAll(QString());
    return lines.join('\n');
}

} // namespace tensorstep::ui
