#include "core/kernels/support/fused_activation.h"

#include "core/kernels/support/affine.h"

namespace tensorstep::kernels {

Activation fusedActivation(const Options& options)
{
    const int64_t number = options.integer("fused_activation_function");
    return number >= 0 && number <= static_cast<int>(Activation::SignBit) ? static_cast<Activation>(number)
                                                                          : Activation::None;
}

Bounds<int32_t> quantizedBounds(Activation activation, const TensorInfo& output)
{
    return Affine::of(output).within(activationBounds<float>(activation)).range;
}

} // namespace tensorstep::kernels
