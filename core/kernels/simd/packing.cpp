#include "core/kernels/simd/packing.h"

#include "core/kernels/simd/tasks.h"

namespace tensorstep::kernels::simd {
namespace {

/// Packs the `lanes` channels of one vector. Words are `step` factors apart in `target`, which is zeroed.
template <class Weight, class Factor>
void packVector(const Contraction& contraction, const Pass& pass, const Weight* weights, int64_t lanes,
                int32_t zeroPoint, Factor* target, int64_t step)
{
    constexpr int64_t kPerWord = kWordBytes / sizeof(Factor);
    const int64_t cellsPerSegment = std::ssize(pass.cells) / std::ssize(pass.segments);
    const int64_t channelStride = contraction.channelStride;
    for (int64_t cell = 0; cell < std::ssize(pass.cells); ++cell) {
        const int64_t first =
            cell / cellsPerSegment * pass.segmentWords * kPerWord + cell % cellsPerSegment * contraction.depth;
        for (int64_t i = 0; i < contraction.depth; ++i) {
            const Weight* from = weights + pass.cells[cell] + i * contraction.step.weight;
            Factor* to = target + (first + i) / kPerWord * step + (first + i) % kPerWord;
#pragma GCC unroll 4
            for (int64_t lane = 0; lane < lanes; ++lane) {
                if constexpr (std::is_integral_v<Weight>) {
                    to[lane * kPerWord] = static_cast<Factor>(from[lane * channelStride] - zeroPoint);
                } else {
                    to[lane] = from[lane * channelStride];
                }
            }
        }
    }
}

template <class Weight, class Factor>
void packPass(const Contraction& contraction, const ProductPlan& plan, const Pass& pass, const uint8_t* weights,
              int32_t zeroPoint, uint8_t* packed)
{
    const int64_t perVector = plan.lanes * kWordBytes / plan.factorBytes();
    const int64_t words = std::ssize(pass.segments) * pass.segmentWords;
    const int64_t vectors = words > 0 ? ceilDiv(pass.channels, plan.lanes) : 0;
    auto* panel = reinterpret_cast<Factor*>(packed + pass.packedOffset);
    std::fill_n(panel, vectors * words * perVector, Factor{0});
    for (int64_t vector = 0; vector < vectors;) {
        const int64_t width = plan.method == Method::Depthwise ? 1 : panelVectors(vectors - vector);
        for (int64_t i = 0; i < width; ++i) {
            const int64_t channel = pass.firstChannel + vectorStart(vector++, plan.lanes, pass.channels);
            packVector(contraction, pass,
                       reinterpret_cast<const Weight*>(weights) + channel * contraction.channelStride,
                       std::min(plan.lanes, pass.channels), zeroPoint, panel + i * perVector, width * perVector);
        }
        panel += words * width * perVector;
    }
}

} // namespace

Tensor packWeights(const Node& node, const Contraction& contraction, const ProductPlan& plan, const Tensor& weights,
                   int32_t zeroPoint)
{
    const bool floats = plan.factor == DataType::Float32;
    auto pack = packPass<float, float>;
    if (weights.type() == DataType::Int8) {
        pack = floats ? packPass<int8_t, float> : packPass<int8_t, int16_t>;
    } else if (weights.type() == DataType::UInt8) {
        pack = floats ? packPass<uint8_t, float> : packPass<uint8_t, int16_t>;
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
