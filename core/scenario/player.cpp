#include "core/scenario/player.h"

#include "core/runtime/real_values.h"

namespace tensorstep {
namespace {

constexpr auto kOriginInterval = std::chrono::milliseconds(5);
/// Small models are quicker without the search for dead values.
constexpr int64_t kKeptBytes = int64_t{16} << 20;

/// Plugins and TensorFlow keep state of their own, which no origin holds.
bool isAllNative(const Interpreter& interpreter)
{
    for (int subgraph = 0; subgraph < interpreter.subgraphCount(); ++subgraph) {
        for (const NodeRecord& node : interpreter.graph(subgraph).nodes) {
            if (const Runner runner = node.registration.support.runner;
                runner == Runner::Plugin || runner == Runner::TensorFlow) {
                return false;
            }
        }
    }
    return true;
}

/// Under `real`, a quantized input gets the values that were asked for, neither rounded nor clipped.
std::vector<Tensor> argumentsOf(const Scenario& scenario, int subgraph, const PreparedInputs& inputs)
{
    std::vector<Tensor> values = inputs.values;
    for (size_t i = 0; scenario.engine.numerics == Numerics::Real && i < values.size(); ++i) {
        const TensorId id{subgraph, scenario.model->subgraphs[subgraph].inputs[i]};
        const Tensor& real = inputs.reals[i];
        if (real && values[i] && standsForRealValues(scenario.model->at(id), real.type()) &&
            real.count() == values[i].count()) {
            values[i] = real.reshaped(values[i].shape());
        }
    }
    return values;
}

} // namespace

Player::Player(LoadedScenario scenario)
    : loaded_(std::move(scenario)),
      interpreter_(loaded_.engine().interpreterFor(loaded_.model(), loaded_.resourceNames()))
{}

void Player::replaceScenario(LoadedScenario scenario)
{
    loaded_ = std::move(scenario);
    interpreter_->setOverrides(loaded_.overridesIn(invocation()));
}

void Player::begin(Origin origin, InputsPtr inputs)
{
    if (loaded_.scenario().resets.contains(origin.invocation)) {
        // The origin itself stays whole, for when the reset is taken back.
        start({origin.invocation}, std::move(inputs));
    } else {
        start(origin, std::move(inputs));
    }
    origin_ = std::move(origin);
}

void Player::start(const Origin& inherited, InputsPtr inputs)
{
    inputs_ = inputs ? std::move(inputs) : loaded_.inputsOf(inherited);
    fed_ = inherited.fed;
    const Invocation& invocation = loaded_.at(inherited.invocation);
    interpreter_->setOverrides(loaded_.overridesIn(inherited.invocation));
    interpreter_->restore({.state = inherited.state, .stateDependsOnSupplied = inherited.stateDependsOnSupplied});
    interpreter_->begin(argumentsOf(loaded_.scenario(), invocation.subgraph, *inputs_), invocation.subgraph);
    for (const auto& [tensor, source] : invocation.inputs) {
        if (const auto fed = fed_.find(source.key);
            source.takesOutput() && fed != fed_.end() && fed->second.dependsOnSupplied) {
            Execution execution = interpreter_->takeExecution();
            execution.frames[0].tensors.edit(tensor).dependsOnSupplied = true;
            interpreter_->restore(std::move(execution));
        }
    }
}

Origin Player::next() const
{
    Origin next{invocation() + 1, execution().state, execution().stateDependsOnSupplied, fed_};
    const int subgraph = execution().frames[0].subgraph;
    for (const auto& [key, tensor] : loaded_.fedOutputs(subgraph)) {
        const TensorId id{subgraph, tensor};
        if (const Tensor value = interpreter_->value(id)) {
            next.fed[key] = {id, value, execution().slot(id).dependsOnSupplied};
        }
    }
    return next;
}

void Player::leaveOrigin()
{
    if (const auto now = std::chrono::steady_clock::now(); now - lastOriginLeft_ > kOriginInterval) {
        loaded_.origins().add(origin_);
        lastOriginLeft_ = now;
    }
}

void Player::dropDeadValues(int64_t keptBytes)
{
    Execution execution = interpreter_->takeExecution();
    interpreter_->dropDeadValues(execution, [&] { return keptBytes > 0 && interpreter_->liveBytes() <= keptBytes; });
    interpreter_->restore(std::move(execution));
}

int64_t Player::bytesToKeep() const
{
    double largest = 0;
    for (const Subgraph& graph : model().subgraphs) {
        for (const TensorInfo& info : graph.tensors) {
            const double bytes = static_cast<double>(info.shape.count()) * bitsOf(info.type) / 8;
            largest = std::max(largest, info.isConstant() ? 0 : bytes);
        }
    }
    const int64_t budget = loaded_.engine().options().memoryBudget;
    return budget - static_cast<int64_t>(std::min(largest, static_cast<double>(budget) / 2));
}

std::optional<Fault> Player::finish(const std::function<void(NodeId)>& afterNode, const CancelFlag& cancel)
{
    const int64_t keptBytes = std::min(kKeptBytes, loaded_.engine().options().memoryBudget);
    while (!interpreter_->finished()) {
        cancel.throwIfRequested();
        StepResult result = interpreter_->step(cancel);
        if (result.fault) {
            result.fault->message = inInvocation(result.fault->message, loaded_, invocation());
            return result.fault;
        }
        if (result.completed && afterNode) {
            afterNode(*result.completed);
        }
        if (interpreter_->liveBytes() > keptBytes) {
            dropDeadValues();
        }
    }
    return std::nullopt;
}

std::optional<Fault> Player::play(const Observer& observer, const CancelFlag& cancel)
{
    const bool leavesOrigins = isAllNative(*interpreter_);
    for (begin({});; begin(next())) {
        cancel.throwIfRequested();
        if (leavesOrigins) {
            leaveOrigin();
        }
        if (observer.begun) {
            observer.begun();
        }
        if (std::optional<Fault> fault = finish(observer.afterNode, cancel)) {
            return fault;
        }
        if (observer.finished) {
            observer.finished();
        }
        if (!hasNext() || (observer.isDone && observer.isDone())) {
            return std::nullopt;
        }
    }
}

std::string inInvocation(const std::string& message, const LoadedScenario& scenario, int64_t invocation)
{
    return scenario.invocationCount() > 1 ? fmt::format("in invocation {}, {}", invocation, message) : message;
}

} // namespace tensorstep
