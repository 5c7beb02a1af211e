#pragma once

// The full runtime with its built-in kernels: what its loader refuses, and what its kernels refuse to prepare.

#include "core/targets/litert/releases.h"
#include "core/targets/rules/node_facts.h"
#include "core/targets/rules/refusal.h"
#include "core/targets/rules/stored_file.h"

namespace tensorstep::targets {

std::optional<Refusal> liteRtRefusalOf(const NodeFacts& node, Release release);
/// Why loading stops at this entry of the operator codes, whether or not a node uses it.
std::optional<Refusal> loadingRefusalOf(const OperatorCode& code, Release release);
/// The oldest version of its operator that can run the node, as far as that is known.
int leastVersionOf(const NodeFacts& node);
/// What stops the model, whatever its nodes do.
std::vector<Refusal> liteRtModelRefusals(const Model& model, const StoredFile& file);

/// The function that adds a custom operator which LiteRT ships but does not register; else empty.
std::string_view optionalRegistererOf(std::string_view customName);

} // namespace tensorstep::targets
