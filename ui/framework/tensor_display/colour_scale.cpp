#include "ui/framework/tensor_display/colour_scale.h"

#include "ui/framework/theme/theme.h"

#include <cmath>

namespace tensorstep::ui {
namespace {

constexpr double kOutlierShare = 0.002;
/// How much of the larger side the smaller must reach for values to count as lying around zero.
constexpr double kBalance = 0.15;

std::vector<QRgb> stopsOf(ColourMap map, bool dark)
{
    switch (map) {
    case ColourMap::Viridis:
        return {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};
    case ColourMap::Inferno:
        return {0x000004, 0x210c4a, 0x57106e, 0x8a226a, 0xbc3754, 0xe45a31, 0xf98e09, 0xf9cb35, 0xfcffa4};
    case ColourMap::Grey: return {0x000000, 0xffffff};
    default:
        return dark ? std::vector<QRgb>{0xa8d4ff, 0x3a7fd0, 0x2a2d35, 0xcf6a2c, 0xffd39a}
                    : std::vector<QRgb>{0x1a4a96, 0x6aa5d8, 0xeeeeec, 0xec9558, 0xa33312};
    }
}

} // namespace

ColourRange ColourRange::whole(const Statistics& statistics)
{
    if (statistics.min < statistics.max) {
        return {statistics.min, statistics.max};
    }
    return statistics.min == 0 ? ColourRange{}
                               : ColourRange{std::min(statistics.min, 0.0), std::max(statistics.max, 0.0)};
}

ColourRange ColourRange::usual(const Statistics& statistics)
{
    ColourRange range = whole(statistics);
    const Histogram& histogram = statistics.histogram;
    const double low = histogram.quantile(kOutlierShare);
    const double high = histogram.quantile(1 - kOutlierShare);
    // An end that only moves within its own bin stays, so that a ReLU's range starts at exactly 0.
    const ColourRange trimmed{low - range.low > histogram.binWidth ? low : range.low,
                              range.high - high > histogram.binWidth ? high : range.high};
    const bool manyValues = static_cast<double>(statistics.count) * kOutlierShare > 1;
    if (manyValues && trimmed.high - trimmed.low > 2 * histogram.binWidth) {
        range = trimmed;
    }
    const double reach = std::max(-range.low, range.high);
    return std::min(-range.low, range.high) > kBalance * reach ? ColourRange{-reach, reach} : range;
}

double ColourRange::shareOf(double value) const
{
    const double share = (value - low) / (high - low);
    return share > 0 ? std::min(share, 1.0) : 0;
}

ColourScale::ColourScale(ColourMap map, ColourRange range, bool dark)
    : range_(range), clipped_(map == ColourMap::Viridis || map == ColourMap::Grey ? 0xffff3b30 : 0xff00c96b)
{
    const std::vector<QRgb> stops = stopsOf(map, dark);
    for (size_t level = 0; level < colours_.size(); ++level) {
        const double position = static_cast<double>(level * (stops.size() - 1)) / 255;
        const size_t stop = std::min(static_cast<size_t>(position), stops.size() - 2);
        colours_[level] = mix(stops[stop], stops[stop + 1], position - static_cast<double>(stop)).rgb();
    }
}

} // namespace tensorstep::ui
