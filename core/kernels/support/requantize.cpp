#include "core/kernels/support/requantize.h"

#include "core/base/error.h"

#include <cmath>

namespace tensorstep::kernels {

Multiplier Multiplier::of(double real)
{
    require(std::isfinite(real), "its scales give the factor {}: a scale is zero, missing or not finite", real);
    int shift = 0;
    auto mantissa = static_cast<int64_t>(std::round(std::frexp(real, &shift) * 0x1p31));
    if (mantissa == int64_t{1} << 31) {
        mantissa /= 2;
        ++shift;
    }
    if (shift < -31) {
        return {};
    }
    require(shift <= 31, "its scales give the factor {}, which is too large for integer arithmetic", real);
    return {static_cast<int32_t>(mantissa), shift};
}

} // namespace tensorstep::kernels
