// Outputs with a value for each place of the picture: masks and pictures.

#include "core/analysis/results/decoding.h"
#include "core/io/image_input.h"

#include <cmath>

namespace tensorstep::decoders {
namespace {

struct PixelMap {
    ImageSize size;
    /// Of the first image of a batch: a row for each pixel, and a column for each channel.
    Rows pixels;
    /// The input's pixels for one of its own.
    double stride = 1;
};

bool hasProportions(ImageSize size, ImageSize input)
{
    constexpr int64_t kShortestSide = 4;
    constexpr int64_t kCoarsestStride = 16;
    const double skew = static_cast<double>(size.width * input.height) / static_cast<double>(size.height * input.width);
    return std::min(size.width, size.height) >= kShortestSide && size.width * kCoarsestStride >= input.width &&
           skew > 0.9 && skew < 1.1;
}

std::optional<PixelMap> pixelMapOf(const Decoding& decoding, const Output& output)
{
    const Shape& shape = output.shape();
    if (shape.rank() < 2 || shape.rank() > 4) {
        return std::nullopt;
    }
    const ImageSize input = decoding.unitOf(true);
    // The axis of the height: [H, W], [H, W, C], [N, H, W], [N, H, W, C] or [N, C, H, W].
    int height = shape.rank() == 2 || (shape.rank() == 3 && shape[0] > 1) ? 0 : 1;
    const auto sizeAt = [&](int axis) { return ImageSize{shape[axis + 1], shape[axis]}; };
    if (!decoding.input || !hasProportions(sizeAt(height), input)) {
        const bool fitsFirst = decoding.input && shape.rank() == 4 && hasProportions(sizeAt(2), input);
        if (!fitsFirst && decoding.guesses()) {
            return std::nullopt;
        }
        height = fitsFirst || (shape.rank() == 4 && shape[1] < shape[3]) ? 2 : height;
    }
    const ImageSize size = sizeAt(height);
    if (std::min(size.width, size.height) < 2) {
        return std::nullopt;
    }
    const int64_t count = size.width * size.height;
    const int64_t channels = height == 2 ? shape[1] : shape.count(height + 2, shape.rank());
    const std::span<const float> numbers = output.numbers().first(count * channels);
    return PixelMap{size, height == 2 ? Rows::of(numbers, count).transposed() : Rows::of(numbers, channels),
                    static_cast<double>(input.width) / static_cast<double>(size.width)};
}

bool sumsToOne(const Rows& pixels)
{
    const auto addsUp = [&](int64_t pixel) {
        double sum = 0;
        for (int64_t channel = 0; channel < pixels.width; ++channel) {
            sum += pixels.at(pixel, channel);
        }
        return std::abs(sum - 1) < 0.05;
    };
    return pixels.areScores() && pixels.shareWhere(addsUp) > 0.95;
}

/// A picture's colours rise and fall together, and the scores of rival classes do not.
bool channelsAgree(const Rows& pixels)
{
    const auto covariance = [&](int64_t a, int64_t b) {
        std::array<double, 3> sums{};
        for (int64_t pixel = 0; pixel < pixels.count; ++pixel) {
            sums[0] += pixels.at(pixel, a);
            sums[1] += pixels.at(pixel, b);
            sums[2] += pixels.at(pixel, a) * pixels.at(pixel, b);
        }
        return sums[2] - sums[0] * sums[1] / static_cast<double>(pixels.count);
    };
    return covariance(0, 1) > 0 && covariance(1, 2) > 0;
}

bool holdsClassNumbers(const Rows& pixels)
{
    return pixels.width == 1 && pixels.shareWhere([&](int64_t pixel) {
        return pixels.at(pixel, 0) == classNumber(pixels.at(pixel, 0));
    }) == 1;
}

/// A mask has areas, where features and grey levels change from one pixel to the next.
bool hasRegions(const std::vector<int32_t>& classes)
{
    size_t repeats = 0;
    for (size_t pixel = 1; pixel < classes.size(); ++pixel) {
        repeats += classes[pixel] == classes[pixel - 1] ? 1 : 0;
    }
    return repeats * 4 >= classes.size() * 3;
}

bool looksLikeMask(const Decoding& decoding, const Output& output, const PixelMap& map)
{
    constexpr int64_t kMostClasses = 256;
    const Rows& pixels = map.pixels;
    const auto [lowest, highest] = pixels.range();
    if (pixels.width == 1) {
        const auto isDecided = [&](int64_t pixel) { return std::abs(pixels.at(pixel, 0) - 0.5) > 0.3; };
        const bool areLogits = lowest < -2;
        return (holdsClassNumbers(pixels) && highest < kMostClasses) || areLogits ||
               (pixels.areScores() && pixels.shareWhere(isDecided) > 0.8);
    }
    if (sumsToOne(pixels) || std::ssize(labelsFor(*decoding.model, output.id())) == pixels.width) {
        return true;
    }
    const bool areRectified = lowest >= 0 && highest > 1.02;
    const bool areColours = (pixels.width == 3 || pixels.width == 4) && channelsAgree(pixels);
    return map.stride < 2.5 && pixels.width <= kMostClasses && !areRectified && !areColours;
}

/// The values of black and white.
std::pair<double, double> levelsOf(const Rows& pixels)
{
    const auto [lowest, highest] = pixels.range();
    for (const auto& [black, white] : {std::pair(0.0, 1.0), {-1.0, 1.0}, {0.0, 255.0}}) {
        // Networks overshoot. A single channel, such as a depth, has no usual range to fill.
        const double slack = pixels.width == 1 ? 0 : (white - black) / 4;
        if (lowest >= black - slack && highest <= white + slack && highest - lowest > (white - black) / 8) {
            return {black, white};
        }
    }
    return highest > lowest ? std::pair(lowest, highest) : std::pair(0.0, highest > 1 ? 255.0 : 1.0);
}

} // namespace

std::optional<Result> mask(const Decoding& decoding, const Output& output)
{
    const std::optional<PixelMap> map = pixelMapOf(decoding, output);
    if (!map || (decoding.guesses() && !looksLikeMask(decoding, output, *map))) {
        return std::nullopt;
    }
    const Rows& pixels = map->pixels;
    const bool isNumbered = holdsClassNumbers(pixels);
    const double threshold = pixels.width == 1 && pixels.areScores() ? 0.5 : 0;
    Result result{.kind = ResultKind::Mask, .tensors = {output.id().tensor}, .mask = {map->size, {}}};
    std::vector<int32_t>& classes = result.mask.classes;
    classes.resize(pixels.count);
    for (int64_t pixel = 0; pixel < pixels.count; ++pixel) {
        if (pixels.width > 1) {
            classes[pixel] = static_cast<int32_t>(pixels.highestColumn(pixel));
        } else {
            classes[pixel] = isNumbered ? classNumber(pixels.at(pixel, 0)) : (pixels.at(pixel, 0) > threshold ? 1 : 0);
        }
    }
    return !decoding.guesses() || hasRegions(classes) ? std::optional(std::move(result)) : std::nullopt;
}

std::optional<Result> picture(const Decoding& decoding, const Output& output)
{
    const std::optional<PixelMap> map = imageAxesOf(output.shape()) ? pixelMapOf(decoding, output) : std::nullopt;
    if (!map || map->pixels.width == 2 || map->pixels.width > 4) {
        return std::nullopt;
    }
    const Rows pixels = map->pixels.columns(0, std::min<int64_t>(map->pixels.width, 3));
    if (decoding.guesses() &&
        (map->stride > 2.5 || map->pixels.width == 4 || (pixels.width == 3 && !channelsAgree(pixels)))) {
        return std::nullopt;
    }
    const auto [black, white] = levelsOf(pixels);
    Result result{.kind = ResultKind::Picture,
                  .tensors = {output.id().tensor},
                  .notes = {fmt::format("{:.4g} is black and {:.4g} white", black, white)},
                  .picture = {static_cast<int>(map->size.width), static_cast<int>(map->size.height),
                              std::vector<uint16_t>(pixels.count * 4, 0xffff)}};
    for (int64_t pixel = 0; pixel < pixels.count; ++pixel) {
        for (int colour = 0; colour < 3; ++colour) {
            const double level = (pixels.at(pixel, colour % pixels.width) - black) / (white - black);
            result.picture.rgba[pixel * 4 + colour] = level > 0 ? std::lround(std::min(level, 1.0) * 0xffff) : 0;
        }
    }
    return result;
}

} // namespace tensorstep::decoders
