#include "core/scenario/engine.h"

#include "core/flex/provider.h"
#include "core/kernels/registry/registry.h"
#include "core/plugin/provider.h"
#include "core/targets/xnnpack.h"

namespace tensorstep {
namespace {

auto pluginsFor(const EngineOptions& options, const CancelFlag& cancel)
{
    return std::make_shared<const Resolver::Provider>(
        pluginProvider(options.plugins, options.kernelTimeoutSeconds, cancel));
}

auto flexFor(const EngineOptions& options)
{
    return std::make_shared<const Resolver::Provider>(
        flexProvider({.native = options.flex == FlexMode::Auto || options.flex == FlexMode::Native,
                      .tensorFlow = options.flex == FlexMode::Auto || options.flex == FlexMode::TensorFlow,
                      .tensorFlowLibrary = options.tensorFlowLibrary,
                      .timeoutSeconds = options.kernelTimeoutSeconds}));
}

/// The default interpreter runs what XNNPACK leaves on its own optimized kernels.
void applyNumerics(const EngineOptions& options, Interpreter& interpreter)
{
    const Model& model = *interpreter.model();
    for (int subgraph = 0; options.numerics == Numerics::Xnnpack && subgraph < std::ssize(model.subgraphs);
         ++subgraph) {
        const std::vector<bool> taken = xnnpackTakes(model, subgraph);
        for (int node = 0; node < std::ssize(taken); ++node) {
            interpreter.setNumerics({subgraph, node}, taken[node] ? Numerics::Xnnpack : Numerics::Optimized);
        }
    }
    for (const auto& [id, numerics] : options.nodeNumerics) {
        require(model.contains(id), "numerics are set for node {} of subgraph {}, which the model lacks", id.node,
                id.subgraph);
        interpreter.setNumerics(id, numerics);
    }
}

} // namespace

Engine::Engine(EngineOptions options, const CancelFlag& cancel)
    : options_(std::move(options)), plugins_(pluginsFor(options_, cancel)), flex_(flexFor(options_))
{}

Engine Engine::with(EngineOptions options, const CancelFlag& cancel) const
{
    Engine changed = *this;
    const bool sameTimeout = options.kernelTimeoutSeconds == options_.kernelTimeoutSeconds;
    if (options.plugins != options_.plugins || !sameTimeout) {
        changed.plugins_ = pluginsFor(options, cancel);
    }
    if (options.flex != options_.flex || options.tensorFlowLibrary != options_.tensorFlowLibrary || !sameTimeout) {
        changed.flex_ = flexFor(options);
    }
    changed.options_ = std::move(options);
    return changed;
}

Resolver Engine::resolver() const
{
    using kernels::KernelSet;
    Resolver resolver;
    resolver.add(*plugins_);
    resolver.add(
        kernels::builtinRegistry().provider(options_.referenceKernels ? KernelSet::Reference : KernelSet::Fast));
    resolver.add(*flex_);
    return resolver;
}

std::unique_ptr<Interpreter> Engine::interpreterFor(ModelPtr model, std::shared_ptr<ResourceNames> names) const
{
    auto interpreter = std::make_unique<Interpreter>(std::move(model), resolver(),
                                                     InterpreterOptions{.threads = options_.threads,
                                                                        .seed = options_.seed,
                                                                        .numerics = options_.numerics,
                                                                        .foldingBytes = options_.memoryBudget / 2,
                                                                        .stepLimit = options_.stepLimit,
                                                                        .resourceNames = std::move(names)});
    applyNumerics(options_, *interpreter);
    return interpreter;
}

} // namespace tensorstep
