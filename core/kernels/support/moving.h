#pragma once

// What the families that move elements start with: their types, and readers for operands that say where to move.

#include "core/kernels/support/assembly.h"
#include "core/kernels/support/kernel.h"

namespace tensorstep::kernels {

/// Whatever an Assembly can hold.
constexpr Types kMovable = F32 | F64 | F16 | BF16 | F8 | I2 | I4 | I8 | I16 | I32 | I64 | U4 | U8 | U16 | U32 | U64 |
                           C64 | C128 | Bool | String;
constexpr Types kIndex = I32 | I64;

/// The input, which must have exactly one element.
const Tensor& singleOperand(const Node& node, int position);
/// An input of one element, as an axis in [0, rank).
int axisOperand(const Node& node, int position, int rank);
/// A vector of `length` integers, none below `least`.
std::vector<int64_t> vectorOperand(const Node& node, int position, int64_t length,
                                   int64_t least = std::numeric_limits<int64_t>::min());
/// A vector of extents.
Shape shapeOperand(const Node& node, int position);
/// A matrix with a row for each of `axes`, holding two amounts that are not negative: before it and after it.
std::vector<int64_t> marginsOperand(const Node& node, int position, int axes);

void requireLeastRank(const Node& node, int position, int least);
/// Checks one element of an index operand against the extent that it indexes.
void requireIndex(const Node& node, int position, int64_t element, int64_t index, int64_t extent);
/// For operators that copy stored values, and that the stock runtime refuses unless these keep their meaning.
void requireOutputQuantization(const Node& node, int position);

/// What a StableHLO body returned. It is written for scalars and called on whole arrays, whose shape it must keep.
const Tensor& elementwiseResult(int64_t body, const std::vector<Tensor>& results, DataType type, const Shape& shape);

/// The extents of axes [first, last) of `shape`, after those of `front`.
Shape withAxes(Shape front, const Shape& shape, int first, int last);

} // namespace tensorstep::kernels
