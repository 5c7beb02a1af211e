#include "core/kernels/support/requantize.h"

#include "core/base/error.h"

#include <cmath>

namespace tensorstep::kernels {

Multiplier Multiplier::of(double real)
{
    require(!std::isnan(real), "its scales give the factor {}: a scale is zero, missing or not finite", real);
    if (std::isinf(real)) {
        return {};
    }
    int shift = 0;
    auto mantissa = static_cast<int64_t>(std::round(std::frexp(real, &shift) * 0x1p31));
    if (mantissa == int64_t{1} << 31) {
        mantissa /= 2;
        ++shift;
    }
    if (shift < -31) {
        return {};
    }
    return {static_cast<int32_t>(mantissa), shift};
}

int32_t Requantizer::scaledOtherwise(int32_t accumulator) const
{
    if (rounding == Rounding::Float) {
        // Whatever lies further out is clamped anyway.
        constexpr float kFar = 0x1p20F;
        return static_cast<int32_t>(std::lrint(std::clamp(static_cast<float>(accumulator) * factor, -kFar, kFar)));
    }
    // A vector shift past the width leaves nothing.
    const int32_t raised = multiplier.shift > 31 ? 0 : multiplier.raised(accumulator);
    const int64_t high = rounding == Rounding::TwiceUpward ? doublingHighProduct(raised, multiplier.mantissa)
                                                           : (int64_t{raised} * multiplier.mantissa) >> 31;
    const int places = std::max(-multiplier.shift, 0);
    return static_cast<int32_t>((high + (int64_t{1} << places >> 1)) >> places);
}

} // namespace tensorstep::kernels
