#include "ui/graph/overlays/overlay.h"

#include "ui/framework/theme/theme.h"

#include <cmath>

namespace tensorstep::ui {
namespace {

constexpr int kLegendSteps = 5;

QColor heatColour(double heat)
{
    static const std::array<QColor, 4> kStops = {0x4a86d8U, 0x35a99aU, 0xe3b52fU, 0xdc4438U};
    const double place = heat * (kStops.size() - 1);
    const size_t stop = std::min(static_cast<size_t>(place), kStops.size() - 2);
    return mix(kStops[stop], kStops[stop + 1], place - static_cast<double>(stop));
}

} // namespace

OverlayPtr OverlaySource::operator()(const OverlayInput& input, const CancelFlag& cancel) const
{
    auto overlay = std::make_shared<Overlay>(compute(input, cancel));
    if (overlay->title.isEmpty()) {
        overlay->title = title;
    }
    return overlay;
}

QColor categoryColour(int index)
{
    static const std::array<QColor, 10> kColours = {0x3f7fdbU, 0x6a68d9U, 0xc765a8U, 0xe0793cU, 0x3aa272U,
                                                    0x2ba3b8U, 0x8793a5U, 0xc2a02eU, 0xa0714fU, 0x9a5fd0U};
    return kColours[static_cast<size_t>(index) % kColours.size()];
}

Overlay gradientOverlay(const std::vector<double>& values, const Gradient& gradient)
{
    const auto scaled = [&](double value) { return gradient.logarithmic ? std::log(std::max(value, 0.0)) : value; };
    double low = std::numeric_limits<double>::infinity();
    double high = -low;
    for (const double value : gradient.range ? std::vector{gradient.range->first, gradient.range->second} : values) {
        if (std::isfinite(scaled(value))) {
            low = std::min(low, scaled(value));
            high = std::max(high, scaled(value));
        }
    }
    const auto heatOf = [&](double position) {
        const double share = high > low ? std::clamp((position - low) / (high - low), 0.0, 1.0) : position > high;
        return gradient.lowIsHot ? 1 - share : share;
    };
    Overlay overlay;
    overlay.marks.resize(values.size());
    for (size_t node = 0; node < values.size(); ++node) {
        if (!std::isnan(values[node])) {
            const double heat = heatOf(scaled(values[node]));
            overlay.marks[node] = {heatColour(heat), gradient.format(values[node]), heat};
        }
    }
    const int steps = high > low ? kLegendSteps : high == low ? 1 : 0;
    for (int step = 0; step < steps; ++step) {
        const double position = std::lerp(high, low, step / (kLegendSteps - 1.0));
        overlay.legend.push_back(
            {heatColour(heatOf(position)), gradient.format(gradient.logarithmic ? std::exp(position) : position)});
    }
    return overlay;
}

} // namespace tensorstep::ui
