#include "core/analysis/diagnosis/ranges.h"

#include "core/analysis/diagnosis/wording.h"
#include "core/analysis/flow/data_movement.h"
#include "core/debug/condition.h"
#include "core/runtime/elements.h"

#include <cmath>

namespace tensorstep::diagnosis {
namespace {

constexpr double kGraveSaturation = 0.25;
constexpr int64_t kFewestSaturated = 3;
constexpr double kClippedInput = 0.01;
/// Fewer elements than this may well lie close together.
constexpr int64_t kFewestForLevels = 32;
/// A node has lost resolution when its inputs span this many times the levels of its output.
constexpr double kLevelsLost = 4;
/// Downstream of a finding, another one must do this many times the harm.
constexpr double kClearlyWorse = 2;

constexpr const char* kSharedScaleAdvice =
    "Values of very different sizes, such as boxes and scores, share one scale. Make them separate outputs, or "
    "normalize them to the same range before joining them, and convert again.";

bool isQuantizedActivation(const TensorInfo& info)
{
    const bool narrow = info.type == DataType::Int8 || info.type == DataType::UInt8 || info.type == DataType::Int16;
    return narrow && std::isfinite(info.quantization.scale()) && info.quantization.scale() > 0;
}

struct RealRange {
    double min = 0;
    double max = 0;
};

RealRange realRangeOf(const TensorInfo& info)
{
    const auto real = [&](int64_t stored) {
        return double{info.quantization.scale()} * static_cast<double>(stored - info.quantization.zeroPoint());
    };
    return {real(rangeOf(info.type).min), real(rangeOf(info.type).max)};
}

/// How many of the tensor's levels lie between the smallest and the largest of these values.
double levelsSpanned(const ValueSummary& summary, const TensorInfo& info)
{
    if (summary.max <= summary.min) {
        return 1;
    }
    return isQuantizedActivation(info) ? std::round((summary.max - summary.min) / info.quantization.scale()) + 1
                                       : std::numeric_limits<double>::infinity();
}

double fewLevelsLimit(const TensorInfo& info)
{
    return info.type == DataType::Int16 ? 64 : 16;
}

double harmOfLevels(double levels)
{
    return 1 / std::max(levels, 1.0);
}

std::string levelsText(double levels, const TensorInfo& info)
{
    return fmt::format("{} of the {} levels of {}", levels, formatCount(int64_t{1} << bitsOf(info.type)), info.type);
}

/// Operators whose results lie within the range of their operands.
bool keepsRange(Op op)
{
    switch (op) {
    case Op::Quantize:
    case Op::AveragePool2d:
    case Op::MaxPool2d:
    case Op::Mean:
    case Op::ReduceMax:
    case Op::ReduceMin:
    case Op::Maximum:
    case Op::Minimum:
    case Op::ResizeBilinear:
    case Op::Relu:
    case Op::Relu6:
    case Op::Relu0To1:
    case Op::ReluN1To1: return true;
    default: return onlyMovesData(op);
    }
}

/// Operators for which the format prescribes the output's scale.
bool hasFixedScale(Op op)
{
    return op == Op::Softmax || op == Op::LogSoftmax || op == Op::Logistic || op == Op::Tanh ||
           op == Op::L2Normalization;
}

/// Beyond these bounds, an activation gives the same result whatever its input.
RealRange boundsOfActivation(std::string_view name)
{
    constexpr double kOpen = std::numeric_limits<double>::infinity();
    static const std::map<std::string_view, RealRange> kBounds{
        {"RELU", {0, kOpen}},  {"RELU6", {0, 6}}, {"RELU_N1_TO_1", {-1, 1}},  {"RELU_0_TO_1", {0, 1}},
        {"LOGISTIC", {-6, 6}}, {"TANH", {-3, 3}}, {"HARD_SWISH", {-3, kOpen}}};
    const auto found = kBounds.find(name);
    return found != kBounds.end() ? found->second : RealRange{-kOpen, kOpen};
}

ExpectedClipping clippingWithin(const RealRange& bounds, const TensorInfo& info)
{
    const RealRange range = realRangeOf(info);
    const double step = info.quantization.scale();
    return {.low = range.min - step <= bounds.min, .high = range.max + step >= bounds.max};
}

} // namespace

void RangeChecker::checkInput(TensorId id, const Tensor& value, const Tensor& real, double clippedShare)
{
    const TensorInfo& info = model_->at(id);
    Seen& input = seen_[id] = {summarize(value, RealMapping::ofValue(*model_, id, value))};
    if (!isQuantizedActivation(info) || !real || !isFloat(real.type())) {
        return;
    }
    const ValueSummary asked = summarize(real, {});
    const RealRange range = realRangeOf(info);
    const std::string ranges =
        fmt::format("the values run from {:.4g} to {:.4g}, and the tensor holds {:.4g} to {:.4g}", asked.min, asked.max,
                    range.min, range.max);
    Finding finding{.severity = Severity::Warning,
                    .advice = "The input is probably normalized differently than the model expects. Try another "
                              "normalization, and compare with the data that the model was calibrated on.",
                    .subgraph = id.subgraph,
                    .tensor = id.tensor,
                    .step = 0};
    if (clippedShare >= kClippedInput) {
        finding.severity = clippedShare >= kGraveSaturation ? Severity::Error : Severity::Warning;
        finding.kind = FindingKind::ClippedInput;
        finding.title = "Clipped input";
        finding.message = sentence(
            fmt::format("{:.1f}% of the input {} is clipped: {}", 100 * clippedShare, nameOf(*model_, id), ranges));
        for (int64_t i = 0; !finding.element && i < real.count(); ++i) {
            const double number = numberAt(real, i);
            finding.element = number == (asked.max - range.max > range.min - asked.min ? asked.max : asked.min)
                                  ? std::optional(i)
                                  : std::nullopt;
        }
        input.harm = clippedShare;
        report(std::move(finding));
    } else if (const double levels = levelsSpanned(input.summary, info);
               asked.count >= kFewestForLevels && asked.min < asked.max && levels <= fewLevelsLimit(info)) {
        finding.kind = FindingKind::FewLevels;
        finding.title = "Input uses few levels";
        finding.message = sentence(
            fmt::format("the input {} spans only {}: {}", nameOf(*model_, id), levelsText(levels, info), ranges));
        input.harm = harmOfLevels(levels);
        report(std::move(finding));
    }
}

void RangeChecker::afterNode(NodeId id, const Execution& execution, bool spoiled)
{
    double inherited = spoiled ? 1 : 0;
    for (const int tensor : model_->at(id).inputs) {
        const Seen* input = seen(id.subgraph, tensor);
        inherited = std::max(inherited, input != nullptr ? input->harm : 0);
    }
    for (const int tensor : model_->at(id).outputs) {
        const TensorId output{id.subgraph, tensor};
        if (tensor < 0 || !execution.slot(output).value) {
            continue;
        }
        const Slot& slot = execution.slot(output);
        Seen now{summarize(slot.value, RealMapping::ofValue(*model_, output, slot.value)), inherited};
        if (isQuantizedActivation(model_->at(output)) && !slot.constant && !slot.supplied &&
            !hasFixedScale(model_->codeOf(id).op) && calledSubgraphs(*model_, model_->at(id)).empty()) {
            std::optional<Suspicion> found = saturation(id, output, slot.value, now.summary);
            found = found ? found : fewLevels(id, output, now.summary);
            if (found && found->harm > kClearlyWorse * inherited && reported_.insert(id).second) {
                found->finding.step = execution.step;
                report(std::move(found->finding));
            }
            now.harm = std::max(inherited, found ? found->harm : 0);
        }
        seen_[output] = now;
    }
}

const RangeChecker::Seen* RangeChecker::seen(int subgraph, int tensor) const
{
    const auto found = seen_.find({subgraph, tensor});
    return found != seen_.end() ? &found->second : nullptr;
}

const Links& RangeChecker::linksOf(int subgraph)
{
    return links_.try_emplace(subgraph, model_->subgraphs[subgraph]).first->second;
}

bool RangeChecker::inputsFitInto(NodeId id, TensorId output) const
{
    const RealRange range = realRangeOf(model_->at(output));
    const double step = model_->at(output).quantization.scale();
    return std::ranges::all_of(model_->at(id).inputs, [&](int tensor) {
        const Seen* input = seen(id.subgraph, tensor);
        if (input == nullptr) {
            return true;
        }
        const TensorInfo& info = model_->at(TensorId{id.subgraph, tensor});
        const bool holdsIndices = !isFloat(info.type) && !isQuantizedActivation(info);
        return holdsIndices || (input->summary.min >= range.min - step && input->summary.max <= range.max + step);
    });
}

/// The ends at which clipping changes nothing: those of the node's own activation, or of all that follow it.
ExpectedClipping RangeChecker::explainedClipping(NodeId id, TensorId output)
{
    const TensorInfo& info = model_->at(output);
    const Options::Field* fused = model_->at(id).options.find("fused_activation_function");
    const ExpectedClipping own = clippingWithin(boundsOfActivation(fused != nullptr ? fused->enumName : ""), info);
    const std::span<const int> readers = linksOf(id.subgraph).consumers(output.tensor);
    ExpectedClipping later{!readers.empty(), !readers.empty()};
    for (const int reader : readers) {
        const ExpectedClipping one =
            clippingWithin(boundsOfActivation(toString(model_->codeOf({id.subgraph, reader}).op)), info);
        later = {later.low && one.low, later.high && one.high};
    }
    const ExpectedClipping byRange = expectedClipping(info);
    return {own.low || later.low || byRange.low, own.high || later.high || byRange.high};
}

std::optional<RangeChecker::Suspicion> RangeChecker::saturation(NodeId id, TensorId output, const Tensor& value,
                                                                const ValueSummary& summary)
{
    const ExpectedClipping explained = explainedClipping(id, output);
    const int64_t saturated = explained.saturated(summary);
    const double share = summary.share(saturated);
    if (saturated < kFewestSaturated || share < Condition::kSaturation ||
        (keepsRange(model_->codeOf(id).op) && inputsFitInto(id, output))) {
        return std::nullopt;
    }
    const TensorInfo& info = model_->at(output);
    const IntegerRange ends = rangeOf(info.type);
    int64_t element = 0;
    while ((explained.low || integerAt(value, element) != ends.min) &&
           (explained.high || integerAt(value, element) != ends.max)) {
        ++element;
    }
    const RealRange range = realRangeOf(info);
    // A stateful operator is calibrated on a stream, of which a run from a reset state shows only the start.
    const bool stateful = std::ranges::any_of(model_->at(id).inputs, [&](int tensor) {
        return tensor >= 0 && model_->at(TensorId{id.subgraph, tensor}).isVariable;
    });
    return Suspicion{
        {share >= kGraveSaturation && !stateful ? Severity::Error : Severity::Warning, FindingKind::Saturation,
         "Saturated output",
         sentence(fmt::format("{} clips {:.1f}% of its output: {} of the {} elements of {} are at an end of its range, "
                              "{:.4g} to {:.4g}, and no activation explains that",
                              nameOf(*model_, id), 100 * share, formatCount(saturated), formatCount(summary.count),
                              nameOf(*model_, output), range.min, range.max)),
         "The output's scale is too small for these values. Check how the input is normalized, calibrate on data like "
         "this, or compare with the float model.",
         id.subgraph, id.node, output.tensor, element, true},
        share};
}

std::optional<RangeChecker::Suspicion> RangeChecker::fewLevels(NodeId id, TensorId output, const ValueSummary& summary)
{
    const Op op = model_->codeOf(id).op;
    if (op == Op::Concatenation) {
        return crowdedOut(id, output);
    }
    const TensorInfo& info = model_->at(output);
    const double levels = levelsSpanned(summary, info);
    if (levels > fewLevelsLimit(info) || summary.count < kFewestForLevels || (keepsRange(op) && op != Op::Quantize)) {
        return std::nullopt;
    }
    const bool losesLevels = std::ranges::any_of(model_->at(id).inputs, [&](int tensor) {
        const Seen* input = seen(id.subgraph, tensor);
        return input != nullptr &&
               levelsSpanned(input->summary, model_->at(TensorId{id.subgraph, tensor})) >= kLevelsLost * levels;
    });
    if (!losesLevels) {
        return std::nullopt;
    }
    const bool joined = std::ranges::any_of(linksOf(id.subgraph).consumers(output.tensor), [&](int reader) {
        return model_->codeOf({id.subgraph, reader}).op == Op::Concatenation;
    });
    const RealRange range = realRangeOf(info);
    return Suspicion{
        {Severity::Warning, FindingKind::FewLevels, "Output uses few levels",
         sentence(fmt::format("the output of {} spans only {}: {} holds {:.4g} to {:.4g}, but its values run from "
                              "{:.4g} to {:.4g}{}",
                              nameOf(*model_, id), levelsText(levels, info), nameOf(*model_, output), range.min,
                              range.max, summary.min, summary.max,
                              joined ? ". A CONCATENATION makes it share its scale with other tensors" : "")),
         joined ? kSharedScaleAdvice
                : "The scale is too large for these values. Look for outliers in the calibration data, or use 16-bit "
                  "activations.",
         id.subgraph, id.node, output.tensor, std::nullopt, true},
        harmOfLevels(levels)};
}

/// A part of a concatenation that has a few levels while another has many.
std::optional<RangeChecker::Suspicion> RangeChecker::crowdedOut(NodeId id, TensorId output) const
{
    const TensorInfo& info = model_->at(output);
    double fewest = fewLevelsLimit(info) / 2;
    double most = 0;
    std::optional<TensorId> narrow;
    for (const int tensor : model_->at(id).inputs) {
        const Seen* part = seen(id.subgraph, tensor);
        if (part == nullptr) {
            continue;
        }
        const double levels = levelsSpanned(part->summary, info);
        most = std::max(most, levels);
        // A part that is all one value may be an empty state.
        if (levels <= fewest && part->summary.min < part->summary.max && part->summary.count >= kFewestForLevels / 4) {
            fewest = levels;
            narrow = {id.subgraph, tensor};
        }
    }
    if (!narrow || most < kLevelsLost * fewLevelsLimit(info)) {
        return std::nullopt;
    }
    return Suspicion{
        {Severity::Warning, FindingKind::FewLevels, "Joined tensors share one scale",
         sentence(fmt::format("in the output of {}, {} spans only {}, while another part spans {}", nameOf(*model_, id),
                              nameOf(*model_, *narrow), levelsText(fewest, info), most)),
         kSharedScaleAdvice, id.subgraph, id.node, narrow->tensor, std::nullopt, true},
        harmOfLevels(fewest)};
}

void RangeChecker::report(Finding finding)
{
    if (randomInputs_) {
        finding.severity = finding.severity == Severity::Error ? Severity::Warning : Severity::Note;
    }
    findings_.push_back(std::move(finding));
}

} // namespace tensorstep::diagnosis
