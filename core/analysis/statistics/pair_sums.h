#pragma once

#include "core/analysis/statistics/difference.h"

namespace tensorstep {

/// Adds leading pairs to all of `sums` but its count, with vector instructions, and returns how many. It leaves a few
/// at the end, and all if a value or a sum is not finite.
size_t addFinitePairs(Difference& sums, std::span<const float> a, std::span<const float> b);
size_t addFinitePairs(Difference& sums, std::span<const double> a, std::span<const double> b);

} // namespace tensorstep
