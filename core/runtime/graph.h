#pragma once

// The interpreter's own record of subgraphs and nodes. Kernels see it only through Node.

#include "core/runtime/numerics.h"
#include "core/runtime/registration.h"
#include "core/runtime/tensor.h"

#include <memory>
#include <vector>

namespace tensorstep {

class FloatView;

struct NodeRecord {
    /// In the model, or owned by the interpreter for a node added by hand.
    const Operator* op = nullptr;
    Registration registration;
    void* userData = nullptr;
    bool initialized = false;

    Numerics numerics = Numerics::Reference;
    /// Made at the first step under `fp16` or `real`.
    std::shared_ptr<const FloatView> floatView;
    /// By position, a constant input and the form in which the kernel gets it, where they differ.
    std::vector<std::pair<Tensor, Tensor>> convertedConstants;

    /// What `prepare` last saw of an input.
    struct PreparedInput {
        Shape shape;
        /// Empty unless the input was constant.
        Tensor constant;
    };
    bool prepared = false;
    std::vector<PreparedInput> preparedInputs;
    /// The outputs of a node whose inputs are all constant, valid while it stays prepared.
    std::vector<Tensor> folded;
};

struct Graph {
    std::vector<const TensorInfo*> tensors;
    /// Read from the file when first needed; shorter than `tensors` until then.
    std::vector<Tensor> constants;
    std::vector<NodeRecord> nodes;
    std::vector<int> inputs;
    std::vector<int> outputs;
    std::vector<int> variables;
    /// By tensor, the last node that uses it. Filled when values first have to be dropped.
    std::vector<int> lastUse;
};

} // namespace tensorstep
