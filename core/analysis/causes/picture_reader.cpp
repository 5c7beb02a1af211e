#include "core/analysis/causes/picture_reader.h"

namespace tensorstep::causes {

PictureReader::PictureReader(const Shape& shape, const ImageAxes& axes)
    : height_(shape[axes.height]),
      width_(shape[axes.width]),
      channels_(axes.channel < 0 ? 1 : shape[axes.channel]),
      isPlanar_(axes.channel >= 0 && axes.channel < axes.height)
{}

PixelOrder PictureReader::order(bool planar, bool transposed) const
{
    const int64_t pixel = planar ? 1 : channels_;
    return {transposed ? pixel : pixel * width_, transposed ? pixel * height_ : pixel, planar ? height_ * width_ : 1};
}

Tensor PictureReader::reordered(const Tensor& real, PixelOrder from, PixelOrder to) const
{
    const int64_t size = height_ * width_ * channels_;
    Tensor result = real.clone();
    const std::span<const float> source = real.values<float>();
    const std::span<float> target = result.mutableValues<float>();
    for (int64_t first = 0; first + size <= real.count(); first += size) {
        for (int64_t i = 0; i < size; ++i) {
            const int64_t y = i / channels_ / width_;
            const int64_t x = i / channels_ % width_;
            const int64_t c = i % channels_;
            target[first + y * to.row + x * to.column + c * to.channel] =
                source[first + y * from.row + x * from.column + c * from.channel];
        }
    }
    return result;
}

double PictureReader::roughness(const Tensor& real) const
{
    const PixelOrder own = ownOrder();
    const std::span<const float> values = real.values<float>();
    const int64_t count = (height_ - 1) * (width_ - 1) * channels_;
    double steps = 0;
    double sum = 0;
    double squares = 0;
    for (int64_t i = 0; i < count; ++i) {
        const int64_t pixel = i / channels_;
        const int64_t at =
            pixel / (width_ - 1) * own.row + pixel % (width_ - 1) * own.column + i % channels_ * own.channel;
        const double value = values[at];
        const double down = values[at + own.row] - value;
        const double right = values[at + own.column] - value;
        steps += down * down + right * right;
        sum += value;
        squares += value * value;
    }
    return steps / (squares - sum * sum / static_cast<double>(count));
}

} // namespace tensorstep::causes
