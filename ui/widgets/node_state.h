#pragma once

#include "core/debug/snapshot.h"

#include <QIcon>

namespace tensorstep::ui {

/// "done", "not run"
QString stateName(NodeState state);
/// Null for a node that has not run.
QIcon stateIcon(NodeState state);

} // namespace tensorstep::ui
