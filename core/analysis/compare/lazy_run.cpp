#include "core/analysis/compare/lazy_run.h"

#include "core/base/text.h"

namespace tensorstep {
namespace {

constexpr int64_t kMostSteps = 10'000'000;

} // namespace

LazyRun::LazyRun(const ComparedSide& side, const EngineOptions& engine)
    : side_(side),
      interpreter_(side.model, makeResolver(engine),
                   {.threads = engine.threads, .seed = engine.seed, .foldingBytes = engine.memoryBudget})
{}

void LazyRun::begin(std::vector<Tensor> inputs, const std::vector<int>& wanted, const CancelFlag& cancel,
                    Substitute substitute)
{
    cancel_ = &cancel;
    substitute_ = std::move(substitute);
    fault_.reset();
    kept_.clear();
    for (const int tensor : wanted) {
        kept_.emplace(tensor, Tensor());
    }
    interpreter_.resetState();
    interpreter_.begin(std::move(inputs), side_.subgraph);
    collect(side_.model->subgraphs[side_.subgraph].inputs);
}

Tensor LazyRun::value(int tensor)
{
    const Tensor& kept = kept_.at(tensor);
    while (!kept && !fault_ && !interpreter_.finished()) {
        step();
    }
    return kept;
}

void LazyRun::step()
{
    cancel_->throwIfRequested();
    const StepResult result = interpreter_.step(*cancel_);
    const Execution& execution = interpreter_.execution();
    fault_ = result.fault;
    if (result.completed && execution.frames.size() == 1) {
        collect(side_.model->at(*result.completed).outputs);
    } else if (!fault_ && execution.step >= kMostSteps) {
        const NodeId id{side_.subgraph, execution.frames[0].next};
        fault_ = Fault{.node = id,
                       .message = fmt::format("{} has not ended after {} steps", describe(id, side_.model->codeOf(id)),
                                              formatCount(kMostSteps))};
    }
}

void LazyRun::collect(const std::vector<int>& written)
{
    Execution execution = interpreter_.takeExecution();
    for (const int tensor : written) {
        const auto kept = kept_.find(tensor);
        if (kept == kept_.end() || kept->second) {
            continue;
        }
        Tensor& value = execution.frames[0].tensors.edit(tensor).value;
        kept->second = value;
        const Tensor other = substitute_ && value ? substitute_(tensor) : Tensor();
        if (other && other.type() == value.type() && other.count() == value.count()) {
            value = other.shape() == value.shape() ? other : other.reshaped(value.shape());
        }
    }
    interpreter_.dropDeadValues(execution, [] { return false; });
    interpreter_.restore(std::move(execution));
}

} // namespace tensorstep
