#pragma once

// The GPU delegate that TfLiteGpuDelegateV2Create makes, at LiteRT's commit f674577 and with default options.

#include "core/targets/rules/node_facts.h"
#include "core/targets/rules/refusal.h"

namespace tensorstep::targets {

/// A DEQUANTIZE of float16 weights, whose readers the delegate gives the weights themselves.
bool gpuFolds(const NodeFacts& node);
/// Why the delegate leaves the node to the CPU.
std::optional<Refusal> gpuRefusalOf(const NodeFacts& node);

} // namespace tensorstep::targets
