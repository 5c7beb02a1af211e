#include "core/io/npy.h"
#include "core/io/npz.h"
#include "tests/support/errors.h"
#include "tests/support/model_builder.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"

#include <QJsonArray>

#include <cmath>

using namespace tensorstep;
using namespace tensorstep::test;

class ModelCommandsTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;
    QString path_;
    std::string bytes_;

private slots:
    void initTestCase()
    {
        ModelBuilder m;
        const int x = m.input({"x\x1b[2J\"\xff", DataType::Float32, {2}});
        m.output({"y", DataType::Float32, {2}});
        const int w = m.constant("w", Tensor::of<float>({2}, {0.1F, INFINITY}));
        m.constant({"q", DataType::Int4, {2}, {0.5F, 2}}, asBytes("\xf3"));
        m.op(Op::Add, {x, w}, {1}, "fused_activation_function: RELU");
        m.signature("serve");
        path_ = m.save(folder_.filePath("m.tflite"));
        bytes_ = asText(m.bytes());
    }

    void infoSummarizes()
    {
        const QJsonValue subgraph = runProgram({"info", path_, "--json"}).json().value("subgraphs")[0];
        QCOMPARE(subgraph["operators"], 1);
        QCOMPARE(subgraph["tensors"], 4);
        QCOMPARE(subgraph["outputs"], QJsonArray{1});
        const QString text = runProgram({"info", path_}).output;
        VERIFY_CONTAINS(text, "Signature 'serve'");
        VERIFY_CONTAINS(text, "1  ADD");
        QVERIFY(!text.contains('\x1b'));
    }

    void containersListAndSaveTheirMembers()
    {
        const QString bundle = saveBytes(folder_.filePath("b.task"), withZip({}, {{"a", bytes_}, {"b", bytes_}}));
        const ProgramResult listed = runProgram({"info", bundle, "--json"});
        QCOMPARE(listed.exitCode, 0);
        QCOMPARE(listed.json().value("members")[1]["name"], "b");
        QCOMPARE(runProgram({"dump", bundle}).exitCode, 2);
        QFile saved(folder_.filePath("saved.tflite"));
        QCOMPARE(runProgram({"info", bundle, "--member", "b", "--save", saved.fileName()}).exitCode, 0);
        QVERIFY(saved.open(QIODevice::ReadOnly));
        QCOMPARE(saved.readAll().toStdString(), bytes_);
    }

    void dumpFollowsTheSchema()
    {
        const ProgramResult result = runProgram({"dump", path_});
        QVERIFY(!result.output.contains('\x1b'));
        const QJsonValue dump = result.json();
        const QJsonValue op = dump["subgraphs"][0]["operators"][0];
        QCOMPARE(op["op"], "ADD");
        QCOMPARE(op["builtin_options"]["fused_activation_function"], 1);
        QCOMPARE(op["builtin_options"]["pot_scale_int16"], true);
        QVERIFY(op["custom_options"].isNull());
        QVERIFY(dump["buffers"][2]["data"].isUndefined());
        QCOMPARE(runProgram({"dump", path_, "--buffers"}).json().value("buffers")[2]["data"], QJsonArray{0xf3});
    }

    void tensorPrintsConstants()
    {
        const QJsonValue w = runProgram({"tensor", path_, "w", "--json", "--bytes"}).json();
        QCOMPARE(w["index"], 2);
        QCOMPARE(w["buffer"], 1);
        QCOMPARE(w["values"], QJsonArray({0.1, "inf"}));
        QCOMPARE(w["bytes"][0], 0xcd);
        QCOMPARE(bytes_.at(w["file_offset"].toInt()), '\xcd');
        VERIFY_CONTAINS(runProgram({"tensor", path_, "3"}).output, "3, -1");
        VERIFY_CONTAINS(runProgram({"tensor", path_, "t3", "--dequantize"}).output, "1.5, -2");
        VERIFY_CONTAINS(runProgram({"tensor", path_, "y"}).errors, "not a constant");
        QCOMPARE(runProgram({"tensor", path_, "9"}).exitCode, 2);
        QCOMPARE(runProgram({"tensor", path_}).exitCode, 2);
    }

    void tensorSavesConstants()
    {
        const QString npy = folder_.filePath("q.npy");
        QCOMPARE(runProgram({"tensor", path_, "q", "--dequantize", "--output", npy}).exitCode, 0);
        QVERIFY(readNpy(npy.toStdString()) == Tensor::of<float>({2}, {1.5F, -2}));
        const QString npz = folder_.filePath("all.npz");
        QCOMPARE(runProgram({"tensor", path_, "--all", "--output", npz}).exitCode, 0);
        QCOMPARE(NpzReader(npz.toStdString()).names(), std::vector<std::string>({"t2", "t3"}));
    }
};

TENSORSTEP_TEST(ModelCommandsTest)
#include "model_commands_test.moc"
