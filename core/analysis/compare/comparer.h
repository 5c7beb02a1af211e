#pragma once

#include "core/analysis/compare/comparison.h"
#include "core/analysis/results/data_set.h"
#include "core/base/path.h"

#include <functional>

namespace tensorstep {

/// What to compare, and on which inputs.
struct ComparisonRequest {
    /// Inputs that it leaves random come from the dump, where that holds them.
    LoadedScenario a;
    ComparedSide b;
    /// B runs on A's engine, with these numerics if they are set.
    std::optional<Numerics> numericsB = {};
    /// When set, each file in it and in its subfolders is one sample, and takes the place of the source that it fits.
    Path folder = {};
    /// For the pictures in the folder.
    ImageOptions image = {};
    /// The largest own error, in real values, that is never a fault.
    double tolerance = 0;
};

/// The model of a scenario, with the subgraph that it invokes last.
ComparedSide sideOf(const Scenario& scenario);

/// The matching and the rows against a model, with nothing measured.
Comparison planComparison(const ComparisonRequest& request, const CancelFlag& cancel);

/// Every sample starts from the initial state. A model that stops early gives the rows up to there.
Comparison compare(const ComparisonRequest& request, const CancelFlag& cancel = CancelFlag::never(),
                   const DataSetProgress& progress = {});

/// Both sides of one row, as first written in one invocation of the request's own scenario. A side that has no value is
/// empty.
std::pair<RealNumbers, RealNumbers> valuesOfRow(const ComparisonRequest& request, const Comparison& comparison,
                                                const ComparisonRow& row, int64_t invocation,
                                                const CancelFlag& cancel = CancelFlag::never());

/// The total error of one row for each place on its last axis, over all that the request runs.
std::vector<Difference> errorByChannel(const ComparisonRequest& request, const Comparison& comparison,
                                       const ComparisonRow& row, const CancelFlag& cancel = CancelFlag::never());

/// One side's answers against the classes that the subfolders name.
Confusion confusionOf(const Comparison& comparison, std::optional<int64_t> ComparedSample::* answer,
                      const std::vector<std::string>& labels);

} // namespace tensorstep
