#pragma once

// What the families of element-by-element operators share.

#include "core/kernels/support/affine.h"
#include "core/kernels/support/broadcast.h"
#include "core/kernels/support/kernel.h"

namespace tensorstep::kernels {

/// The type in which arithmetic on `T` happens.
template <class T>
using Computed = std::conditional_t<std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>, float, T>;

/// Forms whose operands all have one type.
inline Form unary(Types type, Kernel kernel)
{
    return {{type}, type, kernel};
}

inline Form binary(Types type, Kernel kernel)
{
    return {{type, type}, type, kernel};
}

/// One form for each type, so that mixed types match none.
std::vector<Form> unaryForms(std::initializer_list<Types> types, Kernel kernel);

/// Applies a function of floats to a tensor of float32, float16 or bfloat16.
void mapFloats(Node& node, float (*function)(float));

/// The same as a kernel.
template <float (*Function)(float)>
void onFloats(Node& node)
{
    mapFloats(node, Function);
}

/// Applies a rule from stored integers to stored integers of up to 32 bits. For an 8-bit input the rule runs
/// only now, to fill a table of 256 entries.
Eval mapStored(const Node& node, std::function<int32_t(int32_t)> rule);

/// The same with one rule for the first `leadingCount` elements, and another for the rest.
Eval mapStored(const Node& node, int64_t leadingCount, std::function<int32_t(int32_t)> leading,
               std::function<int32_t(int32_t)> rest);

/// Applies a function of real values to a quantized tensor: exactly for 8 bits, and interpolated for int16.
Eval mapQuantized(const Node& node, const std::function<float(float)>& function);

template <float (*Function)(float)>
Eval onQuantized(Node& node)
{
    return mapQuantized(node, Function);
}

/// Applies a rule from two stored integers to one.
template <class In, class Out = In, class Rule>
Eval mapStoredPairs(const Rule& rule)
{
    return [rule](Node& node) { mapBinary<In, Out>(node, [&](In a, In b) { return static_cast<Out>(rule(a, b)); }); };
}

/// Fails, naming the element, when input 1 holds `zero`.
template <class T>
void requireNoZeroDivisor(const Node& node, Computed<T> zero = 0)
{
    const std::span<const T> divisors = node.in<T>(1);
    const auto found = std::find(divisors.begin(), divisors.end(), zero);
    node.requireElement(found == divisors.end(), 1, found - divisors.begin(), "is {}: division by zero",
                        zero == 0 ? "0" : fmt::format("the zero point {}", zero));
}

} // namespace tensorstep::kernels
