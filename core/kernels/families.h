#pragma once

namespace tensorstep::kernels {

class Registry;

// One for each family file, in alphabetical order.
void addActivations(Registry& registry);
void addArithmetic(Registry& registry);
void addBinaryMath(Registry& registry);
void addComparisons(Registry& registry);
void addConversions(Registry& registry);
void addConvolution(Registry& registry);
void addMatrixProduct(Registry& registry);
void addNormalization(Registry& registry);
void addPooling(Registry& registry);
void addReductions(Registry& registry);
void addResize(Registry& registry);
void addUnaryMath(Registry& registry);

} // namespace tensorstep::kernels
