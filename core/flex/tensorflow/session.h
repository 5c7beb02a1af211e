#pragma once

// Variants and resources cannot leave TensorFlow's process. Here each is the call that made it, so any process can make
// it again: a resource by replaying the execution's history, and a plain variant from that call's inputs.

#include "core/flex/tensorflow/operation.h"
#include "core/flex/tensorflow/process_pool.h"
#include "core/foreign/recorded_call.h"

namespace tensorstep::flex {

/// One execution of an operation.
struct Call : foreign::RecordedCall {
    std::string describe() const override;

    std::shared_ptr<const Operation> operation;
    /// By input, which output of its source it is.
    std::vector<int> sourceOutputs;
    /// Whether its results depend on the history, and whether it becomes a part of that.
    bool usesResources = false;
    bool joinsHistory = false;
    /// Shared by its TfValues. Once that has expired, the process need not hold them.
    std::weak_ptr<const void> lease;
};
using CallPtr = std::shared_ptr<const Call>;

/// A variant or a resource, which only TensorFlow can read.
struct TfValue : Payload {
    std::string describe() const override;

    DataType type = DataType::Variant;
    CallPtr source;
    int output = 0;
    std::shared_ptr<const void> lease;
};

/// One interpreter's use of TensorFlow.
class Session {
public:
    explicit Session(std::shared_ptr<ProcessPool> pool) : pool_(std::move(pool)) {}
    ~Session();
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;

    /// Sets the call's `lease`, and returns its outputs.
    std::vector<Tensor> execute(const std::shared_ptr<Call>& call, const CancelFlag& cancel);

private:
    void rebuild(const foreign::RecordedCallPtr& history, const CancelFlag& cancel);
    foreign::Message runWithSources(const CallPtr& call, const CancelFlag& cancel);
    foreign::Message run(const CallPtr& call, const CancelFlag& cancel);

    std::shared_ptr<ProcessPool> pool_;
    std::unique_ptr<foreign::HostProcess> process_;
    /// What the resources in the process have been through; nothing when it needs a new context.
    std::optional<foreign::RecordedCallPtr> history_;
    /// The calls whose variants and resources the process holds, and its numbers for them.
    std::map<foreign::RecordedCallPtr, int64_t> held_;
    std::vector<int64_t> released_;
    int64_t lastNumber_ = 0;
};

} // namespace tensorstep::flex
