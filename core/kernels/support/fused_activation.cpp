#include "core/kernels/support/fused_activation.h"

#include "core/kernels/support/affine.h"

namespace tensorstep::kernels {

Activation fusedActivation(const Options& options)
{
    const int64_t number = options.integer("fused_activation_function");
    return number >= 0 && number <= static_cast<int>(Activation::SignBit) ? static_cast<Activation>(number)
                                                                          : Activation::None;
}

Bounds<float> reluBounds(Op op)
{
    switch (op) {
    case Op::Relu6: return {0, 6};
    case Op::ReluN1To1: return {-1, 1};
    case Op::Relu0To1: return {0, 1};
    default: return {0, std::numeric_limits<float>::infinity()};
    }
}

Bounds<int32_t> quantizedBounds(Activation activation, const TensorInfo& output, Numerics numerics)
{
    return Affine::of(output, numerics).within(activationBounds<float>(activation)).range;
}

} // namespace tensorstep::kernels
