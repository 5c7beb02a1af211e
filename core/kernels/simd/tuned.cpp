#include "core/kernels/simd/tuned.h"

#include "core/kernels/families.h"

namespace tensorstep::kernels {

void addTuned(Registry& registry)
{
    simd::addTunedProducts(registry);
}

} // namespace tensorstep::kernels
