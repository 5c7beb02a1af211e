#pragma once

// For the cut of a model that may not be shared. Each returns what it left as it was, as printable clauses.

#include "core/rewrite/draft.h"

namespace tensorstep {

/// Of tensors, subgraphs and variables.
std::vector<std::string> stripNames(Draft& draft);
/// Gives each float or quantized constant random values with about its mean and spread, inside its range, so that
/// the scales around it still fit.
std::vector<std::string> randomizeWeights(Draft& draft, uint64_t seed);

} // namespace tensorstep
