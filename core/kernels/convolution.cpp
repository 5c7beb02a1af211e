// The geometry of each operator is in support/contraction.cpp, and its arithmetic in support/sum_of_products.h.

#include "core/kernels/support/kernel.h"
#include "core/kernels/support/sum_of_products.h"

namespace tensorstep::kernels {

void addConvolution(Registry& registry)
{
    const Kernel uint8 = integerContraction<uint8_t, uint8_t>;
    const Kernel int8 = integerContraction<int8_t, int8_t>;
    const Kernel int16 = integerContraction<int16_t, int8_t>;
    registry.add(Op::Conv2d, {{2, 3}, 1},
                 {{{F32, F32, F32}, F32, floatContraction},
                  {{F32, I8 | U8 | I4, F32}, F32, hybridContraction},
                  {{U8, U8, I32}, U8, uint8},
                  {{I8, I8 | I4, I32}, I8, int8},
                  {{I16, I8 | I4, I32 | I64}, I16, int16}});
    registry.add(Op::DepthwiseConv2d, {{2, 3}, 1},
                 {{{F32, F32, F32}, F32, floatContraction},
                  {{F32, I8, F32}, F32, hybridContraction},
                  {{U8, U8, I32}, U8, uint8},
                  {{I8, I8 | I4, I32}, I8, int8},
                  {{I16, I8 | I4, I32 | I64}, I16, int16}});
    registry.add(Op::TransposeConv, {{3, 4}, 1},
                 {{{I32, F32, F32, F32}, F32, floatContraction},
                  {{I32, I8, F32, F32}, F32, hybridContraction},
                  {{I32, U8, U8, I32}, U8, uint8},
                  {{I32, I8, I8, I32}, I8, int8},
                  {{I32, I8, I16, I32 | I64}, I16, int16}});
    registry.add(Op::Conv3d, {{2, 3}, 1}, {{{F32, F32, F32}, F32, floatContraction}});
    registry.add(Op::Conv3dTranspose, {{3, 4}, 1}, {{{I32, F32, F32, F32}, F32, floatContraction}});
    registry.addCustom(kTransposeBiasName, {3, 1}, {{{F32, F32, F32}, F32, floatContraction}});
}

} // namespace tensorstep::kernels
