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
        addControlFlow(registry);
        addConvolution(registry);
        addFilling(registry);
        addIndexing(registry);
        addJoining(registry);
        addDetection(registry);
        addEmbedding(registry);
        addLstm(registry);
        addMatrixProduct(registry);
        addNormalization(registry);
        addPooling(registry);
        addRandom(registry);
        addReductions(registry);
        addResize(registry);
        addRnn(registry);
        addSignal(registry);
        addSvdf(registry);
        addTextFeatures(registry);
        addUnaryMath(registry);
        addPadding(registry);
        addPooling(registry);
        addRearranging(registry);
        addReduceWindow(registry);
        addReshaping(registry);
        addResize(registry);
        addResources(registry);
        addSelection(registry);
        addSlicing(registry);
        addStablehloIndexing(registry);
        return registry;
    }();
    return kRegistry;
}

} // namespace tensorstep::kernels
