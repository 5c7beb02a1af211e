#pragma once

// `decodeFlexBufferMap` is declared in "core/model/options.h".

#include "core/base/bytes.h"

#include <optional>
#include <vector>

namespace tensorstep {

/// The strings of a FlexBuffer vector, pointing into `bytes`, or nothing when the bytes are not such a vector.
/// A Flex node's custom options are two: the TensorFlow operator's name and its serialized NodeDef.
std::optional<std::vector<std::string_view>> decodeFlexBufferStrings(ByteSpan bytes);

} // namespace tensorstep
