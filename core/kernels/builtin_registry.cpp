#include "core/kernels/families.h"
#include "core/kernels/registry.h"

namespace tensorstep::kernels {

const Registry& builtinRegistry()
{
    static const Registry kRegistry = [] {
        Registry registry;
        addArithmetic(registry);
        addConvolution(registry);
        addMatrixProduct(registry);
        addPooling(registry);
        addResize(registry);
        return registry;
    }();
    return kRegistry;
}

} // namespace tensorstep::kernels
