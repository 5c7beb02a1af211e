#include "core/io/npz.h"
#include "tests/support/errors.h"
#include "tests/support/model_builder.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"

#include <QJsonArray>
#include <QTemporaryDir>
#include <QTest>

using namespace tensorstep;
using test::ProgramResult;
using test::runProgram;

namespace {

QString sample(const QString& name)
{
    return test::sourcePath("resources/samples/" + name);
}

QString bestLabel(const ProgramResult& result)
{
    const QJsonObject json = result.json();
    return json["outputs"][0]["top"][0]["label"].toString();
}

} // namespace

class InputOptionsTest : public QObject {
    Q_OBJECT

    /// Runs a model that adds its two inputs.
    ProgramResult add(const QStringList& options) const
    {
        test::ModelBuilder m;
        const int a = m.input({"a", DataType::Float32, {2}});
        const int b = m.input({"b=c", DataType::Float32, {2}});
        m.op(Op::Add, {a, b}, {m.output({"sum", DataType::Float32, {2}})});
        return runProgram(QStringList{"run", m.save(folder_.filePath("add.tflite")), "--save", saved()} + options);
    }

    QString saved() const { return folder_.filePath("saved.npz"); }
    Tensor firstSaved() const { return readNpz(saved().toStdString()).at(0).value; }

    QTemporaryDir folder_;

private slots:
    void samplesNameTheirPictures()
    {
        for (const QString model : {"shapes_float.tflite", "shapes_int8.tflite"}) {
            for (const QString shape : {"circle", "square", "triangle", "cross", "ring"}) {
                QCOMPARE(bestLabel(runProgram({"run", sample(model), "--input", sample(shape + ".png"), "--json"})),
                         shape);
            }
        }
    }

    void imageOptionsReachTheInput()
    {
        const ProgramResult result =
            runProgram({"run", sample("shapes_float.tflite"), "--input", "image=" + sample("ring.png"), "--normalize",
                        "0..255", "--colors", "bgr", "--resize", "original", "--save-all", saved()});
        VERIFY_CONTAINS(result.errors, "normalised to 0..255");
        const Tensor image = firstSaved();
        QCOMPARE(toString(image.shape()), "[1, 128, 128, 3]");
        QCOMPARE(image.values<float>()[0], 78.0F);
        VERIFY_CONTAINS(
            runProgram({"run", sample("shapes_int8.tflite"), "--input", sample("ring.png"), "--normalize", "-1..1"})
                .errors,
            "normalised to -1..1");
    }

    void labelsReplaceTheModelsOwn()
    {
        const QString labels = test::saveBytes(folder_.filePath("метки.txt"), asBytes("0 Kreis\r\n4 Ring\r\n"));
        QCOMPARE(bestLabel(runProgram({"run", sample("shapes_int8.tflite"), "--input", sample("ring.png"), "--labels",
                                       labels, "--json"})),
                 "Ring");
    }

    void inputsComeFromSeveralOptions()
    {
        const QString table = test::saveBytes(folder_.filePath("x=1.csv"), asBytes("0,5;1,5\n"));
        QCOMPARE(add({"--input", table, "--input-text", "a=10 20"}).exitCode, 0);
        QCOMPARE(firstSaved(), Tensor::of<float>({2}, {10.5, 21.5}));
        QCOMPARE(add({"--input-fill", "t0=ones", "--input-shape", "a=2x1", "--input", "b=c=" + table}).exitCode, 0);
        QCOMPARE(firstSaved(), Tensor::of<float>({2, 2}, {1.5, 2.5, 1.5, 2.5}));
        VERIFY_CONTAINS(add({"--input", table, "--seed", "3"}).errors,
                        "random values (seed 3) are used for tensor 1 'b=c'");
    }

    void mistakesAreExplained()
    {
        const ProgramResult misnamed = add({"--input", "z=absent.npy"});
        QCOMPARE(misnamed.exitCode, 2);
        VERIFY_CONTAINS(misnamed.errors, "t0 'a', t1 'b=c'");
        QCOMPARE(add({"--input-shape", "a=big"}).exitCode, 2);
        QCOMPARE(add({"--input-fill", "a=twos"}).exitCode, 2);
        const ProgramResult absent = add({"--input", "absent.npy"});
        QCOMPARE(absent.exitCode, 1);
        VERIFY_CONTAINS(absent.errors, "absent.npy: No such file");
        VERIFY_CONTAINS(add({"--input", sample("ring.png")}).errors, "no input takes an image");
    }
};

TENSORSTEP_TEST(InputOptionsTest)
#include "input_options_test.moc"
