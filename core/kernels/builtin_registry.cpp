#include "core/kernels/families.h"
#include "core/kernels/registry.h"

namespace tensorstep::kernels {

const Registry& builtinRegistry()
{
    static const Registry kRegistry = [] {
        Registry registry;
        addActivations(registry);
        addArithmetic(registry);
        addBinaryMath(registry);
        addComparisons(registry);
        addConversions(registry);
        addConvolution(registry);
        addMatrixProduct(registry);
        addNormalization(registry);
        addPooling(registry);
        addReductions(registry);
        addResize(registry);
        addUnaryMath(registry);
        return registry;
    }();
    return kRegistry;
}

} // namespace tensorstep::kernels
