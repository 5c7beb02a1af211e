#pragma once

// The last word on a comparison: what the outputs lose, and what experiments say about why.

#include "core/analysis/compare/comparison.h"
#include "core/analysis/compare/twin_investigation.h"

namespace tensorstep {

/// Confirms, replaces or clears the suspect that the rows' own errors gave.
void weighExperiments(Comparison& comparison, const TwinInvestigation& found);
/// Where no experiment can be run: warns when there is no suspect, although the first sample's outputs are far apart.
void doubtBadOutputs(Comparison& comparison);
void clearSuspect(Comparison& comparison);

} // namespace tensorstep
