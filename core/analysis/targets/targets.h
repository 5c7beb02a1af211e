#pragma once

// What another runtime would make of a model, judged from the file alone. All text is printable.

#include "core/model/model.h"

#include <optional>
#include <string>
#include <vector>

namespace tensorstep {

enum class Target : uint8_t { LiteRt, Micro, Gpu };

/// The words of the command line: "litert", "tflm", "gpu".
std::string toString(Target target);
/// "LiteRT", "TFLite Micro", "the GPU delegate"
std::string titleOf(Target target);

struct Refusal {
    /// A sentence without the final stop.
    std::string reason;
    /// What the target prints, on one or more lines; empty when that is not known.
    std::string error;
    std::string remedy;
};

/// Nothing when the target takes the node.
std::optional<Refusal> refusalOf(const Model& model, NodeId id, Target target);
/// Why LiteRT stops at this entry of the operator codes while loading, whether or not a node uses it.
std::optional<Refusal> loadingRefusalOf(const OperatorCode& code);
/// What `refusalOf` cannot see.
std::string blindSpotsOf(Target target);

/// C++ that registers the model's operators with TFLite Micro.
std::string microResolverCode(const Model& model);

} // namespace tensorstep
