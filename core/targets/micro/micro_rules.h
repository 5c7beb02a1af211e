#pragma once

#include "core/targets/rules/rule.h"

namespace tensorstep::targets {

/// What TFLite Micro's kernels check while they prepare and run.
std::span<const Rule> microKernelRules();
/// What they assume without checking, and compute wrongly where it does not hold.
std::span<const Rule> microAssumptions();

} // namespace tensorstep::targets
