#pragma once

// Tests that several targets' rules use.

#include "core/targets/rules/node_facts.h"

namespace tensorstep::targets {

/// Whether bias scale and input scale × weight scale are within 2% of an output step, as kernels with one scale demand.
bool biasScaleFits(const NodeFacts& node);
/// Whether HARD_SWISH's output scale is above 1/128 of its input's.
bool hardSwishScalesFit(const NodeFacts& node);
/// Whether BATCH_MATMUL's inner extents are equal, and its batches broadcast.
bool matricesFit(const NodeFacts& node);
/// Whether the first two inputs broadcast.
bool inputsBroadcast(const NodeFacts& node);

constexpr const char* kBiasScaleDiffers = "its bias scale is not input scale × weight scale";
constexpr const char* kBiasScaleCheck = "scale_diff / output_scale <= 0.02 was not true.";

} // namespace tensorstep::targets
