#pragma once

#include "core/model/model.h"
#include "core/runtime/numerics.h"
#include "core/runtime/tensor.h"

#include <functional>
#include <map>
#include <set>

namespace tensorstep {

/// A change to a run that undoes a suspected cause.
struct Remedy {
    /// They run with `real` numerics.
    std::set<NodeId> inFloat = {};
    /// Real values for constants that those nodes read.
    std::map<TensorId, Tensor> constants = {};
    /// For some inputs, what becomes of their real values, which are float32.
    std::map<TensorId, std::function<Tensor(const Tensor&)>> inputs = {};
    /// Those of the other nodes, if they are not the engine's.
    std::optional<Numerics> numerics = {};

    bool isEmpty() const { return inFloat.empty() && constants.empty() && inputs.empty(); }
    void include(const Remedy& other)
    {
        inFloat.insert(other.inFloat.begin(), other.inFloat.end());
        constants.insert(other.constants.begin(), other.constants.end());
        inputs.insert(other.inputs.begin(), other.inputs.end());
    }
};

/// The proof of a cause: the outputs' SNR before and after that one thing was changed.
struct Experiment {
    /// Printable, and without a capital or a stop: "with node 6 in float32, the outputs go from 2.0 dB to 31.0 dB".
    std::string description;
    /// Minus infinite for outputs that are not finite, or missing.
    double beforeDb = 0;
    double afterDb = 0;
    /// All that was changed for `afterDb`.
    Remedy remedy = {};
};

} // namespace tensorstep
