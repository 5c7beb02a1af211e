#include "core/base/complex_types.h"
#include "core/kernels/support/custom_options.h"
#include "core/kernels/support/kernel.h"

#include <kissfft/kissfft.hh>

#include <bit>
#include <numbers>
#include <utility>

namespace tensorstep::kernels {
namespace {

using Fft = kissfft<double>;

constexpr int64_t kLongestFft = 1 << 24;
constexpr int64_t kMostMelBands = 1 << 12;

bool isPowerOfTwo(int64_t value)
{
    return value > 0 && std::has_single_bit(static_cast<uint64_t>(value));
}

/// Transforms the last two axes, cropped or padded with zeros to the requested lengths.
void rfft2d(Node& node)
{
    Shape shape = node.input(0).shape();
    node.requireInput(shape.rank() >= 2, 0, "has rank {}, expected at least 2", shape.rank());
    node.requireShape(1, {2});
    const std::span<const int32_t> lengths = node.in<int32_t>(1);
    for (int axis = 0; axis < 2; ++axis) {
        node.requireElement(isPowerOfTwo(lengths[axis]) && lengths[axis] <= kLongestFft, 1, axis,
                            "is {}, expected a power of two up to {}", lengths[axis], kLongestFft);
    }
    const int64_t height = lengths[0];
    const int64_t width = lengths[1];
    const int64_t bins = width / 2 + 1;
    const int64_t inputHeight = std::exchange(shape[shape.rank() - 2], height);
    const int64_t inputWidth = std::exchange(shape.back(), bins);
    const std::span<const float> in = node.in<float>(0);
    const std::span<Complex64> out = node.out<Complex64>(0, shape);

    const Fft alongRow(width, false);
    const Fft alongColumn(height, false);
    std::vector<Complex128> source(std::max(height, width));
    std::vector<Complex128> spectrum(source.size());
    for (int64_t plane = 0; plane * height * bins < std::ssize(out); ++plane) {
        const std::span<Complex64> result = out.subspan(plane * height * bins, height * bins);
        for (int64_t y = 0; y < std::min(height, inputHeight); ++y) {
            node.pollCancel();
            const auto row = in.subspan((plane * inputHeight + y) * inputWidth, std::min(width, inputWidth));
            std::fill(std::ranges::copy(row, source.begin()).out, source.begin() + width, 0);
            alongRow.transform(source.data(), spectrum.data());
            std::copy_n(spectrum.begin(), bins, result.begin() + y * bins);
        }
        for (int64_t x = 0; x < bins && height > 1; ++x) {
            node.pollCancel();
            for (int64_t y = 0; y < height; ++y) {
                source[y] = result[y * bins + x];
            }
            alongColumn.transform(source.data(), spectrum.data());
            for (int64_t y = 0; y < height; ++y) {
                result[y * bins + x] = spectrum[y];
            }
        }
    }
}

/// From [samples, channels] to [channels, frames, bins], through a periodic Hann window.
void audioSpectrogram(Node& node)
{
    const Options options = customOptionsOf(node);
    const int64_t window = options.integer("window_size");
    const int64_t stride = options.integer("stride");
    const bool squared = options.flag("magnitude_squared");
    require(window >= 2 && window <= kLongestFft, "its window_size is {}, expected 2 to {}", window, kLongestFft);
    require(stride > 0, "its stride is {}, expected at least 1", stride);
    node.requireRank(0, 2);
    const int64_t samples = node.input(0).shape()[0];
    const int64_t channels = node.input(0).shape()[1];
    const int64_t frames = samples < window ? 0 : (samples - window) / stride + 1;
    const size_t length = std::bit_ceil(static_cast<size_t>(window));
    const auto bins = static_cast<int64_t>(length / 2 + 1);
    const std::span<const float> in = node.in<float>(0);
    const std::span<float> out = node.out<float>(0, {channels, frames, bins});

    std::vector<double> hann(window);
    for (int64_t i = 0; i < window; ++i) {
        hann[i] = (1 - std::cos(2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(window))) / 2;
    }
    const Fft fft(length, false);
    std::vector<Complex128> source(length);
    std::vector<Complex128> spectrum(length);
    for (int64_t row = 0; row < channels * frames; ++row) {
        node.pollCancel();
        for (int64_t i = 0; i < window; ++i) {
            source[i] = hann[i] * in[(row % frames * stride + i) * channels + row / frames];
        }
        fft.transform(source.data(), spectrum.data());
        for (int64_t bin = 0; bin < bins; ++bin) {
            out[row * bins + bin] = static_cast<float>(squared ? std::norm(spectrum[bin]) : std::abs(spectrum[bin]));
        }
    }
}

/// Overlapping triangular filters, evenly spaced in mels between two frequencies.
struct MelBands {
    int64_t count = 0;
    double lowest = 0;
    double highest = 0;
    double hertzPerBin = 0;

    static double melOf(double hertz) { return 1127 * std::log1p(hertz / 700); }

    /// The logarithm of each band's magnitude. `power` reaches `highest`.
    std::vector<double> logarithms(std::span<const float> power) const
    {
        constexpr double kFloor = 1e-12;
        // Peaks 1 to `count` are the bands'. The outer two only anchor the slopes.
        std::vector<double> peaks(count + 2);
        const double spacing = (melOf(highest) - melOf(lowest)) / static_cast<double>(count + 1);
        const auto lastBin = static_cast<int64_t>(highest / hertzPerBin);
        for (auto bin = static_cast<int64_t>(lowest / hertzPerBin + 1.5); bin <= lastBin; ++bin) {
            const double place = (melOf(static_cast<double>(bin) * hertzPerBin) - melOf(lowest)) / spacing;
            const auto below = std::clamp<int64_t>(static_cast<int64_t>(place), 0, count);
            const double share = place - static_cast<double>(below);
            const double magnitude = std::sqrt(static_cast<double>(power[bin]));
            peaks[below] += magnitude * (1 - share);
            peaks[below + 1] += magnitude * share;
        }
        std::vector<double> bands(count);
        std::transform(peaks.begin() + 1, peaks.end() - 1, bands.begin(),
                       [=](double magnitude) { return std::log(std::max(magnitude, kFloor)); });
        return bands;
    }
};

/// The leading coefficients of a type-II discrete cosine transform.
void cosineTransform(std::span<const double> in, std::span<float> out)
{
    const auto length = static_cast<double>(in.size());
    for (size_t k = 0; k < out.size(); ++k) {
        double sum = 0;
        for (size_t i = 0; i < in.size(); ++i) {
            sum += in[i] * std::cos(std::numbers::pi * static_cast<double>(k * (2 * i + 1)) / (2 * length));
        }
        out[k] = static_cast<float>(sum * std::sqrt(2 / length));
    }
}

/// From a squared spectrogram and its sample rate to mel-frequency cepstral coefficients.
void mfcc(Node& node)
{
    node.requireRank(0, 3);
    Shape shape = node.input(0).shape();
    const int64_t bins = shape[2];
    node.requireInput(bins >= 2, 0, "has {} frequency bins, expected at least 2", bins);
    node.requireInput(node.input(1).count() == 1, 1, "has {} elements, expected 1", node.input(1).count());
    const int32_t rate = node.in<int32_t>(1)[0];
    node.requireElement(rate > 0, 1, 0, "is {}, expected a positive sample rate", rate);

    // The stock runtime cuts the limits to whole hertz.
    const Options options = customOptionsOf(node);
    const MelBands bands{.count = options.integer("filterbank_channel_count"),
                         .lowest = std::trunc(options.real("lower_frequency_limit")),
                         .highest = std::trunc(options.real("upper_frequency_limit")),
                         .hertzPerBin = 0.5 * rate / static_cast<double>(bins - 1)};
    const int64_t coefficients = options.integer("dct_coefficient_count");
    require(bands.lowest >= 0 && bands.highest > bands.lowest && bands.highest <= INT32_MAX,
            "its frequency limits {} and {} are not a range", bands.lowest, bands.highest);
    require(bands.count >= 1 && bands.count <= kMostMelBands, "its filterbank_channel_count is {}, expected 1 to {}",
            bands.count, kMostMelBands);
    require(coefficients >= 1 && coefficients <= bands.count, "its dct_coefficient_count is {}, expected 1 to {}",
            coefficients, bands.count);

    shape[2] = coefficients;
    const std::span<float> out = node.out<float>(0, shape);
    // With an upper limit past the spectrum, the stock runtime's answer is all zeros.
    if (bands.highest / bands.hertzPerBin >= static_cast<double>(bins)) {
        return;
    }
    for (int64_t frame = 0; frame < shape.count(0, 2); ++frame) {
        node.pollCancel();
        cosineTransform(bands.logarithms(node.in<float>(0).subspan(frame * bins, bins)),
                        out.subspan(frame * coefficients, coefficients));
    }
}

/// An orthonormal Walsh-Hadamard transform of each run of `hadamard_size` elements along the last axis.
/// Like the stock runtime, it does not apply the `random_binary_vector` option.
void hadamardRotation(Node& node)
{
    const int64_t size = customOptionsOf(node).integer("hadamard_size");
    require(isPowerOfTwo(size), "its hadamard_size is {}, expected a power of two", size);
    const Shape& shape = node.input(0).shape();
    node.requireInput(!shape.empty() && shape.back() % size == 0, 0,
                      "has shape {}, expected a last extent that is a multiple of {}", shape, size);
    const std::span<float> out = node.out<float>(0, shape);
    std::ranges::copy(node.in<float>(0), out.begin());
    for (int64_t distance = 1; distance < size; distance *= 2) {
        node.pollCancel();
        for (int64_t i = 0; i < std::ssize(out); ++i) {
            if ((i & distance) == 0) {
                const float difference = out[i] - out[i + distance];
                out[i] += out[i + distance];
                out[i + distance] = difference;
            }
        }
    }
    const auto scale = static_cast<float>(1 / std::sqrt(static_cast<double>(size)));
    for (float& value : out) {
        value *= scale;
    }
}

} // namespace

void addSignal(Registry& registry)
{
    registry.add(Op::Rfft2d, {2, 1}, {{{F32, I32}, C64, rfft2d}});
    registry.addCustom("AudioSpectrogram", {1, 1}, {{{F32}, F32, audioSpectrogram}});
    registry.addCustom("Mfcc", {2, 1}, {{{F32, I32}, F32, mfcc}});
    registry.addCustom("aeq.hadamard_rotation", {1, 1}, {{{F32}, F32, hadamardRotation}});
}

} // namespace tensorstep::kernels
