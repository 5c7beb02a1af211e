#pragma once

#include "core/targets/rules/rule.h"

namespace tensorstep::targets {

/// Why the delegate does not claim the node.
std::optional<Refusal> xnnpackLeaves(const NodeFacts& node);
/// Why XNNPACK cannot build a node that the delegate has claimed, which stops the interpreter.
std::optional<Refusal> xnnpackFailsOn(const NodeFacts& node);

} // namespace tensorstep::targets
