#include "core/kernels/support/resampling.h"

#include <cmath>

namespace tensorstep::kernels {
namespace {

/// Aligned corners match the gaps between pixels instead of the pixels.
int64_t uncounted(const ResampledAxis& axis)
{
    return axis.alignCorners && axis.output > 1 ? 1 : 0;
}

float ratio(const ResampledAxis& axis)
{
    return static_cast<float>(axis.input - uncounted(axis)) / static_cast<float>(axis.output - uncounted(axis));
}

} // namespace

int64_t ResampledAxis::nearest(int64_t out) const
{
    const float place = (static_cast<float>(out) + (halfPixelCenters ? 0.5F : 0)) * ratio(*this);
    return std::min(static_cast<int64_t>(alignCorners ? std::round(place) : place), input - 1);
}

ResampledAxis::Neighbours<float> ResampledAxis::neighbours(int64_t out) const
{
    const float half = halfPixelCenters ? 0.5F : 0;
    // Fused, like the interpolation in resize.cpp.
    const float place = std::fma(static_cast<float>(out) + half, ratio(*this), -half);
    const int64_t lower = std::min(static_cast<int64_t>(place), input - 1);
    return {lower, std::min(static_cast<int64_t>(std::ceil(place)), input - 1), place - static_cast<float>(lower)};
}

ResampledAxis::Neighbours<int64_t> ResampledAxis::fixedPointNeighbours(int64_t out) const
{
    const int64_t steps = output - uncounted(*this);
    const int64_t step = (kOne * (input - uncounted(*this)) + steps / 2) / steps;
    const int64_t place = out * step + (halfPixelCenters ? step / 2 - kOne / 2 : 0);
    const int64_t lower = std::min(place / kOne, input - 1);
    return {lower, std::min((place + kOne - 1) / kOne, input - 1), place - lower * kOne};
}

ResampledAxis::Neighbours<int64_t> ResampledAxis::fineNeighbours(int64_t out) const
{
    const float start = halfPixelCenters && !alignCorners ? 0.5F * ratio(*this) - 0.5F : 0;
    const float place = std::max(static_cast<float>(out) * ratio(*this) + start, 0.0F);
    const int64_t lower = std::min(static_cast<int64_t>(place), input - 1);
    return {lower, std::min(lower + 1, input - 1),
            std::lrint(std::min(place - static_cast<float>(lower), 1.0F) * kFineOne)};
}

Interpolation interpolationOf(const Node& node)
{
    const DataType type = node.input(0).type();
    if (node.numerics() == Numerics::Xnnpack && bitsOf(type) == 8) {
        return Interpolation::Fine;
    }
    return type == DataType::Int8 || type == DataType::Int16 ? Interpolation::FixedPoint : Interpolation::Float;
}

Resampling resamplingOf(const Node& node)
{
    node.requireRank(0, 4);
    node.requireShape(1, {2});
    const Shape& input = node.input(0).shape();
    const std::span<const int32_t> size = node.in<int32_t>(1);
    node.requireInput(input[1] > 0 && input[2] > 0, 0, "has shape {}, an image without pixels", input);
    const auto axisOf = [&](int axis) {
        node.requireElement(size[axis] > 0, 1, axis, "is {}, expected a positive extent", size[axis]);
        return ResampledAxis{input[axis + 1], size[axis], node.options().flag("align_corners"),
                             node.options().flag("half_pixel_centers")};
    };
    return {axisOf(0), axisOf(1), {input[0], size[0], size[1], input[3]}};
}

} // namespace tensorstep::kernels
