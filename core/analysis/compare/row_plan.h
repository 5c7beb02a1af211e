#pragma once

#include "core/analysis/compare/comparison.h"
#include "core/analysis/compare/tensor_dump.h"

namespace tensorstep {

/// Fills in what is known before anything runs: the matching, the changes, the rows, and what has no counterpart.
void planModelRows(Comparison& comparison, const std::vector<int>& invokedSubgraphs, const CancelFlag& cancel);
void planDumpRows(Comparison& comparison, const TensorDump& dump);

} // namespace tensorstep
