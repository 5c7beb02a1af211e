#include "core/analysis/repair/plan.h"

#include "core/analysis/causes/survey.h"
#include "core/rewrite/requantize.h"
#include "core/rewrite/writer.h"
#include "core/runtime/elements.h"

#include <cmath>

namespace tensorstep::repairing {
namespace {

/// Other inputs than those of the folder go a little further.
constexpr double kHeadroom = 1.1;
/// A range does not fit values that need this share more on one side, or that span less than this share of it.
constexpr double kMisfitExcess = 0.25;
constexpr double kMisfitShare = 1.0 / 3;

void includeValues(ValueRange& range, const Tensor& real)
{
    for (const float value : real.values<float>()) {
        range.include(std::isfinite(value) ? value : 0);
    }
}

bool isSymmetric(const TensorInfo& info)
{
    return info.type == DataType::Int16;
}

change::Scales scalesFor(TensorId id, const TensorInfo& info, ValueRange range, bool symmetric)
{
    range.include(0);
    const IntegerRange stored = rangeOf(info.type);
    const auto top = static_cast<double>(stored.max);
    const auto bottom = static_cast<double>(stored.min);
    const double scale = symmetric ? range.magnitude() / top : (range.max - range.min) / (top - bottom);
    if (!(scale > 0)) {
        return {id, info.quantization.scales, info.quantization.zeroPoints, info.quantization.axis};
    }
    return {id, {static_cast<float>(scale)}, {symmetric ? 0 : std::llround(bottom - range.min / scale)}};
}

/// Whether the operators around the tensor take any scale for it.
bool hasFreeScale(const Dataflow& flow, int tensor)
{
    const auto bindsScales = [&](int node) {
        const Op op = flow.code(node).op;
        return op == Op::Custom || op == Op::AssignVariable || op == Op::ReadVariable || isRecurrentLayer(op) ||
               !calledSubgraphs(flow.model, flow.op(node)).empty();
    };
    const int producer = flow.links.producer(tensor);
    const Op op = producer < 0 ? Op::Quantize : flow.code(producer).op;
    return !flow.info(tensor).isVariable && op != Op::Softmax && op != Op::LogSoftmax && op != Op::Logistic &&
           op != Op::Tanh && op != Op::L2Normalization && (producer < 0 || !bindsScales(producer)) &&
           std::ranges::none_of(flow.links.consumers(tensor), bindsScales);
}

bool misfits(const ValueRange& needed, const ValueRange& capacity)
{
    const double width = capacity.max - capacity.min;
    return std::max(needed.max - capacity.max, capacity.min - needed.min) > kMisfitExcess * width ||
           needed.max - needed.min < kMisfitShare * width;
}

/// A range of exactly 0 to 6 may stand in for a RELU6 that the converter dropped, so it must not grow.
ValueRange withHeadroom(const ValueRange& needed, const TensorInfo& info)
{
    constexpr double kRelu6 = 6;
    const ValueRange capacity = capacityOf(info).value_or(ValueRange());
    const bool isCapped = capacity.min == 0 && std::abs(capacity.max - kRelu6) < info.quantization.scale();
    return {needed.min * kHeadroom,
            std::min(needed.max * kHeadroom, isCapped ? std::max(kRelu6, needed.max) : HUGE_VAL)};
}

} // namespace

Tensor Planner::realOf(const Plan& plan, TensorId id) const
{
    for (const RealValues* known : {&plan.values, &evidence_->exact}) {
        if (const auto found = known->find(id); found != known->end()) {
            return found->second;
        }
    }
    return realValuesOf(Draft(model_), id);
}

Remedy Planner::twinOf(const causes::Lab& lab, const Plan& plan) const
{
    Remedy twin = lab.everythingInFloat();
    twin.constants = plan.values;
    twin.constants.insert(evidence_->exact.begin(), evidence_->exact.end());
    return twin;
}

const Planner::Ranges& Planner::rangesUnder(const Plan& plan)
{
    const auto isSame = [](const auto& a, const auto& b) { return a.first == b.first && a.second.isSameAs(b.second); };
    for (const auto& [values, ranges] : measured_) {
        if (std::ranges::equal(values, plan.values, isSame)) {
            return ranges;
        }
    }
    Ranges ranges;
    causes::Lab lab = evidence_->labFor(evidence_->fitted, model_);
    lab.run(twinOf(lab, plan), [&](TensorId id, const Tensor& real, Moment) { includeValues(ranges[id], real); });
    return measured_.emplace_back(plan.values, std::move(ranges)).second;
}

std::vector<change::Scales> Planner::newRanges(const Plan& plan, const Model& floated)
{
    const int subgraph = evidence_->fitted.samples[0].scenario.at(0).subgraph;
    const Dataflow flow(floated, subgraph);
    const Ranges& ranges = rangesUnder(plan);
    std::vector<change::Scales> all;
    std::set<int> done;
    for (const auto& [id, own] : ranges) {
        if (id.subgraph != subgraph || done.contains(id.tensor) || !capacityOf(flow.info(id.tensor)) ||
            bitsOf(flow.info(id.tensor).type) > 16 ||
            (flow.links.producer(id.tensor) < 0 && flow.links.consumers(id.tensor).empty())) {
            continue;
        }
        const std::vector<int> group = tensorsSharingScale(floated, id);
        done.insert(group.begin(), group.end());
        ValueRange needed{0, 0};
        bool isAskedFor = plan.recalibratesAll;
        for (const int tensor : group) {
            const TensorId member{subgraph, tensor};
            if (const auto seen = ranges.find(member); seen != ranges.end()) {
                needed = {std::min(needed.min, seen->second.min), std::max(needed.max, seen->second.max)};
            } else if (model_->contains(member) && model_->at(member).isConstant()) {
                includeValues(needed, realOf(plan, member));
            }
            isAskedFor = isAskedFor || plan.recalibrated.contains(member) || plan.values.contains(member);
        }
        const TensorInfo& info = flow.info(id.tensor);
        if ((isAskedFor || (plan.recalibratesMisfits && misfits(needed, capacityOf(info).value_or(needed)))) &&
            needed.max > needed.min && std::ranges::all_of(group, std::bind_front(hasFreeScale, std::cref(flow)))) {
            all.push_back(scalesFor(id, info, withHeadroom(needed, info), isSymmetric(info)));
        }
    }
    return all;
}

change::Scales Planner::scalesOfConstant(const Plan& plan, TensorId id) const
{
    const TensorInfo& info = model_->at(id);
    const Tensor real = realOf(plan, id);
    const auto asked = plan.byChannel.find(id);
    if (asked == plan.byChannel.end() && !info.quantization.isPerChannel()) {
        ValueRange range;
        includeValues(range, real);
        return scalesFor(id, info, range, info.type != DataType::UInt8 && info.quantization.zeroPoint() == 0);
    }
    const int axis = asked != plan.byChannel.end() ? asked->second : info.quantization.axis;
    change::Scales scales{id, causes::channelPeaksOf(real, axis), std::vector<int64_t>(info.shape[axis]), axis};
    // A channel of zeros still needs a scale that its bias fits.
    const float largest = std::ranges::max(scales.scales);
    for (float& scale : scales.scales) {
        scale = (scale > 0 ? std::max(scale, largest * 1e-5F) : largest) / static_cast<float>(rangeOf(info.type).max);
    }
    return scales;
}

BuiltPlan Planner::build(const Plan& plan)
{
    BuiltPlan built;
    Draft draft(model_);
    const auto apply = [&](ModelChange change) {
        applyChange(draft, change);
        built.changes.push_back(std::move(change));
    };
    if (!plan.inFloat.empty()) {
        apply(change::InFloat{plan.inFloat});
    }
    for (change::Scales& scales : newRanges(plan, draft.model())) {
        apply(std::move(scales));
        ++built.ranges;
    }
    for (const auto& [id, value] : plan.values) {
        const TensorInfo& info = draft.model().at(id);
        if (info.isConstant() && info.quantization.isAffine() && bitsOf(info.type) <= 16 &&
            tensorsSharingScale(draft.model(), id).size() == 1) {
            apply(scalesOfConstant(plan, id));
        }
    }
    // Whatever is stored in another way now is rounded once, from the best values known.
    for (TensorId id; id.subgraph < std::ssize(model_->subgraphs); ++id.subgraph) {
        for (id.tensor = 0; model_->contains(id); ++id.tensor) {
            const TensorInfo& before = model_->at(id);
            const TensorInfo& now = draft.model().at(id);
            if (before.isConstant() && now.isConstant() && before.quantization.isAffine() &&
                (!storeAlike(before, now) || plan.values.contains(id))) {
                const Tensor rounded = draft.stored(id);
                apply(change::Values{id, realOf(plan, id)});
                if (std::ranges::equal(rounded.bytes(), draft.stored(id).bytes())) {
                    built.changes.pop_back();
                }
            }
        }
    }
    requireNoNewRefusal(draft);
    built.model = buildModel(draft);
    return built;
}

} // namespace tensorstep::repairing
