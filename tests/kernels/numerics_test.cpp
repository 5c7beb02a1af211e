// What no generated case covers: TFLite Micro's integers, factors that are too large, and the two float numerics.

#include "core/kernels/registry/registry.h"
#include "core/model/open_model.h"
#include "core/runtime/elements.h"
#include "core/runtime/float_view.h"
#include "core/runtime/interpreter.h"
#include "tests/support/errors.h"
#include "tests/support/model_builder.h"
#include "tests/support/suite.h"
#include "tests/support/tensors.h"

#include <QTest>

#include <bit>
#include <cmath>

namespace tensorstep::test {
namespace {

using enum DataType;
using Integers = std::vector<int64_t>;

std::unique_ptr<Interpreter> interpreterUnder(Numerics numerics, const ModelBuilder& model)
{
    Resolver resolver;
    resolver.add(kernels::builtinRegistry().provider(kernels::KernelSet::Fast));
    return std::make_unique<Interpreter>(model.build(), resolver, InterpreterOptions{.numerics = numerics});
}

Tensor outputUnder(Numerics numerics, const ModelBuilder& model, const Tensor& input)
{
    return interpreterUnder(numerics, model)->invoke({input})[0];
}

Tensor storedIntegers(DataType type, const Integers& values)
{
    return converted(Tensor::of({std::ssize(values)}, values), type);
}

struct Scale {
    float scale;
    int64_t zeroPoint = 0;
};

TensorSpec quantizedSpec(DataType type, Shape shape, Scale scale)
{
    return {"t", type, std::move(shape), {scale.scale}, {scale.zeroPoint}};
}

/// An operator on one vector, which a binary one reads twice.
ModelBuilder vectorNode(Op op, DataType type, int64_t count, Scale input, Scale output)
{
    ModelBuilder model;
    const int x = model.input(quantizedSpec(type, {count}, input));
    model.op(op, op == Op::Mul ? std::vector{x, x} : std::vector{x},
             {model.output(quantizedSpec(type, {count}, output))});
    return model;
}

/// y = x × [[2, -1]] + 1, where x has steps of 0.5 and y of `output`. The bias carries no scale.
ModelBuilder denseThenRelu(DataType type, Scale output)
{
    const int64_t zero = type == UInt8 ? 128 : 0;
    ModelBuilder model;
    const int x = model.input(quantizedSpec(type, {1, 1}, {0.5F, zero}));
    const int weights =
        model.constant(quantizedSpec(type, {2, 1}, {0.25F, zero}), storedIntegers(type, {zero + 8, zero - 4}).bytes());
    const int bias = model.constant("bias", Tensor::of<int32_t>({2}, {8, 8}));
    const int y = model.output(quantizedSpec(type, {1, 2}, output));
    model.op(Op::FullyConnected, {x, weights, bias}, {y}, "fused_activation_function: NONE");
    model.op(Op::Relu, {y}, {model.output(quantizedSpec(type, {1, 2}, {1, zero}))});
    return model;
}

} // namespace

class NumericsTest : public QObject {
    Q_OBJECT

private slots:
    /// The answers are TFLite Micro's own, at 90b983c with its reference kernels.
    void givesTheIntegersOfMicro()
    {
        const auto check = [](Op op, DataType type, Scale input, Scale output, const Integers& values,
                              const Integers& expected) {
            const ModelBuilder model = vectorNode(op, type, std::ssize(values), input, output);
            QCOMPARE(integersOf(outputUnder(Numerics::Tflm, model, storedIntegers(type, values))), expected);
            QVERIFY(integersOf(outputUnder(Numerics::Reference, model, storedIntegers(type, values))) != expected);
        };
        check(Op::Relu6, Int8, {0.1F, -10}, {0.05F, -128}, {-128, -43, 0, 127}, {-10, -10, 0, 50});
        check(Op::Rsqrt, Int16, {0.001F, 0}, {0.002F, 0}, {1, 10657, 12803, 31895, 31969}, {15811, 153, 140, 89, 88});
        check(Op::Mul, Int16, {0.001F, 0}, {0.037F, 0}, {0, 10665, 10683, 23706, 31020}, {0, 3074, 3084, 15188, 26006});
        check(Op::Tanh, Int8, {0.03F, 3}, {0.01F, 0}, {-128, -43, -1, 127}, {-128, -113, -15, 127});
    }

    /// The answers are those of TensorFlow 2.19.1 on x86-64.
    void aHugeFactorShiftsModuloTheWidth()
    {
        const auto squares = [](float outputScale) {
            return integersOf(outputUnder(Numerics::Reference, vectorNode(Op::Mul, Int8, 6, {0.5F}, {outputScale}),
                                          storedIntegers(Int8, {-128, -3, 0, 1, 2, 50})));
        };
        QCOMPARE(squares(3e-35F), (Integers{-128, 127, 0, 127, 127, 127}));
        QCOMPARE(squares(0x1p-35F), (Integers{127, 18, 0, 2, 8, 127}));
    }

    void roundsLikeTheHalfType()
    {
        // A prime stride reaches every exponent, and both sides of many ties.
        for (uint64_t bits = 0; bits <= UINT32_MAX; bits += 4093) {
            const auto value = std::bit_cast<float>(static_cast<uint32_t>(bits));
            QVERIFY(std::isnan(value) ? std::isnan(roundedToHalf(value))
                                      : roundedToHalf(value) == halfToFloat(floatToHalf(value)));
        }
        QCOMPARE(roundedToHalf(floats({2049, 2051, 65519, 65520, 0x1p-25F, 0x1.8p-25F})),
                 floats({2048, 2052, 65504, HUGE_VALF, 0, 0x1p-24F}));
    }

    void halfRoundsOperandsAndResultsButNotSums()
    {
        ModelBuilder model;
        const int x = model.input({"x", Float32, {1, 3}});
        const int weights = model.constant("w", Tensor::of<float>({3, 3}, {1, 1, -1, 1, 1, 0, 1e-9F, 0, 0}));
        model.op(Op::FullyConnected, {x, weights}, {model.output({"y", Float32, {1, 3}})});
        QCOMPARE(outputUnder(Numerics::Fp16, model, Tensor::of<float>({1, 3}, {60001, 60000, 60000})),
                 Tensor::of<float>({1, 3}, {60000, HUGE_VALF, 0}));
    }

    void halfStoresQuantizedTensorsAsIntegers()
    {
        QCOMPARE(outputUnder(Numerics::Fp16, denseThenRelu(Int8, {2, 3}), Tensor::of<int8_t>({1, 1}, {7})),
                 Tensor::of<int8_t>({1, 2}, {7, 2}));
    }

    void realNeitherRoundsNorClamps()
    {
        const ModelBuilder model = denseThenRelu(Int8, {0.3F});
        const Tensor input = Tensor::of<int8_t>({1, 1}, {101});
        QCOMPARE(outputUnder(Numerics::Reference, model, input), Tensor::of<int8_t>({1, 2}, {127, -128}));
        QCOMPARE(outputUnder(Numerics::Real, model, input), Tensor::of<float>({1, 2}, {102, -49.5F}));
        QCOMPARE(outputUnder(Numerics::Real, model, Tensor::of<float>({1, 1}, {100.25F})),
                 Tensor::of<float>({1, 2}, {201.5F, -99.25F}));
        VERIFY_CONTAINS(errorOf([&] { outputUnder(Numerics::Reference, model, Tensor::of<float>({1, 1}, {1})); }),
                        "holds int8");
    }

    void realKeepsAnActivationThatWasLeftToTheRange()
    {
        const Tensor input = Tensor::of<uint8_t>({1, 1}, {228});
        QCOMPARE(outputUnder(Numerics::Real, denseThenRelu(UInt8, {6.0F / 255}), input),
                 Tensor::of<float>({1, 2}, {6, 0}));
        QCOMPARE(outputUnder(Numerics::Real, denseThenRelu(UInt8, {0.1F}), input), Tensor::of<float>({1, 2}, {101, 0}));
    }

    void realCopiesThroughConversionsAndLeavesCastsAlone()
    {
        ModelBuilder model;
        const int quantized = model.tensor(quantizedSpec(Int8, {2}, {0.5F, 1}));
        model.op(Op::Quantize, {model.input({"x", Float32, {2}})}, {quantized});
        model.op(Op::Dequantize, {quantized}, {model.output({"y", Float32, {2}})});
        model.op(Op::Cast, {quantized}, {model.output({"stored", Float32, {2}})});
        QCOMPARE(interpreterUnder(Numerics::Real, model)->invoke({floats({0.3F, 500})}),
                 (std::vector{floats({0.3F, 500}), floats({2, 127})}));
    }

    void eachNodeHasItsOwnNumerics()
    {
        const auto interpreter = interpreterUnder(Numerics::Reference, denseThenRelu(Int8, {0.3F}));
        const auto relu = [&] { return interpreter->invoke({Tensor::of<int8_t>({1, 1}, {101})})[1]; };
        QCOMPARE(relu(), Tensor::of<int8_t>({1, 2}, {38, 0}));
        // Its reader still takes integers, so the range clips as before.
        interpreter->setNumerics({0, 0}, Numerics::Real);
        QCOMPARE(relu(), Tensor::of<int8_t>({1, 2}, {38, 0}));
        interpreter->setNumerics({0, 1}, Numerics::Real);
        QCOMPARE(relu(), Tensor::of<float>({1, 2}, {102, 0}));
        interpreter->setNumerics({0, 0}, Numerics::Reference);
        QCOMPARE(relu(), Tensor::of<float>({1, 2}, {127 * 0.3F, 0}));
    }
};

} // namespace tensorstep::test

TENSORSTEP_TEST(tensorstep::test::NumericsTest)

#include "numerics_test.moc"
