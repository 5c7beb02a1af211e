#pragma once

// TensorFlow's resources (tables, variables, stacks) live inside its context, out of the debugger's reach. So the
// interpreter's State holds the history of the calls that changed them instead. When a call brings a history other than
// the context's own, as after a step back or a restart, a new context is built by replaying that history.

#include "core/flex/tensorflow/operation.h"

namespace tensorstep::flex {

/// One execution of an operation, and with `previous` the history that ends in it.
struct Call : Payload {
    Call() = default;
    ~Call() override;
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    std::string describe() const override;

    std::shared_ptr<const Operation> operation;
    std::vector<Tensor> inputs;
    std::vector<Tensor> outputs;
    bool usesResources = false;
    bool changesResources = false;
    /// Mutable only so that a long history can be released without recursion.
    mutable std::shared_ptr<const Call> previous;
    int64_t historyLength = 0;
};

/// Used on TensorFlow's thread; may be destroyed on any.
class EagerContext {
public:
    /// Fills in `call->outputs`.
    void execute(const TfApi& api, const std::shared_ptr<Call>& call);

private:
    void rebuild(const TfApi& api, const std::shared_ptr<const Call>& history);

    std::shared_ptr<TfContext> context_;
    /// What the resources in `context_` have been through.
    std::shared_ptr<const Call> history_;
};

} // namespace tensorstep::flex
