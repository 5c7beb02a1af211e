#include "ui/framework/widgets/peak_series.h"

#include <algorithm>
#include <span>

namespace tensorstep::ui {

PlotSeries peakSeries(const std::vector<double>& values, double firstX, PlotSeries::Style style, const QColor& colour)
{
    constexpr size_t kMostPoints = 3000;
    const size_t width = (values.size() + kMostPoints - 1) / kMostPoints;
    PlotSeries series{.style = style, .colour = colour};
    series.barWidth = width > 1 ? static_cast<double>(width) : series.barWidth;
    for (size_t first = 0; first < values.size(); first += width) {
        const auto run = std::span(values).subspan(first, std::min(width, values.size() - first));
        const auto peak = std::ranges::max_element(run);
        series.x.push_back(firstX + static_cast<double>(first) + static_cast<double>(peak - run.begin()));
        series.y.push_back(*peak);
    }
    return series;
}

} // namespace tensorstep::ui
