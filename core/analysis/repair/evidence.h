#pragma once

// The inputs that a repair is fitted to and judged on, with the outputs that they should give.

#include "core/analysis/causes/investigation.h"
#include "core/analysis/repair/repair.h"
#include "core/base/path.h"

namespace tensorstep::repairing {

using RealValues = std::map<TensorId, Tensor>;

/// Inputs, with what the gauges of the unchanged model ought to read on them.
struct SampleSet {
    std::vector<causes::Sample> samples;
    causes::Readings wanted;
};

class Evidence {
public:
    /// Reads the folder, and adds to the result's counts and notices. `cancel` must outlive it.
    Evidence(const RepairRequest& request, Repair& result, const CancelFlag& cancel, const DataSetProgress& progress);

    /// Ranges are measured on `fitted`, and changes chosen on `trial`, which is a few of those. `heldOut` only judges.
    SampleSet fitted;
    SampleSet trial;
    SampleSet heldOut;
    /// The float model's constants, where the quantized ones are those rounded.
    RealValues exact;

    /// For any model that has the inputs of the unchanged one. The nodes `inFloat` run with `real` numerics.
    causes::Lab labFor(const SampleSet& set, const ModelPtr& model, const std::set<NodeId>& inFloat = {}) const;
    /// Minus infinite for a model that does not get to its outputs.
    causes::Harm harmOf(const SampleSet& set, const ModelPtr& model) const;
    /// On all inputs; nothing unless the model classifies, and subfolders name its classes.
    std::optional<double> accuracyOf(const ModelPtr& model, const Remedy& remedy) const;
    /// Of one inference each. They take turns, so that other work on the machine slows both alike.
    std::array<double, 2> millisecondsOf(const ModelPtr& one, const ModelPtr& other) const;

private:
    void record(const RepairRequest& request, const std::vector<Path>& fit, const std::vector<Path>& held,
                std::vector<std::string>& notices);
    void takeExactConstants(const Model& model, const causes::Original& original, std::vector<std::string>& notices);

    const CancelFlag* cancel_;
    std::vector<causes::Gauge> gauges_;
    std::set<std::string> subfolders_;
    /// Of each sample of `fitted`, and of `heldOut`.
    std::array<std::vector<std::string>, 2> subfolderOfSample_;
    bool impliesActivations_ = true;
};

} // namespace tensorstep::repairing
