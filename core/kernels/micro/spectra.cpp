// TFLite Micro's signal operators that lead from a frame of samples to its spectrum, and back.

#include "core/kernels/micro/real_fft.h"
#include "core/kernels/micro/signal_support.h"
#include "core/kernels/support/kernel.h"

#include <bit>

namespace tensorstep::kernels {
namespace {

constexpr int64_t kLongestSignalFft = 1 << 20;

Eval signalWindow(Node& node)
{
    const int64_t shift = SignalOptions(node, {"shift"}).integer("shift", 0, 31);
    node.requireRank(1, 1);
    const int64_t length = node.input(1).count();
    node.requireInput(length > 0 && node.input(0).count() % length == 0, 1,
                      "has {} weights, which do not divide the input's {} samples", length, node.input(0).count());
    return [=](Node& step) {
        const std::span<const int16_t> samples = step.in<int16_t>(0);
        const std::span<const int16_t> weights = step.in<int16_t>(1);
        const std::span<int16_t> out = step.out<int16_t>(0, step.input(0).shape());
        for (size_t i = 0; i < out.size(); ++i) {
            out[i] =
                static_cast<int16_t>(std::clamp((samples[i] * weights[i % length]) >> shift, INT16_MIN, INT16_MAX));
        }
    };
}

/// Shifts a frame left as far as its peak allows, so that an integer FFT loses less.
void fftAutoScale(Node& node)
{
    node.requireRank(0, 1);
    const std::span<const int16_t> samples = node.in<int16_t>(0);
    // As on a device, the size of -32768 wraps, and the peak then starts anew from the next sample.
    int16_t peak = 0;
    for (const int16_t sample : samples) {
        peak = static_cast<int16_t>(sample > peak ? sample : std::max<int>(peak, -sample));
    }
    const int bits = peak > 0 ? std::countl_zero(static_cast<uint16_t>(peak)) - 1 : 0;
    std::ranges::transform(samples, node.out<int16_t>(0, node.input(0).shape()).begin(),
                           [=](int16_t sample) { return static_cast<int16_t>(sample << bits); });
    node.out<int32_t>(1, {})[0] = bits;
}

template <class T, bool Inverse>
Eval signalFft(Node& node)
{
    const int64_t length = SignalOptions(node, {"T", "fft_length"}).integer("fft_length", 1, kLongestSignalFft);
    const RealFft<T> fft(length, Inverse);
    const int64_t given = rowLength(node);
    const int64_t made = Inverse ? length : length + 2;
    if (Inverse) {
        node.requireInput(given == length + 2, 0, "has rows of {}, expected {} for an fft_length of {}", given,
                          length + 2, length);
    } else {
        node.requireInput(given <= length, 0, "has rows of {}, longer than the fft_length of {}", given, length);
    }
    return [=](Node& step) {
        const std::span<const T> in = step.in<T>(0);
        const std::span<T> out = step.out<T>(0, withRowLength(step, made));
        for (int64_t row = 0; row * given < std::ssize(in); ++row) {
            step.pollCancel();
            fft.transform(in.subspan(row * given, given), out.subspan(row * made, made));
        }
    };
}

Eval signalEnergy(Node& node)
{
    const SignalOptions options(node, {"end_index", "start_index"});
    node.requireRank(0, 1);
    const int64_t bins = node.input(0).count() / 2;
    const int64_t end = options.integer("end_index", 0, bins);
    const int64_t start = options.integer("start_index", 0, end);
    return [=](Node& step) {
        const std::span<const int16_t> parts = step.in<int16_t>(0);
        const std::span<uint32_t> out = step.out<uint32_t>(0, {bins});
        const auto square = [](int16_t part) { return static_cast<uint32_t>(part * part); };
        for (int64_t bin = start; bin < end; ++bin) {
            out[bin] = square(parts[2 * bin]) + square(parts[2 * bin + 1]);
        }
    };
}

template <bool Inverse>
std::vector<Form> fftForms()
{
    return {{{F32}, F32, signalFft<float, Inverse>},
            {{I16}, I16, signalFft<int16_t, Inverse>},
            {{I32}, I32, signalFft<int32_t, Inverse>}};
}

} // namespace

void addMicroSpectra(Registry& registry)
{
    registry.addCustom("SignalWindow", {2, 1}, {{{I16, I16}, I16, signalWindow}});
    registry.addCustom("SignalFftAutoScale", {1, 2}, {{{I16}, I16, fftAutoScale}});
    registry.addCustom("SignalRfft", {1, 1}, fftForms<false>());
    registry.addCustom("SignalIrfft", {1, 1}, fftForms<true>());
    registry.addCustom("SignalEnergy", {1, 1}, {{{I16}, U32, signalEnergy}});
}

} // namespace tensorstep::kernels
