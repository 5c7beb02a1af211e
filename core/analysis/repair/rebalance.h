#pragma once

#include "core/analysis/repair/plan.h"

namespace tensorstep::repairing {

/// Multiplies each channel on the last axis of an activation by a gain, without changing what the model computes: the
/// layers that make the tensor take the gains into their weights, and those that read it divide them out. Nothing when
/// an operator in between, such as a sigmoid, does not let a factor through.
std::optional<Plan> rebalanced(const Planner& planner, Plan plan, TensorId id, const std::vector<float>& gains);

} // namespace tensorstep::repairing
