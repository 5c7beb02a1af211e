#pragma once

#include "core/analysis/profile/cost.h"
#include "core/scenario/loaded_scenario.h"

namespace tensorstep {

struct NodeTiming {
    NodeId id;
    /// Its own time in one inference, over all its calls, without the subgraphs that it calls. The median of the runs.
    double milliseconds = 0;
    /// How often it ran in the last inference; more than once in a loop.
    int64_t calls = 0;
    /// Of one call, with the shapes of its last.
    NodeCost cost;
};

struct Timing {
    /// Whole inferences, in order.
    std::vector<double> runs;
    /// The first inference, which also prepares the nodes and packs their weights.
    double warmUpMilliseconds = 0;
    /// The nodes that ran, by subgraph and index.
    std::vector<NodeTiming> nodes;
    /// What ended the inferences early. The times are then those of the nodes before it.
    std::optional<Fault> fault;

    double medianMilliseconds() const;
};

struct TimingOptions {
    /// The item of the scenario's list whose inferences are timed. Those before it run once, to set up its state.
    size_t item = 0;
    int runs = 10;
};

/// Times inferences after one warm-up, keeping every tensor that the budget allows. State carries over from one to the
/// next, and a stream starts over at its end. Throws Cancelled, and an Error for inputs that do not fit or too many
/// steps.
Timing timeInference(const LoadedScenario& scenario, TimingOptions options = {},
                     const CancelFlag& cancel = CancelFlag::never());

} // namespace tensorstep
