#pragma once

#include "core/model/model.h"

namespace tensorstep {

/// The proof of a cause: the outputs' SNR before and after that one thing was changed.
struct Experiment {
    /// Printable, and without a capital or a stop: "with node 6 in float32, the outputs go from 2.0 dB to 31.0 dB".
    std::string description;
    /// Minus infinite for outputs that are not finite, or missing.
    double beforeDb = 0;
    double afterDb = 0;
    /// The nodes that ran with `real` numerics, if that was all that changed.
    std::vector<NodeId> inFloat = {};
};

} // namespace tensorstep
