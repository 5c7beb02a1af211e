#include "core/analysis/results/decoding.h"

#include "core/runtime/elements.h"
#include "core/runtime/real_values.h"

#include <cmath>

namespace tensorstep::decoders {
namespace {

int64_t cellsAlong(int64_t pixels, int64_t stride)
{
    return (pixels + stride - 1) / stride;
}

} // namespace

int64_t Rows::highestColumn(int64_t row) const
{
    int64_t best = 0;
    for (int64_t column = 1; column < width; ++column) {
        best = at(row, column) > at(row, best) ? column : best;
    }
    return best;
}

std::pair<double, double> Rows::range() const
{
    if (columnStep > rowStep) {
        return transposed().range();
    }
    std::pair<double, double> range{INFINITY, -INFINITY};
    for (int64_t row = 0; row < count; ++row) {
        for (int64_t column = 0; column < width; ++column) {
            if (const double number = at(row, column); std::isfinite(number)) {
                range = {std::min(range.first, number), std::max(range.second, number)};
            }
        }
    }
    return range;
}

bool Rows::areScores() const
{
    const auto [lowest, highest] = range();
    return lowest >= -0.02 && highest <= 1.02;
}

bool Rows::arePixels() const
{
    return range().second > 4;
}

std::span<const float> Output::numbers() const
{
    if (!real_) {
        real_ = converted(RealMapping::ofValue(*model_, id_, value_).dequantize(value_), DataType::Float32);
    }
    return real_.values<float>();
}

std::optional<Rows> Output::rows() const
{
    const bool fits = shape().rank() == 2 || (shape().rank() == 3 && shape()[0] == 1);
    return fits ? std::optional(Rows::of(numbers(), shape().back())) : std::nullopt;
}

int64_t anchorCount(const std::vector<AnchorGrid>& grids, ImageSize input)
{
    int64_t count = 0;
    for (const auto& [stride, perCell] : grids) {
        count += cellsAlong(input.width, stride) * cellsAlong(input.height, stride) * perCell;
    }
    return count;
}

std::vector<Cell> cellsOf(const std::vector<AnchorGrid>& grids, ImageSize input)
{
    std::vector<Cell> cells;
    for (const auto& [stride, perCell] : grids) {
        for (int64_t y = 0; y < input.height; y += stride) {
            for (int64_t x = 0; x < input.width; x += stride) {
                cells.insert(cells.end(), perCell,
                             {static_cast<double>(x), static_cast<double>(y), static_cast<double>(stride)});
            }
        }
    }
    return cells;
}

Area areaBetween(double left, double top, double right, double bottom, ImageSize unit)
{
    const auto width = static_cast<double>(unit.width);
    const auto height = static_cast<double>(unit.height);
    return {left / width, top / height, right / width, bottom / height};
}

Area areaAround(double x, double y, double width, double height, ImageSize unit)
{
    return areaBetween(x - width / 2, y - height / 2, x + width / 2, y + height / 2, unit);
}

Keypoint pointAt(double x, double y, ImageSize unit, std::optional<double> score, int64_t element)
{
    return {x / static_cast<double>(unit.width), y / static_cast<double>(unit.height), score, element};
}

double logistic(double logit)
{
    return 1 / (1 + std::exp(-logit));
}

int32_t classNumber(double value)
{
    constexpr double kLargest = 1 << 24;
    return value > 0 ? static_cast<int32_t>(std::lround(std::min(value, kLargest))) : 0;
}

} // namespace tensorstep::decoders
