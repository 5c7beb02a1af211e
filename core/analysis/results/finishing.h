#pragma once

// From a decoder's candidates to what the user sees: calibrated, thinned out, named, and placed on their picture.

#include "core/analysis/results/result.h"

namespace tensorstep {

struct Finishing {
    const Model* model = nullptr;
    int subgraph = 0;
    const ResultOptions* options = nullptr;
    Area inputArea = {};

    /// For boxes and keypoints.
    void finishDetections(Result& result) const;
    void finishMask(Result& result) const;
    /// Fills in the highest classes or values.
    void finishTop(Result& result, const Tensor& value, const CancelFlag& cancel) const;
};

} // namespace tensorstep
