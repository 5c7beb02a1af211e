#include "core/kernels/support/quantized_softmax.h"

#include "core/kernels/support/fixed_point.h"

#include <bit>
#include <cmath>

namespace tensorstep::kernels {
namespace {

void requireBeta(float beta)
{
    require(beta >= 0 && std::isfinite(beta), "its beta is {}, expected a finite number that is not negative", beta);
}

} // namespace

Softmax8::Softmax8(const Affine& input, float beta)
{
    requireBeta(beta);
    constexpr int kPoint = 31 - kExponentIntegerBits;
    toExponent_ = Multiplier::of(std::min(std::ldexp(double{beta} * input.scale, kPoint), 0x1p31 - 1));
    widestGap_ = static_cast<int>((int64_t{31} << kPoint) >> std::max(toExponent_.shift, 0));
    for (int gap = 0; gap < std::ssize(weights_) && gap <= widestGap_; ++gap) {
        weights_[gap] = fixed::expOfNegative(toExponent_.apply(-gap), kExponentIntegerBits);
    }
}

Multiplier Softmax8::normalizer(int64_t total, int outputBits)
{
    const Multiplier inverse = fixed::reciprocal(total, kTotalIntegerBits);
    return {inverse.mantissa, std::max(inverse.shift + outputBits - 31, -62)};
}

Softmax8::LogTotal Softmax8::logTotal(int64_t total) const
{
    // A total past 32 bits, where the stock runtime overflows, gives up its lowest bits for more integer bits.
    const int excess = std::max(static_cast<int>(std::bit_width(static_cast<uint64_t>(total))) - 31, 0);
    const int32_t value =
        fixed::logarithm(static_cast<int32_t>(total >> excess), kTotalIntegerBits + excess, kExponentIntegerBits);
    if (toExponent_.shift <= 0) {
        return {value, std::numeric_limits<int>::max()};
    }
    const Multiplier toGap = Multiplier::of(std::ldexp(1.0, 31 - toExponent_.shift) / toExponent_.mantissa);
    const int64_t lowestGap = -int64_t{toGap.apply(value + std::numeric_limits<int32_t>::min())};
    return {value, static_cast<int>(std::min<int64_t>(widestGap_ + 1, lowestGap))};
}

int32_t Softmax8::logProbability(int gap, LogTotal total) const
{
    constexpr int kLowest = -255;
    if (gap >= total.firstLostGap) {
        return kLowest;
    }
    const int32_t logarithm = saturate<int32_t>(int64_t{toExponent_.apply(-gap)} - total.value);
    return std::clamp(roundingShiftRight(logarithm, 31 - kExponentIntegerBits - 4), kLowest, 0);
}

Softmax16::Softmax16(const Affine& input, float beta)
{
    requireBeta(beta);
    const double product = input.numerics == Numerics::Tflm ? double{input.scale} * beta : input.scale * beta;
    toTable_ = Multiplier::of(product / (10.0 / 65535));
}

int32_t Softmax16::weight(int32_t gap) const
{
    static const InterpolatedTable kExp(10.0 / 65535, 32767, [](double x) { return std::exp(x); });
    // Far outside the table already, and shifting it further would overflow.
    const bool negligible = int64_t{gap} << std::clamp(toTable_.shift, 0, 31) > std::numeric_limits<int32_t>::max();
    return kExp(negligible ? -32768 : saturate<int16_t>(int64_t{toTable_.apply(-gap)} + 32767));
}

Softmax16::Normalizer Softmax16::normalizer(int64_t total)
{
    static const InterpolatedTable kOneOverOnePlus(1.0 / 65535, -32768, [](double x) { return 1 / (1 + x); });
    // total = (1 + x) × 2^shift, and `onePlusX` has 16 bits after the point.
    const int shift = static_cast<int>(std::bit_width(static_cast<uint64_t>(total))) - 1;
    const int64_t onePlusX = ((total << 17 >> shift) + 1) >> 1;
    return {kOneOverOnePlus(saturate<int16_t>(onePlusX - 65536 - 32768)), shift};
}

int32_t Softmax16::Normalizer::operator()(int32_t weight) const
{
    return std::clamp(roundingShiftRight(weight * mantissa, shift), 0, 32767);
}

} // namespace tensorstep::kernels
