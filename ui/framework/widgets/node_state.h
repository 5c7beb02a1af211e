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

/// "2 TensorFlow (Flex) nodes" and "1 node cannot run", each only if there are any.
QStringList unusualNodeCounts(int64_t flex, int64_t null);

} // namespace tensorstep::ui
