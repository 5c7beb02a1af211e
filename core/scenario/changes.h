#pragma once

// What a scenario changes about its model's file, and what it changes only in a run.

#include "core/rewrite/changed_model.h"
#include "core/scenario/loaded_scenario.h"

namespace tensorstep {

/// Those of its model, and then those that its edits of constants and its nodes with `real` numerics amount to.
std::vector<ModelChange> changesOf(const LoadedScenario& scenario);
/// Without those edits and numerics, for a model that has them as changes.
Scenario withoutLooseChanges(Scenario scenario);

/// For another model of the same original. Edits that would mean something else there are dropped.
Scenario movedTo(Scenario scenario, const ModelPtr& model);

/// Of its model as it is, with the edited constants.
Draft withEditedConstants(const LoadedScenario& scenario);

struct ScenarioDraft {
    /// Of the original, with all of `changesOf`.
    Draft draft;
    /// Printable clauses.
    std::vector<std::string> changes;
    /// A printable clause on the edits that no file can hold; empty when there are none.
    std::string leftOut;
};
ScenarioDraft draftOf(const LoadedScenario& scenario);

} // namespace tensorstep
