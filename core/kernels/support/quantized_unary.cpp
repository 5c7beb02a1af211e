#include "core/kernels/support/quantized_unary.h"

#include "core/kernels/support/fixed_point.h"
#include "core/kernels/support/truncate.h"
#include "core/runtime/node.h"

#include <cmath>

// Where a factor is computed in float rather than double, the stock runtime does so too, and the last bits matter.

namespace tensorstep::kernels {
namespace {

QuantizedHardSwish::Factor shortFactor(float real)
{
    const Multiplier full = Multiplier::of(real);
    return {saturate<int16_t>((int64_t{full.mantissa} + (1 << 15)) >> 16), full.shift};
}

/// XNNPACK's rescaling of 8-bit values keeps only eight fraction bits of the factor.
Requantizer inWholeParts(const Affine& output, float factor)
{
    constexpr int kBits = 8;
    constexpr float kMost = 1 << 15;
    const auto parts = static_cast<int32_t>(std::lrint(std::fmin(std::fmax(std::ldexp(factor, kBits), -kMost), kMost)));
    return {Multiplier::ofFraction(parts, kBits, kBits), output.zeroPoint, output.range.min, output.range.max};
}

constexpr int kSigmoid8IntegerBits = 4;

/// The logistic curve in units of 2^-16, every 1/24 from 0. Each knot is moved by half of what the straight line
/// to the next one misses in the middle.
const std::array<int32_t, 256>& logisticKnots()
{
    static const auto kKnots = [] {
        const auto curve = [](double knot) { return 65536 / (1 + std::exp(-knot / 24)); };
        std::array<int32_t, 256> knots{};
        for (int i = 0; i < 255; ++i) {
            const double miss = curve(i + 0.5) - (curve(i) + curve(i + 1)) / 2;
            knots[i] = static_cast<int32_t>(std::round(curve(i) + miss / 2));
        }
        knots.back() = 65535;
        return knots;
    }();
    return kKnots;
}

/// The curve at `position / 2^bits` knots, in units of 2^-(16 + bits); nothing from the last knot on.
std::optional<int32_t> logisticAt(int64_t position, int bits)
{
    const std::array<int32_t, 256>& knots = logisticKnots();
    const int64_t knot = position >> bits;
    if (knot >= std::ssize(knots) - 1) {
        return std::nullopt;
    }
    const auto past = static_cast<int32_t>(position - (knot << bits));
    return (knots[knot] << bits) + past * (knots[knot + 1] - knots[knot]);
}

/// Scales from 2^-12 to 2^`largestExactExponent` that are nearly a power of two count as exactly that.
Sigmoid16 sigmoidFor(const Affine& input, int largestExactExponent)
{
    const std::optional<int> exponent = input.scaleExponent();
    if (exponent && *exponent >= -12 && *exponent <= largestExactExponent) {
        return {3 << (*exponent + 12), 0, true};
    }
    const double factor = input.scale * 4096.0 * 3;
    int shift = 0;
    while (std::ldexp(factor, shift + 1) <= 32767 && shift < 31) {
        ++shift;
    }
    return {static_cast<int32_t>(std::min(std::ldexp(factor, shift), 0x1p30)), shift};
}

int64_t positionOf(const Sigmoid16& sigmoid, int32_t stored)
{
    return (int64_t{stored} * sigmoid.multiplier + (int64_t{1} << sigmoid.shift >> 1)) >> sigmoid.shift;
}

} // namespace

int64_t vectorizedCount(const Node& node)
{
    if (node.numerics() != Numerics::Optimized) {
        return 0;
    }
    const Tensor& input = node.input(0);
    const TensorInfo& output = node.outputInfo(0);
    const Op op = node.code().op;
    if (op == Op::LeakyRelu || ((op == Op::Add || op == Op::Sub) && input.shape() == node.input(1).shape())) {
        return input.type() == DataType::Int16 ? inWholeVectors(input.count(), 16) : 0;
    }
    if (op != Op::Quantize || output.quantization.isPerChannel() || bitsOf(output.type) < 8) {
        return 0;
    }
    if (input.type() == DataType::Float32) {
        return inWholeVectors(input.count(), 8);
    }
    return bitsOf(input.type()) == 8 && bitsOf(output.type) == 8 ? inWholeVectors(input.count(), 16) : 0;
}

Rescale Rescale::ofQuantize(const Node& node, bool vectorized)
{
    const Affine input = Affine::ofInput(node);
    const Affine output = Affine::ofOutput(node);
    if (node.numerics() == Numerics::Xnnpack) {
        return {input, inWholeParts(output, input.scale / output.scale)};
    }
    const Rounding rounding = vectorized ? Rounding::TwiceUpward : Rounding::Twice;
    return {input, output.requantizer(double{input.scale} / output.scale).with(rounding)};
}

Rescale Rescale::ofRelu(const Node& node)
{
    const Bounds<float> bounds = reluBounds(node.code().op);
    const Affine input = Affine::ofInput(node);
    const Affine output = Affine::ofOutput(node);
    if (node.numerics() == Numerics::Tflm && node.code().op == Op::Relu6) {
        // It clamps the stored value in the input's scale, and never looks at the output's.
        const Affine cut{
            .zeroPoint = input.zeroPoint,
            .range = {input.zeroPoint, input.storedAt(std::min(std::round(bounds.max / input.scale), 0x1p30F))}};
        return {input, cut.requantizer(1)};
    }
    return {input, output.within(bounds).requantizer(input.scale / output.scale)};
}

TwoSlopes TwoSlopes::of(const Node& node, bool vectorized)
{
    const Affine input = Affine::ofInput(node);
    const Affine output = Affine::ofOutput(node);
    const float alpha = node.options().real("alpha");
    if (output.numerics == Numerics::Xnnpack) {
        const float ratio = input.scale / output.scale;
        return {input, inWholeParts(output, ratio), inWholeParts(output, ratio * alpha)};
    }
    const Rounding rounding = vectorized ? Rounding::CutThenUpward : Rounding::Twice;
    return {input, output.requantizer(input.scale / output.scale).with(rounding),
            output.requantizer(input.scale * alpha / output.scale).with(rounding)};
}

QuantizedHardSwish QuantizedHardSwish::of(const Affine& input, const Affine& output)
{
    const float fineScale = input.scale / 128;
    const Factor toOutput = shortFactor(fineScale / output.scale);
    require(toOutput.shift <= 0, "its input scale {} is 128 times its output scale {} or more", input.scale,
            output.scale);
    return {input, output, toOutput, shortFactor(fineScale / (3.0F / 32768))};
}

int32_t QuantizedHardSwish::operator()(int32_t stored) const
{
    const auto fine = static_cast<int16_t>(input.centred(stored) << 7);
    // The last doubling comes after the product, so that saturating early cannot change the result.
    const int16_t raised = fixed::timesPowerOfTwo(fine, std::max(toGate.shift - 1, 0));
    const int16_t signedGate =
        fixed::timesPowerOfTwo(fixed::product(raised, toGate.mantissa), std::min(toGate.shift, 1));
    const int32_t gate = (signedGate + (1 << 15)) >> 1;
    // Truncating here offsets the bias of the two roundings before.
    const int32_t gated = gate * fixed::product(fine, toOutput.mantissa) / (1 << 15);
    return output.range(static_cast<int16_t>(int64_t{roundingShiftRight(gated, -toOutput.shift)} + output.zeroPoint));
}

QuantizedRsqrt QuantizedRsqrt::of(const Affine& input, const Affine& output)
{
    return {input, output.requantizer(1.0 / (std::sqrt(input.scale) * output.scale))};
}

int32_t QuantizedRsqrt::operator()(int32_t stored) const
{
    constexpr int kFractionBits = 20;
    const int32_t x = input.centred(stored);
    if (x <= 0) {
        return output.max;
    }
    const Multiplier root = fixed::inverseSquareRoot(x);
    const int32_t fraction = Multiplier{root.mantissa, root.shift + kFractionBits}.apply(1);
    return output.finish(
        Multiplier{output.multiplier.mantissa, output.multiplier.shift - kFractionBits}.apply(fraction));
}

Sigmoid16 Sigmoid16::forLogistic(const Affine& input)
{
    return sigmoidFor(input, -12);
}

Sigmoid16 Sigmoid16::forTanh(const Affine& input)
{
    return sigmoidFor(input, -11);
}

int32_t Sigmoid16::logistic(int32_t stored) const
{
    const int64_t position = positionOf(*this, stored);
    const int32_t upperHalf = (logisticAt(std::abs(position), 9).value_or(32767 << 10) + 512) >> 10;
    return position >= 0 ? upperHalf : 32768 - upperHalf;
}

// tanh x = 2 logistic(2x) − 1
int32_t Sigmoid16::tanh(int32_t stored) const
{
    const int64_t position = positionOf(*this, stored);
    const int32_t magnitude = ((logisticAt(std::abs(position), 8).value_or(65535 << 8) + 128) >> 8) - 32768;
    return position >= 0 ? magnitude : -magnitude;
}

FixedSigmoid8 FixedSigmoid8::of(const Affine& input)
{
    constexpr int kPoint = 31 - kSigmoid8IntegerBits;
    constexpr int64_t kLargest = ((int64_t{1} << kSigmoid8IntegerBits) - 1) << kPoint;
    const Multiplier toFixed = Multiplier::of(std::ldexp(double{input.scale}, kPoint));
    return {input, toFixed, kLargest >> std::clamp(toFixed.shift, 0, 62)};
}

int32_t FixedSigmoid8::logistic(int32_t stored) const
{
    const int32_t x = input.centred(stored);
    if (std::abs(int64_t{x}) >= radius) {
        return x > 0 ? INT8_MAX : INT8_MIN;
    }
    return saturate<int8_t>(roundingShiftRight(fixed::logistic(toFixed.apply(x), kSigmoid8IntegerBits), 31 - 8) +
                            INT8_MIN);
}

int32_t FixedSigmoid8::tanh(int32_t stored) const
{
    const int32_t x = input.centred(stored);
    if (std::abs(int64_t{x}) >= radius) {
        return x > 0 ? INT8_MAX : INT8_MIN;
    }
    return saturate<int8_t>(roundingShiftRight(fixed::tanh(toFixed.apply(x), kSigmoid8IntegerBits), 31 - 7));
}

int32_t ThroughFloat::operator()(int32_t stored) const
{
    if (output.numerics == Numerics::Xnnpack) {
        // The zero point is added before rounding, in one fused step. NaN gives the stored value 0.
        const float place =
            std::fma(function(input.real(stored)), 1 / output.scale, static_cast<float>(output.zeroPoint));
        return std::isnan(place) ? 0
                                 : output.range(static_cast<int32_t>(std::round(std::clamp(place, -0x1p30F, 0x1p30F))));
    }
    const float steps = std::round(function(input.real(stored)) * (1 / output.scale));
    return output.range(truncateTo<int32_t>(steps + static_cast<float>(output.zeroPoint)));
}

InterpolatedTable::InterpolatedTable(const Affine& input, float outputSpan, const std::function<float(float)>& function)
{
    fit(input.scale, input.zeroPoint, outputSpan, function);
}

InterpolatedTable::InterpolatedTable(double inputScale, int32_t inputZeroPoint,
                                     const std::function<double(double)>& function)
{
    fit(inputScale, inputZeroPoint, 2.0, function);
}

/// Each knot is moved by half of what its segment misses in the middle.
template <class Real>
void InterpolatedTable::fit(Real inputScale, int32_t inputZeroPoint, Real outputSpan,
                            const std::function<Real(Real)>& function)
{
    const Real first = inputScale * static_cast<Real>(-32768 - int64_t{inputZeroPoint});
    const Real last = inputScale * static_cast<Real>(32767 - int64_t{inputZeroPoint});
    const Real width = (last - first) / kSegments;
    const Real stepsPerUnit = 65536 / outputSpan;
    const auto stepsAt = [&](Real x) { return function(x) * stepsPerUnit; };
    const auto knot = [](Real steps) {
        return static_cast<int16_t>(truncateTo<int32_t>(Bounds<Real>{-32768, 32767}(steps)));
    };
    // TensorFlow 2.19.1 rounds each product and sum here only once, which moves a knot now and then.
    const auto startOf = [&](int segment) { return std::fma(static_cast<Real>(segment), width, first); };
    for (int i = 0; i < kSegments; ++i) {
        const Real start = startOf(i);
        const Real height = std::round(stepsAt(start));
        const Real chord = std::round(std::fma(function(startOf(i + 1)), stepsPerUnit, height) / 2);
        knots_[i] = knot(height - std::round((chord - std::round(stepsAt(start + width / 2))) / 2));
    }
    knots_.back() = knot(std::round(stepsAt(last)));
}

} // namespace tensorstep::kernels
