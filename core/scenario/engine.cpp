#include "core/scenario/engine.h"

#include "core/flex/provider.h"
#include "core/kernels/registry/registry.h"
#include "core/plugin/provider.h"

namespace tensorstep {

Resolver makeResolver(const EngineOptions& options)
{
    using kernels::KernelSet;
    Resolver resolver;
    resolver.add(pluginProvider(options.plugins, options.kernelTimeoutSeconds));
    resolver.add(
        kernels::builtinRegistry().provider(options.referenceKernels ? KernelSet::Reference : KernelSet::Fast));
    resolver.add(flexProvider({.native = options.flex == FlexMode::Auto || options.flex == FlexMode::Native,
                               .tensorFlow = options.flex == FlexMode::Auto || options.flex == FlexMode::TensorFlow,
                               .tensorFlowLibrary = options.tensorFlowLibrary,
                               .timeoutSeconds = options.kernelTimeoutSeconds}));
    return resolver;
}

} // namespace tensorstep
