// The costs and times of nodes, and the command that prints them.

#include "core/analysis/profile/timing.h"
#include "core/scenario/engine.h"
#include "tests/support/errors.h"
#include "tests/support/model_builder.h"
#include "tests/support/program.h"
#include "tests/support/scenarios.h"
#include "tests/support/suite.h"

#include <QJsonArray>
#include <QTemporaryDir>
#include <QTest>

namespace tensorstep::test {
namespace {

using enum DataType;

int64_t macsOf(Op op, const std::vector<Shape>& inputs, const Shape& output, const std::string& options = {})
{
    ModelBuilder m;
    std::vector<int> operands;
    operands.reserve(inputs.size());
    for (const Shape& shape : inputs) {
        operands.push_back(m.input({"x", Float32, shape}));
    }
    m.op(op, operands, {m.output({"y", Float32, output})}, options);
    return nodeCost(*m.build(), {0, 0}).macs;
}

/// Two products with one matrix of weights.
ModelBuilder twoLayers()
{
    ModelBuilder m;
    const int x = m.input({"x", Float32, {2, 8}});
    const int weights = m.constant("w", Tensor::zeros(Float32, {8, 8}));
    const int hidden = m.tensor({"hidden", Float32, {2, 8}});
    m.op(Op::FullyConnected, {x, weights, -1}, {hidden});
    m.op(Op::FullyConnected, {hidden, weights, -1}, {m.output({"y", Float32, {2, 8}})});
    return m;
}

} // namespace

class BenchTest : public QObject {
    Q_OBJECT

private slots:
    void macsFollowFromShapes()
    {
        QCOMPARE(macsOf(Op::Conv2d, {{1, 8, 8, 6}, {4, 3, 3, 3}}, {1, 4, 4, 4}), 64 * 27);
        QCOMPARE(macsOf(Op::DepthwiseConv2d, {{1, 8, 8, 2}, {1, 3, 3, 4}}, {1, 8, 8, 4}), 256 * 9);
        QCOMPARE(macsOf(Op::TransposeConv, {{4}, {5, 2, 2, 3}, {1, 4, 4, 3}}, {1, 8, 8, 5}), 48 * 20);
        QCOMPARE(macsOf(Op::Conv3d, {{1, 2, 2, 2, 3}, {2, 2, 2, 3, 5}}, {1, 1, 1, 1, 5}), 5 * 24);
        QCOMPARE(macsOf(Op::BatchMatmul, {{2, 3, 4}, {5, 4}}, {2, 3, 5}, "adj_y: true"), 30 * 4);
        QCOMPARE(macsOf(Op::UnidirectionalSequenceRnn, {{2, 7, 3}, {5, 3}, {5, 5}, {5}}, {2, 7, 5}), 14 * 40);
        QCOMPARE(macsOf(Op::Mul, {{2, 3}, {3}}, {2, 3}), 6);
        QCOMPARE(macsOf(Op::Add, {{2, 3}, {3}}, {2, 3}), 0);
    }

    void nonsenseCostsNothingAndHugeCountsStop()
    {
        QCOMPARE(macsOf(Op::Conv2d, {}, {4}), 0);
        QCOMPARE(macsOf(Op::BatchMatmul, {{}, {}}, {4}), 0);
        QCOMPARE(macsOf(Op::BatchMatmul, {{1}, {1 << 30, 1}}, {1 << 20, 1 << 20}), std::numeric_limits<int64_t>::max());
    }

    void sharedWeightsAreOneSetOfParameters()
    {
        const ModelPtr model = twoLayers().build();
        QCOMPARE(nodeCost(*model, {0, 1}).parameters, 64);
        QCOMPARE(nodeCost(*model, {0, 1}).bytesMoved(), 4 * (16 + 64 + 16));
        const NodeCost total = subgraphCost(*model, 0);
        QCOMPARE(total.parameters, 64);
        QCOMPARE(total.parameterBytes, 256);
        QCOMPARE(total.macs, 2 * 128);
    }

    void timingUsesTheShapesOfTheRun()
    {
        const LoadedScenario scenario = test::loadedOn(twoLayers().build(), {Tensor::zeros(Float32, {5, 8})});
        const Timing timing = timeInference(scenario, {.runs = 40});
        QCOMPARE(std::ssize(timing.runs), 40);
        QCOMPARE(std::ssize(timing.nodes), 2);
        QCOMPARE(timing.nodes[1].cost.macs, 5 * 64);
        QCOMPARE(timing.nodes[1].calls, 1);

        CancelFlag cancel;
        cancel.request();
        QVERIFY_THROWS_EXCEPTION(Cancelled, timeInference(scenario, {}, cancel));
    }

    void timingKnowsTheShapesOfDroppedValues()
    {
        const Timing timing = timeInference(
            test::loadedOn(twoLayers().build(), {Tensor::zeros(Float32, {5, 8})}, {.memoryBudget = 0}), {.runs = 2});
        QCOMPARE(timing.nodes.at(0).cost.macs, 5 * 64);
        QCOMPARE(timing.nodes.at(0).cost.bytesMoved(), 4 * (40 + 64 + 40));
    }

    void theCommandListsEveryNode()
    {
        const QString path = twoLayers().save(folder_.filePath("layers.tflite"));
        const ProgramResult result = runProgram({"bench", path, "--runs", "3", "--threads", "2", "--json"});
        QCOMPARE(result.exitCode, 0);
        QVERIFY(result.json()["median_ms"].toDouble() > 0);
        const QJsonArray nodes = result.json()["nodes"].toArray();
        QCOMPARE(nodes.size(), 2);
        QCOMPARE(nodes[1].toObject()["node"].toInt(), 1);
        QCOMPARE(nodes[1].toObject()["op"].toString(), "FULLY_CONNECTED");
        QCOMPARE(nodes[1].toObject()["macs"].toInt(), 128);
        VERIFY_CONTAINS(runProgram({"bench", path, "--kernels", "reference"}).output, "FULLY_CONNECTED (2 nodes)");
        QCOMPARE(runProgram({"bench", path, "--runs", "0"}).exitCode, 2);
    }

    void theCommandTimesUpToANullRegistration()
    {
        ModelBuilder m = twoLayers();
        m.customOp("Unknown", {0}, {m.output({"z", Float32, {2, 8}})});
        const ProgramResult result = runProgram({"bench", m.save(folder_.filePath("null.tflite")), "--json"});
        QCOMPARE(result.exitCode, 3);
        QCOMPARE(result.json()["nodes"].toArray().size(), 2);
        VERIFY_CONTAINS(result.errors, "node 2 (Unknown) cannot run");
    }

private:
    QTemporaryDir folder_;
};

} // namespace tensorstep::test

TENSORSTEP_TEST(tensorstep::test::BenchTest)
#include "bench_test.moc"
