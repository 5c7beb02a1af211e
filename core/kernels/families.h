#pragma once

namespace tensorstep::kernels {

class Registry;

// One for each family file, in alphabetical order.
void addArithmetic(Registry& registry);

} // namespace tensorstep::kernels
