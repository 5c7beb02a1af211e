#pragma once

// The schemas of core/model/schema as plain data. Everything here lives as long as the process.

#include "core/base/bytes.h"

#include <string_view>
#include <vector>

namespace tensorstep::flat {

enum class Kind : uint8_t { Bool, Signed, Unsigned, Float, String, Table, Union };

struct TableType;

struct EnumType {
    struct Value {
        std::string_view name;
        int64_t number = 0;
        /// For a member of a union.
        const TableType* table = nullptr;
    };
    std::vector<Value> values;

    /// Null for a number from a newer format.
    const Value* find(int64_t number) const;
};

struct Field {
    std::string_view name;
    int slot = 0;
    /// Of the elements, for a vector.
    Kind kind = Kind::Bool;
    /// Bytes of one scalar, or of the offset that stands for anything else.
    int width = 0;
    bool isVector = false;
    int64_t defaultInteger = 0;
    double defaultReal = 0;
    const TableType* table = nullptr;
    /// For an enum, a union, or the tag of a union, which has the slot before it.
    const EnumType* values = nullptr;

    bool holdsScalars() const { return kind <= Kind::Float; }
    bool isScalar() const { return holdsScalars() && !isVector; }
};

struct TableType {
    std::string_view name;
    /// Indexed by slot.
    std::vector<Field> fields;
    /// For an options table, the names of the operators that read it.
    std::vector<std::string_view> usedBy;

    const Field& field(std::string_view fieldName) const;
};

/// The root table of each schema.
const TableType& modelType();
const TableType& modelMetadataType();
const TableType& conversionMetadataType();
const TableType& compressionMetadataType();
const TableType& litertlmHeaderType();

/// The model's schema in FlatBuffers' binary form.
ByteSpan modelSchema();

} // namespace tensorstep::flat
