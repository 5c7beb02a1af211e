#pragma once

#include "core/analysis/diagnosis/diagnosis.h"

namespace tensorstep::diagnosis {

/// What harms the outputs, by experiment. `stops` tells that the run does not get to its end.
Findings checkAccuracy(const std::vector<LoadedScenario>& samples, bool stops, const CancelFlag& cancel);

/// Rewrites a failure that comes from a resizable input left at its stored length, and finds a length that works.
void explainPlaceholder(const LoadedScenario& scenario, Finding& failure, const CancelFlag& cancel);

} // namespace tensorstep::diagnosis
