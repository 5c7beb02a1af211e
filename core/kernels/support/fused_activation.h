#pragma once

#include "core/model/op.h"
#include "core/model/options.h"
#include "core/model/tensor_info.h"
#include "core/runtime/numerics.h"

#include <limits>

namespace tensorstep::kernels {

/// Numbered as in the file.
enum class Activation : uint8_t { None, Relu, ReluN1To1, Relu6, Tanh, SignBit };

/// The `fused_activation_function` option. Like the stock runtime, it takes an unknown value as none.
Activation fusedActivation(const Options& options);

template <class T>
struct Bounds {
    T min;
    T max;

    /// NaN passes through.
    constexpr T operator()(T value) const
    {
        const T raised = value < min ? min : value;
        return raised > max ? max : raised;
    }
};

/// The clamp of an activation. The stock runtime clamps floats to the finite range even when there is none,
/// and outside the recurrent operators it ignores tanh and sign bit.
template <class T>
constexpr Bounds<T> activationBounds(Activation activation)
{
    switch (activation) {
    case Activation::Relu: return {T(0), std::numeric_limits<T>::max()};
    case Activation::ReluN1To1: return {T(-1), T(1)};
    case Activation::Relu6: return {T(0), T(6)};
    default: return {std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max()};
    }
}

/// The clamp of RELU, RELU6, RELU_N1_TO_1 or RELU_0_TO_1 as an operator of its own.
Bounds<float> reluBounds(Op op);

/// An activation's clamp in the stored units of a quantized output, within its type's range.
Bounds<int32_t> quantizedBounds(Activation activation, const TensorInfo& output, Numerics numerics);

} // namespace tensorstep::kernels
