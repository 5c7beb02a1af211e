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

    /// Drops a filter's oldest feature.
    template <class T>
    void remember(std::span<T> batchState, int64_t filter, T feature) const
    {
        const std::span<T> features = rowOf(batchState, filter, memory);
        *std::shift_left(features.begin(), features.end(), 1) = feature;
    }

    Pass pass;
    int64_t depth;
    int64_t filters;
    int64_t memory = 0;
    int64_t units = 0;
    int64_t unitMemory = 0;
};

void floatSvdf(Node& node, const RecurrentRoutines& routines)
{
    const Svdf svdf(node);
    const FloatWeights featureWeights(node, kFeatureWeights, svdf.filters, svdf.depth);
    const std::vector<float> timeWeights = realWeights(node, kTimeWeights);
    const std::span<const float> bias = optionalVector<float>(node, kBias, svdf.units);
    Tensor state = copyOfState(node, kState, DataType::Float32, svdf.pass.batches(), svdf.filters * svdf.memory);
    const std::span<float> out = node.out<float>(0, svdf.pass.shapeWithDepth(svdf.units));
    svdf.pass.forEachRow(node, [&](int64_t batch, int64_t) {
        const std::span<float> remembered = rowOf(state.mutableValues<float>(), batch, svdf.filters * svdf.memory);
        std::vector<float> features(svdf.filters);
        featureWeights.addProduct(routines, rowOf(node.in<float>(0), batch, svdf.depth), features);
        for (int64_t filter = 0; filter < svdf.filters; ++filter) {
            svdf.remember(remembered, filter, features[filter]);
        }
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
void integerSvdf(Node& node, const RecurrentRoutines& routines)
{
    const Svdf svdf(node);
    const Quantization& output = node.outputInfo(0).quantization;
    const IntegerWeights featureWeights = IntegerWeights::of(node, kFeatureWeights, {svdf.filters, svdf.depth},
                                                             node.inputInfo(0).quantization, scaleOf(node, kState));
    const Requantizer requantize{Multiplier::of(scaleOf(node, kState) * scaleOf(node, kTimeWeights) / output.scale()),
                                 output.zeroPoint(), INT8_MIN, INT8_MAX};
    const std::span<const int32_t> bias = optionalVector<int32_t>(node, kBias, svdf.units);
    // The stock runtime ignores the zero point of a 16-bit memory. Micro adds it after clamping, so the sum can wrap.
    const int32_t zeroPoint = sizeof(Memory) == 1 ? node.inputInfo(kState).quantization.zeroPoint() : 0;
    Tensor state = copyOfState(node, kState, kDataTypeOf<Memory>, svdf.pass.batches(), svdf.filters * svdf.memory);
    const std::span<const Memory> timeWeights = node.in<Memory>(kTimeWeights);
    const std::span<int8_t> out = node.out<int8_t>(0, svdf.pass.shapeWithDepth(svdf.units));
    svdf.pass.forEachRow(node, [&](int64_t batch, int64_t) {
        const std::span<Memory> remembered = rowOf(state.mutableValues<Memory>(), batch, svdf.filters * svdf.memory);
        const auto features = featureWeights.products(routines, rowOf(node.in<int8_t>(0), batch, svdf.depth));
        for (int64_t filter = 0; filter < svdf.filters; ++filter) {
            svdf.remember(remembered, filter, static_cast<Memory>(saturate<Memory>(features[filter]) + zeroPoint));
        }
        for (int64_t unit = 0; unit < svdf.units; ++unit) {
            const int32_t sum = integerDot(rowOf(timeWeights, unit, svdf.unitMemory),
                                           rowOf(remembered, unit, svdf.unitMemory), zeroPoint);
            out[batch * svdf.units + unit] = static_cast<int8_t>(requantize(sum + (bias.empty() ? 0 : bias[unit])));
        }
    });
    node.setVariable(kState, std::move(state));
}

void referenceSvdf(Node& node)
{
    runSvdf(node, referenceRoutines());
}

} // namespace

void runSvdf(Node& node, const RecurrentRoutines& routines)
{
    if (node.input(0).type() == DataType::Float32) {
        floatSvdf(node, routines);
    } else if (node.input(kTimeWeights).type() == DataType::Int16) {
        integerSvdf<int16_t>(node, routines);
    } else {
        integerSvdf<int8_t>(node, routines);
    }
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
