#pragma once

#include <bit>
#include <cstdint>

namespace tensorstep {

float halfToFloat(uint16_t bits);
/// Rounds to nearest, ties to even.
uint16_t floatToHalf(float value);
uint16_t floatToBFloat(float value);
float float8E4M3ToFloat(uint8_t bits);
float float8E5M2ToFloat(uint8_t bits);
uint8_t floatToFloat8E4M3(float value);
uint8_t floatToFloat8E5M2(float value);

/// IEEE binary16 storage. Arithmetic happens in float.
struct Float16 {
    uint16_t bits = 0;

    Float16() = default;
    explicit Float16(float value) : bits(floatToHalf(value)) {}
    operator float() const { return halfToFloat(bits); }
};

/// The upper half of a float. Arithmetic happens in float.
struct BFloat16 {
    uint16_t bits = 0;

    BFloat16() = default;
    explicit BFloat16(float value) : bits(floatToBFloat(value)) {}
    operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
};

} // namespace tensorstep
