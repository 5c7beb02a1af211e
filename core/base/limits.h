#pragma once

#include <cstdint>

/// What the product refuses to go past. docs/limits.md states them for users.
namespace tensorstep::limits {

constexpr int kRank = 32;
constexpr int64_t kTensorBytes = int64_t{8} << 30;
/// Subgraph calls in progress at once.
constexpr int kCallDepth = 256;

} // namespace tensorstep::limits
