#include "core/kernels/simd/finish.h"

#include "core/kernels/simd/lanes.h"
#include "core/kernels/support/contraction_scheme.h"

namespace tensorstep::kernels::simd {
namespace {

/// Repeats the last entry, so that a vector can be loaded at any channel.
template <class T>
void addSpare(std::vector<T>& table)
{
    if (!table.empty()) {
        table.resize(table.size() + kMostLanes, T(table.back()));
    }
}

/// The terms of `Multiplier::applyWide`.
void addWideChannel(Finish& finish, int64_t bias, Multiplier multiplier)
{
    const int32_t factor = std::min<int64_t>((int64_t{multiplier.mantissa} + (1 << 15)) >> 16, 0x7FFF);
    const int places = 15 - multiplier.shift;
    const uint64_t addend = static_cast<uint64_t>(bias) * factor + (uint64_t{1} << ((places - 1) & 63));
    finish.mantissas.push_back(factor);
    finish.shifts.push_back(places & 63);
    finish.biases.push_back(static_cast<int32_t>(addend));
    finish.highAddends.push_back(static_cast<int32_t>(addend >> 32));
}

} // namespace

Finish Finish::of(FloatScheme scheme)
{
    addSpare(scheme.biases);
    return {.floatBiases = std::move(scheme.biases), .floatClamp = scheme.clamp};
}

std::optional<Finish> Finish::of(const IntegerScheme& scheme, DataType output, int64_t products)
{
    const Requantizer& any = scheme.requantizers[0];
    const bool inFloat = any.rounding == Rounding::Float && !scheme.wide;
    const int32_t flip = output == DataType::UInt8 ? -128 : 0;
    Finish finish{.kind = output == DataType::Int16 ? Kind::Sums
                          : inFloat                 ? Kind::IntegerInFloat
                                                    : Kind::Integer,
                  .zeroPoint = any.zeroPoint + flip,
                  .clamp = {any.min + flip, any.max + flip},
                  .flip = static_cast<int8_t>(flip),
                  .modestBias = static_cast<int32_t>(std::max<int64_t>((1 << 30) - products * 255 * 255, 0))};
    for (size_t channel = 0; channel < scheme.requantizers.size(); ++channel) {
        const Requantizer& requantizer = scheme.requantizers[channel];
        if (requantizer.multiplier.mantissa < 0 || requantizer.multiplier.shift > 31 ||
            (inFloat && finish.kind == Kind::Sums)) {
            return std::nullopt;
        }
        if (scheme.wide) {
            addWideChannel(finish, scheme.biases[channel], requantizer.multiplier);
            continue;
        }
        finish.biases.push_back(static_cast<int32_t>(scheme.biases[channel]));
        finish.mantissas.push_back(requantizer.multiplier.mantissa);
        finish.shifts.push_back(requantizer.multiplier.shift);
        finish.factors.push_back(requantizer.factor);
        finish.upward.push_back(requantizer.rounding == Rounding::TwiceUpward ? -1 : 0);
    }
    for (auto* table : {&finish.biases, &finish.mantissas, &finish.shifts, &finish.upward, &finish.highAddends}) {
        addSpare(*table);
    }
    addSpare(finish.factors);
    return finish;
}

void Finish::setWeightScales(std::span<const float> scales)
{
    weightScales.assign(scales.begin(), scales.end());
    addSpare(weightScales);
}

} // namespace tensorstep::kernels::simd
