#pragma once

#include "core/runtime/numerics.h"
#include "core/runtime/resolver.h"

#include <string>
#include <vector>

namespace tensorstep {

enum class FlexMode : uint8_t { Auto, None, Native, TensorFlow };

/// The user's choice of what runs the nodes, the same in the window and on the command line.
struct EngineOptions {
    bool referenceKernels = false;
    Numerics numerics = Numerics::Reference;
    FlexMode flex = FlexMode::Auto;
    /// Each is LIB or LIB:OP=SYMBOL.
    std::vector<std::string> plugins;
    int threads = 1;
    /// For inputs that are not given, and for random operators.
    uint64_t seed = 0;
    /// Past this many bytes of computed tensors, values are dropped and recomputed on demand.
    int64_t memoryBudget = int64_t{2} << 30;
    /// Ends a call of a plugin or of TensorFlow that takes longer; 0 is none.
    double kernelTimeoutSeconds = 0;
    /// Empty means TENSORSTEP_LIBTENSORFLOW, and then the loader's path.
    std::string tensorFlowLibrary;

    bool operator==(const EngineOptions&) const = default;
};

/// Plugins first, then native kernels, then Flex. Throws an Error when a plugin cannot be loaded.
Resolver makeResolver(const EngineOptions& options);

} // namespace tensorstep
