#pragma once

#include "core/model/model.h"

#include <string>
#include <vector>

namespace tensorstep {

/// A node's custom options for the user to read. All text is printable.
struct CustomOptionsView {
    enum class Kind : uint8_t { None, NodeDef, FlexBufferMap, Bytes };
    struct Row {
        std::string name;
        std::string value;
    };

    Kind kind = Kind::None;
    /// A NodeDef's operator and attributes, a map's entries, or the size and the first bytes in hexadecimal.
    std::vector<Row> rows;
    /// How a Flex node's options are damaged; usually empty.
    std::string problem;
};

/// Never fails.
CustomOptionsView describeCustomOptions(const Model& model, NodeId id);

} // namespace tensorstep
