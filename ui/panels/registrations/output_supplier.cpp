#include "ui/panels/registrations/output_supplier.h"

#include "core/runtime/elements.h"
#include "ui/framework/session/session.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/text.h"

#include <utility>

namespace tensorstep::ui {
namespace {

Tensor storedAs(const Model& model, TensorId id, const Tensor& real)
{
    const DataType type = model.at(id).type;
    const RealMapping mapping(model, id, real.shape());
    if (mapping.isQuantized()) {
        return mapping.quantize(real, type);
    }
    return real.type() == type ? real : converted(real, type);
}

Tensor zerosFor(const Model& model, TensorId id)
{
    const TensorInfo& info = model.at(id);
    return storedAs(model, id, Tensor::zeros(info.quantization.isAffine() ? DataType::Float32 : info.type, info.shape));
}

/// The input's real values, in the output's declared shape if they fit it.
Tensor passedOn(const Model& model, const TensorValue& input, TensorId output)
{
    const TensorInfo& info = model.at(output);
    require(static_cast<bool>(input.value), "{} has no value to pass on: {}",
            describe(input.id.tensor, model.at(input.id)), input.absence.toStdString());
    require(input.value.type() == info.type || (isNumeric(input.value.type()) && isNumeric(info.type)),
            "{} holds {}, and cannot take an input of {}", describe(output.tensor, info), info.type,
            input.value.type());
    const Tensor real = input.mapping.dequantize(input.value);
    return storedAs(model, output, real.count() == info.shape.count() ? real.reshaped(info.shape) : real);
}

} // namespace

OutputSupplier::OutputSupplier(Session& session) : session_(&session)
{
    connect(&job_, &Job::failed, session_, &Session::reportError);
    connect(session_, &Session::modelAboutToChange, this, [this] {
        job_.cancel();
        awaited_.reset();
    });
    connect(session_, &Session::stopped, this, [this] {
        if (awaited_) {
            copyInputs(*std::exchange(awaited_, {}));
        }
    });
}

std::vector<TensorId> OutputSupplier::outputsOf(NodeId id) const
{
    std::vector<TensorId> outputs;
    for (const int tensor : session_->model()->at(id).outputs) {
        if (tensor >= 0) {
            outputs.push_back({id.subgraph, tensor});
        }
    }
    return outputs;
}

bool OutputSupplier::isSupplied(NodeId id) const
{
    const std::vector<TensorId> outputs = outputsOf(id);
    return !outputs.empty() &&
           std::ranges::all_of(outputs, [&](TensorId output) { return session_->snapshot()->isEdited(output); });
}

void OutputSupplier::supplyZeros(NodeId id)
{
    for (const TensorId output : outputsOf(id)) {
        session_->edit(output, [model = session_->model(), output] { return zerosFor(*model, output); });
    }
}

void OutputSupplier::supplyInputs(NodeId id)
{
    if (session_->snapshot()->nextNode() == id && session_->snapshot()->stop.node == id) {
        copyInputs(id);
    } else {
        awaited_ = id;
        session_->goBefore(id);
    }
}

void OutputSupplier::copyInputs(NodeId id)
{
    job_.start(
        [id, values = session_->values(), outputs = outputsOf(id)](const CancelFlag& cancel) {
            const Model& model = *values.snapshot().model;
            std::vector<int> inputs = model.at(id).inputs;
            std::erase(inputs, -1);
            require(!inputs.empty(), "{} has no input to pass on", describe(id, model.codeOf(id)));
            std::vector<Edit> edits;
            for (const TensorId output : outputs) {
                const TensorId input{id.subgraph, inputs[std::min(edits.size(), inputs.size() - 1)]};
                edits.push_back({output, passedOn(model, values.describe(input, cancel), output)});
            }
            return edits;
        },
        [this](const std::vector<Edit>& edits) {
            for (const Edit& edit : edits) {
                session_->edit(edit.tensor, edit.value);
            }
        });
}

void OutputSupplier::supplyFiles(NodeId id, QWidget* parent)
{
    const ModelPtr model = session_->model();
    for (const TensorId output : outputsOf(id)) {
        const TensorInfo& info = model->at(output);
        const QString path =
            askOpenPath(parent, tr("Value of %1 (%2)").arg(tensorNumber(output), typeAndShape(info.type, info.shape)),
                        tr("Arrays (*.npy *.csv *.bin);;All files (*)"));
        if (path.isEmpty() || session_->model() != model) {
            return;
        }
        session_->editFromFile(output, path);
    }
}

} // namespace tensorstep::ui
