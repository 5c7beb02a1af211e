#include "core/base/complex_types.h"
#include "core/kernels/support/elementwise.h"
#include "core/kernels/support/quantized_binary.h"
#include "core/kernels/support/quantized_unary.h"

namespace tensorstep::kernels {
namespace {

template <class T>
Bounds<Computed<T>> fusedClamp(const Node& node)
{
    const Activation activation = fusedActivation(node.options());
    if constexpr (std::is_same_v<T, Float16>) {
        constexpr float kLargestHalf = 65504;
        const Bounds<float> bounds = activationBounds<float>(activation);
        return {std::max(bounds.min, -kLargestHalf), std::min(bounds.max, kLargestHalf)};
    } else {
        return activationBounds<T>(activation);
    }
}

/// Integers wrap around before the activation clamps them.
template <class T, class Operation>
void plain(Node& node)
{
    using Number = Computed<T>;
    const Bounds<Number> clamp = fusedClamp<T>(node);
    mapBinary<T, T>(node, [=](Number a, Number b) { return T(clamp(static_cast<Number>(Operation{}(a, b)))); });
}

/// The optimized kernels' int16 sum, whose vector code cuts each of its three products.
Eval addInVectors(const QuantizedAdd& rule, int64_t vectorized)
{
    return [=](Node& node) {
        const auto cut = [](const Alignment& side, int32_t stored) {
            const Multiplier raised{side.multiplier.mantissa, side.multiplier.shift + side.headroom};
            return Requantizer{raised}.with(Rounding::CutThenUpward).scaled(stored);
        };
        const Requantizer output = rule.output.with(Rounding::CutThenUpward);
        const std::span<const int16_t> a = node.in<int16_t>(0);
        const std::span<const int16_t> b = node.in<int16_t>(1);
        const std::span<int16_t> out = node.out<int16_t>(0, node.input(0).shape());
        for (int64_t i = 0; i < std::ssize(out); ++i) {
            out[i] = static_cast<int16_t>(
                i < vectorized ? output(cut(rule.left, a[i]) + rule.sign * cut(rule.right, b[i])) : rule(a[i], b[i]));
        }
    };
}

template <class T>
Eval quantizedAdd(Node& node)
{
    requireCentredInt16(node);
    const int sign = node.code().op == Op::Sub ? -1 : 1;
    const QuantizedAdd rule = QuantizedAdd::of(BinaryOperands::of(node), sign, node.options());
    // With a headroom of 1, the rule is that of plain shifts, which have no vector code.
    const int64_t vectorized = rule.left.headroom > 1 ? vectorizedCount(node) : 0;
    return vectorized > 0 ? addInVectors(rule, vectorized) : mapStoredPairs<T>(rule);
}

template <class T>
Eval quantizedMul(Node& node)
{
    requireCentredInt16(node);
    return mapStoredPairs<T>(QuantizedMul::of(BinaryOperands::of(node)));
}

template <class Out>
Eval narrowingMul(Node& node)
{
    requireCentredInt16(node);
    return mapStoredPairs<int16_t, Out>(QuantizedMul::narrowing(BinaryOperands::of(node)));
}

/// int16 is a quantized type or a plain one, depending on the output.
template <class Operation, Eval (*Quantized)(Node&)>
Eval eitherInt16(Node& node)
{
    if (!hasScale(node.outputInfo(0)) && node.numerics() == Numerics::Tflm && node.code().op == Op::Mul) {
        // TFLite Micro has only the quantized one, whose factor 0 × 0 / 0 ends up as 0.
        return mapStoredPairs<int16_t>([](int16_t, int16_t) { return 0; });
    }
    return hasScale(node.outputInfo(0)) ? Quantized(node) : Eval(plain<int16_t, Operation>);
}

void complexMul(Node& node)
{
    require(fusedActivation(node.options()) == Activation::None, "complex numbers allow no fused activation");
    mapBinary<Complex64, Complex64>(node, std::multiplies());
}

/// In 64 bits, because the lowest int32 divided by -1 would trap.
struct WideQuotient {
    int64_t operator()(int64_t a, int64_t b) const { return a / b; }
};

void integerDiv(Node& node)
{
    requireNoZeroDivisor<int32_t>(node);
    plain<int32_t, WideQuotient>(node);
}

template <class T>
Eval quantizedDiv(Node& node)
{
    const QuantizedDiv rule = QuantizedDiv::of(BinaryOperands::of(node));
    const int32_t zero = rule.right.zeroPoint;
    node.requireInput(zero == rule.right.range(zero), 1, "has the zero point {}, which its type cannot hold", zero);
    return [zero, divide = mapStoredPairs<T>(rule)](Node& step) {
        requireNoZeroDivisor<T>(step, static_cast<T>(zero));
        divide(step);
    };
}

template <class T>
void squaredDifference(Node& node)
{
    mapBinary<T, T>(node, [](T a, T b) { return (a - b) * (a - b); });
}

Eval quantizedSquaredDifference(Node& node)
{
    return mapStoredPairs<int8_t>(QuantizedSquaredDifference::of(BinaryOperands::of(node)));
}

template <class T>
void addAll(Node& node)
{
    const Shape& shape = node.input(0).shape();
    const Bounds<T> clamp = activationBounds<T>(Activation::None);
    const std::span<T> sums = node.out<T>(0, shape);
    std::ranges::copy(node.in<T>(0), sums.begin());
    for (int position = 1; position < node.inputCount(); ++position) {
        node.pollCancel();
        node.requireShape(position, shape);
        std::ranges::transform(sums, node.in<T>(position), sums.begin(), [=](T a, T b) { return clamp(a + b); });
    }
}

template <class Operation>
std::vector<Form> sumForms()
{
    return {binary(F32, plain<float, Operation>),   binary(I32, plain<int32_t, Operation>),
            binary(I64, plain<int64_t, Operation>), binary(I8, quantizedAdd<int8_t>),
            binary(U8, quantizedAdd<uint8_t>),      binary(I16, eitherInt16<Operation, quantizedAdd<int16_t>>)};
}

} // namespace

void addArithmetic(Registry& registry)
{
    using Times = std::multiplies<>;
    registry.add(Op::Add, {2, 1}, sumForms<std::plus<>>());
    registry.add(Op::Add, {2, 1}, {binary(F16, plain<Float16, std::plus<>>)});
    registry.add(Op::Sub, {2, 1}, sumForms<std::minus<>>());
    registry.add(Op::Mul, {2, 1},
                 {binary(F32, plain<float, Times>),
                  binary(F16, plain<Float16, Times>),
                  binary(I32, plain<int32_t, Times>),
                  binary(I64, plain<int64_t, Times>),
                  binary(U32, plain<uint32_t, Times>),
                  binary(C64, complexMul),
                  binary(I8, quantizedMul<int8_t>),
                  binary(U8, quantizedMul<uint8_t>),
                  binary(I16, eitherInt16<Times, quantizedMul<int16_t>>),
                  {{I16, I16}, I8, narrowingMul<int8_t>},
                  {{I16, I16}, U8, narrowingMul<uint8_t>}});
    registry.add(Op::Div, {2, 1},
                 {binary(F32, plain<float, std::divides<>>), binary(I32, integerDiv), binary(I8, quantizedDiv<int8_t>),
                  binary(U8, quantizedDiv<uint8_t>), binary(I16, quantizedDiv<int16_t>)});
    registry.add(Op::SquaredDifference, {2, 1},
                 {binary(F32, squaredDifference<float>), binary(I32, squaredDifference<int32_t>),
                  binary(I8, quantizedSquaredDifference)});
    registry.add(Op::AddN, {{2, kMany}, 1}, {binary(F32, addAll<float>), binary(I32, addAll<int32_t>)});
}

} // namespace tensorstep::kernels
