// TFLite Micro's signal operators that turn a spectrum's energies into features. Unsigned arithmetic wraps as it does
// on a device.

#include "core/kernels/micro/signal_support.h"
#include "core/kernels/support/kernel.h"

#include <array>
#include <bit>
#include <cmath>

namespace tensorstep::kernels {
namespace {

/// The spectrum is cut into one band more than there are channels. A channel's triangular filter rises over its own
/// band, by the "unweights", and falls over the next, by the weights.
Eval filterBank(Node& node)
{
    enum Operand : uint8_t { Energies, Weights, Unweights, FirstBins, FirstWeights, Widths };
    const int64_t channels = SignalOptions(node, {"num_channels"}).integer("num_channels", 1);
    for (int position = Energies; position <= Widths; ++position) {
        node.requireRank(position, 1);
        node.requireInput(position < FirstBins || node.input(position).count() > channels, position,
                          "has {} elements, expected {} for {} channels", node.input(position).count(), channels + 1,
                          channels);
    }
    return [=](Node& step) {
        const std::span<const uint32_t> energies = step.in<uint32_t>(Energies);
        const auto bandSum = [&](int64_t band, Operand slope) {
            const std::span<const int16_t> weights = step.in<int16_t>(slope);
            const int64_t firstBin = step.in<int16_t>(FirstBins)[band];
            const int64_t firstWeight = step.in<int16_t>(FirstWeights)[band];
            const int64_t width = step.in<int16_t>(Widths)[band];
            step.requireElement(width >= 0, Widths, band, "is {}, expected a number of bins", width);
            step.requireElement(firstWeight >= 0 && firstWeight + width <= std::ssize(weights), FirstWeights, band,
                                "is {}, but a band of {} from there leaves the {} weights", firstWeight, width,
                                weights.size());
            uint64_t sum = 0;
            for (int64_t i = 0; i < width; ++i) {
                // Bands are padded with zero weights, which may reach past the spectrum.
                if (const int64_t weight = weights[firstWeight + i]; weight != 0) {
                    step.requireElement(firstBin + i >= 0 && firstBin + i < std::ssize(energies), FirstBins, band,
                                        "is {}, but a band of {} from there leaves the {} bins", firstBin, width,
                                        energies.size());
                    sum += static_cast<uint64_t>(weight * energies[firstBin + i]);
                }
            }
            return sum;
        };
        const std::span<uint64_t> out = step.out<uint64_t>(0, {channels});
        for (int64_t channel = 0; channel < channels; ++channel) {
            out[channel] = bandSum(channel, Unweights) + bandSum(channel + 1, Weights);
        }
    };
}

/// The nearest integer, but never more than half as wide as the 32 or 64 bits that hold `value`.
uint32_t nearestRoot(uint64_t value)
{
    const uint64_t largest = value <= UINT32_MAX ? UINT16_MAX : UINT32_MAX;
    // A double's root is at most one too large.
    uint64_t root = std::min(static_cast<uint64_t>(std::sqrt(static_cast<double>(value))), largest);
    root -= root * root > value ? 1 : 0;
    return static_cast<uint32_t>(std::min(root + (value - root * root > root ? 1 : 0), largest));
}

/// Also undoes the shift of SignalFftAutoScale.
void filterBankSquareRoot(Node& node)
{
    node.requireRank(0, 1);
    node.requireRank(1, 0);
    const int32_t bits = node.in<int32_t>(1)[0];
    node.requireElement(bits >= 0 && bits < 32, 1, 0, "is {}, expected a shift of 0 to 31 bits", bits);
    std::ranges::transform(node.in<uint64_t>(0), node.out<uint32_t>(0, node.input(0).shape()).begin(),
                           [=](uint64_t value) { return nearestRoot(value) >> bits; });
}

/// The natural logarithm with 16 fractional bits. The binary one is the place of the highest bit, plus the bits below
/// it as a fraction f, plus log2(1 + f) - f from a table.
uint32_t fixedLog(uint32_t value)
{
    constexpr int kOne = 1 << 16;
    constexpr int kSegments = 128;
    constexpr uint64_t kLn2 = 45426;
    static const auto kBulge = [] {
        std::array<int32_t, kSegments + 1> table{};
        for (int i = 0; i <= kSegments; ++i) {
            const double fraction = static_cast<double>(i) / kSegments;
            table[i] = static_cast<int32_t>(std::lround(kOne * (std::log2(1 + fraction) - fraction)));
        }
        return table;
    }();
    const int whole = 31 - std::countl_zero(value);
    const auto fraction = static_cast<int32_t>((uint64_t{value} << 16 >> whole) - kOne);
    const auto [segment, within] = std::div(fraction, kOne / kSegments);
    // TFLite Micro divides by the whole range here, not by a segment's, so it hardly interpolates.
    const int32_t bulge = kBulge[segment] + ((kBulge[segment + 1] - kBulge[segment]) * within >> 16);
    return static_cast<uint32_t>((kLn2 * (whole * kOne + fraction + bulge) + kOne / 2) >> 16);
}

Eval filterBankLog(Node& node)
{
    const SignalOptions options(node, {"input_correction_bits", "output_scale"});
    const int64_t bits = options.integer("input_correction_bits", 0, 31);
    const auto scale = static_cast<uint32_t>(options.integer("output_scale", 0));
    node.requireRank(0, 1);
    const auto feature = [=](uint32_t value) {
        const uint32_t logarithm = fixedLog(std::max(value << bits, 1U));
        return static_cast<int16_t>(std::min<uint32_t>((scale * logarithm + (1U << 15)) >> 16, INT16_MAX));
    };
    return [=](Node& step) {
        std::ranges::transform(step.in<uint32_t>(0), step.out<int16_t>(0, step.input(0).shape()).begin(), feature);
    };
}

/// Follows each channel with a low-pass filter, takes that for noise, and subtracts it.
Eval spectralSubtraction(Node& node)
{
    const SignalOptions options(node, {"alternate_one_minus_smoothing", "alternate_smoothing", "clamping",
                                       "min_signal_remaining", "num_channels", "one_minus_smoothing", "smoothing",
                                       "smoothing_bits", "spectral_subtraction_bits"});
    const auto share = [&](std::string_view name) { return static_cast<uint64_t>(options.integer(name, 0)); };
    // For the even and the odd channels.
    const std::array ofNew{share("smoothing"), share("alternate_smoothing")};
    const std::array ofOld{share("one_minus_smoothing"), share("alternate_one_minus_smoothing")};
    const uint64_t leastShare = share("min_signal_remaining");
    const int64_t shareBits = options.integer("spectral_subtraction_bits", 0, 63);
    const int64_t noiseBits = options.integer("smoothing_bits", 0, 31);
    const bool clampsNoise = options.flag("clamping");
    const Shape shape{options.integer("num_channels", 1)};
    node.requireShape(0, shape);
    return [=](Node& step) {
        const std::span<const uint32_t> in = step.in<uint32_t>(0);
        const std::span<uint32_t> out = step.out<uint32_t>(0, shape);
        Tensor estimate = recall(step, DataType::UInt32, shape).clone();
        const std::span<uint32_t> noise = estimate.mutableValues<uint32_t>();
        for (size_t i = 0; i < in.size(); ++i) {
            const uint32_t level = in[i] << noiseBits;
            const auto smoothed = static_cast<uint32_t>((level * ofNew[i % 2] + noise[i] * ofOld[i % 2]) >> shareBits);
            const uint32_t removed = std::min(smoothed, level);
            noise[i] = clampsNoise ? removed : smoothed;
            out[i] = std::max((level - removed) >> noiseBits, static_cast<uint32_t>(in[i] * leastShare >> shareBits));
        }
        step.setOutput(1, estimate);
        keep(step, "noise estimate", std::move(estimate));
    };
}

/// The table has the gains for 0, 1 and 2, and in each four entries from the third on a parabola for one octave.
int16_t gainAt(uint32_t noise, std::span<const int16_t> table)
{
    if (noise <= 2) {
        return table[noise];
    }
    const int octave = 31 - std::countl_zero(noise);
    const std::span<const int16_t> terms = table.subspan(4 * octave - 2, 3);
    const auto along = static_cast<int32_t>((uint64_t{noise} << 10 >> octave) - 1024);
    const int32_t slope = terms[1] * 32 + (terms[2] * along >> 5);
    return static_cast<int16_t>(terms[0] + ((slope * along + (1 << 14)) >> 15));
}

/// Per-channel amplitude normalization: a gain that falls with the noise, then x² / 4 below 2 and x - 1 above.
Eval pcan(Node& node)
{
    constexpr int64_t kTableSize = 125;
    const int64_t shift = SignalOptions(node, {"snr_shift"}).integer("snr_shift", 0, 63);
    node.requireRank(0, 1);
    node.requireShape(1, node.input(0).shape());
    node.requireRank(2, 1);
    node.requireInput(node.input(2).count() >= kTableSize, 2, "has {} elements, expected a table of {}",
                      node.input(2).count(), kTableSize);
    return [=](Node& step) {
        const std::span<const uint32_t> in = step.in<uint32_t>(0);
        const std::span<const uint32_t> noise = step.in<uint32_t>(1);
        const std::span<const int16_t> table = step.in<int16_t>(2);
        const std::span<uint32_t> out = step.out<uint32_t>(0, step.input(0).shape());
        for (size_t i = 0; i < in.size(); ++i) {
            const uint64_t gain = static_cast<uint32_t>(gainAt(noise[i], table));
            // The ratio has 12 fractional bits, and the result 6.
            const auto ratio = static_cast<uint32_t>(in[i] * gain >> shift);
            out[i] = ratio < 2U << 12 ? ratio * ratio >> 20 : (ratio >> 6) - (1U << 6);
        }
    };
}

} // namespace

void addMicroFilterBank(Registry& registry)
{
    registry.addCustom("SignalFilterBank", {6, 1}, {{{U32, I16, I16, I16, I16, I16}, U64, filterBank}});
    registry.addCustom("SignalFilterBankSquareRoot", {2, 1}, {{{U64, I32}, U32, filterBankSquareRoot}});
    registry.addCustom("SignalFilterBankSpectralSubtraction", {1, 2}, {{{U32}, U32, spectralSubtraction}});
    registry.addCustom("SignalPCAN", {3, 1}, {{{U32, U32, I16}, U32, pcan}});
    registry.addCustom("SignalFilterBankLog", {1, 1}, {{{U32}, I16, filterBankLog}});
}

} // namespace tensorstep::kernels
