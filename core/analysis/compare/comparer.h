#pragma once

#include "core/analysis/compare/comparison.h"
#include "core/io/input_source.h"
#include "core/scenario/engine.h"

#include <functional>

namespace tensorstep {

/// What to compare, and on which inputs.
struct ComparisonRequest {
    ComparedSide a;
    ComparedSide b;
    EngineOptions engine = {};
    /// A's inputs by tensor index. The others come from the dump when it holds them, and are random otherwise.
    std::map<int, InputSource> sources = {};
    /// When set, each file in it is one sample, and takes the place of the source that it fits.
    std::string folder = {};
    /// For the pictures in the folder.
    ImageOptions image = {};
    ImageDecoder decoder = {};
};

/// Told before each sample how many are done.
using ComparisonProgress = std::function<void(int done, int total)>;

/// Every sample starts from the initial state. A model that stops early gives the rows up to there.
Comparison compare(const ComparisonRequest& request, const CancelFlag& cancel = CancelFlag::never(),
                   const ComparisonProgress& progress = {});

/// Both sides of one row, on the request's own sources. A side that has no value is empty.
std::pair<RealNumbers, RealNumbers> valuesOfRow(const ComparisonRequest& request, const Comparison& comparison,
                                                const ComparisonRow& row,
                                                const CancelFlag& cancel = CancelFlag::never());

} // namespace tensorstep
