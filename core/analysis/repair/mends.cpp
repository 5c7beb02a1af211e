#include "core/analysis/repair/mends.h"

#include "core/analysis/repair/rebalance.h"
#include "core/base/list_text.h"
#include "core/base/text.h"

#include <cmath>

namespace tensorstep::repairing {
namespace {

constexpr size_t kMostNamedInMend = 6;

/// Gains that bring the channels far above a usual one down to the rest, and if asked those far below it up.
std::vector<float> eveningGains(const std::vector<float>& peaks, std::optional<float> usual, bool raises)
{
    constexpr float kFarAbove = 4;
    constexpr float kFarBelow = 8;
    constexpr float kMostGain = 1000;
    std::vector<float> live;
    std::ranges::copy_if(peaks, std::back_inserter(live), [](float peak) { return peak > 0; });
    std::ranges::sort(live);
    std::vector<float> gains(peaks.size(), 1);
    if (live.empty()) {
        return gains;
    }
    const float typical = usual.value_or(live[(live.size() - 1) / 2]);
    const float highest = *std::prev(std::upper_bound(live.begin() + 1, live.end(), kFarAbove * typical));
    for (size_t channel = 0; channel < peaks.size(); ++channel) {
        if (peaks[channel] > highest) {
            gains[channel] = highest / peaks[channel];
        } else if (raises && peaks[channel] > 0 && peaks[channel] < typical / kFarBelow) {
            gains[channel] = std::min(typical / peaks[channel], kMostGain);
        }
    }
    return gains;
}

Mend rebalancing(const Planner& planner, const causes::Survey& survey, TensorId id, std::optional<float> usual,
                 bool raises)
{
    const causes::TensorSurvey* values = survey.find(id);
    const std::vector<float> gains =
        values != nullptr ? eveningGains(values->channelPeaks, usual, raises) : std::vector<float>();
    std::vector<size_t> channels;
    for (size_t channel = 0; channel < gains.size(); ++channel) {
        channels.insert(channels.end(), gains[channel] == 1 ? 0 : 1, channel);
    }
    const std::string listed = shortListText(channels, kMostNamedInMend, [&](size_t channel) {
        return fmt::format("{} ({} {:.3g})", channel, gains[channel] < 1 ? "÷" : "×",
                           std::max(gains[channel], 1 / gains[channel]));
    });
    return {fmt::format("rebalanced channel{} {} of tensor {} into the layers that read it",
                        channels.size() == 1 ? "" : "s", listed, id.tensor),
            [&planner, id, gains](Plan plan) { return rebalanced(planner, std::move(plan), id, gains); }};
}

Mend taming(const Planner& planner, TensorId id, double size)
{
    return {fmt::format("limited the constant in {} to ±{:.3g}, and recalibrated the ranges that it stretched",
                        describe(id.tensor, planner.model().at(id)), size),
            [&planner, id, limit = static_cast<float>(size)](Plan plan) {
                Tensor real = planner.realOf(plan, id).clone();
                for (float& value : real.mutableValues<float>()) {
                    value = std::clamp(value, -limit, limit);
                }
                plan.values[id] = real;
                plan.recalibratesMisfits = true;
                return plan;
            }};
}

Mend quantizingByChannel(const Planner& planner, TensorId id, int axis)
{
    return {fmt::format("gave each channel of the weights in {} its own scale",
                        describe(id.tensor, planner.model().at(id))),
            [&planner, id, axis](Plan plan) -> std::optional<Plan> {
                plan.values[id] = planner.realOf(plan, id);
                plan.byChannel[id] = axis;
                return planner.model().at(id).type == DataType::Int8 ? std::optional(plan) : std::nullopt;
            }};
}

Mend both(const Mend& first, const Mend& second)
{
    return {first.description + ", and " + second.description, [=](Plan plan) {
                const std::optional<Plan> begun = first.applyTo(std::move(plan));
                return begun ? second.applyTo(*begun) : std::nullopt;
            }};
}

Mend recalibrating(const Model& model, TensorId id)
{
    return {"recalibrated the range of " + describe(id.tensor, model.at(id)), [id](Plan plan) {
                plan.recalibrated.insert(id);
                return plan;
            }};
}

} // namespace

std::vector<Mend> mendsFor(const Planner& planner, const causes::Survey& survey, const causes::Hypothesis& hypothesis)
{
    const causes::Explanation& found = hypothesis.explanation;
    const TensorId id = found.tensor;
    const Dataflow flow(planner.model(), id.subgraph);
    if (!planner.model().contains(id)) {
        return {};
    }
    if (found.extreme) {
        // A pad need only lie beyond the other values, and a mask far enough beyond them for a softmax to ignore it.
        const TensorId constant{id.subgraph, found.extreme->tensor};
        const double ordinary = found.extreme->ordinary;
        return {taming(planner, constant, ordinary), taming(planner, constant, ordinary + 6),
                taming(planner, constant, 2 * ordinary + 10)};
    }
    const std::optional<causes::Contraction> layer =
        found.node ? causes::contractionAt(flow, *found.node) : std::nullopt;
    if (found.cause == Cause::PerTensorWeights && layer) {
        const Mend byChannel = quantizingByChannel(planner, id, layer->axis);
        return {byChannel, both(byChannel, rebalancing(planner, survey, {id.subgraph, layer->input}, {}, true))};
    }
    if (found.cause == Cause::OutlierChannel) {
        return {rebalancing(planner, survey, id, {}, false), rebalancing(planner, survey, id, {}, true)};
    }
    if (found.cause == Cause::SharedScale && found.node && survey.find(id) != nullptr) {
        return {rebalancing(planner, survey, {id.subgraph, flow.result(*found.node)},
                            static_cast<float>(survey.find(id)->range.magnitude()), false)};
    }
    return flow.info(id.tensor).isConstant() ? std::vector<Mend>() : std::vector{recalibrating(planner.model(), id)};
}

Mend recalibratingMisfits()
{
    return {"recalibrated the ranges that do not fit their values", [](Plan plan) {
                plan.recalibratesMisfits = true;
                return plan;
            }};
}

Mend recalibratingAll()
{
    return {"recalibrated all ranges", [](Plan plan) {
                plan.recalibratesAll = true;
                return plan;
            }};
}

Mend keepingInFloat(const Model& model, const std::set<NodeId>& nodes, Cause cause)
{
    const std::string listed = shortListText(std::vector(nodes.begin(), nodes.end()), kMostNamedInMend,
                                             [&](NodeId id) { return describe(id, model.codeOf(id)); });
    return {fmt::format("{}kept {} in float", cause == Cause::SharedScale ? "gave each part its own scale, and " : "",
                        listed),
            [nodes](Plan plan) {
                plan.inFloat.insert(nodes.begin(), nodes.end());
                // What shared a scale through these nodes is now free to have its own.
                plan.recalibratesMisfits = true;
                return plan;
            }};
}

} // namespace tensorstep::repairing
