#pragma once

// Small models that several test programs run.

#include "tests/support/model_builder.h"

namespace tensorstep::test {

/// x[3] → 0: x + [1, 2, 3] → 1: SQRT → 2: × itself. Tensors: x 0, offsets 1, sum 2, root 3, y 4.
ModelBuilder chainModel();
/// The same with the custom operator `Unknown` in the place of SQRT.
ModelBuilder chainWithNullModel();

/// x[64] through `outer` iterations of: x × 1.01, then `inner` iterations of x + 1. With `stateful`, each inner
/// iteration also adds x to a resource variable "total", and goes on with the total's sine added.
/// Subgraphs: 0 main (0: NEG, 1: WHILE, 2: NEG), 1 and 2 the outer condition and body, 3 and 4 the inner, 5 the set-up.
ModelBuilder nestedLoopModel(int32_t outer, int32_t inner, bool stateful = false);

/// An RNN, whose state is a variable tensor, and a TANH. Tensors: x 0, state 4, y 6.
ModelBuilder recurrentModel();

} // namespace tensorstep::test
