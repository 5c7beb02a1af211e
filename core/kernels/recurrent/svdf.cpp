// A filter projects the input to one feature, remembers its last few features, and weighs them over time.
// A unit is the sum of `rank` neighbouring filters.

#include "core/kernels/recurrent/weights.h"
#include "core/kernels/support/kernel.h"

namespace tensorstep::kernels {
namespace {

constexpr int kFeatureWeights = 1;
constexpr int kTimeWeights = 2;
constexpr int kBias = 3;
constexpr int kState = 4;

struct Svdf {
    explicit Svdf(const Node& node)
        : pass(Pass::singleStep(node)), depth(pass.depthOf(node, 0)), filters(unitsOf(node, kFeatureWeights))
    {
        const int64_t rank = node.options().integer("rank");
        require(rank > 0 && filters % rank == 0, "its rank is {}, expected a divisor of its {} filters", rank, filters);
        node.requireRank(kTimeWeights, 2);
        memory = node.input(kTimeWeights).shape()[1];
        node.requireShape(kTimeWeights, {filters, memory});
        node.requireInput(memory > 0, kTimeWeights, "has no columns");
        units = filters / rank;
        unitMemory = rank * memory;
    }

    /// Drops each filter's oldest feature, and adds `featureOf(filter)`.
    template <class T, class FeatureOf>
    void remember(std::span<T> batchState, FeatureOf featureOf) const
    {
        std::shift_left(batchState.begin(), batchState.end(), 1);
        for (int64_t filter = 0; filter < filters; ++filter) {
            batchState[(filter + 1) * memory - 1] = featureOf(filter);
        }
    }

    Pass pass;
    int64_t depth;
    int64_t filters;
    int64_t memory = 0;
    int64_t units = 0;
    int64_t unitMemory = 0;
};

void floatSvdf(Node& node, const Svdf& svdf, const RecurrentRoutines& routines)
{
    const FloatWeights featureWeights(node, kFeatureWeights, svdf.filters, svdf.depth);
    const std::vector<float> timeWeights = realWeights(node, kTimeWeights);
    const std::span<const float> bias = optionalVector<float>(node, kBias, svdf.units);
    Tensor state = copyOfState(node, kState, DataType::Float32, svdf.pass.batches(), svdf.filters * svdf.memory);
    const std::span<float> out = node.out<float>(0, svdf.pass.shapeWithDepth(svdf.units));
    svdf.pass.forEachRow(node, [&](int64_t batch, int64_t) {
        const std::span<float> remembered = rowOf(state.mutableValues<float>(), batch, svdf.filters * svdf.memory);
        std::vector<float> features(svdf.filters);
        featureWeights.addProduct(routines, rowOf(node.in<float>(0), batch, svdf.depth), features);
        svdf.remember(remembered, [&](int64_t filter) { return features[filter]; });
        for (int64_t unit = 0; unit < svdf.units; ++unit) {
            out[batch * svdf.units + unit] = floatDot(rowOf(std::span(timeWeights), unit, svdf.unitMemory),
                                                      rowOf(remembered, unit, svdf.unitMemory)) +
                                             (bias.empty() ? 0 : bias[unit]);
        }
    });
    activate(routines, fusedActivation(node.options()), out);
    node.setVariable(kState, std::move(state));
}

/// Like the stock runtime, it does not apply the activation. An int8 memory exists only in TFLite Micro.
template <class Memory>
Eval integerSvdf(const Node& node, const Svdf& svdf, const RecurrentRoutines& routines)
{
    const Quantization& output = node.outputInfo(0).quantization;
    IntegerWeights featureWeights = IntegerWeights::of(node, kFeatureWeights, {svdf.filters, svdf.depth},
                                                       node.inputInfo(0).quantization, scaleOf(node, kState));
    const Requantizer requantize{Multiplier::of(scaleOf(node, kState) * scaleOf(node, kTimeWeights) / output.scale()),
                                 output.zeroPoint(), INT8_MIN, INT8_MAX};
    // The stock runtime ignores the zero point of a 16-bit memory. Micro adds it after clamping, so the sum can wrap.
    const int32_t zeroPoint = sizeof(Memory) == 1 ? node.inputInfo(kState).quantization.zeroPoint() : 0;
    return [=, &routines, shape = svdf.pass.shapeWithDepth(svdf.units)](Node& now) mutable {
        featureWeights.values = now.in<int8_t>(kFeatureWeights);
        const std::span<const int32_t> bias = optionalVector<int32_t>(now, kBias, svdf.units);
        Tensor state = copyOfState(now, kState, kDataTypeOf<Memory>, svdf.pass.batches(), svdf.filters * svdf.memory);
        const std::span<const Memory> timeWeights = now.in<Memory>(kTimeWeights);
        const std::span<int8_t> out = now.out<int8_t>(0, shape);
        for (int64_t batch = 0; batch < svdf.pass.batches(); ++batch) {
            now.pollCancel();
            const std::span<Memory> remembered =
                rowOf(state.mutableValues<Memory>(), batch, svdf.filters * svdf.memory);
            const auto features = featureWeights.products(routines, rowOf(now.in<int8_t>(0), batch, svdf.depth));
            svdf.remember(remembered, [&](int64_t filter) {
                return static_cast<Memory>(saturate<Memory>(features[filter]) + zeroPoint);
            });
            for (int64_t unit = 0; unit < svdf.units; ++unit) {
                const int32_t sum = integerDot(rowOf(timeWeights, unit, svdf.unitMemory),
                                               rowOf(remembered, unit, svdf.unitMemory), zeroPoint);
                out[batch * svdf.units + unit] = static_cast<int8_t>(requantize(sum + (bias.empty() ? 0 : bias[unit])));
            }
        }
        now.setVariable(kState, std::move(state));
    };
}

Eval referenceSvdf(Node& node)
{
    return prepareSvdf(node, referenceRoutines());
}

} // namespace

Eval prepareSvdf(const Node& node, const RecurrentRoutines& routines)
{
    const Svdf svdf(node);
    if (node.input(0).type() == DataType::Float32) {
        return [svdf, &routines](Node& now) { floatSvdf(now, svdf, routines); };
    }
    return (node.input(kTimeWeights).type() == DataType::Int16 ? integerSvdf<int16_t> : integerSvdf<int8_t>)(node, svdf,
                                                                                                             routines);
}

void addSvdf(Registry& registry)
{
    registry.add(Op::Svdf, {5, 1},
                 {{{F32, F32, F32}, F32, referenceSvdf},
                  {{F32, I8 | U8, I8 | U8}, F32, referenceSvdf},
                  {{I8, I8, I16}, I8, referenceSvdf},
                  {{I8, I8, I8}, I8, referenceSvdf}});
}

} // namespace tensorstep::kernels
