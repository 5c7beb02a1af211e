// What runs over a folder: on several threads, by channel, and in other preparations.

#include "core/analysis/results/data_set.h"

#include "core/io/npy.h"
#include "tests/support/errors.h"
#include "tests/support/model_builder.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"

#include <QDir>
#include <QImage>
#include <QJsonArray>
#include <QTemporaryDir>

#include <thread>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

/// Class 0 for a picture whose first channel is the brightest, and class 2 when its last is.
QString saveColourClassifier(const QString& path)
{
    ModelBuilder m;
    const int picture = m.input({"picture", DataType::Float32, {1, 8, 8, 3}});
    const int axes = m.constant({"axes", DataType::Int32, {2}}, Tensor::of<int32_t>({2}, {1, 2}).bytes());
    m.op(Op::Mean, {picture, axes}, {m.output({"scores", DataType::Float32, {1, 3}})});
    return m.save(path);
}

} // namespace

class DataSetTest : public QObject {
    Q_OBJECT

    const QString pictures_ = sourcePath("resources/pictures");

private slots:
    void takesResultsInOrderFromSeveralThreads()
    {
        std::vector<std::string> taken;
        std::set<std::thread::id> threads;
        const auto work = [&](int, const DataSetFile& file) {
            require(file.subfolder != "cross", "not this one");
            return [&, thread = std::this_thread::get_id()] {
                taken.push_back(file.name);
                threads.insert(thread);
            };
        };
        int skipped = 0;
        forEachInput(
            pictures_.toStdString(), 3, work, [&](const auto&, const auto&) { ++skipped; }, CancelFlag::never());
        QCOMPARE(taken.size(), 16U);
        QVERIFY(std::ranges::is_sorted(taken));
        QCOMPARE(skipped, 4);
        QCOMPARE(threads.size(), 3U);

        CancelFlag cancel;
        taken.clear();
        QVERIFY_THROWS_EXCEPTION(Cancelled, forEachInput(
                                                pictures_.toStdString(), 3, work, [](const auto&, const auto&) {},
                                                cancel, [&](int, int) { cancel.request(); }));
        QVERIFY(taken.size() < 4);
    }

    void sumsAreThoseOfOneThread()
    {
        const auto rowsWith = [&](const QString& megabytes) {
            return runProgram({"compare", sourcePath("resources/samples/shapes_float.tflite"),
                               sourcePath("resources/samples/shapes_int8.tflite"), "--input-folder", pictures_,
                               "--memory-budget", megabytes, "--json"})
                .json()["rows"]
                .toArray();
        };
        const QJsonArray several = rowsWith("2000");
        const QJsonArray one = rowsWith("0");
        QCOMPARE(several.size(), 10);
        for (qsizetype i = 0; i < several.size(); ++i) {
            for (const char* key : {"snr_db", "own_snr_db", "max_abs", "levels_used", "saturated_share"}) {
                QVERIFY2(std::abs(several[i][key].toDouble() - one[i][key].toDouble()) < 1e-6, key);
            }
        }
    }

    void theErrorByChannelShowsWhichAreCrowdedOut()
    {
        const QJsonArray channels = runProgram({"compare", sourcePath("resources/samples/shapes_outlier_float.tflite"),
                                                sourcePath("resources/samples/shapes_outlier_int8.tflite"),
                                                "--input-folder", pictures_, "--channels", "reduce", "--json"})
                                        .json()["channels"]
                                        .toArray();
        QCOMPARE(channels.size(), 24);
        QVERIFY(channels[3]["snr_db"].toDouble() > 25 && channels[3]["peak"].toDouble() > 1000);
        QVERIFY(channels[4]["snr_db"].toDouble() < 10);
    }

    void accuracyShowsThatAModelWantsBgr()
    {
        const QTemporaryDir folder;
        for (const auto& [subfolder, colour] : {std::pair{"set/0", Qt::blue}, {"set/2", Qt::red}}) {
            QDir(folder.path()).mkpath(subfolder);
            QImage picture(8, 8, QImage::Format_RGB32);
            picture.fill(colour);
            picture.save(folder.filePath(subfolder) + "/a.png");
        }
        const QString model = saveColourClassifier(folder.filePath("m.tflite"));
        const QJsonObject report =
            runProgram({"preprocessing", model, "--input-folder", folder.filePath("set"), "--json"}).json();
        VERIFY_CONTAINS(report["trials"][0]["options"].toString(), "--colors bgr");
        VERIFY_CONTAINS(report["verdict"].toString(), "at 100.0% against 0.0% now");
        VERIFY_CONTAINS(runProgram({"preprocessing", model}).errors, "give one picture");

        Tensor red = Tensor::zeros(DataType::Float32, {1, 8, 8, 3});
        for (int64_t i = 0; i < red.count(); i += 3) {
            red.mutableValues<float>()[i] = 255;
        }
        writeNpy(folder.filePath("red.npy").toStdString(), red);
        std::map<QString, int> answers;
        for (const QJsonValueRef trial :
             runProgram({"preprocessing", model, "--input", folder.filePath("red.npy"), "--json"})
                 .json()["trials"]
                 .toArray()) {
            const QJsonObject fields = trial.toObject();
            answers[fields["title"].toString() + (fields["current"].toBool() ? "*" : "")] = fields["class"].toInt();
        }
        QCOMPARE(answers.at("0..255, RGB*"), 0);
        QCOMPARE(answers.at("0..1, BGR"), 2);
    }

    void takesPlainBytesAsAPicture()
    {
        const QTemporaryDir folder;
        ModelBuilder m;
        const int picture = m.input({"picture", DataType::UInt8, {1, 8, 8, 3}});
        m.op(Op::Cast, {picture}, {m.output({"floats", DataType::Float32, {1, 8, 8, 3}})});
        const ProgramResult result = runProgram(
            {"preprocessing", m.save(folder.filePath("m.tflite")), "--input", pictures_ + "/ring/0.png", "--json"});
        QCOMPARE(result.exitCode, 0);
        VERIFY_CONTAINS(result.json()["verdict"].toString(), "no scores to rank");
    }

    void amongEqualsTheStatedPreprocessingComesFirst()
    {
        const QJsonObject report = runProgram({"preprocessing", sourcePath("resources/samples/shapes_int8.tflite"),
                                               "--input-folder", pictures_, "--normalize", "0..255", "--json"})
                                       .json();
        QCOMPARE(report["trials"][0]["title"].toString(), "-1..1, RGB");
        VERIFY_CONTAINS(report["verdict"].toString(), "do not tell it from the next");
    }

    void aFlexOperatorGetsItsBuiltinForm()
    {
        VERIFY_CONTAINS(
            runProgram({"diagnose", sourcePath("resources/samples/flex_and_custom.tflite"), "--no-run"}).output,
            "tf.nn.gelu, which is builtin");
    }
};

TENSORSTEP_TEST(DataSetTest)
#include "data_set_test.moc"
