#include "core/analysis/diagnosis/non_finite.h"

#include "core/analysis/diagnosis/wording.h"
#include "core/debug/value_summary.h"
#include "core/model/links.h"
#include "core/runtime/constants.h"
#include "core/runtime/elements.h"

namespace tensorstep::diagnosis {
namespace {

const char* adviceFor(Op op)
{
    switch (op) {
    case Op::Log: return "Its input is zero or negative. Add a small epsilon, or clamp the input first.";
    case Op::Sqrt:
    case Op::Rsqrt: return "Its input is negative or zero. Add a small epsilon, or clamp the input first.";
    case Op::Div:
    case Op::FloorDiv:
    case Op::FloorMod: return "It probably divides by zero. Add a small epsilon to the divisor.";
    case Op::Exp: return "The exponential overflows. Subtract the maximum first, or check the scale of the inputs.";
    case Op::Pow: return "A negative base with a fractional exponent, or an overflow, does this. Clamp the base.";
    case Op::Softmax:
    case Op::LogSoftmax: return "A row that is masked entirely does this. Mask with a large finite number instead.";
    case Op::Cast: return "The value overflows the narrower type. Keep this part of the model in float32.";
    default: return "Look at the node's inputs for huge values, and check how the model's inputs are normalized.";
    }
}

Tensor operandValue(const Model& model, const Execution& execution, TensorId id)
{
    const Tensor& written = execution.slot(id).value;
    return written || model.at(id).data.empty() ? written : constantValue(model, id);
}

/// ", from -1 and 0", when the operands line up with the output.
std::string operandsAt(const Model& model, NodeId id, const Execution& execution, const Shape& shape, int64_t element)
{
    std::string text;
    for (const int tensor : model.at(id).inputs) {
        const Tensor value = tensor < 0 ? Tensor() : operandValue(model, execution, {id.subgraph, tensor});
        if (!value || (value.shape() != shape && value.count() != 1) || model.at(id).inputs.size() > 2) {
            return {};
        }
        text += (text.empty() ? ", where its input is " : " and the other is ") +
                elementText(value, value.count() == 1 ? 0 : element);
    }
    return text;
}

/// Whether values can reach the node's outputs other than through its operands.
bool readsElsewhere(const Model& model, NodeId id)
{
    const auto isHandle = [&](int tensor) {
        const DataType type = tensor < 0 ? DataType::Bool : model.at(TensorId{id.subgraph, tensor}).type;
        return type == DataType::Resource || type == DataType::Variant;
    };
    return !calledSubgraphs(model, model.at(id)).empty() || std::ranges::any_of(model.at(id).inputs, isHandle);
}

} // namespace

void NonFiniteTracker::checkInput(TensorId id, const Tensor& value)
{
    const NonFiniteCount count = countNonFinite(value);
    if (!count) {
        return;
    }
    const bool mayBeMask = count.nans == 0;
    const int origin = addOrigin(
        {mayBeMask ? Severity::Warning : Severity::Error, FindingKind::NonFinite, "Non-finite input",
         sentence(fmt::format("the input {} holds {}, first at element {}", nameOf(*model_, id), toString(count),
                              count.first)),
         "Check the code that prepares the input.", id.subgraph, std::nullopt, id.tensor, count.first, false, 0});
    carriers_[id] = mayBeMask ? kDeliberate : origin;
}

void NonFiniteTracker::afterNode(NodeId id, const Execution& execution)
{
    const int inherited = inheritedOrigin(id);
    int carried = kNone;
    for (const int tensor : model_->at(id).outputs) {
        const TensorId output{id.subgraph, tensor};
        if (tensor < 0 || !execution.slot(output).value || !hasNonFinite(execution.slot(output).value)) {
            carriers_.erase(output);
            continue;
        }
        carried = originOf(id, output, execution, inherited);
        carriers_[output] = carried;
        if (carried >= 0 && execution.frames.size() == 1 &&
            std::ranges::count(model_->subgraphs[id.subgraph].outputs, tensor) > 0) {
            origins_[carried].reachesOutput = true;
        }
    }
    const bool readsValues = model_->codeOf(id).op != Op::Shape && !model_->at(id).outputs.empty();
    if (inherited >= 0 && carried == kNone && readsValues && !origins_[inherited].hiddenBy) {
        origins_[inherited].hiddenBy = id;
    }
}

int NonFiniteTracker::inheritedOrigin(NodeId id) const
{
    int origin = kNone;
    for (const int tensor : model_->at(id).inputs) {
        if (const auto carrier = carriers_.find({id.subgraph, tensor}); carrier != carriers_.end()) {
            origin = origin >= 0 ? origin : carrier->second;
        }
    }
    return origin;
}

int NonFiniteTracker::originOf(NodeId id, TensorId output, const Execution& execution, int inherited)
{
    if (inherited >= 0) {
        return inherited;
    }
    if (const auto known = originAt_.find(id); known != originAt_.end()) {
        return known->second;
    }
    const int latest = static_cast<int>(origins_.size()) - 1;
    const NonFiniteCount made = countNonFinite(execution.slot(output).value);
    bool deliberate = inherited == kDeliberate;
    for (const int tensor : model_->at(id).inputs) {
        const TensorId input{id.subgraph, tensor};
        const Tensor value =
            tensor < 0 || carriers_.contains(input) ? Tensor() : operandValue(*model_, execution, input);
        const NonFiniteCount count = value ? countNonFinite(value) : NonFiniteCount();
        if (count && model_->at(input).isConstant()) {
            Finding weights = nonFiniteWeights(*model_, input, id.node, count);
            if (weights.severity == Severity::Error) {
                weights.step = execution.step - 1;
                return carriers_[input] = addOrigin(std::move(weights));
            }
        } else if (count && latest >= 0) {
            // It came in as an argument of the subgraph, or as a variable.
            return latest;
        }
        deliberate = deliberate || static_cast<bool>(count);
    }
    if (readsElsewhere(*model_, id) && (latest >= 0 || made.nans == 0)) {
        return latest >= 0 ? latest : kDeliberate;
    }
    if (deliberate && made.nans == 0) {
        return kDeliberate;
    }
    return originAt_[id] = addOrigin(madeBy(id, output, deliberate ? made.firstNan : made.first, execution));
}

int NonFiniteTracker::addOrigin(Finding finding)
{
    origins_.push_back({std::move(finding)});
    return static_cast<int>(origins_.size()) - 1;
}

Finding NonFiniteTracker::madeBy(NodeId id, TensorId output, int64_t element, const Execution& execution) const
{
    const Slot& slot = execution.slot(output);
    std::string message = sentence(
        fmt::format("{} makes {}: element {} of {} is {}{}", nameOf(*model_, id), toString(countNonFinite(slot.value)),
                    element, nameOf(*model_, output), elementText(slot.value, element),
                    slot.supplied ? ", as supplied" : operandsAt(*model_, id, execution, slot.value.shape(), element)));
    if (const int64_t iteration = execution.frames.back().iteration; iteration > 0) {
        addSentence(message, fmt::format("it first happens in iteration {}", iteration));
    }
    return {Severity::Error,
            FindingKind::NonFinite,
            "First non-finite value",
            message,
            slot.supplied ? "Undo or correct the edit." : adviceFor(model_->codeOf(id).op),
            id.subgraph,
            id.node,
            output.tensor,
            element,
            true,
            execution.step};
}

Findings NonFiniteTracker::findings() const
{
    Findings findings;
    for (const Origin& origin : origins_) {
        Finding& finding = findings.emplace_back(origin.finding);
        if (origin.reachesOutput) {
            addSentence(finding.message, "it reaches the model's outputs");
        } else if (origin.hiddenBy) {
            addSentence(finding.message,
                        fmt::format("later, {} hides it behind finite values", nameOf(*model_, *origin.hiddenBy)));
        }
    }
    return findings;
}

} // namespace tensorstep::diagnosis
