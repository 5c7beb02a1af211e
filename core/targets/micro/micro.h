#pragma once

// TFLite Micro at commit 90b983c, with its reference kernels and every operator registered.

#include "core/targets/rules/node_facts.h"
#include "core/targets/rules/refusal.h"
#include "core/targets/rules/stored_file.h"

namespace tensorstep::targets {

std::optional<Refusal> microRefusalOf(const NodeFacts& node, const StoredFile& file);
/// What stops the model, whatever its nodes do.
std::vector<Refusal> microModelRefusals(const Model& model);

} // namespace tensorstep::targets
