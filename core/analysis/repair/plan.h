#pragma once

#include "core/analysis/repair/evidence.h"

namespace tensorstep::repairing {

/// All that is to become of the model, in the numbers of the unchanged one.
struct Plan {
    /// Constants that are quantized anew from these real values.
    RealValues values = {};
    /// Weights that get a scale for each channel, with the axis.
    std::map<TensorId, int> byChannel = {};
    std::set<NodeId> inFloat = {};
    /// Activations that get a range for their values, however well the old one fits. All others get one only where it
    /// does not, and `recalibratesMisfits`.
    std::set<TensorId> recalibrated = {};
    bool recalibratesMisfits = false;
    bool recalibratesAll = false;
};

struct BuiltPlan {
    std::vector<ModelChange> changes;
    ModelPtr model;
    /// How many ranges were set.
    int ranges = 0;
};

/// Turns plans into changes and models.
class Planner {
public:
    /// `evidence` must outlive it.
    Planner(ModelPtr model, const Evidence& evidence) : model_(std::move(model)), evidence_(&evidence) {}

    const Model& model() const { return *model_; }
    /// The best that is known of a constant under a plan, as float32.
    Tensor realOf(const Plan& plan, TensorId id) const;
    /// Runs the model in float, with those values.
    Remedy twinOf(const causes::Lab& lab, const Plan& plan) const;
    /// Throws an Error for a plan that LiteRT would refuse.
    BuiltPlan build(const Plan& plan);

private:
    using Ranges = std::map<TensorId, ValueRange>;

    const Ranges& rangesUnder(const Plan& plan);
    std::vector<change::Scales> newRanges(const Plan& plan, const Model& floated);
    change::Scales scalesOfConstant(const Plan& plan, TensorId id) const;

    ModelPtr model_;
    const Evidence* evidence_;
    /// Only `Plan::values` changes what the activations ought to hold.
    std::vector<std::pair<RealValues, Ranges>> measured_;
};

} // namespace tensorstep::repairing
