#pragma once

#include "core/model/model.h"

#include <optional>
#include <string>

namespace tensorstep {

/// What a target has against a node or a model. All text is printable.
struct Refusal {
    /// Gravest first.
    enum class Effect : uint8_t {
        /// The target has the operator, but the file breaks one of its rules, so the model does not run.
        Invalid,
        /// The target lacks the operator or its version, so the model does not run.
        Missing,
        /// The target runs the node, and computes something else than the file says.
        Differs,
        /// Only some of the libraries that the target stands for take the model.
        Limited,
        /// A delegate leaves the node to the built-in kernels.
        FallsBack,
    };

    Effect effect = Effect::Invalid;
    /// A sentence without the final stop.
    std::string reason;
    /// What the target prints, on one or more lines; empty when it is silent or that is not known.
    std::string error;
    std::string remedy;
    /// The tensor at fault, if one is.
    std::optional<TensorId> tensor = {};
    /// Of a refusal of the whole model: the node to look at, if one is to blame.
    std::optional<NodeId> node = {};

    bool stopsModel() const { return effect == Effect::Invalid || effect == Effect::Missing; }
};

} // namespace tensorstep
