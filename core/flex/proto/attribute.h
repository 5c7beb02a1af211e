#pragma once

#include "core/base/shape.h"
#include "core/flex/proto/tf_type.h"

#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace tensorstep {

/// A shape in which -1 is an unknown extent.
struct PartialShape {
    bool rankIsKnown = true;
    Shape extents;
};

/// "[?, 3]" or "unknown"
std::string toString(const PartialShape& shape);

/// A tensor, function or placeholder: only TensorFlow computes with these, so they are kept as printable text.
struct AttributeSummary {
    std::string text;
};

/// One attribute of a TensorFlow operator. Its name and strings are untrusted bytes.
struct Attribute {
    using Item = std::variant<std::string, int64_t, float, bool, TfType, PartialShape, AttributeSummary>;

    std::string name;
    bool isList = false;
    /// At most one unless it is a list.
    std::vector<Item> items;
    /// The AttrValue message, as TensorFlow takes it.
    std::string encoded;
};

/// One printable line: `DT_FLOAT`, `2`, `"SAME"`, `[1, 2, 2, 1]`.
std::string toString(const Attribute::Item& item);
std::string toString(const Attribute& attribute);

/// Reads an entry of an attribute map. Throws protozero's exceptions or an Error when it is damaged.
Attribute decodeAttributeEntry(std::string_view entry);

} // namespace tensorstep
