#pragma once

#include "core/runtime/node.h"

namespace tensorstep::kernels {

/// The options of a custom operator that keeps them in a FlexBuffer map. Fails when they are not one.
inline Options customOptionsOf(const Node& node)
{
    std::optional<Options> options = decodeFlexBufferMap(node.customOptions());
    if (!options) {
        fail("its custom options are not a FlexBuffer map");
    }
    return std::move(*options);
}

} // namespace tensorstep::kernels
