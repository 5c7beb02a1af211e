#include "core/kernels/simd/tuned.h"

#include "core/kernels/registry/families.h"

namespace tensorstep::kernels {

void addTuned(Registry& registry)
{
    simd::addTunedElements(registry);
    simd::addTunedMoves(registry);
    simd::addTunedProducts(registry);
    simd::addTunedRecurrent(registry);
    simd::addTunedSpectra(registry);
    simd::addTunedWindows(registry);
}

} // namespace tensorstep::kernels
