#pragma once

#include "core/base/shape.h"

#include <string>

namespace tensorstep {

/// "3", "[1, 2]" or "[[0, 0], [2, 2]]", from the text of each element by its flat index. Leading axes of length 1 get
/// no brackets.
template <class ElementText>
std::string nestedText(const Shape& shape, const ElementText& textOf)
{
    const auto bracketsAt = [&](int64_t element) {
        size_t count = 0;
        for (int axis = 0; axis < shape.rank(); ++axis) {
            const bool isShown = axis + 1 == shape.rank() || shape.count(0, axis + 1) > 1;
            count += isShown && element % shape.count(axis, shape.rank()) == 0 ? 1 : 0;
        }
        return count;
    };
    std::string text = shape.count() == 0 ? "[]" : "";
    for (int64_t i = 0; i < shape.count(); ++i) {
        text.append(i > 0 ? ", " : "").append(bracketsAt(i), '[').append(textOf(i)).append(bracketsAt(i + 1), ']');
    }
    return text;
}

} // namespace tensorstep
