#include "core/flex/proto/tf_type.h"

#include <array>

namespace tensorstep {
namespace {

struct TypeRow {
    const char* name = nullptr;
    std::optional<DataType> storage;
};

/// By TensorFlow's number.
constexpr std::array<TypeRow, 31> kTypes{{
    {"INVALID"},
    {"FLOAT", DataType::Float32},
    {"DOUBLE", DataType::Float64},
    {"INT32", DataType::Int32},
    {"UINT8", DataType::UInt8},
    {"INT16", DataType::Int16},
    {"INT8", DataType::Int8},
    {"STRING", DataType::String},
    {"COMPLEX64", DataType::Complex64},
    {"INT64", DataType::Int64},
    {"BOOL", DataType::Bool},
    {"QINT8", DataType::Int8},
    {"QUINT8", DataType::UInt8},
    {"QINT32", DataType::Int32},
    {"BFLOAT16", DataType::BFloat16},
    {"QINT16", DataType::Int16},
    {"QUINT16", DataType::UInt16},
    {"UINT16", DataType::UInt16},
    {"COMPLEX128", DataType::Complex128},
    {"HALF", DataType::Float16},
    {"RESOURCE", DataType::Resource},
    {"VARIANT", DataType::Variant},
    {"UINT32", DataType::UInt32},
    {"UINT64", DataType::UInt64},
    {"FLOAT8_E5M2", DataType::Float8E5M2},
    {"FLOAT8_E4M3FN", DataType::Float8E4M3},
    {"FLOAT8_E4M3FNUZ"},
    {"FLOAT8_E4M3B11FNUZ"},
    {"FLOAT8_E5M2FNUZ"},
    // TensorFlow gives these a byte each, and a model packs them.
    {"INT4"},
    {"UINT4"},
}};

constexpr uint32_t kReferenceOffset = 100;

} // namespace

std::string toString(TfType type)
{
    const auto number = static_cast<uint32_t>(type);
    if (number < kTypes.size()) {
        return fmt::format("DT_{}", kTypes[number].name);
    }
    if (number > kReferenceOffset && number - kReferenceOffset < kTypes.size()) {
        return fmt::format("DT_{}_REF", kTypes[number - kReferenceOffset].name);
    }
    return fmt::format("DT_{}", static_cast<int32_t>(type));
}

std::optional<DataType> storageOf(TfType type)
{
    const auto number = static_cast<uint32_t>(type);
    return number < kTypes.size() ? kTypes[number].storage : std::nullopt;
}

std::optional<TfType> tfTypeOf(DataType type)
{
    for (size_t number = 0; number < kTypes.size(); ++number) {
        if (kTypes[number].storage == type && kTypes[number].name[0] != 'Q') {
            return static_cast<TfType>(number);
        }
    }
    return std::nullopt;
}

} // namespace tensorstep
