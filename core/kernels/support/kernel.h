#pragma once

// What every family file starts with.

#include "core/kernels/registry/families.h"
#include "core/kernels/registry/registry.h"
#include "core/runtime/elements.h"
#include "core/runtime/node.h"

namespace tensorstep::kernels {

// NOLINTBEGIN(readability-identifier-naming): short names keep the tables of forms readable
constexpr Types F32 = DataType::Float32;
constexpr Types F64 = DataType::Float64;
constexpr Types F16 = DataType::Float16;
constexpr Types BF16 = DataType::BFloat16;
constexpr Types F8 = Types(DataType::Float8E4M3) | DataType::Float8E5M2;
constexpr Types I2 = DataType::Int2;
constexpr Types I4 = DataType::Int4;
constexpr Types I8 = DataType::Int8;
constexpr Types I16 = DataType::Int16;
constexpr Types I32 = DataType::Int32;
constexpr Types I64 = DataType::Int64;
constexpr Types U4 = DataType::UInt4;
constexpr Types U8 = DataType::UInt8;
constexpr Types U16 = DataType::UInt16;
constexpr Types U32 = DataType::UInt32;
constexpr Types U64 = DataType::UInt64;
constexpr Types C64 = DataType::Complex64;
constexpr Types C128 = DataType::Complex128;
constexpr Types Bool = DataType::Bool;
constexpr Types String = DataType::String;
constexpr Types Resource = DataType::Resource;
constexpr Types Variant = DataType::Variant;
constexpr Types Any = Types::any();
// NOLINTEND(readability-identifier-naming)

constexpr int kMany = Range::kMany;

/// An axis option or operand, counted from the end when negative, as an index in [0, rank).
inline int resolveAxis(int64_t axis, int rank)
{
    require(axis >= -rank && axis < rank, "axis {} is out of range for rank {}", axis, rank);
    return static_cast<int>(axis < 0 ? axis + rank : axis);
}

} // namespace tensorstep::kernels
