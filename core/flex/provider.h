#pragma once

#include "core/base/path.h"
#include "core/runtime/resolver.h"

namespace tensorstep {

/// Which of the two may run Flex nodes. With both, native kernels come first.
struct FlexRunners {
    bool native = true;
    bool tensorFlow = true;
    /// Empty means TENSORSTEP_LIBTENSORFLOW, and then the loader's path.
    Path tensorFlowLibrary;
    /// For each call of TensorFlow; 0 is none.
    double timeoutSeconds = 0;
};

/// Offers or declines every Flex node. Loads TensorFlow only for a node that needs it.
/// Thread-safe: each interpreter runs TensorFlow in a process of its own.
Resolver::Provider flexProvider(const FlexRunners& runners);

} // namespace tensorstep
