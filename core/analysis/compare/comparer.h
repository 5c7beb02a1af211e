#pragma once

#include "core/analysis/compare/comparison.h"
#include "core/scenario/loaded_scenario.h"

#include <functional>

namespace tensorstep {

/// What to compare, and on which inputs.
struct ComparisonRequest {
    /// Inputs that it leaves random come from the dump, where that holds them.
    LoadedScenario a;
    ComparedSide b;
    /// B runs on A's engine, with these numerics if they are set.
    std::optional<Numerics> numericsB = {};
    /// When set, each file in it is one sample, and takes the place of the source that it fits.
    std::string folder = {};
    /// For the pictures in the folder.
    ImageOptions image = {};
};

/// The model of a scenario, with the subgraph that it invokes last.
ComparedSide sideOf(const Scenario& scenario);

/// Told before each sample how many are done.
using ComparisonProgress = std::function<void(int done, int total)>;

/// Every sample starts from the initial state. A model that stops early gives the rows up to there.
Comparison compare(const ComparisonRequest& request, const CancelFlag& cancel = CancelFlag::never(),
                   const ComparisonProgress& progress = {});

/// Both sides of one row, as first written in one invocation of the request's own scenario. A side that has no value is
/// empty.
std::pair<RealNumbers, RealNumbers> valuesOfRow(const ComparisonRequest& request, const Comparison& comparison,
                                                const ComparisonRow& row, int64_t invocation,
                                                const CancelFlag& cancel = CancelFlag::never());

} // namespace tensorstep
