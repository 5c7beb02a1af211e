#include "core/kernels/registry/families.h"
#include "core/kernels/registry/registry.h"

namespace tensorstep::kernels {

const Registry& builtinRegistry()
{
    static const Registry kRegistry = [] {
        Registry registry;
        addActivations(registry);
        addArithmetic(registry);
        addBinaryMath(registry);
        addComparisons(registry);
        addControlFlow(registry);
        addConversions(registry);
        addConvolution(registry);
        addDetection(registry);
        addEmbedding(registry);
        addFilling(registry);
        addIndexing(registry);
        addJoining(registry);
        addLstm(registry);
        addMatrixProduct(registry);
        addMicroBuffers(registry);
        addMicroFilterBank(registry);
        addMicroSpectra(registry);
        addMicroDecode(registry);
        addNormalization(registry);
        addPadding(registry);
        addPooling(registry);
        addRandom(registry);
        addRearranging(registry);
        addReduceWindow(registry);
        addReductions(registry);
        addReshaping(registry);
        addResize(registry);
        addResources(registry);
        addRnn(registry);
        addSelection(registry);
        addSignal(registry);
        addSlicing(registry);
        addStablehloIndexing(registry);
        addSvdf(registry);
        addTextFeatures(registry);
        addTuned(registry);
        addUnaryMath(registry);
        return registry;
    }();
    return kRegistry;
}

} // namespace tensorstep::kernels
