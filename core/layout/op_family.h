#pragma once

#include "core/model/op.h"

#include <string_view>

namespace tensorstep::layout {

/// What an operator is for, coarsely enough to give each kind a colour.
enum class OpFamily : uint8_t {
    Convolution,
    Dense,
    Recurrent,
    Activation,
    Pooling,
    Arithmetic,
    Shape,
    Conversion,
    Control,
    Other,
};
constexpr int kOpFamilyCount = 10;

OpFamily familyOf(Op op);
/// "Convolution", "Pooling and reduction"
std::string_view titleOf(OpFamily family);

} // namespace tensorstep::layout
