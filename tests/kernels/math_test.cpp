// What the recorded cases cannot show about the operators that compute element by element or reduce:
// errors, hostile operands, and sizes at which the stock runtime overflows.

#include "core/kernels/registry/registry.h"
#include "core/kernels/support/fixed_point.h"
#include "core/runtime/elements.h"
#include "core/runtime/interpreter.h"
#include "tests/support/errors.h"
#include "tests/support/model_builder.h"
#include "tests/support/suite.h"

#include <QTest>

#include <cmath>
#include <random>

using namespace tensorstep;
using enum DataType;

namespace {

struct Operand {
    Tensor value;
    Quantization quantization = {};
};

/// One node. Its inputs are named a, b and so on, and its output y.
struct Call {
    Op op;
    std::vector<Operand> inputs;
    DataType outputType = Float32;
    Quantization outputQuantization = {};
    std::vector<Options::Field> options = {};
    std::string customName = {};
    ByteSpan customOptions = {};
};

Tensor run(const Call& call)
{
    Interpreter interpreter;
    Operator op{.options = Options(call.options), .customOptions = call.customOptions};
    std::vector<Tensor> values;
    for (const Operand& input : call.inputs) {
        const std::string name(1, static_cast<char>('a' + values.size()));
        op.inputs.push_back(interpreter.addTensor({.name = name,
                                                   .type = input.value.type(),
                                                   .shape = input.value.shape(),
                                                   .quantization = input.quantization}));
        values.push_back(input.value);
    }
    op.outputs = {
        interpreter.addTensor({.name = "y", .type = call.outputType, .quantization = call.outputQuantization})};
    interpreter.addNode(op, kernels::builtinRegistry().registration({.op = call.op, .customName = call.customName}));
    interpreter.setInterface(op.inputs, op.outputs);
    return interpreter.invoke(values)[0];
}

QString errorOf(const Call& call)
{
    return test::errorOf([&] { run(call); });
}

Quantization affine(float scale, int64_t zeroPoint = 0)
{
    return {.scales = {scale}, .zeroPoints = {zeroPoint}};
}

Operand list(DataType type, const std::vector<double>& values, const Quantization& quantization = {})
{
    return {converted(Tensor::of({std::ssize(values)}, values), type), quantization};
}

Operand filled(DataType type, const Shape& shape, double value = 1, const Quantization& quantization = {})
{
    return {converted(Tensor::of(shape, std::vector(shape.count(), value)), type), quantization};
}

/// Draws the operands that a damaged file could hold.
class Hostile {
public:
    Call callOf(Op op, const kernels::Form& form)
    {
        Call call{op, {}, typeFrom(form.output), quantization()};
        const auto shape = pick<Shape>({{}, {0}, {1}, {7}, {2, 0, 3}, {2, 3}, {1, 1, 1, 1, 1, 1, 2}});
        for (const kernels::Types types : form.inputs) {
            const bool isAxis = !call.inputs.empty() && types.contains(Int32) && pick({true, false});
            call.inputs.push_back(isAxis ? list(Int32, {pick({0.0, -1.0, 9.0})})
                                         : Operand{tensor(typeFrom(types), shape), quantization()});
        }
        for (const char* name : {"alpha", "beta", "bias", "min", "max"}) {
            call.options.push_back({name, number()});
        }
        for (const char* name : {"radius", "num_bits", "fused_activation_function", "keep_dims", "pot_scale_int16"}) {
            call.options.push_back({name, pick<int64_t>({0, 0, 1, 3, -1, 0x7FFFFFFF})});
        }
        return call;
    }

private:
    template <class T>
    T pick(std::initializer_list<T> choices)
    {
        return choices.begin()[random_() % choices.size()];
    }

    double number() { return pick<double>({0, 1, -1, 0.01, 100, 1e-40, 3e38, -3e38, INFINITY, NAN}); }

    Quantization quantization()
    {
        const double scale = pick({number(), 0x1p-15, 0x1p-8, 0x1p-7, 0x1p-4, 0.02, 1e-7, 1e4});
        return affine(static_cast<float>(scale), pick<int64_t>({0, 0, 0, -128, 127, 255, 0x7FFFFFFF, -0x80000000LL}));
    }

    DataType typeFrom(kernels::Types types)
    {
        while (true) {
            if (const auto type = static_cast<DataType>(random_() % kDataTypeCount); types.contains(type)) {
                return type;
            }
        }
    }

    Tensor tensor(DataType type, const Shape& shape)
    {
        std::vector<double> values(shape.count());
        std::ranges::generate(values, [&] { return number(); });
        return converted(Tensor::of(shape, values), type);
    }

    std::minstd_rand random_;
};

} // namespace

class MathTest : public QObject {
    Q_OBJECT

private slots:
    void namesTheZeroDivisor()
    {
        for (const Op op : {Op::Div, Op::FloorDiv, Op::FloorMod}) {
            VERIFY_CONTAINS(errorOf({op, {list(Int32, {1, 2, 3}), list(Int32, {4, 5, 0})}, Int32}),
                            "element 2 of input 1 (tensor 1 'b') is 0: division by zero");
        }
        VERIFY_CONTAINS(
            errorOf({Op::Div, {list(UInt8, {1, 2}, affine(1)), list(UInt8, {0, 7}, affine(1, 7))}, UInt8, affine(1)}),
            "element 1 of input 1 (tensor 1 'b') is the zero point 7: division by zero");
    }

    void dividesTheLowestIntegerByMinusOne()
    {
        const std::vector<Operand> operands{list(Int32, {-0x1p31}), list(Int32, {-1})};
        QCOMPARE(numberAt(run({Op::Div, operands, Int32}), 0), -0x1p31);
        QCOMPARE(numberAt(run({Op::FloorDiv, operands, Int32}), 0), -0x1p31);
        QCOMPARE(numberAt(run({Op::FloorMod, operands, Int32}), 0), 0.0);
    }

    void namesAnElementOutsideTheDomain()
    {
        VERIFY_CONTAINS(errorOf({Op::Pow, {list(Int32, {2, 2}), list(Int32, {3, -1})}, Int32}),
                        "element 1 of input 1 (tensor 1 'b') is -1, but an integer's exponent cannot be negative");
        for (const Op op : {Op::Sqrt, Op::Rsqrt}) {
            VERIFY_CONTAINS(errorOf({op, {list(Int8, {9, 1}, affine(0.5F, 4))}, Int8, affine(1)}),
                            "element 1 of input 0 (tensor 0 'a') stands for -1.5, which has no square root");
        }
    }

    void namesAShapeThatDoesNotFit()
    {
        const Operand matrix = filled(Float32, {2, 3});
        const Operand row = filled(Float32, {3});
        VERIFY_CONTAINS(errorOf({Op::Add, {matrix, filled(Float32, {4})}}),
                        "input 1 (tensor 1 'b') has shape [4], which does not broadcast with [2, 3]");
        VERIFY_CONTAINS(errorOf({Op::AddN, {matrix, matrix, row}}),
                        "input 2 (tensor 2 'c') has shape [3], expected [2, 3]");
        VERIFY_CONTAINS(errorOf({Op::StablehloAdd, {matrix, row}}), "has shape [3], expected [2, 3]");
        VERIFY_CONTAINS(errorOf({Op::Prelu, {row, matrix}}), "has shape [2, 3], which is larger than the input's [3]");
        VERIFY_CONTAINS(errorOf({Op::Softmax, {filled(Float32, {})}}), "input 0 (tensor 0 'a') is a scalar");
    }

    void namesABadAxis()
    {
        const Operand matrix = filled(Float32, {2, 3});
        VERIFY_CONTAINS(errorOf({Op::Mean, {matrix, list(Int32, {0, 2})}}),
                        "element 1 of input 1 (tensor 1 'b') is the axis 2, expected -2 to 1 for shape [2, 3]");
        VERIFY_CONTAINS(errorOf({Op::Cumsum, {matrix, list(Int32, {-3})}}), "is the axis -3, expected -2 to 1");
        VERIFY_CONTAINS(errorOf({Op::ArgMax, {matrix, list(Int32, {0, 1})}, Int32}),
                        "has shape [2], expected one axis");
        VERIFY_CONTAINS(errorOf({Op::ArgMin, {filled(Float32, {2, 0}), list(Int32, {1})}, Int32}),
                        "has shape [2, 0], with nothing to choose from along axis 1");
    }

    void namesUnusableQuantization()
    {
        const Operand bytes = list(Int8, {1, 2}, affine(0.5F));
        VERIFY_CONTAINS(errorOf({Op::Add, {bytes, list(Int8, {1, 2})}, Int8, affine(1)}),
                        "input 1 (tensor 1 'b') has 0 quantization scales, expected 1");
        VERIFY_CONTAINS(errorOf({Op::Tanh, {list(Int8, {1}, affine(NAN))}, Int8, affine(1)}), "has the scale nan");
        VERIFY_CONTAINS(errorOf({Op::Mul, {bytes, bytes}, Int8, affine(0)}),
                        "output 0 (tensor 2 'y') has the scale 0, expected a finite positive number");
        VERIFY_CONTAINS(errorOf({Op::Relu, {list(Int16, {1}, affine(1, 3))}, Int16, affine(1)}),
                        "has the zero point 3, expected 0 for int16");
        VERIFY_CONTAINS(errorOf({Op::Softmax, {bytes}, Int8, affine(0.5F)}),
                        "has the scale 0.5 and the zero point 0, expected 0.00390625 and -128");
        VERIFY_CONTAINS(errorOf({Op::ReduceMax, {bytes, list(Int32, {0})}, Int8, affine(1)}),
                        "expected the input's 0.5 and 0");

        const Quantization threeChannels{.scales = {1, 2, 3}, .zeroPoints = {0, 0, 0}};
        const char* misfit = "has 3 scales along axis 0, which does not fit shape [2]";
        VERIFY_CONTAINS(errorOf({Op::Quantize, {list(Float32, {1, 2})}, Int8, threeChannels}), misfit);
        VERIFY_CONTAINS(errorOf({Op::Dequantize, {list(Int8, {1, 2}, threeChannels)}}), misfit);
    }

    void namesABadOption()
    {
        const Operand row = filled(Float32, {3});
        const Operand shorts = list(Int16, {1}, affine(0.25F));
        VERIFY_CONTAINS(errorOf({Op::LocalResponseNormalization, {row}, Float32, {}, {{"radius", int64_t{-1}}}}),
                        "its radius is -1");
        VERIFY_CONTAINS(errorOf({Op::FakeQuant, {row}, Float32, {}, {{"max", 1.0}, {"num_bits", int64_t{40}}}}),
                        "its num_bits is 40, expected 1 to 16");
        VERIFY_CONTAINS(errorOf({Op::Add, {shorts, shorts}, Int16, affine(1), {{"pot_scale_int16", true}}}),
                        "with pot_scale_int16 the output needs the larger input scale");
    }

    void numericVerifyNamesTheFirstMismatch()
    {
        const std::vector<uint8_t> options = test::flexBufferFromJson(R"({"tolerance": 2.0, "log_if_failed": true})");
        Call call{.op = Op::Custom,
                  .inputs = {list(Int8, {2, 4}, affine(0.5F)), list(Float32, {1.75, 2})},
                  .customName = "NumericVerify",
                  .customOptions = options};
        QVERIFY(run(call) == list(Float32, {-0.75, 0}).value);
        call.inputs[1] = list(Float32, {1.75, 3.5});
        VERIFY_CONTAINS(
            errorOf(call),
            "element 1 of input 0 (tensor 0 'a') stands for 2, which is more than 1 from the float value 3.5");
    }

    void derivesAResultTypeThatTheFileGetsWrong()
    {
        test::ModelBuilder builder;
        const int x = builder.input({"x", Int32, {2}});
        const int doubled = builder.tensor({"doubled", Float32, {2}});
        const int less = builder.output({"less", Float32, {2}});
        builder.op(Op::Add, {x, x}, {doubled});
        builder.op(Op::Less, {x, doubled}, {less});
        const ModelPtr model = builder.build();

        QVERIFY(model->at(TensorId{0, doubled}).type == Int32);
        QVERIFY(model->at(TensorId{0, less}).type == Bool);
        QVERIFY(kernels::builtinRegistry().formFor(*model, {0, 1}) != nullptr);
        QCOMPARE(model->warnings.size(), 1U);
        VERIFY_CONTAINS(model->warnings[0],
                        "tensor 1 'doubled' is declared as float32, but node 0 (ADD) makes it int32");
    }

    void softmaxHandlesRowsThatOverflowTheStockRuntime()
    {
        const Operand flat = filled(Int8, {8192}, 5, affine(0.1F));
        const std::vector<Options::Field> beta{{"beta", 1.0}};
        QCOMPARE(integerAt(run({Op::Softmax, {flat}, Int16, affine(0x1p-16F, -32768), beta}), 0), 65536 / 8192 - 32768);
        QCOMPARE(integerAt(run({Op::LogSoftmax, {flat}, Int8, affine(0.0625F, 127)}), 0),
                 127 - std::lround(16 * std::log(8192)));
    }

    void meanHandlesSumsThatOverflowTheStockRuntime()
    {
        const Operand many = filled(Int16, {100000}, 30000, affine(1));
        QCOMPARE(integerAt(run({Op::Mean, {many, list(Int32, {0})}, Int16, affine(2)}), 0), 15000);
    }

    void fixedPointFunctionsFollowTheRealOnes()
    {
        namespace fixed = kernels::fixed;
        const auto factorOf = [](kernels::Multiplier factor) { return std::ldexp(factor.mantissa, factor.shift - 31); };
        for (int32_t raw = -32768; raw < 32768; raw += 37) {
            const double x = raw / 4096.0;
            QVERIFY(std::abs(fixed::tanh(static_cast<int16_t>(raw), 3) / 0x1p15 - std::tanh(x)) < 5e-4);
            QVERIFY(std::abs(fixed::logistic(raw * 65536, 3) / 0x1p31 - 1 / (1 + std::exp(-x))) < 1e-6);
            const int32_t whole = std::abs(raw) + 2;
            QVERIFY(std::abs(fixed::logarithm(whole << 15, 16, 5) / 0x1p26 - std::log(whole)) < 1e-6);
            QVERIFY(std::abs(factorOf(fixed::reciprocal(whole, 31)) * whole - 1) < 1e-6);
            QVERIFY(std::abs(factorOf(fixed::inverseSquareRoot(whole)) * std::sqrt(whole) - 1) < 1e-5);
        }
    }

    // Most useful under the sanitizers.
    void hostileOperandsGiveAResultOrAnError()
    {
        Hostile hostile;
        for (const Op op : {Op::Add,
                            Op::Sub,
                            Op::Mul,
                            Op::Div,
                            Op::SquaredDifference,
                            Op::Pow,
                            Op::FloorDiv,
                            Op::FloorMod,
                            Op::Less,
                            Op::Abs,
                            Op::RightShift,
                            Op::StablehloShiftLeft,
                            Op::Neg,
                            Op::Sqrt,
                            Op::Rsqrt,
                            Op::Exp,
                            Op::StablehloMultiply,
                            Op::Log,
                            Op::Relu6,
                            Op::LeakyRelu,
                            Op::Prelu,
                            Op::Gelu,
                            Op::HardSwish,
                            Op::Logistic,
                            Op::Tanh,
                            Op::Softmax,
                            Op::Quantize,
                            Op::Cast,
                            Op::L2Normalization,
                            Op::LogSoftmax,
                            Op::Dequantize,
                            Op::FakeQuant,
                            Op::Mean,
                            Op::Sum,
                            Op::ReduceProd,
                            Op::ReduceMax,
                            Op::ArgMax,
                            Op::Cumsum,
                            Op::LocalResponseNormalization}) {
            int results = 0;
            for (const kernels::Form& form : kernels::builtinRegistry().entries().at({op, ""}).forms) {
                for (int draw = 0; draw < 300; ++draw) {
                    const QString error = errorOf(hostile.callOf(op, form));
                    QVERIFY2(error.isEmpty() || error.startsWith("node 0 ("), qPrintable(error));
                    results += error.isEmpty() ? 1 : 0;
                }
            }
            QVERIFY2(results > 0, OperatorCode{.op = op}.name().c_str());
        }
    }
};

TENSORSTEP_TEST(MathTest)
#include "math_test.moc"
