#include "ui/panels/changes/change_forms.h"

#include "core/base/list_text.h"
#include "core/base/text.h"
#include "core/model/node_list.h"
#include "core/rewrite/changed_model.h"
#include "ui/framework/widgets/text.h"
#include "ui/panels/changes/form_dialog.h"

#include <QLineEdit>

namespace tensorstep::ui {

void askNodesInFloat(Session& session, QWidget* parent)
{
    QLineEdit* nodes = makeNodesField(session);
    showForm(session, parent, QObject::tr("Compute Nodes in Float"),
             QObject::tr("They get float32 weights and results. The model's inputs and outputs stay as they are."),
             {nodes}, [&session, nodes, subgraph = session.selection().subgraph()] {
                 session.addChange(
                     inFloatChange(session.model(), subgraph,
                                   parseNodeList(*session.model(), subgraph, nodes->text().toStdString())));
             });
}

void askQuantization(Session& session, QWidget* parent)
{
    const std::optional<TensorId> id = session.selection().tensor();
    require(id.has_value(), "Select a quantized tensor first.");
    const TensorInfo& info = session.model()->at(*id);
    const Quantization& now = info.quantization;
    require(now.isAffine() && isInteger(info.type), "{} is not quantized with a scale and a zero point",
            describe(id->tensor, info));
    QLineEdit* scale =
        makeTextField("formScale", QObject::tr("Scale"), toText(fmt::format("{}", std::ranges::max(now.scales))));
    QLineEdit* zeroPoint =
        makeTextField("formZeroPoint", QObject::tr("Zero point"), QString::number(now.zeroPoints[0]));
    const QString channels =
        now.isPerChannel() ? QObject::tr(" One scale takes the place of its %1.").arg(now.scales.size()) : QString();
    showForm(
        session, parent, QObject::tr("Change Scale and Zero Point"),
        QObject::tr("For %1, and the tensors that must share its scale. Constants and biases keep their real values.%2")
            .arg(toText(describe(id->tensor, info)), channels),
        {scale, zeroPoint}, [&session, id = *id, scale, zeroPoint] {
            bool isWhole = false;
            const change::Scales change{id, {scale->text().toFloat()}, {zeroPoint->text().toLongLong(&isWhole)}};
            require(change.scales[0] > 0, "The scale is a number above 0, such as 0.025.");
            require(isWhole, "The zero point is a whole number.");
            session.addChange(change);
        });
}

void askInputShapes(Session& session, QWidget* parent)
{
    constexpr size_t kMostInputs = 16;
    const int subgraph = session.entry();
    const Subgraph& graph = session.model()->subgraphs[subgraph];
    std::vector<int> inputs = graph.inputs;
    if (const std::optional<TensorId> selected = session.selection().tensor(); inputs.size() > kMostInputs) {
        require(selected && selected->subgraph == subgraph && std::ranges::count(inputs, selected->tensor) > 0,
                "Select one of the {} inputs first.", inputs.size());
        inputs = {selected->tensor};
    }
    require(!inputs.empty(), "The model has no input.");
    const InputsPtr running = session.snapshot()->inputs;
    QList<QWidget*> fields;
    std::map<int, QLineEdit*> texts;
    for (const int tensor : inputs) {
        const Shape& shape =
            running ? running->values[std::ranges::find(graph.inputs, tensor) - graph.inputs.begin()].shape()
                    : graph.tensors[tensor].shape;
        const std::string text = listText(shape, [](int64_t extent) { return std::to_string(extent); }, "x");
        fields << (texts[tensor] = makeTextField(QString("formShape%1").arg(tensor),
                                                 toText(describe(tensor, graph.tensors[tensor])),
                                                 shape.empty() ? "scalar" : toText(text)));
    }
    showForm(session, parent, QObject::tr("Fix Input Shapes"),
             QObject::tr("The file gets these shapes, and all that follow from them."), fields,
             [&session, subgraph, texts] {
                 change::InputShapes change{subgraph};
                 for (const auto& [tensor, text] : texts) {
                     change.shapes[tensor] = parseShape(text->text().toStdString());
                 }
                 session.addChange(change);
             });
}

} // namespace tensorstep::ui
