#pragma once

// A model with changes, built in memory, that remembers how it came about. Whatever takes a model takes one of these,
// so the debugger and the analyses see the very bytes that would be saved.

#include "core/rewrite/change.h"

namespace tensorstep {

struct ChangeLog {
    std::vector<ModelChange> changes;
    /// What each did, as a printable clause.
    std::vector<std::string> descriptions;
};

/// The model's original with these changes, in place of any that the model has; with none, the original itself.
ModelPtr withChanges(const ModelPtr& model, std::vector<ModelChange> changes);
/// Empty for a model that `withChanges` did not make.
const ChangeLog& changeLogOf(const ModelPtr& model);

/// Between two models of one original. Nothing for what a change has added or removed.
std::optional<NodeId> counterpartOf(NodeId id, const ModelPtr& from, const ModelPtr& to);
std::optional<TensorId> counterpartOf(TensorId id, const ModelPtr& from, const ModelPtr& to);
/// The same nodes in the original, without those that a change has added.
std::set<NodeId> inOriginal(const std::set<NodeId>& nodes, const ModelPtr& model);
/// The change for nodes as this model numbers them.
change::InFloat inFloatChange(const ModelPtr& model, int subgraph, const std::set<int>& nodes);

/// Takes a change out of a list for `original`. Fails when a later one builds on it.
ModelChange takeChange(std::vector<ModelChange>& changes, size_t index, const Model& original);

} // namespace tensorstep
