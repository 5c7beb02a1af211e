#include "core/analysis/explain/subject.h"

#include <array>
#include <cmath>

namespace tensorstep {
namespace {

using namespace explaining;
using Status = Derivation::Status;
using Agreement = Derivation::Agreement;

/// Of the largest intermediate value: what another order of summation, or a tuned approximation, may change.
constexpr double kRoundingTolerance = 1e-5;
/// Tuned curves, such as LOGISTIC's, keep their absolute error in the tails.
constexpr double kCurveMagnitude = 0.1;

/// The last node that writes the tensor, among those that have run if any has.
std::optional<NodeId> writerOf(const Model& model, const Execution& execution, TensorId id)
{
    const std::vector<Operator>& operators = model.subgraphs[id.subgraph].operators;
    const Frame* frame = execution.frameOf(id.subgraph);
    const int done = frame != nullptr ? frame->next : 0;
    std::optional<NodeId> writer;
    for (int node = 0; node < std::ssize(operators) && (!writer || node < done); ++node) {
        if (std::ranges::count(operators[node].outputs, id.tensor) > 0) {
            writer = {id.subgraph, node};
        }
    }
    return writer;
}

std::string sourceOf(const Model& model, const Execution& execution, TensorId id)
{
    if (execution.slot(id).supplied) {
        return "This value was edited or supplied, not computed.";
    }
    if (model.at(id).isVariable) {
        return "This is a variable, which keeps its value between invocations.";
    }
    if (std::ranges::count(model.subgraphs[id.subgraph].inputs, id.tensor) == 0) {
        return "This is a constant in the file.";
    }
    const bool isEntry = !execution.frames.empty() && execution.frames.front().subgraph == id.subgraph;
    return isEntry ? "This is an input of the model." : "This is an argument from the node that called the subgraph.";
}

Agreement agreementOf(const Tensor& recomputed, const Tensor& stored, double magnitude)
{
    if (recomputed == stored) {
        return Agreement::Exact;
    }
    if (!isFloat(stored.type())) {
        return Agreement::Different;
    }
    const double ours = numberAt(recomputed, 0);
    const double theirs = numberAt(stored, 0);
    if (ours == theirs || (std::isnan(ours) && std::isnan(theirs))) {
        return Agreement::Exact;
    }
    const double allowed =
        kRoundingTolerance * std::max(magnitude, std::abs(theirs)) + std::numeric_limits<float>::min();
    return std::abs(ours - theirs) <= allowed ? Agreement::Rounding : Agreement::Different;
}

void derive(const Subject& subject, Derivation& derivation)
{
    const std::string name = subject.model->codeOf(subject.id).name();
    Derivation attempt = derivation;
    double magnitude = 0;
    derivation.status = Status::NotCovered;
    try {
        if (explainElementwise(subject, attempt)) {
            magnitude = kCurveMagnitude;
        } else if (!explainContraction(subject, attempt, magnitude) && !explainWindow(subject, attempt, magnitude) &&
                   !explainMove(subject, attempt)) {
            derivation.summary = fmt::format("The arithmetic of {} is not covered.", name);
            return;
        }
    } catch (const NotCovered& reason) {
        derivation.summary = fmt::format("This use of {} is not covered: {}.", name, reason.what());
        return;
    }
    derivation = std::move(attempt);
    derivation.status = Status::Explained;
    derivation.agreement =
        agreementOf(derivation.recomputed, elementsOf(subject.output, {&subject.request.element, 1}), magnitude);
}

} // namespace

std::string Derivation::verdict() const
{
    const std::string ours = recomputed ? elementText(recomputed, 0) : "nothing";
    switch (agreement) {
    case Agreement::Exact: return fmt::format("This equals the kernel's result, {}.", subject.stored);
    case Agreement::Rounding:
        return fmt::format("This gives {} and the kernel {}: they differ only by rounding.", ours, subject.stored);
    case Agreement::Different: break;
    }
    return fmt::format("This gives {}, but the kernel stored {}. A tuned kernel or a plugin may differ from the "
                       "reference here, or an operand may have changed since.",
                       ours, subject.stored);
}

std::string toString(Status status)
{
    constexpr std::array kNames{"explained", "source", "not_covered", "not_computed"};
    return kNames.at(static_cast<size_t>(status));
}

std::string toString(Agreement agreement)
{
    constexpr std::array kNames{"exact", "rounding", "different"};
    return kNames.at(static_cast<size_t>(agreement));
}

Derivation explainValue(const Model& model, const Execution& execution, const ValueReader& read,
                        const ExplainRequest& request, const CancelFlag& cancel)
{
    const TensorId id = request.tensor;
    const std::optional<NodeId> writer = writerOf(model, execution, id);
    Derivation derivation{.node = writer, .subject = {.tensor = id, .element = request.element}};
    const Tensor output = read(id);
    if (!output) {
        derivation.summary =
            writer ? fmt::format("No value yet: {} has not run.", describe(*writer, model.codeOf(*writer)))
                   : "This tensor has no value yet.";
        return derivation;
    }
    derivation.subject = elementValue(model, id, output, request.element, "output");
    // In a damaged file a node may write an input or a constant. Only one that has run is known to have sound operands.
    const Frame* frame = execution.frameOf(id.subgraph);
    if (!writer || frame == nullptr || writer->node >= frame->next || execution.slot(id).supplied) {
        derivation.status = Status::Source;
        derivation.summary = sourceOf(model, execution, id);
        return derivation;
    }
    const Operator& op = model.at(*writer);
    Subject subject{.model = &model,
                    .id = *writer,
                    .output = output,
                    .outputPosition = static_cast<int>(std::ranges::find(op.outputs, id.tensor) - op.outputs.begin()),
                    .request = request,
                    .cancel = &cancel};
    for (const int tensor : op.inputs) {
        const TensorId input{id.subgraph, tensor};
        if (tensor >= 0 && writerOf(model, execution, input) >= writer) {
            derivation.status = Status::NotCovered;
            derivation.summary = fmt::format("The operand {} is written again by this node or a later one.",
                                             describe(tensor, model.at(input)));
            return derivation;
        }
        Tensor value = tensor < 0 ? Tensor() : read(input);
        if (tensor >= 0 && !value) {
            if (model.at(input).shape.count() > 0) {
                derivation.summary = fmt::format("The operand {} has no value now.", describe(tensor, model.at(input)));
                return derivation;
            }
            value = Tensor::zeros(model.at(input).type, model.at(input).shape);
        }
        subject.inputs.push_back(std::move(value));
    }
    derive(subject, derivation);
    return derivation;
}

} // namespace tensorstep
