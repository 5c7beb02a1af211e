#include "tests/support/errors.h"
#include "tests/support/flex_options.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QTemporaryDir>
#include <QTest>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

/// One node for each code, each reading the one before.
ModelBuilder chainOf(const std::vector<OperatorCode>& codes)
{
    ModelBuilder m;
    int tensor = m.input({"x", DataType::Float32, {2}});
    for (const OperatorCode& code : codes) {
        const int next = m.tensor({"y", DataType::Float32, {2}});
        m.rawOp(code, {tensor}, {next}, {});
        tensor = next;
    }
    m.markOutput(tensor);
    return m;
}

QString compact(const QJsonValue& value)
{
    return (value.isArray() ? QJsonDocument(value.toArray()) : QJsonDocument(value.toObject()))
        .toJson(QJsonDocument::Compact);
}

} // namespace

class OpsTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;

    ProgramResult ops(const ModelBuilder& model, const QStringList& options = {})
    {
        return runProgram(QStringList{"ops", model.save(folder_.filePath("model.tflite"))} + options);
    }

private slots:
    void describesFlexNodesAndPartitions()
    {
        const QJsonObject json = ops(mixedFlexModel(), {"--json"}).json();
        QCOMPARE(json["nodes"][0]["registration"].toString(), "flex");
        QCOMPARE(json["nodes"][0]["runner"].toString(), "native");
        QCOMPARE(json["nodes"][4]["registration"].toString(), "builtin");
        QCOMPARE(compact(json["nodes"][0]["flex"]), R"({"attrs":{"T":"DT_FLOAT","num":2},"op":"Unpack"})");
        QCOMPARE(compact(json["flex_partitions"][0]),
                 R"({"inputs":[0,1],"nodes":[0,1,2,3],"outputs":[6,7],"subgraph":0})");
        QCOMPARE(ops(mixedFlexModel(), {"--json", "--flex", "none"}).json().value("nodes")[0]["runner"].toString(),
                 "none");
        VERIFY_CONTAINS(ops(mixedFlexModel()).output, "nodes 0-3 (inputs 0, 1; outputs 6, 7)");
    }

    void explainsEveryProblemInEverySubgraph()
    {
        ModelBuilder m = chainOf({{Op::Relu, "", 99}, {static_cast<Op>(400)}, {Op::Custom, "edgetpu-custom-op"}});
        m.subgraph("second");
        m.customOp("SignalRfft", {}, {m.output({"y"})});
        const ProgramResult result = ops(m);
        QCOMPARE(result.exitCode, 0);
        QCOMPARE(ops(m, {"--subgraph", "1", "--json"}).json().value("nodes").toArray().size(), 1);
        for (const char* text :
             {"Didn't find op for builtin opcode 'RELU' version '99'.", "Op builtin_code out of range: 400.",
              "Node number 2 (edgetpu-custom-op) failed to prepare.", "Edge TPU", "signal library",
              "node 0 in subgraph 1", "Remedy:", "It cannot see"}) {
            VERIFY_CONTAINS(result.output, text);
        }
    }

    void anUnusedCodeBlocksOnlyLiteRt()
    {
        const QString path = saveBytes(
            folder_.filePath("unused.tflite"),
            flatBufferFromJson("tflite", "{ version: 3, operator_codes: [{ version: 99 }, { deprecated_builtin_code: "
                                         "32, custom_code: 'harmless' }], subgraphs: [{}], buffers: [{}] }"));
        const ProgramResult result = runProgram({"ops", path, "--check", "--json"});
        QCOMPARE(result.exitCode, 4);
        QCOMPARE(result.json()["unused_codes"].toArray().size(), 1);
        QCOMPARE(runProgram({"ops", path, "--check", "--target", "tflm"}).exitCode, 0);
    }

    void checksAgainstEachTarget()
    {
        const auto exitCodes = [&](const OperatorCode& code) {
            QString codes;
            for (const char* target : {"litert", "tflm", "gpu"}) {
                codes += QString::number(ops(chainOf({code}), {"--check", "--target", target}).exitCode);
            }
            return codes;
        };
        QCOMPARE(exitCodes({Op::Relu}), "000");
        QCOMPARE(exitCodes({Op::Relu, "", 99}), "404");
        QCOMPARE(exitCodes({Op::Gelu}), "040");
        QCOMPARE(exitCodes({Op::LogSoftmax}), "004");
        QCOMPARE(exitCodes({Op::Custom, "ethos-u"}), "404");
    }

    void namesTheReleaseAndWhatIsNotChecked()
    {
        const ModelBuilder gelu = chainOf({{Op::Gelu}});
        QCOMPARE(ops(gelu, {"--check", "--target", "litert@2.9"}).exitCode, 0);
        const ProgramResult old = ops(gelu, {"--check", "--target", "litert@2.8"});
        QCOMPARE(old.exitCode, 4);
        VERIFY_CONTAINS(old.output, "Target: TensorFlow Lite 2.8 refuses 1 node.");
        QCOMPARE(ops(gelu, {"--target", "litert@new"}).exitCode, 2);

        const QString path = gelu.save(folder_.filePath("gelu.tflite"));
        VERIFY_CONTAINS(runProgram({"diagnose", path, "--target", "xnnpack"}).output, "It cannot see other releases");
        const QJsonObject report = runProgram({"diagnose", path, "--target", "task", "--json"}).json();
        QCOMPARE(report["findings"][0]["cause"].toString(), "invalid_model");
        VERIFY_CONTAINS(report["not_checked"].toString(), "which task");
    }

    void whatXnnpackLeavesIsNoRefusal()
    {
        const ProgramResult result =
            ops(chainOf({{Op::Relu}, {Op::Cos}}), {"--check", "--target", "xnnpack", "--json"});
        QCOMPARE(result.exitCode, 0);
        QCOMPARE(result.json()["nodes"][1]["fate"].toString(), "leaves");
        QCOMPARE(compact(result.json()["xnnpack_partitions"][0]["nodes"]), "[0]");
    }

    void theGpuTakesTheLargestPartition()
    {
        const QJsonValue partitions =
            ops(chainOf({{Op::Relu}, {Op::LogSoftmax}, {Op::Tanh}, {Op::Relu}}), {"--target", "gpu", "--json"})
                .json()
                .value("gpu_partitions");
        QCOMPARE(compact(partitions[0]), R"({"delegated":false,"inputs":[0],"nodes":[0],"outputs":[1],"subgraph":0})");
        QCOMPARE(compact(partitions[1]), R"({"delegated":true,"inputs":[2],"nodes":[2,3],"outputs":[4],"subgraph":0})");
    }

    void emitsAResolverInWhichNamesStayText()
    {
        const QString code =
            ops(chainOf({{Op::Relu}, {Op::Relu, "", 2}, {Op::Custom, "ethos-u"}, {Op::Custom, "a\");\n1"}, {Op::Gelu}}),
                {"--emit-resolver"})
                .output;
        for (const char* line : {"MicroMutableOpResolver<3> resolver;", "resolver.AddRelu();", "resolver.AddEthosU();",
                                 R"(resolver.AddCustom("a\042\051\073\0121", Register_A____1());)",
                                 "// TFLite Micro has no GELU kernel"}) {
            VERIFY_CONTAINS(code, line);
        }
    }

    void aPluginChangesTheRunnerButNotTheRegistration()
    {
        const QJsonValue node = ops(chainOf({{Op::Custom, "Mish"}}), {"--json", "--plugin", buildPath("libmish.so")})
                                    .json()
                                    .value("nodes")[0];
        QCOMPARE(node["runner"].toString(), "plugin");
        QCOMPARE(node["registration"].toString(), "unresolved");
    }

    void saysHowToGetTensorFlow()
    {
        const QByteArray before = qgetenv("TENSORSTEP_LIBTENSORFLOW");
        qputenv("TENSORSTEP_LIBTENSORFLOW", folder_.filePath("absent.so").toLocal8Bit());
        const QString output = ops(mixedFlexModel(), {"--flex", "tensorflow"}).output;
        qputenv("TENSORSTEP_LIBTENSORFLOW", before);
        VERIFY_CONTAINS(output, "conda-forge libtensorflow");
    }
};

TENSORSTEP_TEST(OpsTest)
#include "ops_test.moc"
