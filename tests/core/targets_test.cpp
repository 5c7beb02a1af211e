#include "core/analysis/memory/budget.h"
#include "core/analysis/targets/micro_resolver.h"
#include "core/model/open_model.h"
#include "core/targets/target.h"
#include "core/targets/xnnpack.h"
#include "tests/support/errors.h"
#include "tests/support/model_builder.h"
#include "tests/support/suite.h"

#include <QTemporaryDir>

#include <random>

using namespace tensorstep;
using test::ModelBuilder;
using test::TensorSpec;

namespace {

TensorSpec realOf(const Shape& shape)
{
    return {"real", DataType::Float32, shape};
}

TensorSpec quantizedOf(DataType type, const Shape& shape, float scale = 0.5F, int64_t zeroPoint = 0)
{
    return {"quantized", type, shape, {scale}, {zeroPoint}};
}

int zeroConstant(ModelBuilder& m, const TensorSpec& spec)
{
    return m.constant(spec, std::vector<uint8_t>(byteSizeOf(spec.type, spec.shape.count())));
}

ModelBuilder unaryModel(Op op, const TensorSpec& input, const TensorSpec& output, const std::string& options = {},
                        int version = 1)
{
    ModelBuilder m;
    const int x = m.input(input);
    m.op(op, {x}, {m.output(output)}, options, version);
    return m;
}

ModelBuilder withParameters(Op op, const TensorSpec& input, const Tensor& parameters, const TensorSpec& output)
{
    ModelBuilder m;
    const int x = m.input(input);
    const int constant = m.constant("parameters", parameters);
    m.op(op, {x, constant}, {m.output(output)});
    return m;
}

/// A 1×1 convolution of a 4×4 image, from two channels to three.
ModelBuilder convolutionOf(DataType activations, DataType weights, DataType bias)
{
    const auto spec = [](DataType type, const Shape& shape, float scale) {
        return isInteger(type) ? quantizedOf(type, shape, scale) : TensorSpec{"real", type, shape};
    };
    ModelBuilder m;
    const std::vector inputs{m.input(spec(activations, {1, 4, 4, 2}, 0.5F)),
                             zeroConstant(m, spec(weights, {3, 1, 1, 2}, 0.5F)),
                             zeroConstant(m, spec(bias, {3}, 0.25F))};
    m.op(Op::Conv2d, inputs, {m.output(spec(activations, {1, 4, 4, 3}, 0.5F))}, "stride_w: 1, stride_h: 1");
    return m;
}

/// What the target says of one node: "takes", or "effect: reason / error".
std::string verdictOn(const ModelBuilder& m, Target target, int node = 0)
{
    constexpr std::array kEffects{"invalid", "missing", "differs", "limited", "falls back"};
    const std::optional<Refusal> refusal = checkTarget(*m.build(), target).nodes[0][node];
    return refusal ? fmt::format("{}: {} / {}", kEffects.at(static_cast<size_t>(refusal->effect)), refusal->reason,
                                 refusal->error)
                   : "takes";
}

std::string verdictOnModel(const ModelPtr& model, Target target)
{
    std::string text;
    for (const Refusal& refusal : checkTarget(*model, target).ofModel) {
        text +=
            fmt::format("{}: {} / {}\n", refusal.stopsModel() ? "refused" : "warned", refusal.reason, refusal.error);
    }
    return text;
}

/// An int8 TRANSPOSE_CONV, whose kernel wants four bytes of scratch for each element of its output.
ModelBuilder upsampler()
{
    ModelBuilder m;
    const std::vector inputs{m.constant("shape", Tensor::of<int32_t>({4}, {1, 8, 8, 2})),
                             zeroConstant(m, quantizedOf(DataType::Int8, {2, 2, 2, 2})),
                             m.input(quantizedOf(DataType::Int8, {1, 4, 4, 2}))};
    m.op(Op::TransposeConv, inputs, {m.output(quantizedOf(DataType::Int8, {1, 8, 8, 2}))}, "stride_w: 2, stride_h: 2");
    return m;
}

} // namespace

class TargetsTest : public QObject {
    Q_OBJECT

private slots:
    void namesTargets()
    {
        for (const char* name : {"litert", "litert@2.14", "tflm", "gpu", "xnnpack", "task"}) {
            QCOMPARE(toString(*parseTarget(name)), name);
        }
        QCOMPARE(toString(*parseTarget("litert@2.14.1")), "litert@2.14");
        QCOMPARE(toString(*parseTarget("litert@2.99")), "litert");
        for (const char* name : {"", "cpu", "litert@", "litert@1.4", "litert@2.x", "tflm@2.14"}) {
            QVERIFY2(!parseTarget(name), name);
        }
    }

    void microRefusesUnsignedAndHybridKernels()
    {
        using enum DataType;
        QCOMPARE(verdictOn(convolutionOf(Int8, Int8, Int32), Target::Micro), "takes");
        QCOMPARE(verdictOn(convolutionOf(UInt8, UInt8, Int32), Target::LiteRt), "takes");
        QCOMPARE(verdictOn(convolutionOf(UInt8, UInt8, Int32), Target::Micro),
                 "invalid: TFLite Micro refuses this CONV_2D: its input is uint8, not float32, int16 or int8 / Hybrid "
                 "models are not supported on TFLite Micro.");
        VERIFY_CONTAINS(verdictOn(convolutionOf(Float32, Int8, Float32), Target::Micro), "no hybrid kernels");
        VERIFY_CONTAINS(verdictOn(unaryModel(Op::Neg, {"x", Int64, {2}}, {"y", Int64, {2}}), Target::Micro),
                        "/ Type INT64 (4) not supported.");
    }

    void microInfersNoShapes()
    {
        const Tensor paddings = Tensor::of<int32_t>({1, 2}, {1, 2});
        QCOMPARE(verdictOn(withParameters(Op::Pad, realOf({2}), paddings, realOf({5})), Target::Micro), "takes");
        VERIFY_CONTAINS(verdictOn(withParameters(Op::Pad, realOf({2}), paddings, realOf({1})), Target::Micro),
                        "shape for its output");
        ModelBuilder m;
        const std::vector inputs{m.input(realOf({2})), m.input({"paddings", DataType::Int32, {1, 2}})};
        m.op(Op::Pad, inputs, {m.output(realOf({5}))});
        VERIFY_CONTAINS(verdictOn(m, Target::Micro), "/ Non-constant >paddings< tensor is not supported");
    }

    void microWarnsWhereItComputesSomethingElse()
    {
        const TensorSpec input = quantizedOf(DataType::Int8, {2});
        QCOMPARE(verdictOn(unaryModel(Op::Relu6, input, input), Target::Micro), "takes");
        const ModelBuilder rescaling = unaryModel(Op::Relu6, input, quantizedOf(DataType::Int8, {2}, 0.025F));
        VERIFY_CONTAINS(verdictOn(rescaling, Target::Micro), "differs: ");
        QVERIFY(!failsCheck(Target::Micro, *checkTarget(*rescaling.build(), Target::Micro).nodes[0][0]));
    }

    void microDoesNotReadWeightsByOffset()
    {
        ModelBuilder m;
        const int x = m.input(realOf({2}));
        const int w = m.tensor(
            {"w", DataType::Float32, {2}, {}, {}, 0, fmt::format("buffer: {}", m.rawBuffer("offset: 8, size: 8"))});
        m.op(Op::Add, {x, w}, {m.output(realOf({2}))});
        QCOMPARE(verdictOn(m, Target::LiteRt), "takes");
        VERIFY_CONTAINS(verdictOn(m, Target::Micro),
                        "invalid: TFLite Micro refuses this ADD: its constants are stored by offset");
    }

    void microRefusesAPlanOfTheWrongLength()
    {
        ModelBuilder m = unaryModel(Op::Relu, realOf({2}), realOf({2}));
        m.metadata("OfflineMemoryAllocation", std::vector<uint8_t>{1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0});
        VERIFY_CONTAINS(verdictOnModel(m.build(), Target::Micro), "offsets (1) in metadata not equal nbr tensors (2)");
        QCOMPARE(verdictOnModel(m.build(), Target::LiteRt), "");
    }

    void theResolverMakesRoomForVariables()
    {
        ModelBuilder m = unaryModel(Op::Relu, realOf({2}), realOf({2}));
        QVERIFY(!QString::fromStdString(microResolverCode(*m.build())).contains("MicroResourceVariables"));
        m.op(Op::VarHandle, {}, {m.tensor({"handle", DataType::Resource, {}})}, "shared_name: 'state'");
        VERIFY_CONTAINS(microResolverCode(*m.build()), "MicroResourceVariables::Create(allocator, 1)");
    }

    void liteRtRefusesWhatItsKernelsCannotPrepare()
    {
        using enum DataType;
        VERIFY_CONTAINS(verdictOn(convolutionOf(Int8, Int8, Int64), Target::LiteRt), "its bias is int64, not int32");
        const auto logistic = [](float scale) {
            return unaryModel(Op::Logistic, quantizedOf(Int8, {2}), quantizedOf(Int8, {2}, scale, -128));
        };
        QCOMPARE(verdictOn(logistic(1.0F / 256), Target::LiteRt), "takes");
        VERIFY_CONTAINS(verdictOn(logistic(0.003906F), Target::LiteRt), "the scale 0.003906, not 0.00390625 (1/256)");
        VERIFY_CONTAINS(verdictOn(logistic(0.003906F), Target::Gpu), "invalid: ");
    }

    void liteRtRefusesWhatOpeningMends()
    {
        const TensorSpec wrongAxis{"x", DataType::Int8, {2}, {0.5F, 0.5F}, {0, 0}, 3};
        const ModelPtr model = unaryModel(Op::Dequantize, wrongAxis, realOf({2})).build();
        VERIFY_CONTAINS(verdictOnModel(model, Target::LiteRt), "/ quantized_dimension must be in range [0, 1). Was 3.");
        QCOMPARE(verdictOnModel(model, Target::Micro), "");
    }

    void anOlderReleaseSaysWhatForcesTheVersion()
    {
        const auto logOf = [](const TensorSpec& spec) { return unaryModel(Op::Log, spec, spec, {}, 2); };
        const ModelBuilder integer = logOf(quantizedOf(DataType::Int8, {2}));
        QCOMPARE(verdictOn(integer, *parseTarget("litert@2.15")), "takes");
        VERIFY_CONTAINS(verdictOn(integer, *parseTarget("litert@2.14")),
                        "LOG version 2 came with release 2.15, after 2.14; the node needs that version because its "
                        "input is int8 /");
        VERIFY_CONTAINS(verdictOn(logOf(realOf({2})), *parseTarget("litert@2.14")),
                        "nothing in this node needs that version");
    }

    void xnnpackTakesByTypeAndFoldsWeights()
    {
        ModelBuilder m;
        const int x = m.input(realOf({2}));
        const int weights = m.tensor(realOf({2}));
        const int sum = m.tensor(realOf({2}));
        const int cosine = m.tensor(realOf({2}));
        m.op(Op::Dequantize, {zeroConstant(m, {"half", DataType::Float16, {2}})}, {weights});
        m.op(Op::Add, {x, weights}, {sum});
        m.op(Op::Cos, {sum}, {cosine});
        m.op(Op::Softmax, {cosine}, {m.output(realOf({2}))}, "beta: 1.0");
        m.op(Op::Softmax, {cosine}, {m.output(realOf({2}))}, "beta: 2.0");
        QVERIFY(xnnpackTakes(*m.build(), 0) == (std::vector{true, true, false, true, false}));
        QCOMPARE(checkTarget(*m.build(), Target::Xnnpack).partitions.size(), 2U);
        QVERIFY(!failsCheck(Target::Xnnpack, *checkTarget(*m.build(), Target::Xnnpack).nodes[0][2]));
    }

    void xnnpackFailsOnSomeNodesThatItTakes()
    {
        const auto mean = [](const std::vector<int32_t>& axes) {
            return withParameters(Op::Mean, realOf({2, 3}), Tensor::of({2}, axes), realOf({}));
        };
        QCOMPARE(verdictOn(mean({0, 1}), Target::Xnnpack), "takes");
        VERIFY_CONTAINS(verdictOn(mean({1, -1}), Target::Xnnpack), "invalid: XNNPACK takes this MEAN and then fails");
        QVERIFY(xnnpackTakes(*mean({1, -1}).build(), 0)[0]);
        const TensorSpec deep = realOf({1, 1, 1, 1, 1, 1, 2});
        VERIFY_CONTAINS(verdictOn(unaryModel(Op::Relu, deep, deep), Target::Xnnpack), "has rank 7");
    }

    void theGpuHasRanksVersionsAndNoDynamicTensors()
    {
        const Tensor paddings = Tensor::of<int32_t>({2, 2}, {0, 0, 0, 1});
        VERIFY_CONTAINS(verdictOn(withParameters(Op::Pad, realOf({2, 2}), paddings, realOf({2, 3})), Target::Gpu),
                        "PAD: Invalid paddings tensor shape");
        VERIFY_CONTAINS(verdictOn(unaryModel(Op::Relu, realOf({2}), realOf({2}), {}, 3), Target::Gpu),
                        "Max version supported: 2. Requested version 3.");

        const auto reshapeBy = [](Op makesShape) {
            ModelBuilder m;
            const int x = m.input(realOf({2}));
            const int shape = m.tensor({"shape", DataType::Int32, {1}});
            m.op(makesShape, {x}, {shape});
            m.op(Op::Reshape, {x, shape}, {m.output(realOf({2}))});
            return m.build();
        };
        QCOMPARE(verdictOnModel(reshapeBy(Op::Shape), Target::Gpu), "");
        VERIFY_CONTAINS(verdictOnModel(reshapeBy(Op::Cast), Target::Gpu),
                        "refused: the GPU delegate cannot be applied: the output of node 1 (RESHAPE) is dynamic");
    }

    void theTaskLibraryNeedsShapesAndMetadata()
    {
        const auto verdict = [](const TensorSpec& input, const TensorSpec& output) {
            return verdictOnModel(unaryModel(Op::Cast, input, output).build(), Target::Task);
        };
        const TensorSpec image{"image", DataType::UInt8, {1, 8, 8, 3}};
        QCOMPARE(verdict(image, realOf({1, 5})), "");
        VERIFY_CONTAINS(verdict(realOf({1, 8, 8, 3}), realOf({1, 5})), "requires specifying NormalizationOptions");
        VERIFY_CONTAINS(verdict({"image", DataType::Int8, {1, 8, 8, 3}}, realOf({1, 5})), "its input is int8");
        VERIFY_CONTAINS(verdict({"image", DataType::UInt8, {1, 3, 8, 8}}, realOf({1, 5})), "1 x height x width x 3");
        VERIFY_CONTAINS(verdict(image, realOf({1, 84, 100})), "exactly 4 outputs, found 1");
        VERIFY_CONTAINS(verdict(realOf({1, 16000}), realOf({1, 5})), "Missing audio format metadata");
    }

    /// The real figures are arena_used_bytes() of TFLite Micro at 90b983c, built for 32 bits.
    void theArenaIsNeverBelowTheRealOne()
    {
        const std::pair<ModelBuilder, int64_t> cases[] = {
            {convolutionOf(DataType::Int8, DataType::Int8, DataType::Int32), 556}, {upsampler(), 1148}};
        for (const auto& [m, real] : cases) {
            const ArenaSize arena = analyzeMemory(*m.build(), 0).arena;
            QVERIFY2(arena.used() >= real && arena.used() <= real + 64, qPrintable(QString::number(arena.used())));
        }
        QCOMPARE(analyzeMemory(*upsampler().build(), 0).arena.scratch, 8 * 8 * 2 * 4);
    }

    void manySmallTensorsNeedMoreWhileAllocating()
    {
        ModelBuilder m;
        int tensor = m.input(realOf({1}));
        for (int node = 0; node < 40; ++node) {
            const int previous = std::exchange(tensor, m.tensor(realOf({1})));
            m.op(Op::Neg, {previous}, {tensor});
        }
        m.markOutput(tensor);
        const ModelPtr model = m.build();
        const MemoryReport report = analyzeMemory(*model, 0);
        // The smallest arena in which the real AllocateTensors succeeds.
        constexpr int64_t kReal = 4688;
        QVERIFY(report.arena.used() < kReal);
        QVERIFY(report.arena.toDeclare() >= kReal && report.arena.toDeclare() <= kReal + 64);
        QVERIFY(judgeBudget(*model, report, report.arena.used()).fits == false);
        QVERIFY(judgeBudget(*model, report, report.arena.toDeclare()).fits == true);
    }

    void aWrittenPlanNeverEnlargesTheArena()
    {
        const QTemporaryDir folder;
        const std::string path = folder.filePath("planned.tflite").toStdString();
        std::mt19937 random(1);
        for (int trial = 0; trial < 20; ++trial) {
            // Sums of int8 values have scratch as large as four outputs, which has to find a gap.
            ModelBuilder m;
            std::vector tensors{m.input(quantizedOf(DataType::Int8, {64}))};
            const int axes = m.constant("axes", Tensor::of<int32_t>({1}, {0}));
            for (int node = 0; node < 8; ++node) {
                const int source = tensors[random() % tensors.size()];
                tensors.push_back(m.tensor(quantizedOf(DataType::Int8, {static_cast<int64_t>(16 + random() % 200)})));
                m.op(Op::Sum, {source, axes}, {tensors.back()});
            }
            const ModelPtr model = m.build();
            const MemoryReport before = analyzeMemory(*model, 0);
            writeTighterModel(*model, before, path);
            const int64_t after = analyzeMemory(*openModel(path), 0).arena.used();
            QVERIFY(after <= before.arena.used());
            QCOMPARE(after, before.tighterArena.used());
        }
    }

    void aBudgetGetsAnAnswerAndAdvice()
    {
        QCOMPARE(parseByteSize("128K"), 131072);
        QCOMPARE(parseByteSize("1.5 MiB"), 1572864);
        QCOMPARE(parseByteSize("2000"), 2000);
        for (const char* text : {"", "K", "-1K", "0", "12 parsecs", "inf", "nan"}) {
            QVERIFY2(!parseByteSize(text), text);
        }
        const ModelPtr model = unaryModel(Op::Relu, realOf({10000}), realOf({10000})).build();
        const MemoryReport report = analyzeMemory(*model, 0);
        QVERIFY(judgeBudget(*model, report, 90000).fits == true);
        const BudgetVerdict verdict = judgeBudget(*model, report, 30000);
        QVERIFY(verdict.fits == false);
        VERIFY_CONTAINS(verdict.advice.at(0), "int8: about 20,");
        VERIFY_CONTAINS(verdict.advice.at(0), "which fits");
        VERIFY_CONTAINS(verdict.advice.at(1), "node 0 (RELU), 80,000 bytes");
    }

    void whatCannotBeCountedIsNotSaidToFit()
    {
        const auto verdictOn = [](Op op, const std::string& signature, int64_t budget = 90000) {
            TensorSpec spec = realOf({1, 1, 1, 3});
            spec.fields = "shape_signature: " + signature;
            const ModelPtr model = unaryModel(op, spec, spec).build();
            return judgeBudget(*model, analyzeMemory(*model, 0), budget);
        };
        QVERIFY(verdictOn(Op::Relu, "[-1, 1, 1, 3]").fits == true);
        QVERIFY(!verdictOn(Op::Relu, "[1, -1, -1, 3]").fits.has_value());
        VERIFY_CONTAINS(verdictOn(Op::Relu, "[1, -1, -1, 3]").answer, "placeholder shape");
        QVERIFY(verdictOn(Op::Relu, "[1, -1, -1, 3]", 16).fits == false);
        QVERIFY(!verdictOn(Op::Gelu, "[1, 1, 1, 3]").fits.has_value());
        VERIFY_CONTAINS(verdictOn(Op::Gelu, "[1, 1, 1, 3]").answer, "does not run the model");
    }
};

TENSORSTEP_TEST(TargetsTest)
#include "targets_test.moc"
