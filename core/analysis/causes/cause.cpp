#include "core/analysis/causes/cause.h"

#include <array>

namespace tensorstep {

std::string toString(Cause cause)
{
    constexpr std::array kNames{
        "non_finite",       "clipping",         "coarse_scale",    "scale_mismatch",     "structure",
        "weights",          "kernel",           "unknown",         "half_overflow",      "half_precision",
        "integer_overflow", "invalid_model",    "input_range",     "input_layout",       "placeholder_shape",
        "shared_scale",     "extreme_constant", "outlier_channel", "per_tensor_weights", "rounded_to_zero"};
    static_assert(kNames.size() == static_cast<size_t>(Cause::RoundedToZero) + 1);
    return kNames.at(static_cast<size_t>(cause));
}

} // namespace tensorstep
