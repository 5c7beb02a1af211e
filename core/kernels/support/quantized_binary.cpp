#include "core/kernels/support/quantized_binary.h"

#include "core/kernels/support/fixed_point.h"
#include "core/runtime/node.h"

#include <bit>
#include <cmath>

// Where a factor is computed in float rather than double, the stock runtime does so too, and the last bits matter.

namespace tensorstep::kernels {
namespace {

bool isInt16(const Affine& operand)
{
    return operand.range.min == std::numeric_limits<int16_t>::min();
}

/// Twice the larger input scale, so that a sum cannot overflow.
double sharedScale(const BinaryOperands& operands)
{
    return 2 * std::max(operands.left.scale, operands.right.scale);
}

Alignment aligned(const Affine& input, int headroom, double scale)
{
    return {input, headroom, Multiplier::of(input.scale / scale)};
}

/// XNNPACK weighs each input by its scale over the output's, as a whole number in which the larger has 21 bits, and
/// rounds only the sum. Nothing for ratios that it refuses.
std::optional<QuantizedAdd> weightedSum(const BinaryOperands& operands, int sign)
{
    constexpr int kWeightBits = 20;
    constexpr int kHeadroom = 22;
    const auto& [left, right, output] = operands;
    const float largest = std::max(left.scale, right.scale) / output.scale;
    if (isInt16(left) || !(largest >= 0x1p-10F && largest < 0x1p8F)) {
        return std::nullopt;
    }
    const int places = kWeightBits - std::ilogb(largest);
    const auto weighted = [&](const Affine& input) {
        const auto weight = static_cast<int32_t>(std::lrint(std::ldexp(input.scale / output.scale, places)));
        return Alignment{input, kHeadroom, Multiplier::ofFraction(weight, kHeadroom)};
    };
    return QuantizedAdd{weighted(left),
                        weighted(right),
                        sign,
                        {Multiplier::ofFraction(1, places), output.zeroPoint, output.range.min, output.range.max}};
}

/// `a × b / c`. TFLite Micro takes more of these in double than LiteRT does.
double factorOf(float a, float b, const Affine& output)
{
    return output.numerics == Numerics::Tflm ? double{a} * b / output.scale : a * b / output.scale;
}

/// Divides by 2^`places` with a single rounding, ties away from zero. The mantissa of a half undoes the headroom.
Alignment shiftedDown(const Affine& input, int places)
{
    return {input, 1, {1 << 30, -std::min(places, 31)}};
}

/// What the stock runtime's rounding shift gives when `places` is outside [0, 31]: the processor takes it modulo 32,
/// and the rounding then adds one to everything that is not negative.
int32_t overshootingShiftRight(int32_t x, int places)
{
    const int wrapped = places & 31;
    return (places & 32) == 0 ? roundingShiftRight(x, wrapped) : saturate<int32_t>(int64_t{x >> wrapped} + (x >= 0));
}

} // namespace

BinaryOperands BinaryOperands::of(const Node& node)
{
    return {Affine::ofInput(node, 0), Affine::ofInput(node, 1),
            Affine::ofOutput(node).within(activationBounds<float>(fusedActivation(node.options())))};
}

QuantizedAdd QuantizedAdd::of(const BinaryOperands& operands, int sign)
{
    const Numerics numerics = operands.output.numerics;
    if (const std::optional<QuantizedAdd> rule =
            numerics == Numerics::Xnnpack ? weightedSum(operands, sign) : std::nullopt) {
        return *rule;
    }
    const int headroom = isInt16(operands.left) ? 15 : 20;
    const double scale = sharedScale(operands);
    if (numerics == Numerics::Tflm && sign < 0) {
        const auto shared = static_cast<float>(scale);
        return {{operands.left, headroom, Multiplier::of(operands.left.scale / shared)},
                {operands.right, headroom, Multiplier::of(operands.right.scale / shared)},
                sign,
                operands.output.requantizer(shared / std::ldexp(operands.output.scale, headroom))};
    }
    return {aligned(operands.left, headroom, scale), aligned(operands.right, headroom, scale), sign,
            operands.output.requantizer(scale / std::ldexp(operands.output.scale, headroom))};
}

QuantizedAdd QuantizedAdd::of(const BinaryOperands& operands, int sign, const Options& options)
{
    const std::optional<int> left = operands.left.scaleExponent();
    const std::optional<int> right = operands.right.scaleExponent();
    const std::optional<int> output = operands.output.scaleExponent();
    const bool shifts = options.flag("pot_scale_int16") && operands.output.numerics != Numerics::Tflm;
    if (!isInt16(operands.left) || !shifts || !left || !right || !output) {
        return of(operands, sign);
    }
    require(std::max(*left, *right) == *output,
            "its scales are 2^{} and 2^{} → 2^{}, but with pot_scale_int16 the output needs the larger input scale",
            *left, *right, *output);
    return {shiftedDown(operands.left, *output - *left), shiftedDown(operands.right, *output - *right), sign,
            operands.output.requantizer(1)};
}

QuantizedSquaredDifference QuantizedSquaredDifference::of(const BinaryOperands& operands)
{
    constexpr int kHeadroom = 7;
    const double scale = sharedScale(operands);
    return {aligned(operands.left, kHeadroom, scale), aligned(operands.right, kHeadroom, scale),
            operands.output.requantizer(scale * scale / std::ldexp(operands.output.scale, 2 * kHeadroom))};
}

QuantizedMul QuantizedMul::of(const BinaryOperands& operands)
{
    const auto& [left, right, output] = operands;
    const double factor = factorOf(left.scale, right.scale, output);
    if (output.numerics == Numerics::Optimized && !isInt16(left) && Multiplier::of(factor).shift > 31) {
        // A vector shift past the width leaves nothing.
        return {left, right, output.requantizer(0)};
    }
    return {left, right,
            output.numerics == Numerics::Xnnpack ? output.floatRequantizer(static_cast<float>(factor))
                                                 : output.requantizer(factor)};
}

QuantizedMul QuantizedMul::narrowing(const BinaryOperands& operands)
{
    const auto& [left, right, output] = operands;
    // Not normalized: the product is rounded to 15 bits, and then again by 8.
    return {left, right, {{1 << 16, -8}, output.zeroPoint, output.range.min, output.range.max}};
}

QuantizedDiv QuantizedDiv::of(const BinaryOperands& operands)
{
    const auto& [left, right, output] = operands;
    return {left, right, output.requantizer(left.scale / (right.scale * output.scale))};
}

int32_t QuantizedDiv::operator()(int32_t a, int32_t b) const
{
    const int64_t divisor = right.centred(b);
    const auto dividend = static_cast<int32_t>(int64_t{left.centred(a)} * (divisor < 0 ? -1 : 1));
    const Multiplier inverse = fixed::reciprocal(std::abs(divisor), 31);
    const int headroom = std::countl_zero(static_cast<uint32_t>(dividend < 0 ? ~dividend : dividend)) - 1;
    const int32_t quotient = fixed::product(dividend << headroom, inverse.mantissa);
    const int32_t scaled = fixed::product(quotient, output.multiplier.mantissa);
    const int places = headroom - inverse.shift - output.multiplier.shift;
    const bool isUInt8 = left.range.min == 0;
    return output.finish(isUInt8 ? overshootingShiftRight(scaled, places)
                                 : fixed::timesPowerOfTwo(scaled, -std::clamp(places, -31, 62)));
}

QuantizedPrelu QuantizedPrelu::of(const BinaryOperands& operands)
{
    const auto& [input, slope, output] = operands;
    return {input, slope, output.requantizer(factorOf(input.scale, 1, output)),
            output.requantizer(factorOf(input.scale, slope.scale, output))};
}

int32_t Comparable::operator()(int32_t stored) const
{
    return overshootingShiftRight(fixed::product(input.centred(stored) << 8, scale.mantissa), -scale.shift);
}

} // namespace tensorstep::kernels
