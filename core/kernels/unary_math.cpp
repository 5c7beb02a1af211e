#include "core/base/complex_types.h"
#include "core/kernels/support/elementwise.h"
#include "core/kernels/support/quantized_unary.h"

#include <cmath>

namespace tensorstep::kernels {
namespace {

float negated(float x)
{
    return -x;
}

float squared(float x)
{
    return x * x;
}

float inverseRoot(float x)
{
    return 1 / std::sqrt(x);
}

/// Quantized values are negated as they are stored.
template <class T>
void negate(Node& node)
{
    mapUnary<T, T>(node, std::negate<T>());
}

template <class T>
void magnitude(Node& node)
{
    mapUnary<T, T>(node, [](T x) { return static_cast<T>(x < 0 ? -x : x); });
}

Eval quantizedMagnitude(Node& node)
{
    if (node.input(0).type() == DataType::Int16 && !hasScale(node.inputInfo(0))) {
        return magnitude<int16_t>;
    }
    requireCentredInt16(node);
    const Affine input = Affine::ofInput(node);
    const Affine output = Affine::ofOutput(node);
    const Requantizer store = output.requantizer(input.scale / output.scale);
    return mapStored(node, [=](int32_t x) { return store(saturate<int32_t>(std::abs(int64_t{input.centred(x)}))); });
}

/// NaN gives 0.
template <class T>
void sign(Node& node)
{
    mapUnary<T, T>(node, [](T x) { return static_cast<T>(int{x > 0} - int{x < 0}); });
}

/// What has no logarithm gives the lowest value.
Eval quantizedLog(Node& node)
{
    const Affine output = Affine::ofOutput(node);
    const float lowest = output.real(output.range.min);
    const auto logarithm = [=](float x) { return x > 0 ? std::log(x) : lowest; };
    if (node.input(0).type() != DataType::Int16) {
        return mapQuantized(node, logarithm);
    }
    // In this table alone, TensorFlow 2.19.1 rounds the output's span only once.
    requireCentredInt16(node);
    return mapStored(node, InterpolatedTable(Affine::ofInput(node), output.scale * 65535, logarithm));
}

/// Integers have no NaN for the root of a negative number, so that is an error.
Eval refusingNegatives(const Affine& input, Eval root)
{
    return [input, root = std::move(root)](Node& node) {
        const Tensor& values = node.input(0);
        for (int64_t i = 0; i < values.count(); ++i) {
            const auto stored = static_cast<int32_t>(integerAt(values, i));
            node.requireElement(stored >= input.zeroPoint, 0, i, "stands for {}, which has no square root",
                                input.real(stored));
        }
        root(node);
    };
}

/// The stock runtime truncates here, where it rounds elsewhere.
Eval quantizedSqrt(Node& node)
{
    requireCentredInt16(node);
    const Affine input = Affine::ofInput(node);
    const Affine output = Affine::ofOutput(node);
    const auto root = [=](int32_t x) { return output.storedAt(std::sqrt(input.real(x)) / output.scale); };
    return refusingNegatives(input, mapStored(node, root));
}

Eval fixedPointRsqrt(Node& node)
{
    const Affine input = Affine::ofInput(node);
    return refusingNegatives(input, mapStored(node, QuantizedRsqrt::of(input, Affine::ofOutput(node))));
}

Eval int16Rsqrt(Node& node)
{
    if (node.numerics() == Numerics::Tflm) {
        return fixedPointRsqrt(node);
    }
    const Affine output = Affine::ofOutput(node);
    const float highest = output.real(output.range.max);
    return refusingNegatives(Affine::ofInput(node),
                             mapQuantized(node, [=](float x) { return x > 0 ? inverseRoot(x) : highest; }));
}

template <class T>
void complexPart(Node& node)
{
    mapUnary<std::complex<T>, T>(node, [op = node.code().op](std::complex<T> z) {
        switch (op) {
        case Op::Real: return z.real();
        case Op::Imag: return z.imag();
        default: return std::abs(z);
        }
    });
}

} // namespace

void addUnaryMath(Registry& registry)
{
    registry.add(Op::Abs, {1, 1},
                 {unary(F32, onFloats<fabsf>), unary(I32, magnitude<int32_t>), unary(I8, quantizedMagnitude),
                  unary(I16, quantizedMagnitude)});
    registry.add(Op::Neg, {1, 1}, unaryForms({F32, F16, BF16}, onFloats<negated>));
    registry.add(Op::Neg, {1, 1},
                 {unary(I8, negate<int8_t>), unary(I16, negate<int16_t>), unary(I32, negate<int32_t>),
                  unary(I64, negate<int64_t>)});
    registry.add(Op::Sign, {1, 1}, {unary(F32, sign<float>), unary(F64, sign<double>), unary(I32, sign<int32_t>)});
    registry.add(Op::Square, {1, 1}, {unary(F32, onFloats<squared>)});
    registry.add(Op::Sqrt, {1, 1}, {unary(F32, onFloats<sqrtf>), unary(I8, quantizedSqrt), unary(I16, quantizedSqrt)});
    registry.add(Op::Rsqrt, {1, 1},
                 {unary(F32, onFloats<inverseRoot>), unary(I8, fixedPointRsqrt), unary(I16, int16Rsqrt)});
    registry.add(Op::Exp, {1, 1},
                 {unary(F32, onFloats<expf>), unary(I8, onQuantized<expf>), unary(I16, onQuantized<expf>)});
    registry.add(Op::Log, {1, 1}, {unary(F32, onFloats<logf>), unary(I8, quantizedLog), unary(I16, quantizedLog)});
    registry.add(Op::Sin, {1, 1}, unaryForms({F32, F16}, onFloats<sinf>));
    registry.add(Op::Cos, {1, 1}, unaryForms({F32, F16}, onFloats<cosf>));
    registry.add(Op::Floor, {1, 1}, unaryForms({F32, F16, BF16}, onFloats<floorf>));
    registry.add(Op::Ceil, {1, 1}, unaryForms({F32}, onFloats<ceilf>));
    registry.add(Op::Round, {1, 1}, unaryForms({F32, F16, BF16}, onFloats<nearbyintf>));
    for (const Op op : {Op::Real, Op::Imag, Op::ComplexAbs}) {
        registry.add(op, {1, 1}, {{{C64}, F32, complexPart<float>}, {{C128}, F64, complexPart<double>}});
    }
}

} // namespace tensorstep::kernels
