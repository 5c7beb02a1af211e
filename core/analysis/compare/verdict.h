#pragma once

#include "core/analysis/compare/comparison.h"

namespace tensorstep {

/// From the measured rows and the changes: marks the faulty rows, picks the suspect, and words the verdict.
void reachVerdict(Comparison& comparison);

} // namespace tensorstep
