#pragma once

#include "core/analysis/compare/comparison.h"
#include "core/analysis/compare/twin_investigation.h"
#include "core/analysis/half/half_fault.h"

namespace tensorstep {

/// Runs experiments on model B, and on the tensor of B that is suspected so far.
using Experimenter = std::function<TwinInvestigation(std::optional<TensorId>)>;

/// From the measured rows, the changes and experiments: marks the faulty rows, picks the suspect, and words the
/// verdict.
void reachVerdict(Comparison& comparison, const Experimenter& experimenter);
/// The same for one model with and without half precision, where only harm to the outputs makes a suspect.
void reachHalfVerdict(Comparison& comparison, const std::optional<HalfFault>& fault);
/// Replaces the verdict on a dump, which A reproduces with these numerics.
void attributeToNumerics(Comparison& comparison, Numerics numerics, bool exactly);

} // namespace tensorstep
