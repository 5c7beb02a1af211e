#include "core/analysis/causes/hypothesis.h"
#include "core/analysis/causes/scale_mismatch.h"

#include <cmath>

namespace tensorstep::causes {
namespace {

/// How far the tensor's range is from the span of its values, as the logarithm of a factor.
double misfitOf(const Dataflow& flow, const Survey& survey, int tensor)
{
    const TensorSurvey* values = survey.find({flow.subgraph, tensor});
    const std::optional<ValueRange> capacity = capacityOf(flow.info(tensor));
    return values != nullptr && capacity ? std::abs(std::log(capacity->magnitude() / values->range.magnitude())) : 0;
}

/// Names the node's producer instead, if the wrong scale is that of its input.
void explainMismatch(const Dataflow& flow, const Survey& survey, int node, const ScaleMismatch& mismatch,
                     Explanation& found)
{
    found.cause = Cause::ScaleMismatch;
    found.title = "Scales do not match";
    found.advice = "A scale was changed after conversion. Restore it, or convert the model again.";
    const double scale = flow.info(mismatch.input).quantization.scales[0];
    const int producer = flow.links.producer(mismatch.input);
    if (producer >= 0 && misfitOf(flow, survey, mismatch.input) > misfitOf(flow, survey, flow.result(node))) {
        found.node = producer;
        found.tensor.tensor = mismatch.input;
        found.clause = fmt::format("its scale is {:.4g}, but the {} that reads it is made for {:.4g}", scale,
                                   flow.code(node).name(), mismatch.expectedScale);
    } else {
        found.clause = fmt::format("its {} is made for an input scale of {:.4g}, but the input has {:.4g}",
                                   mismatch.byBias ? "bias" : "result", mismatch.expectedScale, scale);
    }
}

/// With only the node in float, its operands and results are still rounded, so what changes is its arithmetic.
Hypothesis wrongArithmetic(const Dataflow& flow, const Survey& survey, int node, Hypothesis hypothesis)
{
    Explanation& found = hypothesis.explanation;
    const Op op = flow.code(node).op;
    if (const std::optional<ScaleMismatch> mismatch = findScaleMismatch(flow, node)) {
        explainMismatch(flow, survey, node, *mismatch, found);
    } else if (contractionAt(flow, node) || op == Op::BatchMatmul || op == Op::Mean || op == Op::Sum ||
               op == Op::AveragePool2d) {
        found.cause = Cause::IntegerOverflow;
        found.title = "Integer overflow";
        found.clause = "its integer kernel gets another result than floats do from the same rounded operands, so a sum "
                       "or a multiplier does not fit its type";
        found.advice = fmt::format("Split the sum into shorter ones, or {}.", kKeepFloatAdvice);
    } else {
        found.cause = Cause::Kernel;
        found.title = "The integer kernel is too coarse";
        found.clause = "its integer kernel gets another result than floats do from the same rounded operands";
        found.advice = fmt::format("Check the scales of its operands, or {}.", kKeepFloatAdvice);
    }
    return hypothesis;
}

} // namespace

std::optional<Explanation> firstRescaledTensor(const Lab& lab, const Survey& survey)
{
    for (const TensorId id : survey.tensors()) {
        const Dataflow& flow = lab.flow(id.subgraph);
        for (const int reader : flow.links.consumers(id.tensor)) {
            const std::optional<ScaleMismatch> mismatch = findScaleMismatch(flow, reader);
            if (!mismatch || !mismatch->byBias || mismatch->input != id.tensor || survey.find(id) == nullptr) {
                continue;
            }
            // The values have to fit the scale that the bias is made for better than their own.
            const double size = survey.find(id)->range.magnitude() /
                                capacityOf(flow.info(id.tensor)).value_or(ValueRange{0, 0}).magnitude();
            const double factor = flow.info(id.tensor).quantization.scale() / mismatch->expectedScale;
            Explanation found{.tensor = id, .moment = survey.find(id)->moment};
            explainMismatch(flow, survey, reader, *mismatch, found);
            if (found.node && 2 * std::abs(std::log(size * factor)) < std::abs(std::log(size))) {
                return found;
            }
        }
    }
    return std::nullopt;
}

Hypotheses nodeHypotheses(const Lab& lab, const Survey& survey, NodeId id)
{
    const Dataflow& flow = lab.flow(id.subgraph);
    const TensorId result{id.subgraph, flow.result(id.node)};
    const TensorSurvey* written = survey.find(result);
    if (written == nullptr) {
        return {};
    }
    const Hypothesis alone{.explanation = {.tensor = result, .node = id.node, .moment = written->moment},
                           .remedy = {{id}}};
    Hypotheses all;
    std::vector<int> operands = flow.op(id.node).inputs;
    operands.push_back(result.tensor);
    for (const int tensor : operands) {
        if (std::optional<Hypothesis> found =
                tensor < 0 ? std::nullopt : hypothesisAbout(lab, survey, {id.subgraph, tensor})) {
            all.push_back(std::move(*found));
        }
    }
    // In a model that amplifies every error, sparing any tensor helps.
    constexpr double kLeastLoss = 1.0 / 32;
    std::erase_if(all, [](const Hypothesis& each) { return each.strength < kLeastLoss; });
    std::ranges::stable_sort(all, std::greater(), &Hypothesis::strength);
    all.insert(all.begin(), wrongArithmetic(flow, survey, id.node, alone));
    return all;
}

} // namespace tensorstep::causes
