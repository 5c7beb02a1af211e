#include "core/kernels/simd/tiled_product.h"
#include "core/kernels/simd/tuned.h"
#include "core/kernels/support/kernel.h"
#include "core/kernels/support/sum_of_products.h"
#include "core/runtime/tensor_memory.h"

namespace tensorstep::kernels::simd {
namespace {

/// Packed weights share the memory budget with the values under inspection, and must not crowd them out.
bool canKeep(int64_t packedBytes)
{
    constexpr int64_t kAlwaysKept = 256 << 10;
    constexpr int64_t kMostLiveBytes = 1 << 30;
    return packedBytes <= kAlwaysKept || tensor_memory::liveBytes() + packedBytes <= kMostLiveBytes;
}

/// Whatever depends only on constants is worked out here, once. The rest is redone at each step, where `Reference`
/// takes over if the tuned kernel turns out not to apply.
template <void (*Reference)(Node&)>
Eval tunedProduct(Node& node)
{
    std::optional<TiledProduct> product = TiledProduct::of(node);
    if (!product) {
        return {};
    }
    const Contraction contraction = contractionOf(node);
    const bool hasShapeOperand = contraction.inputOperand != 0;
    if ((hasShapeOperand && !node.isConstant(0)) ||
        (node.hasInput(contraction.biasOperand) && !node.isConstant(contraction.biasOperand))) {
        return [](Node& now) {
            std::optional<TiledProduct> fresh = TiledProduct::of(now);
            fresh && fresh->loadWeights(now) ? fresh->run(now) : Reference(now);
        };
    }
    if (!node.isConstant(contraction.weightsOperand) || !canKeep(product->packedBytes())) {
        return [planned = std::move(*product)](Node& now) mutable {
            planned.loadWeights(now) ? planned.run(now) : Reference(now);
            planned.releaseWeights();
        };
    }
    if (!product->loadWeights(node)) {
        return {};
    }
    return [ready = std::move(*product)](Node& now) { ready.run(now); };
}

} // namespace

void addTunedProducts(Registry& registry)
{
    const Kernel floats = tunedProduct<floatContraction>;
    const Kernel hybrid = tunedProduct<hybridContraction>;
    const Kernel int8 = tunedProduct<integerContraction<int8_t, int8_t>>;
    const Kernel uint8 = tunedProduct<integerContraction<uint8_t, uint8_t>>;
    const Kernel int16 = tunedProduct<integerContraction<int16_t, int8_t>>;
    const Kernel wide = tunedProduct<integerContraction<int16_t, int16_t>>;
    for (const Op op : {Op::Conv2d, Op::DepthwiseConv2d, Op::FullyConnected, Op::BatchMatmul}) {
        registry.addTuned(op, {{{F32, F32}, F32, floats},
                               {{F32, Any}, F32, hybrid},
                               {{I8}, I8, int8},
                               {{U8}, U8, uint8},
                               {{I16, I16}, I16, wide},
                               {{I16}, I16, int16}});
    }
    registry.addTunedCustom(kTransposeBiasName, {{{F32, F32}, F32, floats}});
    registry.addTuned(Op::TransposeConv, {{{I32, F32, F32}, F32, floats},
                                          {{I32, I8, F32}, F32, hybrid},
                                          {{I32, I8, I8}, I8, int8},
                                          {{I32, U8, U8}, U8, uint8},
                                          {{I32, I8, I16}, I16, int16}});
}

} // namespace tensorstep::kernels::simd
