#pragma once

#include "ui/framework/widgets/plot.h"

namespace tensorstep::ui {

/// `values` at x = `firstX`, `firstX` + 1 and so on. Of very many, each point is the greatest of a run, so that no
/// peak is lost.
PlotSeries peakSeries(const std::vector<double>& values, double firstX, PlotSeries::Style style, const QColor& colour);

} // namespace tensorstep::ui
