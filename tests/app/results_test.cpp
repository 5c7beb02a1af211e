#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"
#include "tests/support/vision_models.h"

#include <QJsonArray>
#include <QTemporaryDir>

using namespace tensorstep;

class ResultsCommandTest : public QObject {
    Q_OBJECT

    static QJsonObject firstItem(const test::ProgramResult& result, const QString& key = "results")
    {
        return result.json().value(key)[0]["items"][0].toObject();
    }

    QTemporaryDir folder_;

private slots:
    void boxesAreFractionsOfTheUsersPicture()
    {
        const QString model = test::detectorModel().save(folder_.filePath("detector.tflite"));
        const QString photo = test::saveWidePhoto(folder_.filePath("photo.png"));
        for (const auto& [resize, edges] : {std::pair<QString, QList<double>>("stretch", {0, 0.25, 0.5, 0.75}),
                                            {"crop", {0.25, 0.25, 0.5, 0.75}},
                                            {"pad", {0, 0, 0.5, 1}}}) {
            const QJsonObject box =
                firstItem(test::runProgram({"run", model, "--input", photo, "--resize", resize, "--json"}));
            QCOMPARE(box["index"].toInt(), 1);
            QCOMPARE(box["score"].toDouble(), 0.75);
            QCOMPARE((QList{box["left"].toDouble(), box["top"].toDouble(), box["right"].toDouble(),
                            box["bottom"].toDouble()}),
                     edges);
        }
        const QString labels = test::saveBytes(folder_.filePath("labels.txt"), asBytes("cat\n<b>dog\n"));
        VERIFY_CONTAINS(
            test::runProgram({"run", model, "--input", photo, "--labels", labels, "--min-score", "0.1"}).output,
            "right 0.500  <b>dog\n       [0]  0.250  top 0.000");
    }

    void showAsOverridesTheGuessOrSaysWhyNot()
    {
        const QString model =
            test::visionModel({Tensor::of<float>({1, 4}, {2, 4, 6, 1})}).save(folder_.filePath("points.tflite"));
        QCOMPARE(test::runProgram({"run", model, "--json"}).json().value("results")[0]["kind"].toString(), "values");
        const QJsonObject point = firstItem(test::runProgram({"run", model, "--show-as", "keypoints", "--json"}));
        QCOMPARE((QList{point["x"].toDouble(), point["y"].toDouble()}), (QList{0.25, 0.5}));

        const test::ProgramResult refused = test::runProgram({"run", model, "--show-as", "mask"});
        QCOMPARE(refused.exitCode, 2);
        VERIFY_CONTAINS(refused.errors, "no output can be shown as mask");
        QCOMPARE(test::runProgram({"run", model, "--show-as", "poetry"}).exitCode, 2);
    }

    void aCacheIsNoPicture()
    {
        test::ModelBuilder m;
        m.input({"tokens", DataType::Int32, {1, 1}});
        const int cache = m.input({"cache", DataType::Float32, {1, 3, 16, 16}});
        m.op(Op::Round, {cache}, {m.output({"next", DataType::Float32, {1, 3, 16, 16}})});
        const test::ProgramResult result = test::runProgram(
            {"run", m.save(folder_.filePath("cache.tflite")), "--input-fill", "cache=zeros", "--json"});
        QCOMPARE(result.json().value("results")[0]["kind"].toString(), "values");
    }

    void compareGivesBothSides()
    {
        const test::ProgramResult result =
            test::runProgram({"compare", test::sourcePath("resources/samples/shapes_float.tflite"),
                              test::sourcePath("resources/samples/shapes_int8.tflite"), "--input",
                              test::sourcePath("resources/samples/ring.png"), "--json"});
        QCOMPARE(firstItem(result).value("label").toString(), "ring");
        QCOMPARE(firstItem(result, "results_b").value("label").toString(), "ring");
        QCOMPARE(std::fmod(firstItem(result, "results_b").value("value").toDouble() * 256, 1), 0);
    }
};

TENSORSTEP_TEST(ResultsCommandTest)
#include "results_test.moc"
