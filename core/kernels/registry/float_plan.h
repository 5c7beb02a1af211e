#pragma once

#include "core/runtime/float_view.h"

namespace tensorstep::kernels {

/// Which operands a float kernel would take in place of a node's quantized ones. None for a node whose meaning lies in
/// the stored numbers, such as a CAST.
FloatPlan floatPlanOf(const DeclaredNode& node);

} // namespace tensorstep::kernels
