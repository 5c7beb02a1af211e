#pragma once

#include "core/analysis/bisect/external_runner.h"
#include "core/analysis/flow/dataflow.h"
#include "core/rewrite/draft.h"
#include "core/scenario/loaded_scenario.h"

namespace tensorstep {

/// Which of the tensors between the nodes are outputs. What one sparse choice shows, the other hides with its
/// neighbours, so that a runtime can fuse any few nodes in one of them.
enum class Exposure : uint8_t { None, All, Sparse, OtherSparse };

/// A model for the runner.
struct Specimen {
    /// Its origins are in the scenario's model.
    Draft draft;
    TensorValues inputs;
    /// Whether the model's own bytes can stand for the draft.
    bool isUnchanged = false;
};

/// Makes them from the first invocation of a scenario, whose values it keeps.
class Specimens {
public:
    /// `cancel` must outlive it.
    Specimens(LoadedScenario scenario, const CancelFlag& cancel);

    const LoadedScenario& scenario() const { return scenario_; }
    const Dataflow& flow() const { return flow_; }
    /// Why the run here ends early.
    const std::optional<Fault>& fault() const { return fault_; }
    /// Runs again, with these results of nodes that cannot run here.
    void supply(const TensorValues& results);

    Specimen whole(Exposure exposure) const;
    /// Nothing for nodes that cannot stand alone, or whose inputs have no values.
    std::optional<Specimen> cut(const std::set<int>& nodes, Exposure exposure) const;
    /// The same with plain weights, in place of the nodes that unpack them.
    std::optional<Specimen> cutUnpacked(const std::set<int>& nodes, Exposure exposure) const;
    /// With the nodes that a cut needs besides: those that unpack its weights, and make and fill its variables.
    std::set<int> withSupport(std::set<int> nodes) const;
    /// One simple node, of a kind that the model lacks.
    Specimen control() const;

private:
    void run();
    Tensor valueOf(int tensor) const { return values_.contains(tensor) ? values_.at(tensor) : Tensor(); }
    std::optional<Specimen> cutOf(Draft draft, const std::set<int>& nodes, Exposure exposure) const;
    Specimen finished(Draft draft, Exposure exposure) const;

    LoadedScenario scenario_;
    const CancelFlag& cancel_;
    Dataflow flow_;
    TensorValues values_;
    std::optional<Fault> fault_;
};

} // namespace tensorstep
