#include "core/kernels/simd/packing.h"

#include "core/kernels/simd/tasks.h"

namespace tensorstep::kernels::simd {
namespace {

/// Packs the `lanes` channels of one vector, whose factors are `factorAt(lane, offset within its channel)`. Words are
/// `step` factors apart in `target`, which is zeroed.
template <class Factor, class FactorAt>
void packVector(const Contraction& contraction, const Pass& pass, int64_t lanes, FactorAt factorAt, Factor* target,
                int64_t step)
{
    constexpr uint64_t kPerWord = kWordBytes / sizeof(Factor);
    const int64_t depth = contraction.depth;
    const int64_t weightStep = contraction.step.weight;
    for (int64_t cell = 0; cell < std::ssize(pass.cells); ++cell) {
        const int64_t column = cell % pass.width.filter;
        const int64_t segment =
            cell / pass.width.filter * ceilDiv(pass.width.filter, pass.cellsPerSegment) + column / pass.cellsPerSegment;
        const uint64_t first = segment * pass.segmentWords * kPerWord + column % pass.cellsPerSegment * depth;
        for (int64_t i = 0, offset = pass.cells[cell]; i < depth; ++i, offset += weightStep) {
            Factor* to = target + (first + i) / kPerWord * step + (first + i) % kPerWord;
#pragma GCC unroll 4
            for (int64_t lane = 0; lane < lanes; ++lane) {
                to[lane * kPerWord] = factorAt(lane, offset);
            }
        }
    }
}

template <class Weight, class Factor>
void packPass(const Contraction& contraction, const ProductPlan& plan, const Pass& pass, const uint8_t* weights,
              int32_t zeroPoint, uint8_t* packed)
{
    constexpr bool kBytes = sizeof(Factor) == 1;
    constexpr int32_t kFlip = flipOffset(kDataTypeOf<Weight>, DataType::Int8);
    const int64_t perWord = plan.lanes * kWordBytes / sizeof(Factor);
    const int64_t perVector = std::ssize(pass.segments) * pass.segmentWords * perWord;
    const int64_t vectors = ceilDiv(pass.channels, plan.lanes);
    const int64_t lanes = std::min(plan.lanes, pass.channels);
    std::fill_n(packed + pass.packedOffset, plan.packedWords(pass) * kWordBytes, 0);
    auto* panels = reinterpret_cast<Factor*>(packed + pass.packedOffset);
    auto* sums = reinterpret_cast<int32_t*>(panels + vectors * perVector);
    for (int64_t first = 0, width = 0; first < vectors; first += width) {
        width = plan.method == Method::Depthwise ? 1 : panelVectors(vectors - first, plan.widestPanel);
        for (int64_t vector = first; vector < first + width; ++vector) {
            const int64_t stride = contraction.channelStride;
            const Weight* from = reinterpret_cast<const Weight*>(weights) +
                                 (pass.firstChannel + vectorStart(vector, plan.lanes, pass.channels)) * stride;
            int32_t* laneSums = sums + (kBytes ? vector * plan.lanes : 0);
            const auto factorAt = [=](int64_t lane, int64_t offset) {
                const Weight weight = from[lane * stride + offset];
                if constexpr (kBytes) {
                    laneSums[lane] += weight - zeroPoint;
                }
                return static_cast<Factor>(weight - (kBytes ? -kFlip : zeroPoint));
            };
            packVector(contraction, pass, lanes, factorAt, panels + first * perVector + (vector - first) * perWord,
                       width * perWord);
        }
    }
    if (plan.zeroPanel) {
        packVector(
            contraction, pass, plan.lanes, [=](int64_t, int64_t) { return static_cast<Factor>(zeroPoint + kFlip); },
            reinterpret_cast<Factor*>(sums + vectors * plan.lanes), perWord);
    }
}

template <class Byte>
auto packerOf(DataType factor)
{
    switch (factor) {
    case DataType::Float32: return packPass<Byte, float>;
    case DataType::Int16: return packPass<Byte, int16_t>;
    default: return packPass<Byte, int8_t>;
    }
}

} // namespace

Tensor packWeights(const Node& node, const Contraction& contraction, const ProductPlan& plan, const Tensor& weights,
                   int32_t zeroPoint)
{
    auto pack = packPass<float, float>;
    if (weights.type() == DataType::Int8) {
        pack = packerOf<int8_t>(plan.factor);
    } else if (weights.type() == DataType::UInt8) {
        pack = packerOf<uint8_t>(plan.factor);
    }
    const int64_t matrices = weights.count() / weightsPerMatrix(contraction);
    const int64_t matrixBytes = std::ssize(weights.bytes()) / matrices;
    const int64_t passes = std::ssize(plan.passes);
    Tensor packed = Tensor::uninitialized(DataType::UInt8, {matrices, plan.packedBytes});
    runTasks(node, matrices * passes, weights.count(), [&](int64_t task) {
        const int64_t matrix = task / passes;
        pack(contraction, plan, plan.passes[task % passes], weights.bytes().data() + matrix * matrixBytes, zeroPoint,
             packed.mutableBytes().data() + matrix * plan.packedBytes);
    });
    return packed;
}

} // namespace tensorstep::kernels::simd
