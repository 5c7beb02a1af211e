#include "core/io/resample.h"

#include <algorithm>
#include <cmath>

namespace tensorstep {
namespace {

constexpr int kChannels = 4;

/// The source pixels that make one target pixel along an axis; none for padding.
struct Taps {
    int64_t first = 0;
    std::vector<double> weights;
};

/// Both axes are centred on each other, and one target pixel spans `step` source pixels.
std::vector<Taps> tapsFor(int64_t sourceSize, int64_t targetSize, double step, ImageFilter filter)
{
    const auto size = static_cast<double>(sourceSize);
    const double radius = filter == ImageFilter::Antialiased ? std::max(step, 1.0) : 1;
    std::vector<Taps> all(targetSize);
    for (int64_t target = 0; target < targetSize; ++target) {
        const double centre = size / 2 + (static_cast<double>(2 * target + 1 - targetSize) / 2) * step;
        if (centre < 0 || centre >= size) {
            continue;
        }
        Taps& taps = all[target];
        if (filter == ImageFilter::Nearest) {
            // In float, which decides as TensorFlow does when a centre lies between two pixels.
            const double margin = (size - static_cast<double>(targetSize) * step) / 2;
            const float nearest =
                static_cast<float>(margin) + (static_cast<float>(target) + 0.5F) * static_cast<float>(step);
            taps = {std::clamp<int64_t>(static_cast<int64_t>(nearest), 0, sourceSize - 1), {1}};
            continue;
        }
        taps.first = static_cast<int64_t>(std::max(centre - radius, 0.0));
        const auto end = static_cast<int64_t>(std::min(std::ceil(centre + radius), size));
        double total = 0;
        for (int64_t source = taps.first; source < end; ++source) {
            taps.weights.push_back(std::max(1 - std::abs(static_cast<double>(source) + 0.5 - centre) / radius, 0.0));
            total += taps.weights.back();
        }
        for (double& weight : taps.weights) {
            weight /= total;
        }
    }
    return all;
}

void blendRows(const Picture& picture, const Taps& taps, std::vector<double>& row)
{
    std::ranges::fill(row, 0);
    const uint16_t* source = &picture.rgba[taps.first * row.size()];
    for (const double weight : taps.weights) {
        for (double& sum : row) {
            sum += weight * *source++;
        }
    }
}

} // namespace

std::vector<float> resample(const Picture& picture, int64_t width, int64_t height, const ImageOptions& options)
{
    const ImageResize mode = options.resize;
    double stepX = picture.width / static_cast<double>(width);
    double stepY = picture.height / static_cast<double>(height);
    if (mode == ImageResize::Crop || mode == ImageResize::Pad) {
        stepX = stepY = mode == ImageResize::Crop ? std::min(stepX, stepY) : std::max(stepX, stepY);
    }
    const std::vector<Taps> columns = tapsFor(picture.width, width, stepX, options.filter);
    std::vector<double> row(int64_t{picture.width} * kChannels);
    std::vector<float> pixels;
    pixels.reserve(width * height * kChannels);
    for (const Taps& rows : tapsFor(picture.height, height, stepY, options.filter)) {
        blendRows(picture, rows, row);
        for (const Taps& taps : columns) {
            for (int channel = 0; channel < kChannels; ++channel) {
                double sum = 0;
                for (size_t i = 0; i < taps.weights.size(); ++i) {
                    sum += taps.weights[i] * row[(taps.first + i) * kChannels + channel];
                }
                pixels.push_back(static_cast<float>(sum / 257));
            }
            if (rows.weights.empty() || taps.weights.empty()) {
                pixels.back() = 255;
            }
        }
    }
    return pixels;
}

} // namespace tensorstep
