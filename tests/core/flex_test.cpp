#include "core/flex/custom_options.h"
#include "core/flex/native/native_flex.h"
#include "core/flex/partitions.h"
#include "core/kernels/registry/registry.h"
#include "core/runtime/interpreter.h"
#include "core/scenario/engine.h"
#include "tests/support/errors.h"
#include "tests/support/flex_options.h"
#include "tests/support/suite.h"

#include <QTest>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

constexpr DataType kFloat = DataType::Float32;

std::string rowsOf(const CustomOptionsView& view)
{
    std::string text;
    for (const CustomOptionsView::Row& row : view.rows) {
        text += row.name + ": " + row.value + "; ";
    }
    return text;
}

ModelPtr oneNode(const std::string& name, ByteSpan options)
{
    ModelBuilder m;
    const int x = m.input({"x"});
    m.customOp(name, {x}, {m.output({"y"})}, options);
    return m.build();
}

} // namespace

class FlexTest : public QObject {
    Q_OBJECT

private slots:
    void decodesTypedAttributes()
    {
        const std::string def = serializedNodeDef("Op", {{"T", kFloat},
                                                         {"num", 2},
                                                         {"on", true},
                                                         {"pad", std::string("A\n")},
                                                         {"rate", 0.5F},
                                                         {"shape", PartialShape{true, {-1, 3}}},
                                                         {"sizes", std::vector<int64_t>{1, -2}}});
        QCOMPARE(
            rowsOf(describeCustomOptions(*oneNode("FlexOp", flexOptions("Op", def)), {})),
            R"(TensorFlow operator: Op; T: DT_FLOAT; num: 2; on: true; pad: "A\n"; rate: 0.5; shape: [?, 3]; sizes: [1, -2]; )");
        const NodeDef decoded = decodeNodeDef(flexOptions("Op", def));
        QCOMPARE(decoded.get<int64_t>("axis", 7), 7);
        VERIFY_CONTAINS(errorOf([&] { decoded.get<int64_t>("rate"); }), "attribute rate is 0.5, expected an integer");
    }

    void showsOtherOptionsAsAMapOrBytes()
    {
        QCOMPARE(rowsOf(describeCustomOptions(*oneNode("Mine", flexBufferFromJson("{ alpha: 3 }")), {})), "alpha: 3; ");
        QCOMPARE(rowsOf(describeCustomOptions(*oneNode("Mine", asBytes("\x01\xff")), {})), "size: 2 B; 0x00: 01 ff; ");
    }

    void aDamagedNodeDefOpensAndSaysWhy()
    {
        const std::string def = serializedNodeDef("Erf", {{"T", kFloat}});
        const ModelPtr model = oneNode("FlexErf", flexOptions("Erf", def.substr(0, def.size() - 1)));
        VERIFY_CONTAINS(describeCustomOptions(*model, {}).problem, "a field runs past its end");
        VERIFY_CONTAINS(Engine().resolver().resolve(*model, {}).support.reason, "the NodeDef is damaged");
    }

    void everyChangedByteDecodesOrFailsCleanly()
    {
        const std::vector<uint8_t> intact = flexOptions(
            "Op", serializedNodeDef(
                      "Op", {{"a", std::vector<int64_t>{1, 300}}, {"b", PartialShape{true, {2}}}, {"c", 1.0F}}));
        int refused = 0;
        for (size_t position = 0; position < intact.size(); ++position) {
            std::vector<uint8_t> bytes = intact;
            for (int value = 0; value < 256; ++value) {
                bytes[position] = value;
                refused += errorOf([&] { decodeNodeDef(bytes); }).contains("damaged") ? 1 : 0;
            }
        }
        QVERIFY(refused > 0);
    }

    void aGraphBuiltByHandGivesTheSamePartitionsAndValues()
    {
        const ModelPtr model = mixedFlexModel().build();
        Interpreter byHand;
        for (const TensorInfo& info : model->subgraphs[0].tensors) {
            byHand.addTensor(info);
        }
        for (const Operator& op : model->subgraphs[0].operators) {
            const OperatorCode& code = model->operatorCodes[op.code];
            byHand.addNode(op, code.isFlex() ? nativeFlexRegistration(code)
                                             : kernels::builtinRegistry().registration(code));
        }
        byHand.setInterface({0, 1}, {9});

        const std::vector<Partition> expected{{0, {0, 1, 2, 3}, {0, 1}, {6, 7}}, {0, {5}, {8}, {9}}};
        QVERIFY(flexPartitions(*model, 0) == expected);
        QVERIFY(flexPartitions(byHand.graph(0)) == expected);
        const std::vector inputs{Tensor::of<float>({2, 2, 1}, {1, 2, 3, 4}),
                                 Tensor::of<float>({2, 2, 1}, {10, 20, 30, 40})};
        QVERIFY(byHand.invoke(inputs)[0] == Tensor::of<float>({2, 1}, {11 * 33, 22 * 44}));
        QVERIFY(Interpreter(model, Engine().resolver()).invoke(inputs) == byHand.invoke(inputs));
    }

    void partitionsReorderNodesButNotSideEffects()
    {
        const auto nodesOfFirst = [](DataType type, const std::string& controlEdges) {
            ModelBuilder m;
            const int x = m.input({"x", type});
            m.customOp("FlexA", {x}, {m.output({"a"})});
            m.customOp("B", {x}, {m.output({"b"})});
            m.customOp("FlexC", {x}, {m.output({"c"})});
            if (!controlEdges.empty()) {
                m.metadata("model_control_dependencies", asBytes(controlEdges));
            }
            return flexPartitions(*m.build(), 0).at(0).nodes;
        };
        QCOMPARE(nodesOfFirst(kFloat, {}), (std::vector{0, 2}));
        QCOMPARE(nodesOfFirst(DataType::Resource, {}), std::vector{0});
        // Node 1 before node 2, and then the reverse.
        QCOMPARE(nodesOfFirst(kFloat, "\1\1\1\2\4"), std::vector{0});
        QCOMPARE(nodesOfFirst(DataType::Resource, "\1\1\1\4\2"), (std::vector{0, 2}));
    }

    void aCycleBelongsToNoPartition()
    {
        ModelBuilder m;
        const int a = m.tensor({"a"});
        const int b = m.output({"b"});
        m.customOp("FlexA", {a}, {b});
        m.customOp("FlexB", {b}, {a});
        QVERIFY(flexPartitions(*m.build(), 0).empty());
    }

    void namesMissingAttributes()
    {
        Interpreter interpreter(oneNode("FlexCast", flexOptions("Cast", serializedNodeDef("Cast", {}))),
                                Engine().resolver());
        VERIFY_CONTAINS(errorOf([&] { interpreter.invoke({Tensor::scalar(1.0F)}); }),
                        "is missing the attributes SrcT and DstT");
    }

    void modesLimitWhatRuns()
    {
        const Support off = Engine({.flex = FlexMode::None}).resolver().resolve(*mixedFlexModel().build(), {}).support;
        QVERIFY(off.isNull() && off.cause == NullCause::Flex && off.stock == StockKind::Flex);
        const ModelPtr fft = oneNode("FlexFFT", flexOptions("FFT", serializedNodeDef("FFT", {})));
        VERIFY_CONTAINS(Engine({.flex = FlexMode::Native}).resolver().resolve(*fft, {}).support.reason,
                        "FFT has no native kernel");
    }
};

TENSORSTEP_TEST(FlexTest)
#include "flex_test.moc"
