#include "ui/framework/session/value_source.h"

#include "core/runtime/constants.h"
#include "ui/framework/session/worker.h"
#include "ui/framework/widgets/text.h"

#include <QObject>

#include <future>

namespace tensorstep::ui {

Tensor ValueSource::value(TensorId id, const CancelFlag& cancel) const
{
    if (Tensor computed = snapshot_->computedValue(id)) {
        return computed;
    }
    if (snapshot_->execution.slot(id).isDropped()) {
        return snapshot_->stop.reason == StopReason::Running ? Tensor() : recompute(id, cancel);
    }
    return snapshot_->model->at(id).isConstant() ? constantValue(*snapshot_->model, id) : Tensor();
}

TensorValue ValueSource::describe(TensorId id, const CancelFlag& cancel) const
{
    TensorValue result{.id = id,
                       .edited = snapshot_->isEdited(id),
                       .dependsOnSupplied = snapshot_->execution.slot(id).dependsOnSupplied};
    try {
        result.value = value(id, cancel);
        if (result.value) {
            result.mapping = RealMapping::ofValue(*snapshot_->model, id, result.value);
        } else {
            result.absence = absenceOf(id);
        }
    } catch (const Error& error) {
        result.value = {};
        result.absence = toMessage(error.what());
    }
    return result;
}

Tensor ValueSource::recompute(TensorId id, const CancelFlag& cancel) const
{
    auto replayCancel = std::make_shared<CancelFlag>();
    auto promise = std::make_shared<std::promise<Tensor>>();
    std::future<Tensor> future = promise->get_future();
    worker_->request([id, replayCancel, snapshot = snapshot_, promise = std::move(promise)](Worker::Target& target) {
        try {
            if (target.snapshot != snapshot) {
                throw Cancelled();
            }
            promise->set_value(target.debugger->value(id, *replayCancel));
        } catch (...) {
            promise->set_exception(std::current_exception());
        }
    });
    while (future.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
        if (cancel.requested()) {
            replayCancel->request();
            throw Cancelled();
        }
    }
    try {
        return future.get();
    } catch (const std::future_error&) {
        // The worker was stopped.
        throw Cancelled();
    }
}

QString ValueSource::absenceOf(TensorId id) const
{
    if (snapshot_->execution.slot(id).isDropped()) {
        return QObject::tr("Dropped to stay within the memory budget. It is recomputed when the run pauses.");
    }
    const Subgraph& subgraph = snapshot_->model->subgraphs[id.subgraph];
    const auto lists = [&](const std::vector<int>& tensors) { return std::ranges::count(tensors, id.tensor) > 0; };
    const auto producer = std::ranges::find_if(subgraph.operators, lists, &Operator::outputs);
    if (producer == subgraph.operators.end()) {
        return lists(subgraph.inputs) || snapshot_->model->at(id).isVariable
                   ? QObject::tr("No value yet: its subgraph has not started. Step (F10) or run (F5).")
                   : QObject::tr("This tensor has no data, and no node writes it.");
    }
    const NodeId node{id.subgraph, static_cast<int>(producer - subgraph.operators.begin())};
    const QString title = nodeTitle(*snapshot_->model, node);
    switch (snapshot_->stateOf(node)) {
    case NodeState::Stale:
        return QObject::tr("Stale: an edit changed what %1 reads. Step (F10) or run (F5).").arg(title);
    case NodeState::Failed: return QObject::tr("No value: %1 failed. Its inputs are still there.").arg(title);
    default: return QObject::tr("Not computed yet: %1 has not run. Step (F10) or run (F5).").arg(title);
    }
}

} // namespace tensorstep::ui
