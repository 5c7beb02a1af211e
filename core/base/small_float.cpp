#include "core/base/small_float.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace tensorstep {
namespace {

struct Format {
    int exponentBits;
    int fractionBits;
    /// Without infinities the top exponent holds ordinary numbers, and only all ones is NaN.
    bool hasInfinity;

    constexpr int bias() const { return (1 << (exponentBits - 1)) - 1; }
    constexpr uint32_t signBit() const { return 1U << (exponentBits + fractionBits); }
    constexpr uint32_t allOnes() const { return signBit() - 1; }
    constexpr uint32_t firstNonFinite() const
    {
        return hasInfinity ? allOnes() >> fractionBits << fractionBits : allOnes();
    }
    constexpr uint32_t nan() const { return firstNonFinite() | 1U << (fractionBits - 1); }
};

constexpr Format kHalf{5, 10, true};
constexpr Format kE5M2{5, 2, true};
constexpr Format kE4M3{4, 3, false};

template <Format Of>
float widen(uint32_t bits)
{
    constexpr uint32_t kImplicitOne = 1U << Of.fractionBits;
    constexpr float kSmallest = 1.0F / static_cast<float>(1U << (Of.bias() - 1 + Of.fractionBits));
    const uint32_t magnitude = bits & Of.allOnes();
    float value = 0;
    if (magnitude >= Of.firstNonFinite()) {
        const bool infinite = Of.hasInfinity && magnitude == Of.firstNonFinite();
        value = infinite ? std::numeric_limits<float>::infinity() : std::numeric_limits<float>::quiet_NaN();
    } else if (magnitude < kImplicitOne) {
        value = static_cast<float>(magnitude) * kSmallest;
    } else {
        value = std::bit_cast<float>((magnitude << (23 - Of.fractionBits)) + ((127U - Of.bias()) << 23));
    }
    return (bits & Of.signBit()) != 0 ? -value : value;
}

template <Format Of>
uint32_t narrow(float value)
{
    const uint32_t sign = std::signbit(value) ? Of.signBit() : 0;
    if (!std::isfinite(value)) {
        return sign | (std::isnan(value) ? Of.nan() : Of.firstNonFinite());
    }
    const float magnitude = std::fabs(value);
    const int exponent = std::max(magnitude > 0 ? std::ilogb(magnitude) : -Of.bias(), 1 - Of.bias());
    // A significand that rounds up to the next power of two carries into the exponent by itself.
    const auto significand = static_cast<uint32_t>(std::nearbyint(std::ldexp(magnitude, Of.fractionBits - exponent)));
    const uint32_t bits = (static_cast<uint32_t>(exponent + Of.bias() - 1) << Of.fractionBits) + significand;
    return sign | std::min(bits, Of.firstNonFinite());
}

} // namespace

float halfToFloat(uint16_t bits)
{
    return widen<kHalf>(bits);
}

uint16_t floatToHalf(float value)
{
    return static_cast<uint16_t>(narrow<kHalf>(value));
}

uint16_t floatToBFloat(float value)
{
    const auto bits = std::bit_cast<uint32_t>(value);
    if (std::isnan(value)) {
        return static_cast<uint16_t>(bits >> 16 | 0x40);
    }
    return static_cast<uint16_t>((bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

float float8E4M3ToFloat(uint8_t bits)
{
    return widen<kE4M3>(bits);
}

float float8E5M2ToFloat(uint8_t bits)
{
    return widen<kE5M2>(bits);
}

uint8_t floatToFloat8E4M3(float value)
{
    return static_cast<uint8_t>(narrow<kE4M3>(value));
}

uint8_t floatToFloat8E5M2(float value)
{
    return static_cast<uint8_t>(narrow<kE5M2>(value));
}

} // namespace tensorstep
