#pragma once

#include "ui/framework/session/session.h"

namespace tensorstep::ui {

/// The node that has yet to run for a tensor to get its value. None when running would not help, as after a failure.
std::optional<NodeId> pendingProducer(const Session& session, TensorId id);
/// Runs through that node, and keeps the selection unless the run stops on the way.
void runUntilComputed(Session& session, TensorId id);

} // namespace tensorstep::ui
