#include "core/kernels/support/combiner.h"

#include <algorithm>
#include <functional>

namespace tensorstep::kernels {
namespace {

template <class T, class Operation>
void combine(uint8_t* target, const uint8_t* operand, int64_t count)
{
    auto* left = reinterpret_cast<T*>(target);
    const auto* right = reinterpret_cast<const T*>(operand);
    for (int64_t i = 0; i < count; ++i) {
        left[i] = static_cast<T>(Operation{}(left[i], right[i]));
    }
}

struct Smaller {
    auto operator()(auto a, auto b) const { return std::min(a, b); }
};

struct Larger {
    auto operator()(auto a, auto b) const { return std::max(a, b); }
};

template <class T>
Combiner typedCombiner(Combination combination)
{
    switch (combination) {
    case Combination::Add: return combine<T, std::plus<>>;
    case Combination::Multiply: return combine<T, std::multiplies<>>;
    case Combination::Minimum: return combine<T, Smaller>;
    case Combination::Maximum: return combine<T, Larger>;
    case Combination::All: return combine<T, std::logical_and<>>;
    default: return combine<T, std::logical_or<>>;
    }
}

} // namespace

Combiner combinerFor(Combination combination, DataType type)
{
    switch (type) {
    case DataType::Float32: return typedCombiner<float>(combination);
    case DataType::Float64: return typedCombiner<double>(combination);
    case DataType::Int8: return typedCombiner<int8_t>(combination);
    case DataType::Int16: return typedCombiner<int16_t>(combination);
    case DataType::Int32: return typedCombiner<int32_t>(combination);
    case DataType::Int64: return typedCombiner<int64_t>(combination);
    case DataType::UInt8: return typedCombiner<uint8_t>(combination);
    case DataType::Bool: return typedCombiner<bool>(combination);
    default: fail("elements of {} cannot be combined", type);
    }
}

} // namespace tensorstep::kernels
