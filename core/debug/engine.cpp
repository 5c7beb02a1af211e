#include "core/debug/engine.h"

#include "core/kernels/registry.h"

namespace tensorstep {

Resolver makeResolver(const EngineOptions& options)
{
    using kernels::KernelSet;
    Resolver resolver;
    resolver.add(
        kernels::builtinRegistry().provider(options.referenceKernels ? KernelSet::Reference : KernelSet::Fast));
    return resolver;
}

} // namespace tensorstep
