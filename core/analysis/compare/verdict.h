#pragma once

#include "core/analysis/compare/comparison.h"
#include "core/analysis/half/half_fault.h"

namespace tensorstep {

/// From the measured rows and the changes: marks the faulty rows, picks the suspect, and words the verdict.
void reachVerdict(Comparison& comparison);
/// The same for one model with and without half precision, where only harm to the outputs makes a suspect.
void reachHalfVerdict(Comparison& comparison, const std::optional<HalfFault>& fault);

} // namespace tensorstep
