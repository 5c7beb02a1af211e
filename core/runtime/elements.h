#pragma once

// Reading and writing elements whatever their type: for indices, views and analyses, not for inner loops.
// Indices are flat, and the caller keeps them in range.

#include "core/runtime/tensor.h"

namespace tensorstep {

/// The stored number, not dequantized. A complex number gives its magnitude. Fails for a type that is not numeric.
double numberAt(const Tensor& tensor, int64_t index);
/// `numberAt` for `out.size()` elements from `first`.
void readNumbers(const Tensor& tensor, int64_t first, std::span<double> out);
/// Exact. Fails unless the type is an integer or bool.
int64_t integerAt(const Tensor& tensor, int64_t index);
std::vector<int64_t> integersOf(const Tensor& tensor);

/// Stores a number; integer types round half away from zero and saturate, and take NaN as 0.
void setNumber(Tensor& tensor, int64_t index, double value);
/// Stores the low bits of `value` in an integer or bool tensor.
void setInteger(Tensor& tensor, int64_t index, int64_t value);

/// Any element as printable text; a float has the fewest digits that identify it.
std::string elementText(const Tensor& tensor, int64_t index);

/// int4 and int2 as int8, uint4 as uint8; any other tensor unchanged.
Tensor unpacked(const Tensor& tensor);
/// Every element through `numberAt` and `setNumber`, or exactly between integer types.
Tensor converted(const Tensor& tensor, DataType type);

} // namespace tensorstep
