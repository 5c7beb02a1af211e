#include "ui/panels/image/line_plot.h"

#include "core/runtime/elements.h"
#include "ui/framework/tensor_display/colour_scale.h"

#include <cmath>

namespace tensorstep::ui {
namespace {

constexpr int64_t kMostStretches = 8192;
constexpr int64_t kMostBars = 64;
constexpr size_t kMostNonFiniteMarkers = 64;

/// Indices along the line; -1 for none.
struct Stretch {
    int64_t lowest = -1;
    int64_t highest = -1;
    int64_t nonFinite = -1;
};

Stretch scan(const RealNumbers& numbers, const Line& line, int64_t first, int64_t end)
{
    Stretch stretch;
    double low = std::numeric_limits<double>::infinity();
    double high = -low;
    for (int64_t index = first; index < end; ++index) {
        const double real = numbers.at(line.origin + index * line.stride);
        if (!std::isfinite(real)) {
            stretch.nonFinite = index;
            continue;
        }
        stretch.lowest = real < low ? index : stretch.lowest;
        stretch.highest = real > high ? index : stretch.highest;
        low = std::min(low, real);
        high = std::max(high, real);
    }
    return stretch;
}

} // namespace

Line::Line(const Shape& shape, Slice slice)
    : stride(std::max<int64_t>(strideOf(shape, slice.columns), 1)), length(extentOf(shape, slice.columns))
{
    slice.rows = Slice::kNone;
    origin = slice.origin(shape);
}

int64_t Line::elementAt(double x) const
{
    return origin + stride * std::llround(std::clamp(x, 0.0, static_cast<double>(length - 1)));
}

std::optional<int64_t> Line::indexOf(int64_t element) const
{
    const int64_t index = (element - origin) / stride;
    return index >= 0 && index < length && origin + index * stride == element ? std::optional(index) : std::nullopt;
}

PlotContent plotLine(const ShownTensor& tensor, const Line& line, bool markClipped, const CancelFlag& cancel)
{
    PlotContent content{.countsX = true};
    PlotSeries values{.style = line.length <= kMostBars ? PlotSeries::Style::Bars : PlotSeries::Style::Line};
    PlotSeries clipped{
        .style = PlotSeries::Style::Points, .name = QObject::tr("clipped"), .colour = ColourScale().clippedColour()};
    const auto addPoint = [&](int64_t index) {
        const int64_t element = line.origin + index * line.stride;
        values.x.push_back(static_cast<double>(index));
        values.y.push_back(tensor.numbers.at(element));
        if (markClipped && tensor.isClipped(numberAt(tensor.value, element))) {
            clipped.x.push_back(values.x.back());
            clipped.y.push_back(values.y.back());
        }
    };
    const int64_t step = (line.length + kMostStretches - 1) / kMostStretches;
    for (int64_t first = 0; first < line.length; first += step) {
        cancel.throwIfRequested();
        const Stretch stretch = scan(tensor.numbers, line, first, std::min(first + step, line.length));
        if (stretch.lowest >= 0) {
            addPoint(std::min(stretch.lowest, stretch.highest));
        }
        if (stretch.lowest != stretch.highest) {
            addPoint(std::max(stretch.lowest, stretch.highest));
        }
        if (stretch.nonFinite >= 0 && content.markers.size() < kMostNonFiniteMarkers) {
            const std::string text = elementText(tensor.value, line.origin + stretch.nonFinite * line.stride);
            const bool hasRoom = content.markers.empty() || line.length <= kMostBars / 4;
            content.markers.push_back({static_cast<double>(stretch.nonFinite),
                                       hasRoom ? QString::fromStdString(text) : QString(), ColourScale::kNonFinite});
        }
    }
    content.series.push_back(std::move(values));
    if (!clipped.x.empty()) {
        content.series.push_back(std::move(clipped));
    }
    const double margin = std::max(static_cast<double>(line.length) * 0.01, 0.7);
    content.xRange = {-margin, static_cast<double>(line.length - 1) + margin};
    return content;
}

} // namespace tensorstep::ui
