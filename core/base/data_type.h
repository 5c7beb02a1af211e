#pragma once

#include "core/base/error.h"
#include "core/base/small_float.h"

#include <cstdint>
#include <string>

namespace tensorstep {

/// Numbered as in the file. A value past the last name is a type from a newer format.
enum class DataType : int8_t {
    Float32,
    Float16,
    Int32,
    UInt8,
    Int64,
    String,
    Bool,
    Int16,
    Complex64,
    Int8,
    Float64,
    Complex128,
    UInt64,
    Resource,
    Variant,
    UInt32,
    UInt16,
    Int4,
    BFloat16,
    Int2,
    UInt4,
    Float8E4M3,
    Float8E5M2,
};
constexpr int kDataTypeCount = 23;

constexpr bool isKnown(DataType type)
{
    return static_cast<uint8_t>(type) < kDataTypeCount;
}

/// "float32", or "type 57" when unknown.
std::string toString(DataType type);
/// 0 for strings, variants and unknown types, which have no fixed size. A resource is its int32 id.
int bitsOf(DataType type);
/// Bytes that `count` elements occupy; types under eight bits are packed.
int64_t byteSizeOf(DataType type, int64_t count);
bool isFloat(DataType type);
bool isInteger(DataType type);
bool isComplex(DataType type);
/// Floats, integers, complex numbers and booleans: whatever can be read as a number.
bool isNumeric(DataType type);

struct IntegerRange {
    int64_t min = 0;
    /// For uint64, the largest int64.
    int64_t max = 0;
};
/// What an integer type can hold.
IntegerRange rangeOf(DataType type);

/// The DataType stored as `T`. "core/base/complex_types.h" adds std::complex.
template <class T>
constexpr DataType kDataTypeOf = T::kIsNotAnElementType;
// clang-format off
template <> inline constexpr DataType kDataTypeOf<float> = DataType::Float32;
template <> inline constexpr DataType kDataTypeOf<double> = DataType::Float64;
template <> inline constexpr DataType kDataTypeOf<Float16> = DataType::Float16;
template <> inline constexpr DataType kDataTypeOf<BFloat16> = DataType::BFloat16;
template <> inline constexpr DataType kDataTypeOf<bool> = DataType::Bool;
template <> inline constexpr DataType kDataTypeOf<int8_t> = DataType::Int8;
template <> inline constexpr DataType kDataTypeOf<int16_t> = DataType::Int16;
template <> inline constexpr DataType kDataTypeOf<int32_t> = DataType::Int32;
template <> inline constexpr DataType kDataTypeOf<int64_t> = DataType::Int64;
template <> inline constexpr DataType kDataTypeOf<uint8_t> = DataType::UInt8;
template <> inline constexpr DataType kDataTypeOf<uint16_t> = DataType::UInt16;
template <> inline constexpr DataType kDataTypeOf<uint32_t> = DataType::UInt32;
template <> inline constexpr DataType kDataTypeOf<uint64_t> = DataType::UInt64;
// clang-format on

} // namespace tensorstep

template <>
struct fmt::formatter<tensorstep::DataType> : tensorstep::ToStringFormatter<tensorstep::DataType> {};
