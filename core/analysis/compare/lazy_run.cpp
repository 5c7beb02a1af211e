#include "core/analysis/compare/lazy_run.h"

namespace tensorstep {

LazyRun::LazyRun(const LoadedScenario& scenario, std::set<TensorId> wanted, const CancelFlag& cancel,
                 Substitute substitute)
    : player_(scenario), wanted_(std::move(wanted)), cancel_(&cancel), substitute_(std::move(substitute))
{}

void LazyRun::begin(Origin origin, InputsPtr inputs)
{
    fault_.reset();
    writeCounts_.clear();
    releaseCounts_.clear();
    kept_.clear();
    unseen_.clear();
    player_.begin(std::move(origin), std::move(inputs));
    const int subgraph = player_.execution().frames[0].subgraph;
    collect(subgraph, player_.model().subgraphs[subgraph].inputs);
}

std::optional<Write> LazyRun::nextWrite()
{
    while (unseen_.empty() && canStep()) {
        step();
    }
    if (unseen_.empty()) {
        return std::nullopt;
    }
    const Write write = unseen_.front();
    unseen_.pop_front();
    return write;
}

bool LazyRun::finish()
{
    if (!fault_) {
        fault_ = player_.finish({}, *cancel_);
    }
    return !fault_;
}

Tensor LazyRun::value(Write write)
{
    while (writeCounts_[write.tensor] <= write.occurrence && canStep()) {
        step();
    }
    const auto found = kept_.find(write);
    return found != kept_.end() ? found->second : Tensor();
}

void LazyRun::release(Write write)
{
    if (kept_.erase(write) == 0) {
        releaseCounts_[write.tensor] = write.occurrence + 1;
    }
}

void LazyRun::step()
{
    cancel_->throwIfRequested();
    const StepResult result = player_.interpreter().step(*cancel_);
    fault_ = result.fault;
    if (fault_) {
        fault_->message = inInvocation(fault_->message, player_.loaded(), player_.invocation());
    } else if (result.completed) {
        collect(result.completed->subgraph, player_.model().at(*result.completed).outputs);
        player_.dropDeadValues();
    }
}

void LazyRun::collect(int subgraph, const std::vector<int>& written)
{
    for (const int tensor : written) {
        const TensorId id{subgraph, tensor};
        if (!wanted_.contains(id)) {
            continue;
        }
        const Write write{id, writeCounts_[id]++};
        if (const auto released = releaseCounts_.find(id);
            released != releaseCounts_.end() && write.occurrence < released->second) {
            continue;
        }
        const Tensor value = kept_[write] = player_.execution().frames.back().tensors[tensor].value;
        unseen_.push_back(write);
        const Tensor other = substitute_ && value ? substitute_(write) : Tensor();
        // Under `real`, a quantized tensor can hold stored numbers too.
        if (other && (other.type() == value.type() || other.type() == player_.model().at(id).type) &&
            other.count() == value.count()) {
            Execution execution = player_.interpreter().takeExecution();
            execution.frames.back().tensors.edit(tensor).value =
                other.shape() == value.shape() ? other : other.reshaped(value.shape());
            player_.interpreter().restore(std::move(execution));
        }
    }
}

} // namespace tensorstep
