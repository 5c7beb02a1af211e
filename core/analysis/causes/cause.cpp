#include "core/analysis/causes/cause.h"

#include <array>

namespace tensorstep {

std::string toString(Cause cause)
{
    constexpr std::array kNames{"non_finite",    "clipping",       "coarse_scale",     "scale_mismatch",
                                "structure",     "weights",        "kernel",           "unknown",
                                "half_overflow", "half_precision", "integer_overflow", "invalid_model"};
    static_assert(kNames.size() == static_cast<size_t>(Cause::InvalidModel) + 1);
    return kNames.at(static_cast<size_t>(cause));
}

} // namespace tensorstep
