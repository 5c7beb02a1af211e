#pragma once

#include "core/base/data_type.h"

namespace tensorstep::kernels {

/// Numbered like the options of REDUCE_WINDOW.
enum class Combination : uint8_t { Add = 1, Multiply, Minimum, Maximum, All, Any };

/// Replaces each of `count` elements at `target` by its combination with the one at `operand`.
/// Integers wrap. Where a NaN makes two floats incomparable, minimum and maximum keep the target.
using Combiner = void (*)(uint8_t* target, const uint8_t* operand, int64_t count);

/// For float32, float64, bool, uint8 and the signed integers of whole bytes.
Combiner combinerFor(Combination combination, DataType type);

} // namespace tensorstep::kernels
