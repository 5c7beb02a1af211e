#pragma once

// How `fp16` and `real` run a node on the ordinary float kernels: its quantized operands are shown to the kernel as
// float32, and what it writes is finished afterwards.

#include "core/model/model.h"
#include "core/runtime/numerics.h"
#include "core/runtime/tensor.h"

#include <limits>
#include <map>

namespace tensorstep {

/// The largest finite half, and the smallest positive one, which is subnormal.
constexpr float kLargestHalf = 65504;
constexpr float kSmallestHalf = 0x1p-24F;
/// Below it a half has fewer than 11 bits.
constexpr float kSmallestNormalHalf = 0x1p-14F;

/// To the nearest half, ties to even. Subnormals are kept, and what is too large becomes infinite.
float roundedToHalf(float value);
/// A float32 tensor, likewise. The same handle if no element changes, or if it has another type.
Tensor roundedToHalf(const Tensor& value);

/// A node as its graph declares it.
struct DeclaredNode {
    const OperatorCode& code;
    const Operator& op;
    /// Those of its subgraph.
    std::span<const TensorInfo* const> tensors;
    Numerics numerics;

    bool hasInput(int position) const { return position < std::ssize(op.inputs) && op.inputs[position] >= 0; }
    const TensorInfo& input(int position) const { return *tensors[op.inputs[position]]; }
    /// The first; null when there is none.
    const TensorInfo* output() const
    {
        return op.outputs.empty() || op.outputs[0] < 0 ? nullptr : tensors[op.outputs[0]];
    }
};

/// A kernel's statement of how it runs a node on real values.
struct FloatPlan {
    /// By tensor index, the operands that it takes as float32, with the type and quantization of their stored numbers.
    std::map<int, TensorInfo> quantized;
    /// The node only changes quantization, so between floats its output is its input.
    bool copies = false;
    /// An activation that the converter left to the range of the first output.
    float min = -std::numeric_limits<float>::infinity();
    float max = std::numeric_limits<float>::infinity();

    bool impliesActivation() const { return min > -std::numeric_limits<float>::infinity(); }
};

/// One node under its plan.
class FloatView {
public:
    /// `model` is null for a graph built by hand.
    FloatView(const DeclaredNode& node, FloatPlan plan, const Model* model, int subgraph);

    const FloatPlan& plan() const { return plan_; }
    /// Null for an operand that the kernel sees as the file declares it.
    const TensorInfo* infoOf(int tensor) const;
    /// An input as the kernel gets it. Its value may be stored numbers or real ones.
    Tensor operand(int tensor, const Tensor& value) const;
    /// What is kept of a value that the kernel wrote.
    Tensor result(int tensor, Tensor value, bool isFirstOutput) const;

private:
    Numerics numerics_;
    FloatPlan plan_;
    const Model* model_;
    int subgraph_;
    std::map<int, TensorInfo> floatInfos_;
};

} // namespace tensorstep
