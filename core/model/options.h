#pragma once

#include "core/base/bytes.h"

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace tensorstep {

/// An operator's options by their schema names, filled by reflection. An absent option reads as zero or empty,
/// which is what the stock runtime makes of an absent options table.
class Options {
public:
    /// Byte vectors are strings; enums are integers.
    using Value = std::variant<bool, int64_t, double, std::string, std::vector<int64_t>, std::vector<double>>;

    struct Field {
        std::string name;
        Value value;
        /// For an enum, the name of its value ("RELU6"). Points into the schema.
        std::string_view enumName = {};
    };

    Options() = default;
    Options(std::initializer_list<Field> fields) : fields_(fields) {}
    explicit Options(std::vector<Field> fields) : fields_(std::move(fields)) {}

    const std::vector<Field>& fields() const { return fields_; }
    const Field* find(std::string_view name) const;

    int64_t integer(std::string_view name, int64_t absent = 0) const;
    float real(std::string_view name, float absent = 0) const;
    bool flag(std::string_view name, bool absent = false) const { return integer(name, absent ? 1 : 0) != 0; }
    std::string_view text(std::string_view name) const;
    std::span<const int64_t> integers(std::string_view name) const;
    std::span<const double> reals(std::string_view name) const;

private:
    std::vector<Field> fields_;
};

/// The value as one printable line: "RELU6", "2", "[1, 4]".
std::string toString(const Options::Field& field);

/// The entries of a custom operator's FlexBuffer map, or nothing when the bytes are not one.
std::optional<Options> decodeFlexBufferMap(ByteSpan bytes);

} // namespace tensorstep
