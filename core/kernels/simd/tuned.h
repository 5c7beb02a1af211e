#pragma once

namespace tensorstep::kernels {
class Registry;
}

namespace tensorstep::kernels::simd {

void addTunedElements(Registry& registry);
void addTunedMoves(Registry& registry);
void addTunedProducts(Registry& registry);
void addTunedRecurrent(Registry& registry);
void addTunedSpectra(Registry& registry);
void addTunedWindows(Registry& registry);

} // namespace tensorstep::kernels::simd
