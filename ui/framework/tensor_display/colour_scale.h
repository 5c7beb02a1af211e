#pragma once

#include "core/analysis/statistics/statistics.h"

#include <QColor>

#include <array>

namespace tensorstep::ui {

enum class ColourMap : uint8_t { Viridis, Inferno, Grey, Diverging };

/// The real values at the two ends of a colour map.
struct ColourRange {
    double low = 0;
    double high = 1;

    /// From the smallest value to the largest, and never empty.
    static ColourRange whole(const Statistics& statistics);
    /// Without the few outliers that would leave the rest one colour. Around zero when the values have both signs.
    static ColourRange usual(const Statistics& statistics);

    /// From 0 to 1.
    double shareOf(double value) const;
    bool operator==(const ColourRange&) const = default;
};

/// Turns real values into colours.
class ColourScale {
public:
    static constexpr QRgb kNonFinite = 0xffff00d0;

    explicit ColourScale(ColourMap map = ColourMap::Viridis, ColourRange range = {}, bool dark = false);

    const ColourRange& range() const { return range_; }
    QRgb colourOf(double value) const { return colours_[levelOf(value)]; }
    /// From 0 to 255.
    int levelOf(double value) const { return static_cast<int>(range_.shareOf(value) * 255.999); }
    /// One that the map does not have.
    QRgb clippedColour() const { return clipped_; }

private:
    ColourRange range_;
    std::array<QRgb, 256> colours_{};
    QRgb clipped_;
};

} // namespace tensorstep::ui
