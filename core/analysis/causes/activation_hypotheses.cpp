#include "core/analysis/causes/hypothesis.h"
#include "core/analysis/causes/scale_mismatch.h"
#include "core/base/list_text.h"
#include "core/model/data_movement.h"

#include <cmath>
#include <utility>

namespace tensorstep::causes {
namespace {

/// One group of values must be this many times larger than another, which is left fewer steps than this.
constexpr double kDisparity = 8;
/// Channels of sound models differ by ten times and more.
constexpr double kOutlierDisparity = 16;
constexpr double kCrowdedSteps = 24;
/// A range is too wide when its values span less than this share of it, and fewer steps than this.
constexpr double kUnderused = 1.0 / 6;
constexpr double kCoarseSteps = 32;
/// Shares of the amplitude, and of the values. Any new input passes the calibrated range in a few places.
constexpr double kNoticeableClipping = 0.03;
constexpr double kGraveClipping = 0.25;
constexpr double kManyClipped = 0.01;
/// How many nodes back a constant or a small value is followed.
constexpr int kFarthestUpstream = 6;

constexpr const char* kWideAdvice = "use 16-bit activations: converter.target_spec.supported_ops = "
                                    "[tf.lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8]";

double lossAt(double steps)
{
    return 1 / std::max(steps, 1.0);
}

std::string stepsText(double steps)
{
    return steps < 1 ? "less than one step" : fmt::format("only {:.0f} steps", std::max(steps, 2.0));
}

/// Its results are, or lie between, its operands, so converters give them all one scale.
bool handsOnScale(Op op)
{
    return onlyMovesData(op) || op == Op::MaxPool2d || op == Op::AveragePool2d || op == Op::ResizeBilinear ||
           op == Op::Maximum || op == Op::Minimum || op == Op::ReduceMax || op == Op::ReduceMin;
}

/// The operand that the operator divides by, or takes a logarithm or root of; -1 for other operators.
int operandSensitiveToZero(const Dataflow& flow, int node)
{
    const std::vector<int>& inputs = flow.op(node).inputs;
    switch (flow.code(node).op) {
    case Op::Log:
    case Op::Rsqrt:
    case Op::Sqrt:
    case Op::Pow: return inputs.empty() ? -1 : inputs[0];
    case Op::Div: return inputs.size() < 2 ? -1 : inputs[1];
    default: return -1;
    }
}

/// Adds the nodes that write and read the tensor, which together keep it in float.
void keepInFloat(const Dataflow& flow, int tensor, Remedy& remedy)
{
    if (const int producer = flow.links.producer(tensor); producer >= 0) {
        remedy.inFloat.insert({flow.subgraph, producer});
    }
    for (const int consumer : flow.links.consumers(tensor)) {
        remedy.inFloat.insert({flow.subgraph, consumer});
    }
}

/// Quantized tensors that have to share their scale, and what their values say about it.
class ScaleGroup {
public:
    /// `id` is quantized, and surveyed.
    ScaleGroup(const Lab& lab, const Survey& survey, TensorId id)
        : flow_(lab.flow(id.subgraph)),
          survey_(survey),
          step_(flow_.info(id.tensor).quantization.scale()),
          capacity_(capacityOf(flow_.info(id.tensor)).value_or(ValueRange())),
          tensors_{id.tensor}
    {
        std::set<int> members{id.tensor};
        for (size_t next = 0; next < tensors_.size();) {
            Remedy around;
            keepInFloat(flow_, tensors_[next++], around);
            for (const NodeId node : around.inFloat) {
                if (!remedy_.inFloat.insert(node).second || !handsOnScale(flow_.code(node.node).op)) {
                    continue;
                }
                for (const auto* operands : {&flow_.op(node.node).inputs, &flow_.op(node.node).outputs}) {
                    std::ranges::copy_if(*operands, std::back_inserter(tensors_), [&](int tensor) {
                        return seen(tensor) != nullptr && storeAlike(flow_.info(tensor), flow_.info(id.tensor)) &&
                               members.insert(tensor).second;
                    });
                }
            }
        }
        std::ranges::sort(tensors_, {}, [&](int tensor) { return flow_.links.producer(tensor); });
    }

    const std::vector<int>& tensors() const { return tensors_; }

    /// The most specific that the values support.
    std::optional<Hypothesis> hypothesis() const
    {
        for (const auto check : {&ScaleGroup::sharedScale, &ScaleGroup::extremeConstant, &ScaleGroup::roundedToZero}) {
            for (const int tensor : tensors_) {
                if (std::optional<Hypothesis> found = (this->*check)(tensor)) {
                    return found;
                }
            }
        }
        std::optional<Hypothesis> outlier = wasRescaledByHand() ? std::nullopt : outlierChannel(tensors_[0]);
        const Hypothesis clipped = clipping();
        const TensorSurvey& values = *seen(clipped.explanation.tensor.tensor);
        if (clipped.strength >= (values.share(values.clipped) >= kManyClipped ? kNoticeableClipping : kGraveClipping)) {
            return outlier && outlier->strength > clipped.strength ? outlier : clipped;
        }
        // No channel sets the scale if none comes near the end of the range.
        const bool isUnderused = spanned().magnitude() < capacity_.magnitude() / 16;
        if (outlier && !isUnderused) {
            return outlier;
        }
        const double span = spanned().max - spanned().min;
        const bool isCoarse = span > 0 && span < kUnderused * (capacity_.max - capacity_.min) &&
                              span < kCoarseSteps * step_ && !hasFixedScale();
        return isCoarse ? std::optional(coarseScale()) : std::nullopt;
    }

    Hypothesis likeliest() const
    {
        return hypothesis().value_or(std::ranges::max({clipping(), coarseScale()}, {}, &Hypothesis::strength));
    }

private:
    const TensorSurvey* seen(int tensor) const { return tensor < 0 ? nullptr : survey_.find({flow_.subgraph, tensor}); }

    ValueRange spanned() const
    {
        ValueRange all;
        for (const int tensor : tensors_) {
            all.include(seen(tensor)->range.min);
            all.include(seen(tensor)->range.max);
        }
        return all;
    }

    /// A converter makes the nodes around a tensor for its scale.
    bool wasRescaledByHand() const
    {
        return std::ranges::any_of(remedy_.inFloat, [&](NodeId id) {
            const std::optional<ScaleMismatch> mismatch = findScaleMismatch(flow_, id.node);
            return mismatch && std::ranges::count(tensors_, mismatch->input) > 0;
        });
    }

    bool hasFixedScale() const
    {
        const int node = flow_.links.producer(tensors_[0]);
        const Op op = node < 0 ? Op::Custom : flow_.code(node).op;
        return op == Op::Softmax || op == Op::LogSoftmax || op == Op::Logistic || op == Op::Tanh ||
               op == Op::L2Normalization;
    }

    /// At the node that writes the tensor.
    Hypothesis about(int tensor, Cause cause, double strength, std::string title, std::string clause,
                     std::string advice) const
    {
        const int node = flow_.links.producer(tensor);
        return {.explanation = {.cause = cause,
                                .symptom = cause == Cause::Clipping ? cause : Cause::CoarseScale,
                                .tensor = {flow_.subgraph, tensor},
                                .node = node < 0 ? std::nullopt : std::optional(node),
                                .element = seen(tensor)->peakElement,
                                .moment = seen(tensor)->moment,
                                .title = std::move(title),
                                .clause = std::move(clause),
                                .advice = std::move(advice)},
                .remedy = remedy_,
                .strength = strength};
    }

    Hypothesis clipping() const
    {
        const int tensor = std::ranges::max(tensors_, {}, [&](int each) {
            // Copies further on have no more to say than the first.
            return seen(each)->clippingLoss() * (each == tensors_[0] ? 4 : 1);
        });
        const TensorSurvey& values = *seen(tensor);
        return about(tensor, Cause::Clipping, values.clippingLoss(), "Saturated output",
                     fmt::format("{:.1f}% of its values are clipped: they run from {:.4g} to {:.4g}, but the tensor "
                                 "holds {:.4g} to {:.4g}",
                                 100 * values.share(values.clipped), values.range.min, values.range.max, capacity_.min,
                                 capacity_.max),
                     "Calibrate on data like this: converter.representative_dataset should yield a few hundred real "
                     "inputs, prepared as the application prepares them.");
    }

    Hypothesis coarseScale() const
    {
        const ValueRange all = spanned();
        const double steps = (all.max - all.min) / step_;
        return about(tensors_[0], Cause::CoarseScale, lossAt(steps), "Output uses few levels",
                     fmt::format("its values span {}: they run from {:.4g} to {:.4g}, but the tensor holds {:.4g} to "
                                 "{:.4g}",
                                 stepsText(steps), all.min, all.max, capacity_.min, capacity_.max),
                     fmt::format("Take outliers out of converter.representative_dataset, and convert again. Or {}.",
                                 kWideAdvice));
    }

    std::optional<Hypothesis> sharedScale(int tensor) const
    {
        const int node = flow_.links.producer(tensor);
        if (node < 0 || (flow_.code(node).op != Op::Concatenation && flow_.code(node).op != Op::Pack)) {
            return std::nullopt;
        }
        const std::vector<int>& inputs = flow_.op(node).inputs;
        const auto sizeOf = [&](int input) { return seen(input) != nullptr ? seen(input)->range.magnitude() : 0; };
        const int large = std::ranges::max(inputs, {}, sizeOf);
        // A part that is all zeros may be an empty state.
        const auto small = std::ranges::min_element(
            inputs, {}, [&](int input) { return sizeOf(input) > 0 ? sizeOf(input) : sizeOf(large); });
        const double steps = sizeOf(*small) / step_;
        if (steps <= 0 || steps >= kCrowdedSteps || sizeOf(large) < kDisparity * sizeOf(*small) ||
            sizeOf(large) < kUnderused * capacity_.magnitude()) {
            return std::nullopt;
        }
        Hypothesis found = about(
            tensor, Cause::SharedScale, lossAt(steps), "Joined tensors share one scale",
            fmt::format("values up to {:.4g} are joined with values up to {:.4g} under one scale, which leaves part {} "
                        "{} of {:.4g}",
                        sizeOf(large), sizeOf(*small), small - inputs.begin(), stepsText(steps), step_),
            fmt::format("Return the parts as separate outputs. Or divide the large part by {:.3g} before joining, as "
                        "with boxes in fractions of the picture, and multiply it back afterwards.",
                        sizeOf(large) / sizeOf(*small)));
        found.explanation.tensor.tensor = *small;
        found.explanation.element.reset();
        return found;
    }

    struct Extreme {
        int tensor = -1;
        double value = 0;
    };

    /// A constant that reaches the node's results, and is about as large as the range.
    std::optional<Extreme> extremeAt(int node, int depth, std::set<int>& visited) const
    {
        if (node < 0 || depth > kFarthestUpstream || !visited.insert(node).second) {
            return std::nullopt;
        }
        const Op op = flow_.code(node).op;
        if (!handsOnScale(op) && op != Op::Add && op != Op::Sub && op != Op::Mul && !flow_.isConversion(node)) {
            return std::nullopt;
        }
        for (const int input : flow_.op(node).inputs) {
            if (!flow_.isWeight(input)) {
                continue;
            }
            const Tensor real =
                realValuesOf(flow_.model, {flow_.subgraph, flow_.origin(input)}, flow_.weight(input).value());
            // Factors that differ by channel make outliers, not masks.
            if (real && real.count() > 0 && (op != Op::Mul || real.count() == 1)) {
                const float value = std::ranges::max(real.values<float>(), {}, [](float x) { return std::abs(x); });
                if (std::abs(value) >= capacity_.magnitude() / 4) {
                    return Extreme{flow_.origin(input), value};
                }
            }
        }
        for (const int input : flow_.op(node).inputs) {
            if (const auto found = extremeAt(input < 0 ? -1 : flow_.links.producer(input), depth + 1, visited)) {
                return found;
            }
        }
        return std::nullopt;
    }

    std::optional<Hypothesis> extremeConstant(int tensor) const
    {
        constexpr double kGap = 0.01;
        const TensorSurvey& values = *seen(tensor);
        if (2 * values.tiny <= values.small || values.share(values.middling) > kGap) {
            return std::nullopt;
        }
        std::set<int> visited;
        const std::optional<Extreme> extreme = extremeAt(flow_.links.producer(tensor), 0, visited);
        if (!extreme) {
            return std::nullopt;
        }
        const double steps = (values.ordinary.max - values.ordinary.min) / step_;
        Hypothesis found = about(
            tensor, Cause::ExtremeConstant, lossAt(steps), "A constant stretches the range",
            fmt::format("the constant {:.4g} in {} stretches the range to {:.4g} to {:.4g}, which leaves the other "
                        "values, {:.4g} to {:.4g}, {}",
                        extreme->value, describe(extreme->tensor, flow_.info(extreme->tensor)), capacity_.min,
                        capacity_.max, values.ordinary.min, values.ordinary.max, stepsText(steps)),
            fmt::format("Mask or pad with a value just beyond the others, such as {:.3g}, and convert again. Before a "
                        "pool, padding='same' needs no constant.",
                        std::copysign(std::ceil(values.ordinary.magnitude()) + 10, extreme->value)));
        found.explanation.extreme = {extreme->tensor, values.ordinary.magnitude()};
        found.explanation.element.reset();
        return found;
    }

    std::optional<Hypothesis> roundedToZero(int tensor) const
    {
        const TensorSurvey& values = *seen(tensor);
        const std::span<const int> readers = flow_.links.consumers(tensor);
        const std::vector<int>& pastConversions = flow_.readers(flow_.origin(tensor));
        const auto reader = std::ranges::find_if(pastConversions, [&](int node) {
            return flow_.origin(operandSensitiveToZero(flow_, node)) == flow_.origin(tensor);
        });
        if (values.lost == 0 || readers.empty() || reader == pastConversions.end()) {
            return std::nullopt;
        }
        const std::string name = flow_.code(*reader).name();
        Hypothesis found = about(
            tensor, Cause::RoundedToZero, std::sqrt(values.share(values.lost)), "Small values round to zero",
            fmt::format("{:.1f}% of its values, down to {:.3g}, round to 0 in steps of {:.3g} before {} reads them",
                        100 * values.share(values.lost), values.least, step_, name),
            fmt::format(
                "Compute the {} outside the quantized model, or {}. Or train with an epsilon of {:.2g} or more.", name,
                kKeepFloatAdvice, step_));
        found.explanation.element.reset();
        keepInFloat(flow_, operandSensitiveToZero(flow_, *reader), found.remedy);
        // The sums and squares that lead here are rounded as coarsely.
        std::set<int> tensors{tensor};
        for (int depth = 0; depth < kFarthestUpstream; ++depth) {
            for (const int each : std::exchange(tensors, {})) {
                const int node = each < 0 ? -1 : flow_.links.producer(each);
                if (node >= 0 && (each == tensor || (seen(each) != nullptr && seen(each)->range.min >= 0))) {
                    found.remedy.inFloat.insert({flow_.subgraph, node});
                    tensors.insert(flow_.op(node).inputs.begin(), flow_.op(node).inputs.end());
                }
            }
        }
        return found;
    }

    std::optional<Hypothesis> outlierChannel(int tensor) const
    {
        constexpr size_t kMostListed = 4;
        const std::vector<float>& peaks = seen(tensor)->channelPeaks;
        std::vector<float> live;
        std::ranges::copy_if(peaks, std::back_inserter(live), [](float peak) { return peak > 0; });
        if (live.size() < 3 || hasFixedScale()) {
            return std::nullopt;
        }
        std::ranges::sort(live);
        const double typical = live[(live.size() - 1) / 2];
        std::vector<int> channels;
        for (int channel = 0; channel < std::ssize(peaks); ++channel) {
            if (peaks[channel] >= std::max(kOutlierDisparity * typical, live.back() / kDisparity)) {
                channels.push_back(channel);
            }
        }
        // Among single values, a few always stand far above the median. Outliers stand above all the rest.
        const bool hasOneEach = seen(tensor)->count < kDisparity * static_cast<double>(peaks.size());
        if (channels.empty() || 4 * channels.size() > std::max<size_t>(peaks.size(), 4) ||
            typical >= kCrowdedSteps * step_ ||
            (hasOneEach && live.back() < kDisparity * live[live.size() - channels.size() - 1])) {
            return std::nullopt;
        }
        std::ranges::sort(channels, std::greater(), [&](int channel) { return peaks[channel]; });
        const std::string listed =
            fmt::format("{} {}", channels.size() > 1 ? "channels" : "channel",
                        shortListText(channels, kMostListed, [](int channel) { return std::to_string(channel); }));
        return about(tensor, Cause::OutlierChannel, lossAt(typical / step_), "An outlier channel sets the scale",
                     fmt::format("{} {} {:.4g} while a typical channel reaches {:.4g}, and they share one scale, which "
                                 "leaves the typical one {}",
                                 listed, channels.size() > 1 ? "reach" : "reaches", live.back(), typical,
                                 stepsText(typical / step_)),
                     fmt::format("Before converting, divide this layer's weights and bias for {} by about {:.0f}, and "
                                 "multiply the weights that read them by the same; across a RELU that changes nothing "
                                 "else. Or {}.",
                                 listed, live.back() / typical, kWideAdvice));
    }

    const Dataflow& flow_;
    const Survey& survey_;
    double step_;
    ValueRange capacity_;
    /// In the order in which they are written.
    std::vector<int> tensors_;
    Remedy remedy_;
};

bool isSurveyedAndQuantized(const Lab& lab, const Survey& survey, TensorId id)
{
    const TensorInfo& info = lab.model().at(id);
    return survey.find(id) != nullptr && capacityOf(info) && bitsOf(info.type) <= 16;
}

/// A value that is small enough may be lost before it is squared, as early as in the input.
Hypothesis withWhatLeadsToIt(const Lab& lab, Hypothesis hypothesis)
{
    constexpr int kNodesBack = 3;
    for (int depth = 0; depth < kNodesBack; ++depth) {
        for (const NodeId id : std::set(hypothesis.remedy.inFloat)) {
            const Dataflow& flow = lab.flow(id.subgraph);
            for (const int input : flow.op(id.node).inputs) {
                if (input >= 0 && flow.links.producer(input) >= 0) {
                    hypothesis.remedy.inFloat.insert({id.subgraph, flow.links.producer(input)});
                }
            }
        }
    }
    hypothesis.isLastResort = true;
    return hypothesis;
}

/// Whether `later`, one node on, shows the same trouble.
bool carriesOn(Cause earlier, Cause later)
{
    if (earlier == Cause::CoarseScale && later == Cause::ExtremeConstant) {
        return true;
    }
    const bool stretches =
        earlier == Cause::ExtremeConstant || earlier == Cause::SharedScale || earlier == Cause::OutlierChannel;
    return earlier == later || (stretches && (later == Cause::CoarseScale || later == Cause::OutlierChannel));
}

} // namespace

Hypotheses activationHypotheses(const Lab& lab, const Survey& survey)
{
    constexpr size_t kNone = std::numeric_limits<size_t>::max();
    Hypotheses all;
    std::map<TensorId, size_t> covering;
    for (const TensorId id : survey.tensors()) {
        if (covering.contains(id) || !isSurveyedAndQuantized(lab, survey, id)) {
            continue;
        }
        const Dataflow& flow = lab.flow(id.subgraph);
        const ScaleGroup group(lab, survey, id);
        std::optional<Hypothesis> found = group.hypothesis();
        size_t index = found ? all.size() : kNone;
        const int producer = flow.links.producer(id.tensor);
        for (const int input : found&& producer >= 0 ? flow.op(producer).inputs : std::vector<int>()) {
            const auto before = covering.find({id.subgraph, input});
            if (before != covering.end() && before->second != kNone &&
                carriesOn(all[before->second].explanation.cause, found->explanation.cause)) {
                index = before->second;
            }
        }
        if (found && index == all.size()) {
            all.push_back(std::move(*found));
        } else if (found) {
            Hypothesis& earlier = all[index];
            earlier.remedy.include(found->remedy);
            const Cause cause = found->explanation.cause;
            if (cause == earlier.explanation.cause ? found->strength > 3 * earlier.strength
                                                   : cause == Cause::ExtremeConstant) {
                earlier.explanation = found->explanation;
            }
            earlier.strength = std::max(earlier.strength, found->strength);
        }
        for (const int tensor : group.tensors()) {
            covering[{id.subgraph, tensor}] = index;
        }
    }
    for (const Hypothesis& hypothesis : Hypotheses(all)) {
        if (hypothesis.explanation.cause == Cause::RoundedToZero) {
            all.push_back(withWhatLeadsToIt(lab, hypothesis));
        }
    }
    return all;
}

std::optional<Hypothesis> hypothesisAbout(const Lab& lab, const Survey& survey, TensorId id)
{
    if (!isSurveyedAndQuantized(lab, survey, id)) {
        return std::nullopt;
    }
    return ScaleGroup(lab, survey, id).likeliest();
}

} // namespace tensorstep::causes
