// Functions of two numbers that have no fused activation and never rescale.

#include "core/kernels/support/elementwise.h"
#include "core/kernels/support/truncate.h"

#include <cmath>

namespace tensorstep::kernels {
namespace {

template <class T>
constexpr int kBitsOf = sizeof(T) * 8;

/// Each product wraps, or is clamped to the finite range, as MUL's is.
template <class T>
T powerBySquaring(T base, int32_t exponent)
{
    if (exponent == 1) {
        return base;
    }
    const Bounds<T> clamp = activationBounds<T>(Activation::None);
    const T root = powerBySquaring(base, exponent / 2);
    const T square = clamp(root * root);
    return exponent % 2 == 0 ? square : clamp(square * base);
}

template <class T>
void power(Node& node)
{
    const std::span<const T> exponents = node.in<T>(1);
    if constexpr (std::is_integral_v<T>) {
        for (int64_t i = 0; i < std::ssize(exponents); ++i) {
            node.requireElement(exponents[i] >= 0, 1, i, "is {}, but an integer's exponent cannot be negative",
                                exponents[i]);
        }
    }
    // The stock runtime multiplies when one whole exponent is broadcast, which shows when the result overflows.
    if (exponents.size() == 1 && node.input(0).shape() != node.input(1).shape()) {
        const auto whole = truncateTo<int32_t>(exponents[0]);
        if (whole >= 1 && static_cast<T>(whole) == exponents[0]) {
            return mapBinary<T, T>(node, [whole](T base, T) { return powerBySquaring(base, whole); });
        }
    }
    mapBinary<T, T>(node, [](T base, T exponent) {
        if constexpr (std::is_integral_v<T>) {
            return truncateTo<T>(std::pow(base, exponent));
        } else {
            return std::pow(base, exponent);
        }
    });
}

/// The stock runtime refuses a zero divisor for floats too.
template <class T>
void floorDiv(Node& node)
{
    requireNoZeroDivisor<T>(node);
    mapBinary<T, T>(node, [](double a, double b) {
        const double quotient = std::floor(a / b);
        return std::is_integral_v<T> ? static_cast<T>(truncateTo<int32_t>(quotient)) : static_cast<T>(quotient);
    });
}

/// The remainder has the sign of the divisor.
template <class T>
void floorMod(Node& node)
{
    if constexpr (std::is_integral_v<T>) {
        requireNoZeroDivisor<T>(node);
    }
    mapBinary<T, T>(node, [](T a, T b) {
        T rest = 0;
        if constexpr (std::is_floating_point_v<T>) {
            rest = std::fmod(a, b);
        } else if (b != -1) { // The lowest integer divided by -1 would trap.
            rest = a % b;
        }
        return static_cast<T>(rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest);
    });
}

/// Quantized values are compared and copied as they are stored. If either is NaN, the second wins.
template <class T>
void extremum(Node& node)
{
    const bool wantsLarger = node.code().op == Op::Maximum;
    mapBinary<T, T>(node, [=](T a, T b) { return (wantsLarger ? a > b : a < b) ? a : b; });
}

template <class T>
void angle(Node& node)
{
    mapBinary<T, T>(node, [](Computed<T> y, Computed<T> x) { return T(std::atan2(y, x)); });
}

template <class T>
void exclusiveOr(Node& node)
{
    mapBinary<T, T>(node, std::bit_xor<T>());
}

template <class T>
void shiftRight(Node& node)
{
    mapBinary<T, T>(node, [](T a, T places) { return static_cast<T>(a >> std::clamp<T>(places, 0, kBitsOf<T> - 1)); });
}

/// The stock runtime leaves a shift that is out of range to the processor, and x86-64 takes it modulo 32.
template <class T>
void shiftLeft(Node& node)
{
    node.requireShape(1, node.input(0).shape());
    mapBinary<T, T>(node, [](T a, T places) { return static_cast<T>(static_cast<uint32_t>(a) << (places & 31)); });
}

template <class T>
T stablehloResult(Op op, T a, T b)
{
    // Unsigned, so that no product of narrow integers overflows an int.
    using Number = std::conditional_t<std::is_integral_v<T>, uint64_t, Computed<T>>;
    if constexpr (std::is_integral_v<T>) {
        if (op == Op::StablehloAnd) {
            return static_cast<T>(a & b);
        }
    }
    switch (op) {
    case Op::StablehloAdd: return static_cast<T>(static_cast<Number>(a) + static_cast<Number>(b));
    case Op::StablehloMultiply: return static_cast<T>(static_cast<Number>(a) * static_cast<Number>(b));
    case Op::StablehloMaximum: return std::max(a, b);
    default: return std::min(a, b);
    }
}

template <class T>
void stablehlo(Node& node)
{
    node.requireShape(1, node.input(0).shape());
    mapBinary<T, T>(node, [op = node.code().op](T a, T b) { return stablehloResult(op, a, b); });
}

void addStablehloMath(Registry& registry)
{
    for (const Op op :
         {Op::StablehloAdd, Op::StablehloMultiply, Op::StablehloMaximum, Op::StablehloMinimum, Op::StablehloAnd}) {
        if (op != Op::StablehloAnd) {
            registry.add(
                op, {2, 1},
                {binary(F32, stablehlo<float>), binary(F16, stablehlo<Float16>), binary(F64, stablehlo<double>)});
        }
        registry.add(op, {2, 1},
                     {binary(I8, stablehlo<int8_t>), binary(I16, stablehlo<int16_t>), binary(I32, stablehlo<int32_t>),
                      binary(I64, stablehlo<int64_t>), binary(U8, stablehlo<uint8_t>), binary(U16, stablehlo<uint16_t>),
                      binary(U32, stablehlo<uint32_t>), binary(U64, stablehlo<uint64_t>),
                      binary(Bool, stablehlo<bool>)});
    }
    registry.add(Op::StablehloShiftLeft, {2, 1},
                 {binary(I8, shiftLeft<int8_t>), binary(I16, shiftLeft<int16_t>), binary(I32, shiftLeft<int32_t>)});
}

} // namespace

void addBinaryMath(Registry& registry)
{
    registry.add(Op::Pow, {2, 1}, {binary(F32, power<float>), binary(I32, power<int32_t>)});
    registry.add(Op::FloorDiv, {2, 1},
                 {binary(F32, floorDiv<float>), binary(I8, floorDiv<int8_t>), binary(I16, floorDiv<int16_t>),
                  binary(I32, floorDiv<int32_t>)});
    registry.add(Op::FloorMod, {2, 1},
                 {binary(F32, floorMod<float>), binary(I8, floorMod<int8_t>), binary(I16, floorMod<int16_t>),
                  binary(I32, floorMod<int32_t>), binary(I64, floorMod<int64_t>)});
    for (const Op op : {Op::Maximum, Op::Minimum}) {
        registry.add(op, {2, 1},
                     {binary(F32, extremum<float>), binary(F16, extremum<Float16>), binary(BF16, extremum<BFloat16>),
                      binary(I8, extremum<int8_t>), binary(U8, extremum<uint8_t>), binary(I16, extremum<int16_t>),
                      binary(I32, extremum<int32_t>), binary(I64, extremum<int64_t>)});
    }
    registry.add(Op::Atan2, {2, 1},
                 {binary(F32, angle<float>), binary(F64, angle<double>), binary(F16, angle<Float16>),
                  binary(BF16, angle<BFloat16>)});
    registry.add(Op::BitwiseXor, {2, 1},
                 {binary(I8, exclusiveOr<int8_t>), binary(I16, exclusiveOr<int16_t>), binary(I32, exclusiveOr<int32_t>),
                  binary(U8, exclusiveOr<uint8_t>), binary(U16, exclusiveOr<uint16_t>),
                  binary(U32, exclusiveOr<uint32_t>)});
    registry.add(Op::RightShift, {2, 1},
                 {binary(I8, shiftRight<int8_t>), binary(I16, shiftRight<int16_t>), binary(I32, shiftRight<int32_t>),
                  binary(U8, shiftRight<uint8_t>), binary(U16, shiftRight<uint16_t>),
                  binary(U32, shiftRight<uint32_t>)});
    addStablehloMath(registry);
}

} // namespace tensorstep::kernels
