#pragma once

namespace tensorstep::kernels {

class Registry;

// One for each family file, in alphabetical order.
void addArithmetic(Registry& registry);
void addConvolution(Registry& registry);
void addMatrixProduct(Registry& registry);
void addPooling(Registry& registry);
void addResize(Registry& registry);

} // namespace tensorstep::kernels
