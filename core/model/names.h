#pragma once

// What a model's parts are called when a person reads them. Names are untrusted, and point into the model.

#include "core/model/model.h"

namespace tensorstep {

/// What the subgraph's first signature to list this input or output calls it; empty when none does.
std::string_view signatureNameOf(const Model& model, TensorId id);
/// The signature's name for a tensor, or else its own.
std::string_view shownNameOf(const Model& model, TensorId id);
/// A node has no name in the file, but converters name its first output after the layer. May be empty.
std::string_view layerNameOf(const Model& model, NodeId id);

/// Whether an option holds the value that stands for "not set", and would mislead if read as a choice.
bool isUnset(const Operator& op, const Options::Field& option);

} // namespace tensorstep
