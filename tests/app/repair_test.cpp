#include "core/analysis/repair/repair.h"

#include "core/io/npy.h"
#include "core/rewrite/writer.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"
#include "tests/support/twin_models.h"

#include <QDir>
#include <QJsonArray>
#include <QTemporaryDir>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

Tensor realOutputOf(const ModelPtr& model, const Tensor& input)
{
    Player player(loadedOn(model, {input}));
    player.play({});
    const TensorId id{0, model->subgraphs[0].outputs[0]};
    const Tensor value = player.interpreter().value(id);
    return value.type() == DataType::Float32 ? value : RealMapping(*model, id, value.shape()).dequantize(value);
}

/// A repair over a folder of noise, measured again on an input that it has not seen.
struct Repaired {
    explicit Repaired(const Twins& twins, bool withReference = true, bool integerOnly = true)
    {
        const QTemporaryDir folder;
        for (unsigned seed = 0; seed < 9; ++seed) {
            writeNpy(folder.filePath(QString("%1.npy").arg(seed)).toStdString(),
                     noiseOf({kRows, kChannels}, 50 + seed));
        }
        result = repair({.scenario = LoadedScenario(Scenario{twins.quantized}),
                         .folder = folder.path().toStdString(),
                         .reference = withReference ? twins.plain : nullptr,
                         .integerOnly = integerOnly});
        Draft draft(twins.quantized);
        applyChanges(draft, result.changes);
        model = buildModel(draft);
        const Tensor unseen = noiseOf({kRows, kChannels}, 99);
        Difference difference;
        difference.add({realOutputOf(twins.plain, unseen), {}}, {realOutputOf(model, unseen), {}});
        snrDb = difference.snrDb();
    }

    QString firstCause() const { return result.steps.empty() ? "none" : asQString(toString(result.steps[0].cause)); }
    bool hasFloats() const
    {
        return std::ranges::count(model->subgraphs[0].tensors, DataType::Float32, &TensorInfo::type) > 0;
    }

    Repair result;
    ModelPtr model;
    double snrDb = 0;
};

int threeDenseLayers(TwinBuilder& net, int x)
{
    return net.dense(net.dense(net.dense(x)));
}

} // namespace

class RepairTest : public QObject {
    Q_OBJECT

private slots:
    void leavesASoundModelAlone()
    {
        const Repaired repaired((Twins(threeDenseLayers)));
        QVERIFY(repaired.result.changes.empty() && repaired.result.steps.empty());
        VERIFY_CONTAINS(repaired.result.verdict, "left alone");
        QCOMPARE(repaired.result.heldOutCount, 3);
    }

    void rebalancesAnOutlierAcrossASum()
    {
        const Repaired repaired(Twins([](TwinBuilder& net, int x) {
            const int sum = net.apply(Op::Add, {net.dense(x, 100, 1, "RELU"), net.dense(x, 100)});
            return net.dense(sum, 1, 0.01F);
        }));
        QCOMPARE(repaired.firstCause(), "outlier_channel");
        VERIFY_CONTAINS(repaired.result.steps[0].description, "channel 3");
        QVERIFY(repaired.snrDb > 25 && !repaired.hasFloats());
        QVERIFY(repaired.result.beforeDb < 10 && std::abs(repaired.result.afterDb - repaired.snrDb) < 4);
    }

    void recalibratesWithoutTheFloatModel()
    {
        const Repaired repaired(Twins(threeDenseLayers, 200), false);
        QVERIFY(repaired.snrDb > 25 && !repaired.hasFloats());
        VERIFY_CONTAINS(repaired.result.notices.back(), "which the application must use");
        VERIFY_CONTAINS(repaired.result.verdict, "takes the inputs to be right");
    }

    void givesWeightsAScaleForEachChannel()
    {
        const Twins twins([](TwinBuilder& net, int x) {
            const int positive = net.dense(x, 1, 1, "RELU");
            net.isPerTensor = true;
            net.isLargeRowNegative = true;
            return net.dense(positive, 150, 1, "RELU");
        });
        const Repaired repaired(twins);
        QCOMPARE(repaired.firstCause(), "per_tensor_weights");
        QVERIFY(repaired.snrDb > 25 && repaired.result.steps[0].addedBytes > 0);
    }

    void tamesAMask()
    {
        const Repaired repaired(Twins([](TwinBuilder& net, int x) {
            const Tensor mask = Tensor::of<float>({kChannels}, {0, 0, 0, 0, 0, 0, -1e9F, -1e9F});
            return net.dense(net.apply(Op::Relu, {net.apply(Op::Add, {net.dense(x), net.constant(mask)})}));
        }));
        QCOMPARE(repaired.firstCause(), "extreme_constant");
        QVERIFY(repaired.snrDb > 25 && !repaired.hasFloats());
    }

    void keepsNodesInFloatOnlyIfAllowed()
    {
        const Twins twins(
            [](TwinBuilder& net, int x) { return net.dense(net.apply(Op::HardSwish, {net.dense(x, 100)}), 1, 0.01F); });
        const Repaired integers(twins);
        QVERIFY(integers.result.steps.empty());
        VERIFY_CONTAINS(integers.result.verdict, "That is bad, but no change that was tried helps");
        const Repaired floats(twins, true, false);
        QVERIFY(floats.snrDb > 25 && floats.hasFloats());
        VERIFY_CONTAINS(floats.result.steps.at(0).description, "in float");
    }

    void doesNotFitASoundModelToWrongInputs()
    {
        const QTemporaryDir folder;
        const QString output = folder.filePath("mended.tflite");
        const QDir numbered(folder.filePath("pictures"));
        QVERIFY(numbered.mkpath("."));
        for (int label = 0; const QString shape : {"circle", "square", "triangle", "cross", "ring"}) {
            QVERIFY(
                QFile::link(sourcePath("resources/pictures/" + shape), numbered.filePath(QString::number(label++))));
        }
        const auto refusalOf = [&](const QString& model, const QStringList& more = {}) {
            return runProgram(QStringList{"repair", model, "--input-folder", numbered.path(), "--normalize", "0..255",
                                          "--output", output} +
                              more)
                .errors;
        };
        const QString sound = sourcePath("resources/samples/shapes_int8.tflite");
        VERIFY_CONTAINS(refusalOf(sound), "the inputs are at fault");
        VERIFY_CONTAINS(refusalOf(sound, {"--reference", sourcePath("resources/samples/shapes_float.tflite")}),
                        "the inputs are at fault");

        // A cut has no metadata, so only the numbers of the subfolders tell.
        const QString bare = folder.filePath("bare.tflite");
        QCOMPARE(runProgram({"cut", sound, "--nodes", "0-9", "--output", bare}).exitCode, 0);
        VERIFY_CONTAINS(refusalOf(bare), "its accuracy is 100%");
        QVERIFY(!QFile::exists(output));
    }

    void mendsTheBrokenSample()
    {
        const QTemporaryDir folder;
        const QString output = folder.filePath("mended.tflite");
        const QString pictures = sourcePath("resources/pictures");
        const auto repairOf = [&](const QString& name, const QStringList& more = {}) {
            return runProgram(QStringList{"repair", sourcePath("resources/samples/" + name + "_int8.tflite"),
                                          "--reference", sourcePath("resources/samples/" + name + "_float.tflite"),
                                          "--output", output, "--json"} +
                              (more.isEmpty() ? QStringList{"--input-folder", pictures} : more));
        };
        QCOMPARE(repairOf("shapes").exitCode, 4);
        QVERIFY(!QFile::exists(output));
        const QJsonObject report = repairOf("shapes_outlier").json();
        QCOMPARE(report["changes"][0]["node"].toInt(), 5);
        QVERIFY(report["before_db"].toDouble() < 5 && report["after_db"].toDouble() > 25);
        QCOMPARE(runProgram({"run", output, "--input-folder", pictures, "--json"}).json()["accuracy"].toDouble(), 1.0);
        const QJsonObject verified = runProgram({"compare", sourcePath("resources/samples/shapes_outlier_float.tflite"),
                                                 output, "--input-folder", pictures, "--json"})
                                         .json();
        QVERIFY(verified["suspect"].isNull() && !verified["doubtful"].toBool());

        QDir(folder.path()).mkdir("one");
        QFile::copy(sourcePath("resources/samples/ring.png"), folder.filePath("one/ring.png"));
        VERIFY_CONTAINS(repairOf("shapes_outlier", {"--input-folder", folder.filePath("one")}).errors,
                        "at least two inputs");
    }
};

TENSORSTEP_TEST(RepairTest)
#include "repair_test.moc"
