#pragma once

#include "core/runtime/interpreter.h"

namespace tensorstep {

/// One of the values that a tensor takes in an invocation: in a loop's body, one for each iteration.
struct Write {
    TensorId tensor;
    int64_t occurrence = 0;

    auto operator<=>(const Write&) const = default;
};

/// One side of a comparison: a model on an engine, or a dump.
class TensorSource {
public:
    virtual ~TensorSource() = default;

    /// Empty when the source never gets that far. Throws an Error when it has one that cannot be read.
    virtual Tensor value(Write write) = 0;
    /// It will not be asked for again.
    virtual void release(Write write) = 0;
    /// Why it has stopped early.
    virtual std::optional<Fault> fault() const { return std::nullopt; }
};

} // namespace tensorstep
