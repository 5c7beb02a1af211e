#include "core/analysis/explain/subject.h"
#include "core/kernels/registry/registry.h"
#include "core/runtime/real_values.h"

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

/// By tensor, the last node that writes it, among those that have run if any has.
std::vector<std::optional<NodeId>> writersIn(const Model& model, const Execution& execution, int subgraph)
{
    const Subgraph& graph = model.subgraphs[subgraph];
    const Frame* frame = execution.frameOf(subgraph);
    const int done = frame != nullptr ? frame->next : 0;
    std::vector<std::optional<NodeId>> writers(graph.tensors.size());
    for (int node = 0; node < std::ssize(graph.operators); ++node) {
        for (const int tensor : graph.operators[node].outputs) {
            if (tensor >= 0 && (!writers[tensor] || node < done)) {
                writers[tensor] = {subgraph, node};
            }
        }
    }
    return writers;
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

/// What happens to a float kernel's result under `fp16` and `real`.
void finishFloat(const Subject& subject, Derivation& derivation)
{
    const FloatView& view = *subject.floatView;
    const TensorId id = subject.request.tensor;
    if (derivation.recomputed.type() != DataType::Float32) {
        return;
    }
    const auto addStep = [&](const char* name, const std::string& formula, const Tensor& value) {
        derivation.recomputed = value;
        derivation.steps.push_back({name, formula, elementText(value, 0)});
    };
    if (const FloatPlan& plan = view.plan(); plan.impliesActivation()) {
        addStep("Activation",
                fmt::format("to [{}, {}], which the converter left to the output's range", plan.min, plan.max),
                Tensor::of<float>({1}, {std::clamp(derivation.recomputed.values<float>()[0], plan.min, plan.max)}));
    }
    if (derivation.numerics == Numerics::Fp16) {
        addStep("Half", elementText(derivation.recomputed, 0) + ", rounded to half precision",
                roundedToHalf(derivation.recomputed));
        if (view.infoOf(id.tensor) != nullptr) {
            const RealMapping mapping(*subject.model, id, subject.output.shape());
            const Quantization own{{static_cast<float>(mapping.scaleAt(subject.element()))},
                                   {mapping.zeroPointAt(subject.element())}};
            addStep(
                "Quantized",
                fmt::format("divided by {}, rounded, plus the zero point {}, clamped", own.scale(), own.zeroPoint()),
                storedForm({.type = subject.model->at(id).type, .quantization = own}, derivation.recomputed));
        }
    }
}

void derive(Subject subject, Derivation& derivation)
{
    const Tensor stored = elementsOf(subject.output, {&subject.request.element, 1});
    const std::string name = subject.model->codeOf(subject.id).name();
    Derivation attempt = derivation;
    double magnitude = 0;
    derivation.status = Status::NotCovered;
    if (computesInFloat(subject.numerics) &&
        kernels::builtinRegistry().formFor(*subject.model, subject.id) != nullptr) {
        subject.viewAsFloat();
    }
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
    if (derivation.numerics != Numerics::Reference) {
        derivation.summary += fmt::format(" It ran with {} numerics: {}.", toString(derivation.numerics),
                                          descriptionOf(derivation.numerics));
    }
    const Tensor unfinished = derivation.recomputed;
    if (subject.floatView) {
        finishFloat(subject, derivation);
    }
    derivation.agreement = agreementOf(derivation.recomputed, stored, magnitude);
    // Another order of summation can tip the rounding to half precision either way.
    if (derivation.agreement == Agreement::Different && derivation.numerics == Numerics::Fp16 && subject.floatView &&
        unfinished.type() == DataType::Float32) {
        const auto finished = [&](double sign) {
            const double value = numberAt(unfinished, 0);
            const auto moved =
                static_cast<float>(value + sign * kRoundingTolerance * std::max(magnitude, std::abs(value)));
            return numberAt(
                subject.floatView->result(subject.request.tensor.tensor, Tensor::of<float>({1}, {moved}), true), 0);
        };
        if (finished(-1) <= numberAt(stored, 0) && numberAt(stored, 0) <= finished(1)) {
            derivation.agreement = Agreement::Rounding;
        }
    }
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
    const std::vector<std::optional<NodeId>> writers = writersIn(model, execution, id.subgraph);
    const std::optional<NodeId> writer = writers[id.tensor];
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
                    .cancel = &cancel,
                    .numerics = execution.slot(id).numerics};
    derivation.numerics = subject.numerics;
    for (const int tensor : op.inputs) {
        const TensorId input{id.subgraph, tensor};
        if (tensor >= 0 && writers[tensor] >= writer) {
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
        // A node that computes in integers has quantized what one under `real` left.
        subject.inputs.push_back(value && !computesInFloat(subject.numerics) ? storedForm(model.at(input), value)
                                                                             : value);
    }
    derive(std::move(subject), derivation);
    return derivation;
}

} // namespace tensorstep
