#include "core/base/complex_types.h"
#include "core/kernels/support/elementwise.h"
#include "core/kernels/support/quantized_unary.h"
#include "core/kernels/support/truncate.h"
#include "core/runtime/real_values.h"

#include <cmath>

namespace tensorstep::kernels {
namespace {

/// The output's quantization for each channel, or just one.
std::vector<Affine> outputChannels(const Node& node)
{
    const TensorInfo& info = node.outputInfo(0);
    const Quantization& quantization = info.quantization;
    if (!quantization.isPerChannel()) {
        return {Affine::ofOutput(node)};
    }
    const Shape& shape = node.input(0).shape();
    const int axis = quantization.axis;
    node.requireOutput(axis >= 0 && axis < shape.rank() && shape[axis] == std::ssize(quantization.scales), 0,
                       "has {} scales along axis {}, which does not fit shape {}", quantization.scales.size(), axis,
                       shape);
    std::vector<Affine> channels(quantization.scales.size(), Affine::of(info));
    for (size_t i = 0; i < channels.size(); ++i) {
        const float scale = quantization.scales[i];
        node.requireOutput(std::isfinite(scale) && scale > 0, 0,
                           "has the scale {} for channel {}, expected a finite positive number", scale, i);
        channels[i].scale = scale;
        channels[i].zeroPoint = static_cast<int32_t>(quantization.zeroPoints[i]);
    }
    return channels;
}

/// Calls `store(index, storedValue)` for each element of input 0.
template <class Store>
void quantizeEach(const Node& node, const Store& store)
{
    const std::vector<Affine> channels = outputChannels(node);
    const std::span<const float> in = node.in<float>(0);
    const Shape& shape = node.input(0).shape();
    const int64_t run = shape.count(channels.size() > 1 ? node.outputInfo(0).quantization.axis + 1 : 0, shape.rank());
    const int64_t vectorized = vectorizedCount(node);
    for (int64_t first = 0; first < std::ssize(in); first += run) {
        const Affine& channel = channels[first / run % channels.size()];
        for (int64_t i = first; i < first + run; ++i) {
            store(i, i < vectorized ? channel.storedAt(std::nearbyint(in[i] * (1 / channel.scale)))
                                    : channel.stored(in[i]));
        }
    }
}

template <class T>
void quantize(Node& node)
{
    const std::span<T> out = node.out<T>(0, node.input(0).shape());
    quantizeEach(node, [&](int64_t index, int32_t stored) { out[index] = static_cast<T>(stored); });
}

void quantizePacked(Node& node)
{
    Tensor& out = node.allocateOutput(0, node.input(0).shape());
    quantizeEach(node, [&](int64_t index, int32_t stored) { setInteger(out, index, stored); });
}

Eval requantize(Node& node)
{
    return mapStored(node, vectorizedCount(node), Rescale::ofQuantize(node, true), Rescale::ofQuantize(node, false));
}

/// Input 0 as float32.
Tensor realValues(const Node& node)
{
    const Tensor& stored = node.input(0);
    if (stored.type() == DataType::Float16) {
        Tensor real = Tensor::uninitialized(DataType::Float32, stored.shape());
        std::ranges::copy(stored.values<Float16>(), real.mutableValues<float>().begin());
        return real;
    }
    if (isFloat(stored.type())) {
        return converted(stored, DataType::Float32);
    }
    const TensorInfo& info = node.inputInfo(0);
    const Quantization& quantization = info.quantization;
    if (quantization.scales.size() == 1 && quantization.scale() == 0) {
        return Tensor::zeros(DataType::Float32, stored.shape());
    }
    const TensorId id{node.id().subgraph, node.inputIndices()[0]};
    const RealMapping mapping = node.model() != nullptr && node.model()->contains(id)
                                    ? RealMapping(*node.model(), id, stored.shape())
                                    : RealMapping(info, stored.shape());
    node.requireInput(mapping.isQuantized() || !quantization.isPerChannel(), 0,
                      "has {} scales along axis {}, which does not fit shape {}", quantization.scales.size(),
                      quantization.axis, stored.shape());
    node.requireInput(mapping.isQuantized(), 0, "has no usable quantization scales");
    return mapping.dequantize(stored);
}

void dequantize(Node& node)
{
    node.setOutput(0, realValues(node));
}

/// Gives the error of each quantized value against its float original, and may be told to fail when one is too large.
void numericVerify(Node& node)
{
    const Options options = decodeFlexBufferMap(node.customOptions()).value_or(Options());
    const float tolerance = options.real("tolerance");
    const bool enforces = options.flag("log_if_failed") && tolerance >= 0.1;
    const float allowed = tolerance * node.inputInfo(0).quantization.scale();

    const Tensor real = realValues(node);
    const std::span<const float> actual = real.values<float>();
    const std::span<const float> expected = node.in<float>(1);
    node.requireInput(expected.size() == actual.size(), 1, "has {} elements, expected {}", expected.size(),
                      actual.size());
    const std::span<float> errors = node.out<float>(0, real.shape());
    for (int64_t i = 0; i < real.count(); ++i) {
        errors[i] = actual[i] - expected[i];
        const bool tooFar = enforces && std::fabs(errors[i]) > allowed;
        node.requireElement(!tooFar, 0, i, "stands for {}, which is more than {} from the float value {}", actual[i],
                            allowed, expected[i]);
    }
}

/// Rounds to 2^bits levels between min and max, after moving both so that 0 is one of the levels.
void fakeQuant(Node& node)
{
    const Options& options = node.options();
    const float min = options.real("min");
    const float max = options.real("max");
    const int64_t bits = options.integer("num_bits");
    require(!options.flag("narrow_range"), "it sets narrow_range, which is only for weights during conversion");
    require(bits >= 1 && bits <= 16, "its num_bits is {}, expected 1 to 16", bits);
    require(min < max, "its min {} is not below its max {}", min, max);

    const auto lastLevel = static_cast<float>((1 << bits) - 1);
    const float step = (max - min) / lastLevel;
    const float zeroLevel = std::round(Bounds<float>{0, lastLevel}(-min / step));
    const float lowest = -zeroLevel * step;
    const float highest = (lastLevel - zeroLevel) * step;
    mapUnary<float, float>(node, [=](float x) {
        return std::round((std::min(highest, std::max(lowest, x)) - lowest) * (1 / step)) * step + lowest;
    });
}

/// Truncates. Out of range, the stock runtime saturates for some pairs of types and leaves the rest to the processor.
int64_t castToInteger(double value, DataType from, DataType to)
{
    constexpr Types kSaturating = U8 | I16 | I32 | I4 | U4 | I2;
    if (from != DataType::Float32 || !kSaturating.contains(to)) {
        return (I64 | U32).contains(to) ? truncateTo<int64_t>(value) : truncateTo<int32_t>(value);
    }
    const auto [min, max] = rangeOf(to);
    if (std::isnan(value)) {
        return (U8 | I16).contains(to) ? 0 : max;
    }
    return static_cast<int64_t>(std::clamp(value, static_cast<double>(min), static_cast<double>(max)));
}

/// Integers keep their low bits, and complex numbers their real part. Quantization plays no role.
void cast(Node& node)
{
    const Tensor& in = node.input(0);
    const DataType type = node.outputInfo(0).type;
    if (in.type() == type) {
        return node.setOutput(0, in);
    }
    Tensor& out = node.allocateOutput(0, in.shape());
    const bool toInteger = isInteger(type);
    const bool fromInteger = isInteger(in.type());
    for (int64_t i = 0; i < in.count(); ++i) {
        if (fromInteger && toInteger) {
            setInteger(out, i, integerAt(in, i));
        } else if (fromInteger && type != DataType::Float64) {
            // Not by way of a double, which would round a large int64 twice.
            setNumber(out, i, static_cast<float>(integerAt(in, i)));
        } else {
            const double value = in.type() == DataType::Complex64 ? in.values<Complex64>()[i].real() : numberAt(in, i);
            toInteger ? setInteger(out, i, castToInteger(value, in.type(), type)) : setNumber(out, i, value);
        }
    }
}

} // namespace

void addConversions(Registry& registry)
{
    registry.add(Op::Quantize, {1, 1},
                 {{{F32}, I8, quantize<int8_t>},
                  {{F32}, U8, quantize<uint8_t>},
                  {{F32}, I16, quantize<int16_t>},
                  {{F32}, I4 | U4, quantizePacked},
                  {{I8 | U8}, I8 | U8 | I16, requantize},
                  {{I16}, I8 | I16 | I32, requantize},
                  {{I32}, I8 | I16, requantize}});
    registry.add(Op::Dequantize, {1, 1},
                 {{{I8 | U8 | I16 | I4 | U4 | I2}, F32, dequantize}, {{F16 | F8}, F32, dequantize}});
    registry.add(Op::FakeQuant, {1, 1}, {unary(F32, fakeQuant)});
    registry.addCustom("NumericVerify", {2, 1}, {{{I8 | U8 | I16 | F16, F32}, F32, numericVerify}});

    constexpr Types kWhole = F32 | F64 | F16 | BF16 | F8 | I8 | I16 | I32 | I64 | U8 | U16 | U32 | Bool | C64;
    constexpr Types kPacked = I4 | U4 | I2;
    registry.add(Op::Cast, {1, 1}, {{{kWhole}, kWhole, cast}, {{kPacked}, F32 | F8, cast}, {{F32}, kPacked, cast}});
}

} // namespace tensorstep::kernels
