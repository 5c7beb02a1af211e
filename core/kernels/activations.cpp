#include "core/kernels/support/elementwise.h"
#include "core/kernels/support/fixed_point.h"
#include "core/kernels/support/quantized_binary.h"
#include "core/kernels/support/quantized_unary.h"

#include <cmath>
#include <numbers>

namespace tensorstep::kernels {
namespace {

void relu(Node& node)
{
    const Bounds<float> clamp = reluBounds(node.code().op);
    // Of the four, only the stock runtime's RELU6 turns NaN into 0.
    const bool dropsNan = node.code().op == Op::Relu6;
    mapUnary<float, float>(node, [=](float x) { return dropsNan && std::isnan(x) ? 0 : clamp(x); });
}

Eval quantizedRelu(Node& node)
{
    requireCentredInt16(node);
    return mapStored(node, Rescale::ofRelu(node));
}

void leakyRelu(Node& node)
{
    const float alpha = node.options().real("alpha");
    mapUnary<float, float>(node, [=](float x) { return x > 0 ? x : x * alpha; });
}

Eval quantizedLeakyRelu(Node& node)
{
    requireCentredInt16(node);
    return mapStored(node, vectorizedCount(node), TwoSlopes::of(node, true), TwoSlopes::of(node, false));
}

/// The slopes broadcast to the input, never the reverse.
template <class T, class Slope, class Rule>
void mapWithSlopes(Node& node, const Rule& rule)
{
    const Broadcast broadcast(node, {0, 1});
    const Shape& shape = node.input(0).shape();
    node.requireInput(broadcast.shape() == shape, 1, "has shape {}, which is larger than the input's {}",
                      node.input(1).shape(), shape);
    const std::span<const T> in = node.in<T>(0);
    const std::span<const Slope> slopes = node.in<Slope>(1);
    const std::span<T> out = node.out<T>(0, shape);
    broadcast.forEachRun([&](const Broadcast::Run& run) {
        for (int64_t i = 0; i < run.length; ++i) {
            out[run.output + i] = static_cast<T>(rule(in[run.output + i], slopes[run.input[1] + i * run.step[1]]));
        }
    });
}

void prelu(Node& node)
{
    mapWithSlopes<float, float>(node, [](float x, float slope) { return x >= 0 ? x : x * slope; });
}

template <class T, class Slope>
Eval quantizedPrelu(Node& node)
{
    return [rule = QuantizedPrelu::of(BinaryOperands::of(node))](Node& step) { mapWithSlopes<T, Slope>(step, rule); };
}

float elu(float x)
{
    return x < 0 ? std::expm1(x) : x;
}

float exactGelu(float x)
{
    return 0.5F * x * std::erfc(x * (-std::numbers::sqrt2_v<float> / 2));
}

float approximateGelu(float x)
{
    constexpr auto kRootOfTwoOverPi = static_cast<float>(std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
    return 0.5F * x * (1 + std::tanh(kRootOfTwoOverPi * (x + 0.044715F * x * x * x)));
}

auto geluOf(const Node& node)
{
    return node.options().flag("approximate") ? approximateGelu : exactGelu;
}

void gelu(Node& node)
{
    mapFloats(node, geluOf(node));
}

Eval quantizedGelu(Node& node)
{
    return mapQuantized(node, geluOf(node));
}

float hardSwish(float x)
{
    return x * std::min(6.0F, std::max(0.0F, x + 3)) / 6;
}

Eval quantizedHardSwish(Node& node)
{
    return mapStored(node, QuantizedHardSwish::of(Affine::ofInput(node), Affine::ofOutput(node)));
}

float logistic(float x)
{
    return 1 / (1 + std::exp(-x));
}

/// Far below zero the curve is e^x, which stays above zero long after e^−x has overflowed.
float logisticWithTail(float x)
{
    return x < -9 ? std::exp(x) : logistic(x);
}

bool isMicroInt8(const Node& node)
{
    return node.numerics() == Numerics::Tflm && node.input(0).type() == DataType::Int8;
}

Eval logistic8(Node& node)
{
    if (isMicroInt8(node)) {
        return mapStored(node, std::bind_front(&FixedSigmoid8::logistic, FixedSigmoid8::of(Affine::ofInput(node))));
    }
    if (node.numerics() == Numerics::Xnnpack) {
        return mapQuantized(node, [](double x) { return static_cast<float>(1 / (1 + std::exp(-x))); });
    }
    requireOutputQuantization(node, 1.0F / 256, Affine::ofOutput(node).zeroPoint);
    return mapQuantized(node, logistic);
}

Eval tanh8(Node& node)
{
    return isMicroInt8(node)
               ? mapStored(node, std::bind_front(&FixedSigmoid8::tanh, FixedSigmoid8::of(Affine::ofInput(node))))
               : mapQuantized(node, tanhf);
}

/// Where the input's scale allows, the optimized kernels compute in fixed point instead of interpolating.
constexpr int kSigmoid16IntegerBits = 3;

Affine sigmoid16Input(const Node& node)
{
    requireCentredInt16(node);
    requireOutputQuantization(node, 0x1p-15F, 0);
    return Affine::ofInput(node);
}

Eval logistic16(Node& node)
{
    const Sigmoid16 rule = Sigmoid16::forLogistic(sigmoid16Input(node));
    if (isOptimized(node.numerics()) && rule.isExact) {
        return mapStored(node,
                         [](int32_t x) { return fixed::logistic(static_cast<int16_t>(x), kSigmoid16IntegerBits); });
    }
    return mapStored(node, std::bind_front(&Sigmoid16::logistic, rule));
}

Eval tanh16(Node& node)
{
    const Sigmoid16 rule = Sigmoid16::forTanh(sigmoid16Input(node));
    if (isOptimized(node.numerics()) && rule.isExact) {
        return mapStored(node, [doubling = rule.multiplier / 3](int32_t x) {
            return fixed::tanh(saturate<int16_t>(int64_t{x} * doubling), kSigmoid16IntegerBits);
        });
    }
    return mapStored(node, std::bind_front(&Sigmoid16::tanh, rule));
}

} // namespace

void addActivations(Registry& registry)
{
    for (const Op op : {Op::Relu, Op::Relu6, Op::ReluN1To1, Op::Relu0To1}) {
        registry.add(op, {1, 1}, {unary(F32, relu), unary(I8, quantizedRelu), unary(U8, quantizedRelu)});
    }
    for (const Op op : {Op::Relu, Op::Relu6}) {
        registry.add(op, {1, 1}, {unary(I16, quantizedRelu)});
    }
    registry.add(Op::LeakyRelu, {1, 1}, {unary(F32, leakyRelu)});
    registry.add(Op::LeakyRelu, {1, 1}, unaryForms({I8, U8, I16}, quantizedLeakyRelu));
    registry.add(Op::Prelu, {2, 1},
                 {binary(F32, prelu),
                  binary(I8, quantizedPrelu<int8_t, int8_t>),
                  binary(U8, quantizedPrelu<uint8_t, uint8_t>),
                  {{I16, I8}, I16, quantizedPrelu<int16_t, int8_t>}});
    registry.add(Op::Elu, {1, 1}, {unary(F32, onFloats<elu>), unary(I8, onQuantized<elu>)});
    registry.add(Op::Gelu, {1, 1}, unaryForms({F32, F16}, gelu));
    registry.add(Op::Gelu, {1, 1}, unaryForms({I8, U8, I16}, quantizedGelu));
    registry.add(Op::HardSwish, {1, 1},
                 {unary(F32, onFloats<hardSwish>), unary(I8, quantizedHardSwish), unary(U8, quantizedHardSwish)});
    registry.add(Op::Logistic, {1, 1}, unaryForms({F32, F16, BF16}, onFloats<logisticWithTail>));
    registry.add(Op::Logistic, {1, 1}, {unary(I8, logistic8), unary(U8, logistic8), unary(I16, logistic16)});
    registry.add(Op::Tanh, {1, 1}, unaryForms({F32, F16, BF16}, onFloats<tanhf>));
    registry.add(Op::Tanh, {1, 1}, {unary(I8, tanh8), unary(U8, tanh8), unary(I16, tanh16)});
}

} // namespace tensorstep::kernels
