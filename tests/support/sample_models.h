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

/// state_out = state_in × `gain` + x, and y = −state_out, all [1, 2], behind the signature "serve".
/// Tensors: x 0, state_in 1, y 4, state_out 5.
ModelBuilder leakyModel(float gain);

/// The signature "store" puts x[2] into a resource variable, and "use" gives y = log(variable) + z.
ModelBuilder twoSignatureModel();

} // namespace tensorstep::test
