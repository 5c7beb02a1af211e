#include "core/analysis/causes/hypothesis.h"
#include "core/runtime/elements.h"

#include <cmath>

namespace tensorstep::causes {
namespace {

constexpr double kLargestInt32 = std::numeric_limits<int32_t>::max();
/// One scale is suspect when the largest channel has this many times the size of a typical one.
constexpr double kUnevenChannels = 4;

/// The weights, bias and sums of one quantized convolution or FULLY_CONNECTED.
class WeightedNode {
public:
    WeightedNode(const Dataflow& flow, int node, Contraction operands, const Survey& survey, const Original* original)
        : flow_(flow), node_(node), operands_(operands), survey_(survey), original_(original)
    {}

    std::optional<Hypothesis> overflowingSum() const
    {
        const TensorInfo& input = flow_.info(operands_.input);
        const TensorSurvey* sums = survey_.find({flow_.subgraph, flow_.result(node_)});
        const bool isWide = operands_.bias >= 0 && flow_.info(operands_.bias).type == DataType::Int64;
        if (sums == nullptr || isWide || !capacityOf(input)) {
            return std::nullopt;
        }
        const std::vector<float>& scales = flow_.info(operands_.weights).quantization.scales;
        for (size_t channel = 0; channel < sums->channelPeaks.size(); ++channel) {
            const double unit = double{input.quantization.scale()} * scales[std::min(channel, scales.size() - 1)];
            if (unit > 0 && sums->channelPeaks[channel] / unit > kLargestInt32) {
                return overflow(flow_.result(node_), sums->peakElement,
                                fmt::format("the sum of channel {} reaches {:.3g} in steps of input scale × weight "
                                            "scale, but a 32-bit accumulator holds {:.3g}",
                                            channel, sums->channelPeaks[channel] / unit, kLargestInt32));
            }
        }
        return std::nullopt;
    }

    std::optional<Hypothesis> overflowingBias() const
    {
        const Tensor bias = flow_.isWeight(operands_.bias) ? flow_.weight(operands_.bias).value() : Tensor();
        if (!bias || bias.type() != DataType::Int32) {
            return std::nullopt;
        }
        const std::span<const int32_t> values = bias.values<int32_t>();
        const auto stuck = std::ranges::find_if(
            values, [](int32_t value) { return std::abs(static_cast<double>(value)) >= kLargestInt32; });
        if (stuck == values.end()) {
            return std::nullopt;
        }
        Hypothesis found = overflow(operands_.bias, stuck - values.begin(),
                                    fmt::format("the bias of channel {} is stuck at the end of int32, as input scale × "
                                                "weight scale is too fine for it",
                                                stuck - values.begin()));
        takeFromOriginal(operands_.bias, found.remedy);
        return found;
    }

    std::optional<Hypothesis> perTensorWeights() const
    {
        const TensorInfo& info = flow_.info(flow_.origin(operands_.weights));
        const double step = info.quantization.scale();
        if (!(step > 0) || operands_.axis >= info.shape.rank() || info.shape.count() == 0) {
            return std::nullopt;
        }
        const Tensor exact = exactValuesOf(operands_.weights);
        const Tensor real = exact ? exact
                                  : realValuesOf(flow_.model, {flow_.subgraph, flow_.origin(operands_.weights)},
                                                 flow_.weight(operands_.weights).value());
        if (!real) {
            return std::nullopt;
        }
        const std::vector<float> peaks = channelPeaksOf(real, operands_.axis);
        std::vector<float> sorted = peaks;
        std::ranges::sort(sorted);
        const double typical = sorted[(sorted.size() - 1) / 2];
        if (sorted.back() <= kUnevenChannels * typical) {
            return std::nullopt;
        }
        const int64_t largest = std::ranges::max_element(peaks) - peaks.begin();
        Hypothesis found = about(Cause::PerTensorWeights, flow_.origin(operands_.weights));
        found.explanation.title = "One scale for all weights";
        found.explanation.clause =
            fmt::format("its weights have one scale, {:.3g}, for all {} channels: channel {} reaches {:.4g}, and a "
                        "typical one only {:.4g}",
                        step, peaks.size(), largest, sorted.back(), typical);
        found.explanation.advice = "Convert with a scale for each channel: use a current converter with int8 weights, "
                                   "and leave converter._experimental_disable_per_channel off.";
        found.strength = 1 / std::max(typical / step, 1.0);
        // Without the original, what rounding took from the weights is gone.
        found.remedy = {};
        if (exact) {
            found.remedy = {{{flow_.subgraph, node_}},
                            {{{flow_.subgraph, flow_.origin(operands_.weights)}, roundedByChannel(exact, peaks)}}};
            if (const int unpacker = flow_.links.producer(operands_.weights); unpacker >= 0) {
                found.remedy.inFloat.insert({flow_.subgraph, unpacker});
            }
            found.trial = "a scale for each channel of these weights";
        }
        return found;
    }

private:
    Hypothesis about(Cause cause, int tensor) const
    {
        const TensorSurvey* result = survey_.find({flow_.subgraph, flow_.result(node_)});
        return {.explanation = {.cause = cause,
                                .tensor = {flow_.subgraph, tensor},
                                .node = node_,
                                .moment = result != nullptr ? result->moment : Moment()},
                .remedy = {{{flow_.subgraph, node_}}},
                .strength = 1};
    }

    Hypothesis overflow(int tensor, int64_t element, std::string clause) const
    {
        Hypothesis found = about(Cause::IntegerOverflow, tensor);
        found.explanation.element = element;
        found.explanation.title = "Integer overflow";
        found.explanation.clause = std::move(clause);
        found.explanation.advice =
            flow_.info(operands_.input).type == DataType::Int16
                ? "Convert with 64-bit biases and sums: converter._experimental_full_integer_quantization_bias_type = "
                  "tf.int64."
                : fmt::format("Prune channels whose weights are nearly zero, split the layer, or {}.",
                              kKeepFloatAdvice);
        return found;
    }

    Tensor exactValuesOf(int tensor) const
    {
        const Tensor exact = original_ != nullptr ? original_->constant({flow_.subgraph, node_}, tensor) : Tensor();
        return exact && exact.shape() == flow_.info(tensor).shape ? exact : Tensor();
    }

    void takeFromOriginal(int tensor, Remedy& remedy) const
    {
        if (const Tensor exact = exactValuesOf(tensor)) {
            remedy.constants[{flow_.subgraph, tensor}] = exact;
        }
    }

    Tensor roundedByChannel(const Tensor& weights, const std::vector<float>& peaks) const
    {
        const IntegerRange range = rangeOf(flow_.info(flow_.origin(operands_.weights)).type);
        const float levels = std::floor(static_cast<float>(range.max - range.min) / 2);
        const int64_t inner = weights.shape().count(operands_.axis + 1, weights.rank());
        Tensor rounded = weights.clone();
        const std::span<float> values = rounded.mutableValues<float>();
        for (int64_t i = 0; i < weights.count(); ++i) {
            const float step = peaks[i / inner % std::ssize(peaks)] / levels;
            values[i] = step > 0 ? std::round(values[i] / step) * step : 0;
        }
        return rounded;
    }

    const Dataflow& flow_;
    int node_;
    Contraction operands_;
    const Survey& survey_;
    const Original* original_;
};

} // namespace

std::optional<Contraction> contractionAt(const Dataflow& flow, int node)
{
    const auto operand = [&inputs = flow.op(node).inputs](size_t i) { return i < inputs.size() ? inputs[i] : -1; };
    Contraction found{operand(0), operand(1), operand(2)};
    switch (flow.code(node).op) {
    case Op::Conv2d:
    case Op::FullyConnected: break;
    case Op::DepthwiseConv2d: found.axis = 3; break;
    case Op::TransposeConv: found = {operand(2), operand(1), operand(3)}; break;
    default: return std::nullopt;
    }
    return found.input >= 0 && found.weights >= 0 && flow.result(node) >= 0 ? std::optional(found) : std::nullopt;
}

Hypotheses weightHypotheses(const Lab& lab, const Survey& survey, const Original* original, const CancelFlag& cancel)
{
    Hypotheses all;
    for (const NodeId id : lab.everythingInFloat().inFloat) {
        cancel.throwIfRequested();
        const Dataflow& flow = lab.flow(id.subgraph);
        const std::optional<Contraction> operands = contractionAt(flow, id.node);
        if (!operands || !flow.isWeight(operands->weights)) {
            continue;
        }
        const WeightedNode node(flow, id.node, *operands, survey, original);
        std::optional<Hypothesis> overflow = node.overflowingBias();
        if (!overflow && flow.info(operands->weights).quantization.isAffine()) {
            overflow = node.overflowingSum();
        }
        if (overflow) {
            all.push_back(*overflow);
        }
        if (std::optional<Hypothesis> uneven = node.perTensorWeights()) {
            all.push_back(*uneven);
            // Large weights often make up for a small channel of the input, which rounding hurts too.
            if (const int before = flow.links.producer(operands->input); before >= 0 && !uneven->trial.empty()) {
                uneven->remedy.inFloat.insert({id.subgraph, before});
                uneven->trial += ", and their input in float";
                uneven->isLastResort = true;
                all.push_back(*uneven);
            }
        }
    }
    return all;
}

} // namespace tensorstep::causes
