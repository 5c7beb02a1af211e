#pragma once

#include "core/analysis/compare/comparison.h"
#include "core/runtime/interpreter.h"
#include "core/scenario/engine.h"

namespace tensorstep {

/// Runs a subgraph only as far as the values asked for need, and keeps only those that are wanted, so that several
/// runs of a large model fit in memory side by side.
class LazyRun {
public:
    /// Gives what later nodes read in place of a wanted tensor's value; an empty tensor keeps the value.
    using Substitute = std::function<Tensor(int tensor)>;

    LazyRun(const ComparedSide& side, const EngineOptions& engine);

    /// Starts from the initial state. `cancel` must outlive the run.
    void begin(std::vector<Tensor> inputs, const std::vector<int>& wanted, const CancelFlag& cancel,
               Substitute substitute = {});
    /// A wanted tensor as its node computed it; empty when the run stops before that.
    Tensor value(int tensor);
    void release(int tensor) { kept_.erase(tensor); }
    const std::optional<Fault>& fault() const { return fault_; }

private:
    void step();
    void collect(const std::vector<int>& written);

    ComparedSide side_;
    Interpreter interpreter_;
    const CancelFlag* cancel_ = &CancelFlag::never();
    Substitute substitute_;
    /// By wanted tensor; empty until it is written.
    std::map<int, Tensor> kept_;
    std::optional<Fault> fault_;
};

} // namespace tensorstep
