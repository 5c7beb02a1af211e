#pragma once

namespace tensorstep::kernels {
class Registry;
}

namespace tensorstep::kernels::simd {

void addTunedProducts(Registry& registry);

} // namespace tensorstep::kernels::simd
