#include "ui/framework/session/run_to_value.h"

namespace tensorstep::ui {

std::optional<NodeId> pendingProducer(const Session& session, TensorId id)
{
    const Snapshot& snapshot = *session.snapshot();
    const NodeId node{id.subgraph, session.links(id.subgraph).producer(id.tensor)};
    const StopReason reason = snapshot.stop.reason;
    const bool isStuck = reason == StopReason::Error || reason == StopReason::NullRegistration;
    if (node.node < 0 || isStuck || reason == StopReason::Running || snapshot.finished() ||
        snapshot.execution.slot(id).isWritten()) {
        return std::nullopt;
    }
    return node;
}

void runUntilComputed(Session& session, TensorId id)
{
    const std::optional<NodeId> producer = pendingProducer(session, id);
    if (!producer) {
        return;
    }
    const auto reselect = [&session, id, model = session.model().get(), place = session.selection().place()] {
        if (session.model().get() == model && place.tensor == id &&
            session.snapshot()->execution.slot(id).isWritten()) {
            session.selection().follow(place);
        }
    };
    QObject::connect(&session, &Session::stopped, &session, reselect, Qt::SingleShotConnection);
    session.goAfter(*producer);
}

} // namespace tensorstep::ui
