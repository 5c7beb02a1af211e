#pragma once

#include "core/model/model.h"
#include "core/runtime/tensor.h"

namespace tensorstep {

/// Seeded values that a model is likely to accept. Reals lie in 0..1 and depend on the input's position rather than its
/// type, so a float model and its quantized twin get the same ones; a quantized tensor that cannot resolve 0..1 gets
/// its own whole range. Indices stay inside the table that they select from, and other wide integers are 1, 2 or 3.
/// The result is float32 for a quantized tensor, and in the stored type otherwise.
Tensor randomValues(const Model& model, TensorId id, const Shape& shape, uint64_t seed);

} // namespace tensorstep
