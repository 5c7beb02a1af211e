#include "core/kernels/families.h"
#include "core/kernels/registry.h"

namespace tensorstep::kernels {

const Registry& builtinRegistry()
{
    static const Registry kRegistry = [] {
        Registry registry;
        addArithmetic(registry);
        return registry;
    }();
    return kRegistry;
}

} // namespace tensorstep::kernels
