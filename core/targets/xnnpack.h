#pragma once

// The XNNPACK delegate as the default interpreter of TensorFlow 2.19 applies it.

#include "core/targets/rules/refusal.h"

#include <vector>

namespace tensorstep {

/// By node: whether XNNPACK computes it, in place of a built-in kernel.
std::vector<bool> xnnpackTakes(const Model& model, int subgraph);

namespace targets {

/// By node: nothing if XNNPACK takes it, why it leaves it, or why it takes it and then fails.
std::vector<std::optional<Refusal>> judgeForXnnpack(const Model& model, int subgraph);

} // namespace targets
} // namespace tensorstep
