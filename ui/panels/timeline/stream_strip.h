#pragma once

#include "core/scenario/loaded_scenario.h"
#include "ui/framework/widgets/plot.h"

namespace tensorstep::ui {

/// The scenario's first stream along its invocations: a waveform, columns as colours, or pictures. Empty without one.
PlotStrip streamStrip(const LoadedScenario& scenario, QColor ink, const CancelFlag& cancel);

} // namespace tensorstep::ui
