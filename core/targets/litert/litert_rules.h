#pragma once

#include "core/targets/rules/rule.h"

namespace tensorstep::targets {

/// What the built-in kernels check while they prepare, in release 2.19 and the newest alike.
std::span<const Rule> liteRtKernelRules();

/// A clause on what in the node makes the converter write its version; empty for a version that nothing explains.
std::string whatForcesVersion(const NodeFacts& node);

} // namespace tensorstep::targets
