#pragma once

#include "core/scenario/loaded_scenario.h"

#include <chrono>

namespace tensorstep {

/// Runs a scenario on an interpreter of its own. Whatever runs a model does it through one. For one thread at a time.
class Player {
public:
    /// Any of them may be empty.
    struct Observer {
        std::function<void()> begun = {};
        /// The node's inputs and outputs are still in memory.
        std::function<void(NodeId)> afterNode = {};
        std::function<void()> finished = {};
        /// Whether `play` should leave out the remaining invocations.
        std::function<bool()> isDone = {};
    };

    explicit Player(LoadedScenario scenario);

    const LoadedScenario& loaded() const { return loaded_; }
    const Model& model() const { return *loaded_.model(); }
    /// Goes on with another scenario of the same model and engine. The execution stays as it is.
    void replaceScenario(LoadedScenario scenario);
    Interpreter& interpreter() const { return *interpreter_; }
    const Execution& execution() const { return interpreter_->execution(); }

    /// Of the invocation that began last.
    const Origin& origin() const { return origin_; }
    int64_t invocation() const { return origin_.invocation; }
    /// Null until one has begun.
    const InputsPtr& inputs() const { return inputs_; }
    bool hasNext() const { return invocation() + 1 < loaded_.invocationCount(); }

    /// Throws an Error, and changes nothing, when the inputs cannot be made. `inputs` replace the scenario's own.
    void begin(Origin origin, InputsPtr inputs = nullptr);
    /// What the next invocation inherits from this one, which has finished.
    Origin next() const;
    /// Leaves the origin of this invocation with the scenario, if it would take a while to get here from the last one.
    void leaveOrigin();

    /// Runs the invocation to its end, keeping only the values that are still needed. Throws Cancelled.
    std::optional<Fault> finish(const std::function<void(NodeId)>& afterNode, const CancelFlag& cancel);
    /// The same for all invocations, from the first.
    std::optional<Fault> play(const Observer& observer, const CancelFlag& cancel = CancelFlag::never());
    /// Frees values that no later node reads, oldest first, until at most `keptBytes` are in memory.
    void dropDeadValues(int64_t keptBytes = 0);
    /// What may be kept between steps: the memory budget, less room for the next node's result.
    int64_t bytesToKeep() const;

private:
    void start(const Origin& inherited, InputsPtr inputs);

    LoadedScenario loaded_;
    std::unique_ptr<Interpreter> interpreter_;
    Origin origin_;
    std::map<std::string, FedValue> fed_;
    InputsPtr inputs_;
    std::chrono::steady_clock::time_point lastOriginLeft_;
};

/// "in invocation 36, …", where there are several.
std::string inInvocation(const std::string& message, const LoadedScenario& scenario, int64_t invocation);

} // namespace tensorstep
