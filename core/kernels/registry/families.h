#pragma once

namespace tensorstep::kernels {

class Registry;

// One for each family file, in alphabetical order.
void addActivations(Registry& registry);
void addArithmetic(Registry& registry);
void addBinaryMath(Registry& registry);
void addComparisons(Registry& registry);
void addControlFlow(Registry& registry);
void addConversions(Registry& registry);
void addConvolution(Registry& registry);
void addDetection(Registry& registry);
void addEmbedding(Registry& registry);
void addFilling(Registry& registry);
void addIndexing(Registry& registry);
void addJoining(Registry& registry);
void addLstm(Registry& registry);
void addMatrixProduct(Registry& registry);
void addMicroBuffers(Registry& registry);
void addMicroFilterBank(Registry& registry);
void addMicroSpectra(Registry& registry);
void addMicroDecode(Registry& registry);
void addNormalization(Registry& registry);
void addPadding(Registry& registry);
void addPooling(Registry& registry);
void addRandom(Registry& registry);
void addRearranging(Registry& registry);
void addReduceWindow(Registry& registry);
void addReductions(Registry& registry);
void addReshaping(Registry& registry);
void addResize(Registry& registry);
void addResources(Registry& registry);
void addRnn(Registry& registry);
void addSelection(Registry& registry);
void addSignal(Registry& registry);
void addSlicing(Registry& registry);
void addStablehloIndexing(Registry& registry);
void addSvdf(Registry& registry);
void addTextFeatures(Registry& registry);
void addTuned(Registry& registry);
void addUnaryMath(Registry& registry);

} // namespace tensorstep::kernels
