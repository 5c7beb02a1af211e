#include "core/kernels/support/hybrid.h"

#include <algorithm>
#include <cmath>

namespace tensorstep::kernels {
namespace {

constexpr int32_t kHighest = 127;

int32_t roundedInto(double value, int32_t lowest)
{
    return value > lowest ? static_cast<int32_t>(std::round(std::min<double>(value, kHighest))) : lowest;
}

} // namespace

RowScale RowScale::of(float min, float max, bool asymmetric)
{
    const double low = std::min(min, 0.0F);
    const double high = std::max(max, 0.0F);
    if (low == high) {
        return {};
    }
    if (!asymmetric) {
        const auto reach = static_cast<float>(std::max(-low, high));
        return {reach / kHighest, 0, kHighest / reach, -kHighest};
    }
    // The zero point is measured from whichever end of the range loses less precision.
    const double step = static_cast<float>(high - low) / 255.0;
    const bool fromLow = 128 - low / step < kHighest + high / step;
    const double zero = fromLow ? -128 - low / step : kHighest - high / step;
    const auto scale = static_cast<float>(step);
    return {scale, roundedInto(zero, -128), 1 / scale, -128};
}

int8_t RowScale::quantize(float value) const
{
    return static_cast<int8_t>(roundedInto(zeroPoint + std::round(value * inverse), lowest));
}

RowScale quantizeRow(std::span<const float> row, bool asymmetric, std::span<int8_t> stored)
{
    float min = 0;
    float max = 0;
    for (const float value : row) {
        min = std::min(min, value);
        max = std::max(max, value);
    }
    const RowScale scale = RowScale::of(min, max, asymmetric);
    std::ranges::transform(row, stored.begin(), [&](float value) { return scale.quantize(value); });
    return scale;
}

QuantizedRows quantizeRows(std::span<const float> values, int64_t length, bool asymmetric)
{
    QuantizedRows result{.values = std::vector<int8_t>(values.size())};
    for (int64_t first = 0; length > 0 && first + length <= std::ssize(values); first += length) {
        result.rows.push_back(
            quantizeRow(values.subspan(first, length), asymmetric, std::span(result.values).subspan(first, length)));
    }
    return result;
}

} // namespace tensorstep::kernels
