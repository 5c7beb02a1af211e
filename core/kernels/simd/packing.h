#pragma once

#include "core/kernels/simd/product_plan.h"

namespace tensorstep::kernels::simd {

/// Each matrix of `weights`, which are float, int8 or uint8, as the plan's routine reads it: `packedBytes` apiece.
Tensor packWeights(const Node& node, const Contraction& contraction, const ProductPlan& plan, const Tensor& weights,
                   int32_t zeroPoint);

/// Elements in one matrix of a stack of weights, or in a whole filter.
inline int64_t weightsPerMatrix(const Contraction& contraction)
{
    return contraction.channels() * contraction.depth * (contraction.sliding ? contraction.sliding->cells() : 1);
}

} // namespace tensorstep::kernels::simd
