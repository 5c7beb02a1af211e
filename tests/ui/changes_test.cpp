#include "core/io/npz.h"
#include "core/model/model_source.h"
#include "core/rewrite/changed_model.h"
#include "core/runtime/constants.h"
#include "core/runtime/elements.h"
#include "tests/support/sample_models.h"
#include "tests/support/suite.h"
#include "tests/support/tensors.h"
#include "tests/ui_support/window_fixture.h"
#include "ui/framework/panel/panel.h"

#include <QCheckBox>
#include <QDialogButtonBox>
#include <QLabel>
#include <QLineEdit>
#include <QListView>
#include <QPushButton>
#include <QToolButton>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

/// Node n writes tensor 14 + n. Node 1 is a DEPTHWISE_CONV_2D, and node 8 a FULLY_CONNECTED with weights 3 and bias 2.
void openShapes(const WindowFixture& w)
{
    w.openSample("shapes_int8.tflite");
    w.drop(sourcePath("resources/samples/triangle.png"));
}

void confirmForm(const WindowFixture& w, const QMap<QString, QString>& fields)
{
    for (auto field = fields.begin(); field != fields.end(); ++field) {
        w.find<QLineEdit>(field.key()).setText(field.value());
    }
    w.find<QWidget>("changeForm").findChild<QDialogButtonBox*>()->button(QDialogButtonBox::Ok)->click();
    w.settle();
    QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
}

void computeInFloat(const WindowFixture& w, const QString& nodes)
{
    w.trigger("nodesInFloat");
    confirmForm(w, {{"formNodes", nodes}});
}

QStringList listed(const WindowFixture& w)
{
    QStringList rows;
    const QAbstractItemModel& model = *w.find<QListView>("changeList").model();
    for (int row = 0; row < model.rowCount(); ++row) {
        rows << rowText(model, row);
    }
    return rows;
}

ModelPtr saved(const WindowFixture& w, const QString& name, const QString& action = "saveModelAs")
{
    w.chooseFileWhenAsked(w.path(name));
    w.trigger(action);
    require(QFile::exists(w.path(name)), "it is not saved: {}", w.message().toStdString());
    return openModel(w.path(name).toStdString());
}

void removeRow(const WindowFixture& w, int row)
{
    auto& list = w.find<QListView>("changeList");
    list.setCurrentIndex(list.model()->index(row, 0));
    w.trigger("removeChange");
}

} // namespace

class ChangesTest : public QObject {
    Q_OBJECT

private slots:
    void aChangeRunsAtOnceAndKeepsThePlace()
    {
        const WindowFixture w;
        openShapes(w);
        const ModelPtr original = w.session().model();
        w.session().toggleBreakpoint({0, 8});
        w.session().toggleWatch({0, 15});
        w.press(Qt::Key_F5);
        w.selection().selectNode({0, 1});
        w.trigger("nodesInFloat");
        QCOMPARE(w.find<QLineEdit>("formNodes").text(), "1");
        confirmForm(w, {{"formNodes", "1-99"}});
        VERIFY_CONTAINS(w.find<QLabel>("formProblem").text(), "there is no node 99");
        confirmForm(w, {{"formNodes", "1-2"}});

        QCOMPARE(listed(w), QStringList{"1. 2 nodes in float32: node 1 (DEPTHWISE_CONV_2D), node 2 (CONV_2D)"});
        QVERIFY(w.find<ui::Panel>("changes").isOnScreen());
        QCOMPARE(w.find<QToolButton>("changeCount").text(), "1 change not in the file");
        QVERIFY(w.snapshot().computedValue({0, 15}).type() == DataType::Float32);
        QVERIFY(w.snapshot().nextNode() == (NodeId{0, 10}) && w.session().hasBreakpoint({0, 10}));
        QVERIFY(w.selection().node() == (NodeId{0, 2}) && w.session().watches().size() == 1);
        VERIFY_CONTAINS(w.session().inputSources(0).at(0).path.string(), "triangle.png");

        w.press(Qt::Key_Z, Qt::ControlModifier);
        QVERIFY(w.session().model() == original && listed(w).isEmpty());
        QVERIFY(w.snapshot().nextNode() == (NodeId{0, 8}) && w.session().hasBreakpoint({0, 8}));
        QVERIFY(!w.find<QToolButton>("changeCount").isVisible());
        w.trigger("redoEdit");
        QCOMPARE(listed(w).size(), 1);
    }

    void aRefusedChangeLeavesAllAsItWas()
    {
        const WindowFixture w;
        openShapes(w);
        const ModelPtr original = w.session().model();
        w.selection().selectTensor({0, 23});
        w.trigger("changeQuantization");
        confirmForm(w, {{"formScale", "0,5"}});
        VERIFY_CONTAINS(w.find<QLabel>("formProblem").text(), "a number above 0");
        confirmForm(w, {{"formScale", "0.5"}});
        VERIFY_CONTAINS(w.message(), "would break node 9 (SOFTMAX)");
        QVERIFY(w.session().model() == original);
    }

    void savingIncludesEditedWeights()
    {
        const WindowFixture w;
        w.open(chainModel());
        QVERIFY(std::ranges::equal(saved(w, "same.tflite")->bytes, w.session().model()->bytes));
        VERIFY_CONTAINS(w.message(), "same.tflite, unchanged");
        // Not settled, so that the edit is still on its way.
        w.session().editElement({0, 1}, 2, Tensor::scalar(7.0F));
        QVERIFY(constantValue(*saved(w, "edited.tflite"), {0, 1}) == floats({1, 2, 7}));
        VERIFY_CONTAINS(w.message(), "edited.tflite with 1 change");
        QVERIFY(constantValue(*saved(w, "edited.cc"), {0, 1}) == floats({1, 2, 7}));
        w.panel("memory");
        QVERIFY(constantValue(*saved(w, "planned.tflite", "exportPlannedModel"), {0, 1}) == floats({1, 2, 7}));

        w.press(Qt::Key_F5);
        w.session().edit({0, 2}, floats({1, 1, 1}));
        saved(w, "partly.tflite");
        VERIFY_CONTAINS(w.message(), "without the edited values of tensor 2 'sum'");
        QVERIFY(!w.message().contains("Saved"));
        QCOMPARE(listed(w), (QStringList{"1. tensor 1 'offsets' has edited values",
                                         "2. tensor 2 'sum' is edited, in this run only"}));
    }

    void savingWritesWhatRuns()
    {
        const WindowFixture w;
        openShapes(w);
        w.session().editElement({0, 3}, 0, Tensor::scalar<int8_t>(100));
        w.settle();
        computeInFloat(w, "8");
        QVERIFY(w.snapshot().edits().empty());
        QCOMPARE(numberAt(constantValue(*w.session().model(), {0, 3}), 0), 100 * 0.0066295F);
        w.trigger("fixInputShapes");
        confirmForm(w, {{"formShape0", "1x48x48x3"}});
        QCOMPARE(w.snapshot().inputs->values[0].shape()[1], 48);
        w.selection().selectNode({0, 0});
        w.trigger("addOutput");
        QCOMPARE(listed(w).size(), 4);
        QVERIFY(std::ranges::equal(saved(w, "all.tflite")->bytes, w.session().model()->bytes));
        VERIFY_CONTAINS(w.message(), "with 4 changes. TFLITE_METADATA does not describe the added outputs");

        EngineOptions experiment = w.session().engine();
        experiment.nodeNumerics[{0, 0}] = Numerics::Real;
        w.session().setEngine(experiment);
        QVERIFY(saved(w, "experiment.tflite")->at(TensorId{0, 13}).type == DataType::Float32);
    }

    void anyChangeCanBeRemovedUnlessAnotherBuildsOnIt()
    {
        const WindowFixture w;
        openShapes(w);
        computeInFloat(w, "1");
        computeInFloat(w, "10");
        VERIFY_CONTAINS(listed(w).at(1), "node 8 (FULLY_CONNECTED)");
        w.selection().selectNode({0, 2});
        w.trigger("addOutput");
        removeRow(w, 0);
        VERIFY_CONTAINS(w.message(), "change 3 builds on change 1");
        removeRow(w, 2);
        removeRow(w, 0);
        QCOMPARE(listed(w), QStringList{"1. 1 node in float32: node 8 (FULLY_CONNECTED)"});
    }

    void theWorkspaceKeepsChanges()
    {
        WindowFixture w;
        QFile::copy(sourcePath("resources/samples/shapes_int8.tflite"), w.path("model.tflite"));
        w.open(w.path("model.tflite"));
        w.session().editElement({0, 3}, 0, Tensor::scalar<int8_t>(100));
        w.settle();
        w.selection().selectTensor({0, 19});
        w.trigger("changeQuantization");
        confirmForm(w, {{"formScale", "0.2"}, {"formZeroPoint", "-100"}});
        computeInFloat(w, "1");
        w.trigger("addAllOutputs");
        w.session().toggleBreakpoint({0, 10});
        w.press(Qt::Key_F5);
        const ModelPtr changed = w.session().model();
        const QStringList rows = listed(w);
        w.chooseFileWhenAsked(w.path("named.tensorstep"));
        w.trigger("saveWorkspaceAs");

        w.restartApplication();
        w.open(w.path("model.tflite"));
        QCOMPARE(listed(w), rows);
        QVERIFY(w.find<ui::Panel>("changes").isOnScreen());
        QVERIFY(std::ranges::equal(w.session().model()->bytes, changed->bytes));
        QVERIFY(w.session().hasBreakpoint({0, 10}) && w.snapshot().nextNode() == (NodeId{0, 10}));
        w.trigger("undoEdit");
        w.trigger("reload");
        QCOMPARE(listed(w).size(), 3);
        w.open(w.path("named.tensorstep"));
        QCOMPARE(listed(w), rows);

        // Numbers that were meant for another conversion would do harm.
        QFile::remove(w.path("model.tflite"));
        QFile::copy(sourcePath("resources/samples/shapes_float.tflite"), w.path("model.tflite"));
        QVERIFY(fileHasChanged(*w.session().model()));
        w.trigger("reload");
        QVERIFY(listed(w).isEmpty());
        VERIFY_CONTAINS(w.message(), "its 4 changes to the model");
    }

    void cutsWithTheValuesOfTheRun()
    {
        const WindowFixture w;
        openShapes(w);
        w.press(Qt::Key_F5);
        w.trigger("cutNodes");
        w.find<QCheckBox>("cutNames").setChecked(true);
        w.chooseFileWhenAsked(w.path("bug.tflite"));
        confirmForm(w, {{"formNodes", "5-6"}});
        VERIFY_CONTAINS(w.message(), "bug.tflite with 2 nodes, and beside it bug_values.npz and bug_check.py");
        QCOMPARE(openModel(w.path("bug.tflite").toStdString())->at(TensorId()).name, "t0");
        const std::vector<NamedTensor> values = readNpz(w.path("bug_values.npz").toStdString());
        QVERIFY(values.at(0).value == w.snapshot().computedValue({0, 18}));
        QVERIFY(values.at(1).value == w.snapshot().computedValue({0, 20}));
        QVERIFY(QFile::exists(w.path("bug_check.py")));
    }

    void cutsTheIterationThatItStandsIn()
    {
        const WindowFixture w;
        w.open(nestedLoopModel(1, 3));
        w.session().setBreakpoints({{.node = NodeId{4, 1}, .hitCount = 2}});
        w.press(Qt::Key_F5);
        w.selection().selectNode({4, 0});
        w.trigger("cutNodes");
        w.chooseFileWhenAsked(w.path("loop.tflite"));
        confirmForm(w, {});
        QCOMPARE(integerAt(readNpz(w.path("loop_values.npz").toStdString()).at(1).value, 0), 2);
    }
};

TENSORSTEP_TEST(ChangesTest)
#include "changes_test.moc"
