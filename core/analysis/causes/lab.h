#pragma once

#include "core/analysis/causes/experiment.h"
#include "core/analysis/causes/harm.h"
#include "core/scenario/player.h"

namespace tensorstep::causes {

/// One set of inputs for the model under suspicion.
struct Sample {
    LoadedScenario scenario;
    /// By invocation, what takes the place of the scenario's inputs, other than those fed back. May be empty.
    std::vector<InputsPtr> inputs = {};
};

/// Runs the samples again and again, each time with another remedy. Of a long sequence it runs only the start.
class Lab {
public:
    /// Is shown real values, as float32.
    using Watcher = std::function<void(TensorId, const Tensor&, Moment)>;

    /// There is at least one sample, and all have the same model and engine. `cancel` must outlive it.
    Lab(std::vector<Sample> samples, const CancelFlag& cancel);

    const Model& model() const { return player_.model(); }
    const Scenario& scenario() const { return samples_[0].scenario.scenario(); }
    const Dataflow& flow(int subgraph) const;
    const std::vector<Gauge>& gauges() const { return gauges_; }
    /// Makes the model its own float twin.
    Remedy everythingInFloat() const;

    /// Whether a range that starts at 0 is taken for a RELU that the converter dropped, as it is at first.
    void setImpliesActivations(bool implies) { impliesActivations_ = implies; }

    /// What it has read when a run stops early is incomplete. `watcher` sees every input and result.
    Readings run(const Remedy& remedy, const Watcher& watcher = {});
    /// Shows the inputs that are neither fed back nor edited, without running anything.
    void watchInputs(const Watcher& watcher) const;

    /// How many of the scenario's invocations are run.
    static int64_t invocationsOf(const LoadedScenario& scenario);

private:
    void apply(const Remedy& remedy);
    InputsPtr inputsOf(const Sample& sample, const Origin& origin, const Remedy& remedy) const;
    void replace(TensorId id, Slot slot);

    std::vector<Sample> samples_;
    const CancelFlag* cancel_;
    Player player_;
    /// By subgraph and node, what the engine chose.
    std::vector<std::vector<Numerics>> numerics_;
    mutable std::map<int, Dataflow> flows_;
    std::vector<Gauge> gauges_;
    bool impliesActivations_ = true;
};

/// Whether the float twin comes closer to the original's readings with those RELUs. Sets the lab accordingly.
bool fitImpliedActivations(Lab& lab, const Readings& original);

/// Of the outputs of every subgraph that it invokes.
std::vector<Gauge> gaugesOf(const LoadedScenario& scenario);
/// The edits that give a scenario the remedy's inputs, in the invocations that an experiment runs.
std::vector<Edit> inputEditsFor(const LoadedScenario& scenario, const Remedy& remedy);
/// As float32. Empty for a tensor that is neither a float nor quantized.
Tensor realValuesOf(const Model& model, TensorId id, const Tensor& value);

} // namespace tensorstep::causes
