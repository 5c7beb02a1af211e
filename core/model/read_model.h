#pragma once

#include "core/model/containers/container.h"
#include "core/model/model.h"

#include <functional>

namespace tensorstep {

/// The bytes of the external file with this name, which outlive the model. Throws an Error that says why there are
/// none.
using ExternalWeights = std::function<ByteSpan(const std::string& name)>;

/// Fills `model` from `model.bytes`, and checks what Model promises. Errors give the cause without the file's name.
/// `decoded` takes the values of compressed constants, and outlives the model.
void readModel(Model& model, const ExternalWeights& externalWeights, DecodedBytes& decoded);

} // namespace tensorstep
