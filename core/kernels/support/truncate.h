#pragma once

#include <cstdint>
#include <limits>

namespace tensorstep::kernels {

/// Rounds toward zero. What does not fit, NaN included, becomes the lowest value: the stock runtime leaves this to
/// the processor, and that is the answer on x86-64.
template <class Integer>
constexpr Integer truncateTo(double value)
{
    constexpr Integer kLowest = std::numeric_limits<Integer>::min();
    constexpr double kLimit = -static_cast<double>(kLowest);
    return value > -kLimit && value < kLimit ? static_cast<Integer>(value) : kLowest;
}

} // namespace tensorstep::kernels
