#pragma once

// A comparison as colours on a graph and as a chart.

#include "ui/framework/widgets/plot.h"
#include "ui/graph/overlays/overlay.h"
#include "ui/panels/compare/comparison_runner.h"

namespace tensorstep::ui {

enum class SnrKind : uint8_t { Total, Own };

/// "snr" or "own-snr"
QString snrOverlayId(SnrKind kind);
/// For A's graph, or with `forB` for B's.
OverlaySource snrOverlay(const ComparisonPtr& comparison, SnrKind kind, bool forB = false);

/// Both kinds against A's node numbers, without markers.
PlotContent snrChart(const Comparison& comparison);
/// The suspect, and the selected row unless that is -1.
std::vector<PlotMarker> snrMarkers(const Comparison& comparison, int selectedRow);

} // namespace tensorstep::ui
