#pragma once

#include "core/base/path.h"
#include "core/plugin/provider.h"
#include "core/runtime/interpreter.h"

#include <map>
#include <string>
#include <vector>

namespace tensorstep {

enum class FlexMode : uint8_t { Auto, None, Native, TensorFlow };

/// The user's choice of what runs the nodes, the same in the window and on the command line.
struct EngineOptions {
    bool referenceKernels = false;
    Numerics numerics = Numerics::Reference;
    /// The exceptions to `numerics`, as in an experiment with one node.
    std::map<NodeId, Numerics> nodeNumerics = {};
    FlexMode flex = FlexMode::Auto;
    std::vector<PluginChoice> plugins;
    int threads = 1;
    /// For inputs that are not given, and for random operators.
    uint64_t seed = 0;
    /// Past this many bytes of one run's tensors, values are dropped and recomputed on demand.
    int64_t memoryBudget = int64_t{2} << 30;
    /// Ends a call of a plugin or of TensorFlow that takes longer; 0 is none.
    double kernelTimeoutSeconds = 0;
    /// Empty means TENSORSTEP_LIBTENSORFLOW, and then the loader's path.
    Path tensorFlowLibrary;
    /// An invocation gives up after this many steps, as in an endless loop.
    int64_t stepLimit = 10'000'000;

    bool operator==(const EngineOptions&) const = default;
};

/// Loaded kernels with their settings. Immutable; copies share the loaded code, and any thread may use one.
class Engine {
public:
    /// Loads the plugins as they are on disk now. Throws an Error when one cannot be loaded.
    explicit Engine(EngineOptions options = {}, const CancelFlag& cancel = CancelFlag::never());
    /// Keeps the loaded plugins and TensorFlow, unless the options for them differ.
    Engine with(EngineOptions options, const CancelFlag& cancel = CancelFlag::never()) const;

    const EngineOptions& options() const { return options_; }
    /// Plugins first, then native kernels, then Flex.
    Resolver resolver() const;
    /// Each interpreter has the memory budget to itself.
    std::unique_ptr<Interpreter>
    interpreterFor(ModelPtr model, std::shared_ptr<ResourceNames> names = std::make_shared<ResourceNames>()) const;

    /// The same settings and the very same loaded code.
    bool operator==(const Engine&) const = default;

private:
    EngineOptions options_;
    std::shared_ptr<const Resolver::Provider> plugins_;
    std::shared_ptr<const Resolver::Provider> flex_;
};

} // namespace tensorstep
