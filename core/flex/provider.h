#pragma once

#include "core/runtime/resolver.h"

namespace tensorstep {

/// Which of the two may run Flex nodes. With both, native kernels come first.
struct FlexRunners {
    bool native = true;
    bool tensorFlow = true;
};

/// Offers or declines every Flex node. Loads TensorFlow only for a node that needs it.
Resolver::Provider flexProvider(FlexRunners runners);

} // namespace tensorstep
