#include "core/base/text.h"
#include "core/debug/value_summary.h"
#include "core/layout/display_graph.h"
#include "core/layout/op_family.h"
#include "ui/framework/theme/theme.h"
#include "ui/framework/widgets/text.h"
#include "ui/graph/overlays/memory_overlay.h"
#include "ui/graph/overlays/metric.h"
#include "ui/graph/overlays/overlay.h"
#include "ui/graph/overlays/target_overlay.h"

#include <cmath>

namespace tensorstep::ui {
namespace {

constexpr double kNoValue = std::numeric_limits<double>::quiet_NaN();

/// `categoryOf(node)` is a number or -1, and `keyOf(number)` its line in the legend. Higher numbers weigh more.
Overlay categoryOverlay(const OverlayInput& input, const std::function<int(NodeId)>& categoryOf,
                        const std::function<Overlay::Key(int)>& keyOf, bool labelled)
{
    Overlay overlay;
    overlay.marks.resize(input.model->subgraphs[input.subgraph].operators.size());
    std::map<int, Overlay::Key> keys;
    for (int node = 0; node < std::ssize(overlay.marks); ++node) {
        if (const int category = categoryOf({input.subgraph, node}); category >= 0) {
            const Overlay::Key& key = keys.contains(category) ? keys[category] : keys[category] = keyOf(category);
            overlay.marks[node] = {key.colour, labelled ? key.text : QString(), static_cast<double>(category)};
        }
    }
    for (const auto& [category, key] : keys) {
        overlay.legend.push_back(key);
    }
    return overlay;
}

std::optional<TensorId> firstOutput(const Model& model, NodeId id)
{
    const std::vector<int>& outputs = model.at(id).outputs;
    return outputs.empty() || outputs[0] < 0 ? std::nullopt : std::optional(TensorId{id.subgraph, outputs[0]});
}

Overlay families(const OverlayInput& input, const CancelFlag& /*cancel*/)
{
    Overlay overlay = categoryOverlay(
        input, [&](NodeId id) { return static_cast<int>(layout::familyOf(input.model->codeOf(id).op)); },
        [](int family) {
            return Overlay::Key{categoryColour(family), toText(layout::titleOf(static_cast<layout::OpFamily>(family)))};
        },
        false);
    // A group looks like the layers that do its work.
    for (Overlay::Mark& mark : overlay.marks) {
        mark.weight = -mark.weight;
    }
    return overlay;
}

Overlay dataTypes(const OverlayInput& input, const CancelFlag& /*cancel*/)
{
    const auto typeOf = [&](NodeId id) {
        const std::optional<TensorId> output = firstOutput(*input.model, id);
        return output ? static_cast<uint8_t>(input.model->at(*output).type) : -1;
    };
    const auto keyOf = [](int number) {
        using enum DataType;
        static constexpr std::array kCommon = {Float32, Float16, Bool, Int32, Int8, UInt8, String, Int16, Int64};
        const auto type = static_cast<DataType>(number);
        return Overlay::Key{categoryColour(static_cast<int>(std::ranges::find(kCommon, type) - kCommon.begin())),
                            toText(toString(type))};
    };
    return categoryOverlay(input, typeOf, keyOf, true);
}

Overlay registrations(const OverlayInput& input, const CancelFlag& /*cancel*/)
{
    const std::array<Overlay::Key, 4> keys = {{{categoryColour(4), "Builtin"},
                                               {categoryColour(7), "Custom"},
                                               {Theme::light().flex, "Flex"},
                                               {Theme::light().error, "Null registration"}}};
    const auto kindOf = [&](NodeId id) {
        if (!input.support) {
            return static_cast<int>(stockKindOf(input.model->codeOf(id)));
        }
        const Support& support = (*input.support)[id.subgraph][id.node];
        return support.isNull()                           ? 3
               : support.stock == StockKind::Flex         ? 2
               : input.model->codeOf(id).op == Op::Custom ? 1
                                                          : 0;
    };
    return categoryOverlay(input, kindOf, [&](int kind) { return keys[kind]; }, false);
}

Overlay parameterBytes(const OverlayInput& input, const CancelFlag& /*cancel*/)
{
    const Subgraph& subgraph = input.model->subgraphs[input.subgraph];
    // Weights that are converted on the way count for the node that uses them.
    const std::vector<int> origins = layout::buildDisplayGraph(*input.model, input.subgraph, {}, true).originOfTensor;
    std::vector<double> bytes;
    for (const Operator& op : subgraph.operators) {
        size_t total = 0;
        for (const int tensor : op.inputs) {
            total += tensor < 0 ? 0 : subgraph.tensors[origins[tensor]].data.size();
        }
        bytes.push_back(total > 0 ? static_cast<double>(total) : kNoValue);
    }
    const auto format = [](double value) { return toText(formatBytes(std::llround(value))); };
    Overlay overlay = gradientOverlay(bytes, {.format = format, .logarithmic = true});
    overlay.note = "Grey: no constants";
    return overlay;
}

/// Of each node's first output; empty for one that is not computed, not in memory or not numbers.
std::vector<ValueSummary> outputSummaries(const OverlayInput& input, const CancelFlag& cancel)
{
    std::vector<ValueSummary> summaries(input.model->subgraphs[input.subgraph].operators.size());
    for (int node = 0; node < std::ssize(summaries) && input.snapshot; ++node) {
        cancel.throwIfRequested();
        if (const std::optional<TensorId> output = firstOutput(*input.model, {input.subgraph, node})) {
            if (const Tensor value = input.snapshot->computedValue(*output)) {
                summaries[node] = summarize(value, RealMapping::ofValue(*input.model, *output, value));
            }
        }
    }
    return summaries;
}

Overlay outputRanges(const OverlayInput& input, const CancelFlag& cancel)
{
    const std::vector<ValueSummary> summaries = outputSummaries(input, cancel);
    std::vector<double> magnitudes;
    magnitudes.reserve(summaries.size());
    for (const ValueSummary& summary : summaries) {
        magnitudes.push_back(summary.count == 0      ? kNoValue
                             : summary.nonFinite > 0 ? std::numeric_limits<double>::infinity()
                                                     : std::max(-summary.min, summary.max));
    }
    const auto brief = [](double value) { return QString::number(value, 'g', std::abs(value) < 100 ? 3 : 4); };
    Overlay overlay =
        gradientOverlay(magnitudes, {.format = [&](double value) { return "±" + brief(value); }, .logarithmic = true});
    for (size_t node = 0; node < summaries.size(); ++node) {
        if (const ValueSummary& summary = summaries[node]; summary.count > 0) {
            overlay.marks[node].text = summary.nonFinite > 0 ? QString("%1 not finite").arg(summary.nonFinite)
                                                             : brief(summary.min) + " … " + brief(summary.max);
        }
    }
    overlay.note = overlay.legend.empty() ? "Step or run to get values" : "Grey: no value in memory";
    return overlay;
}

Overlay saturation(const OverlayInput& input, const CancelFlag& cancel)
{
    const std::vector<ValueSummary> summaries = outputSummaries(input, cancel);
    std::vector<double> shares(summaries.size(), kNoValue);
    for (int node = 0; node < std::ssize(summaries); ++node) {
        if (const ValueSummary& summary = summaries[node]; summary.count > 0) {
            const TensorInfo& info = input.model->at(*firstOutput(*input.model, {input.subgraph, node}));
            if (info.quantization.isAffine() && isInteger(info.type)) {
                shares[node] = summary.share(expectedClipping(info).saturated(summary));
            }
        }
    }
    const auto format = [](double share) {
        return QString::number(100 * share, 'f', share > 0 && share < 0.095 ? 1 : 0) + " %";
    };
    Overlay overlay = gradientOverlay(shares, {.format = format, .range = std::pair(0.0, 0.2)});
    overlay.legend.front().text += " or more";
    overlay.note = "Grey: not run, or not quantized";
    return overlay;
}

} // namespace

const std::vector<OverlaySource>& standardOverlays()
{
    static const std::vector<OverlaySource> kOverlays = {
        {"family", "Operator family", families},
        {"type", "Data type", dataTypes},
        {"registration", "Registration", registrations},
        {"parameters", "Parameter bytes", parameterBytes},
        {"range", "Output range", outputRanges, true},
        {"saturation", "Share saturated", saturation, true},
        estimateOverlay(kMacsMetric),
        estimateOverlay(kBytesMetric),
        liveBytesOverlay(),
        targetOverlay(Target::LiteRt),
        targetOverlay(Target::Micro),
        targetOverlay(Target::Gpu),
        targetOverlay(Target::Xnnpack),
        targetOverlay(Target::Task),
    };
    return kOverlays;
}

} // namespace tensorstep::ui
