#pragma once

#include "core/analysis/causes/hypothesis.h"
#include "core/analysis/repair/plan.h"

namespace tensorstep::repairing {

/// One way to undo a suspected cause.
struct Mend {
    /// A printable clause.
    std::string description;
    /// Nothing where it cannot be done.
    std::function<std::optional<Plan>(Plan)> applyTo;
};

/// Those that keep all nodes in integers, the smallest first. `planner` must outlive them.
std::vector<Mend> mendsFor(const Planner& planner, const causes::Survey& survey, const causes::Hypothesis& hypothesis);

Mend recalibratingMisfits();
Mend recalibratingAll();
Mend keepingInFloat(const Model& model, const std::set<NodeId>& nodes, Cause cause);

} // namespace tensorstep::repairing
