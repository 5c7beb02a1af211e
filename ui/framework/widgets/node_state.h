#pragma once

#include "core/debug/snapshot.h"

#include <QIcon>

namespace tensorstep::ui {

/// "done", "not run"
QString stateName(NodeState state);
/// Null for a node that has not run.
QIcon stateIcon(NodeState state);

/// The node to look at: the one that a stop names, else the one that ran last, else the next.
std::optional<NodeId> currentNode(const Snapshot& snapshot);

} // namespace tensorstep::ui
