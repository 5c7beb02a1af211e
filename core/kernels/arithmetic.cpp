#include "core/kernels/support/broadcast.h"
#include "core/kernels/support/fused_activation.h"
#include "core/kernels/support/kernel.h"

namespace tensorstep::kernels {
namespace {

template <class T, class Operation>
void arithmetic(Node& node)
{
    const Bounds<T> clamp = activationBounds<T>(fusedActivation(node.options()));
    mapBinary<T, T>(node, [=](T a, T b) { return clamp(Operation{}(a, b)); });
}

} // namespace

void addArithmetic(Registry& registry)
{
    registry.add(Op::Add, {2, 1}, {{{F32, F32}, F32, arithmetic<float, std::plus<>>}});
    registry.add(Op::Mul, {2, 1}, {{{F32, F32}, F32, arithmetic<float, std::multiplies<>>}});
}

} // namespace tensorstep::kernels
