// The shell and the debugger's panels, driven as a user would.

#include "core/runtime/elements.h"
#include "tests/support/program.h"
#include "tests/support/sample_models.h"
#include "tests/support/suite.h"
#include "tests/ui_support/window_fixture.h"
#include "ui/framework/byte_display/hex_view.h"
#include "ui/framework/panel/details_view.h"
#include "ui/framework/tensor_display/image_canvas.h"
#include "ui/framework/widgets/plot.h"
#include "ui/graph/graph_canvas.h"
#include "ui/graph/graph_view.h"
#include "ui/panels/graph/graph_panel.h"
#include "ui/panels/values/value_grid.h"
#include "ui/shell/banner.h"
#include "ui/shell/workspace_keeper.h"

#include <QAbstractItemModelTester>
#include <QComboBox>
#include <QDialog>
#include <QDockWidget>
#include <QInputDialog>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QMenu>
#include <QPushButton>
#include <QSlider>
#include <QSpinBox>
#include <QTableView>
#include <QTreeView>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

QString status(const WindowFixture& f)
{
    return f.find<QLabel>("status").text();
}

QString inspected(const WindowFixture& f)
{
    f.panel("inspector");
    return f.find<QTextBrowser>("inspectorText").toPlainText();
}

void typeInput(const WindowFixture& f, const std::string& numbers)
{
    f.session().setInputSources(0, {{0, {.kind = InputSource::Kind::Text, .text = numbers}}});
    f.settle();
}

void answer(const WindowFixture& f, const QString& dialogId, const QString& text)
{
    auto& dialog = f.find<QInputDialog>(dialogId);
    dialog.setTextValue(text);
    dialog.accept();
    QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
    f.settle();
}

void acceptOffer(const WindowFixture& f, const QString& bannerId)
{
    f.find<ui::Banner>(bannerId).findChild<QPushButton*>()->click();
    f.settle();
}

QByteArray contentsOf(const QString& path)
{
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

} // namespace

class WindowTest : public QObject {
    Q_OBJECT

private slots:
    void walkThrough()
    {
        const WindowFixture f;
        f.openSample("shapes_float.tflite");
        f.drop(sourcePath("resources/samples/cross.png"));
        const auto& image = dynamic_cast<ui::ImageCanvas&>(f.find<QWidget>("imageCanvas"));
        for (int node = 0; node < 3; ++node) {
            const QImage before = image.toImage();
            f.press(Qt::Key_F10);
            QCOMPARE(f.selection().node(), (NodeId{0, node}));
            QVERIFY(image.isVisible() && image.toImage() != before);
        }

        ui::GraphCanvas& graph = static_cast<ui::GraphPanel&>(f.find<ui::Panel>("graph")).view().canvas();
        const layout::Rect& box = graph.scene()->rects[graph.scene()->graph.boxOfNode[2]];
        QTest::mouseClick(&graph, Qt::LeftButton, {}, graph.pixelOf(layout::rowRect(box, 0).centre()));
        const TensorId filter{0, f.session().model()->at(NodeId{0, 2}).inputs[1]};
        QCOMPARE(f.selection().tensor(), filter);
        f.panel("values");
        auto& values = dynamic_cast<ui::ValueGrid&>(f.find<QWidget>("valueGrid"));
        QTest::mouseClick(values.viewport(), Qt::LeftButton, {}, values.boxOf({0, 1}).center());
        f.panel("bytes");
        const auto& bytes = dynamic_cast<ui::HexView&>(f.find<QWidget>("tensorBytes"));
        QCOMPARE(bytes.selection(), (ui::ByteRange{4, 8}));
        const auto stored =
            loadUnaligned<float>(&f.session().model()->bytes[f.session().model()->at(filter).fileOffset + 4]);
        QCOMPARE(loadUnaligned<float>(&bytes.bytes()[4]), stored);
        QVERIFY(std::abs(values.textAt({0, 1}).toFloat() - stored) < 1e-5);

        f.press(Qt::Key_F5);
        VERIFY_CONTAINS(rowText(*f.find<QTreeView>("outputRows").model(), 0), "| cross |");
        f.chooseFileWhenAsked(f.path("graph.svg"));
        f.trigger("exportGraph");
        VERIFY_CONTAINS(QString(contentsOf(f.path("graph.svg"))), ">DEPTHWISE_CONV_2D</text>");
    }

    void welcomePageOpensSampleWithItsPicture()
    {
        const WindowFixture f;
        QTest::mouseClick(&f.find<QAbstractButton>("shapes_int8"), Qt::LeftButton);
        f.settle();
        VERIFY_CONTAINS(f.window().windowTitle(), "shapes_int8.tflite");
        VERIFY_CONTAINS(f.session().inputSources(0).at(0).path.string(), "circle.png");
        VERIFY_CONTAINS(f.action("openRecent").text(), "shapes_int8.tflite");
    }

    void badFileKeepsWhatWasOpen()
    {
        const WindowFixture f;
        f.open(chainModel());
        f.press(Qt::Key_F10);
        const std::vector<uint8_t> whole = chainModel().bytes();
        const std::vector<std::pair<ByteSpan, QString>> files{{{}, "empty"},
                                                              {ByteSpan(whole).first(whole.size() / 2), "truncated"},
                                                              {asBytes("<!DOCTYPE html><html></html>"), "HTML"}};
        for (const auto& [bytes, cause] : files) {
            f.drop(saveBytes(f.path("bad.tflite"), bytes));
            VERIFY_CONTAINS(f.message(), "bad.tflite");
            VERIFY_CONTAINS(f.message(), cause);
            VERIFY_CONTAINS(status(f), "Paused before #1 SQRT");
        }
    }

    void opensByDialogAndPicksMember()
    {
        const WindowFixture f;
        const auto text = [](const ModelBuilder& model) { return std::string(asText(model.bytes())); };
        f.chooseFileWhenAsked(saveBytes(
            f.path("two.task"), withZip({}, {{"a.tflite", text(chainModel())}, {"b.tflite", text(recurrentModel())}})));
        f.trigger("open");
        answer(f, "memberDialog", "b.tflite");
        QCOMPARE(f.session().model()->member, "b.tflite");
    }

    void stepsBreaksAndScrubs()
    {
        const WindowFixture f;
        f.open(chainModel());
        auto& list = f.find<QTableView>("operatorList");
        const QAbstractItemModelTester tester(list.model());
        QTest::mouseClick(list.viewport(), Qt::LeftButton, {}, list.visualRect(list.model()->index(2, 3)).center());
        f.press(Qt::Key_F9);
        f.press(Qt::Key_F5);
        VERIFY_CONTAINS(status(f), "Breakpoint, before #2 MUL · 2 of 3");
        f.press(Qt::Key_F10, Qt::ShiftModifier);
        VERIFY_CONTAINS(inspected(f), "#0 ADD");
        VERIFY_CONTAINS(f.find<QLabel>("currentNode").text(), "#0 ADD · done");
        QCOMPARE(f.find<QListWidget>("currentOperands").count(), 3);

        f.find<QSlider>("timeline").setValue(2);
        f.settle();
        f.press(Qt::Key_F10);
        VERIFY_CONTAINS(status(f), "Finished");
        f.selection().selectNode({0, 1});
        f.press(Qt::Key_F10, Qt::ControlModifier);
        VERIFY_CONTAINS(status(f), "before #1 SQRT");
        f.trigger("restart");
        QCOMPARE(f.snapshot().execution.step, 0);

        f.find<QLineEdit>("operatorFilter").setText("sq");
        f.settle();
        QCOMPARE(rowText(*list.model(), 0), " |  | 1 | SQRT");
    }

    void stackShowsLoopsAndIterations()
    {
        const WindowFixture f;
        f.open(nestedLoopModel(2, 3));
        f.press(Qt::Key_F10);
        f.press(Qt::Key_F11);
        QCOMPARE(f.selection().subgraph(), 1);
        f.press(Qt::Key_G, Qt::ControlModifier);
        answer(f, "goToDialog", "4:1");
        f.press(Qt::Key_F10, Qt::ControlModifier);
        f.press(Qt::Key_F10, Qt::ControlModifier);
        f.panel("stack");
        const QAbstractItemModel& stack = *f.find<QTreeView>("stackList").model();
        QCOMPARE(stack.rowCount(), 3);
        QCOMPARE(rowText(stack, 0), "4 inner_body | 1 | 4:#1 ADD");
        f.press(Qt::Key_F11, Qt::ShiftModifier);
        QCOMPARE(rowText(stack, 0), "2 outer_body | 0 | about to return");
    }

    void pausesEndlessLoopAndClosesDuringRun()
    {
        WindowFixture f;
        f.open(nestedLoopModel(1 << 30, 1 << 30));
        f.action("run").trigger();
        QTRY_VERIFY(f.snapshot().stop.reason == StopReason::Running);
        VERIFY_CONTAINS(status(f), "Running");
        f.press(Qt::Key_F6);
        QCOMPARE(f.snapshot().stop.reason, StopReason::Paused);
        const int64_t paused = f.snapshot().execution.step;

        f.action("run").trigger();
        QTRY_VERIFY(f.snapshot().execution.step > paused);
        f.restartApplication();
        QVERIFY(!f.session().model());
    }

    void runToNanSelectsTheElement()
    {
        const WindowFixture f;
        f.open(chainModel());
        typeInput(f, "0 0 -9");
        f.press(Qt::Key_F5);
        f.trigger("runToNan");
        QCOMPARE(f.selection().place(), (ui::Place{0, NodeId{0, 1}, TensorId{0, 3}, 2}));
        VERIFY_CONTAINS(f.find<ui::Banner>("stopBanner").message(), "element 2 is nan");

        typeInput(f, "0 0 0");
        f.trigger("runToSaturation");
        VERIFY_CONTAINS(f.message(), "met no saturation");
    }

    void runToFlexStopsAtEachFlexAndNullNode()
    {
        const WindowFixture f;
        f.openSample("flex_and_custom.tflite");
        QCOMPARE(f.find<QAbstractButton>("registrationCounts").text(), "2 TensorFlow (Flex) nodes · 1 node cannot run");
        for (const int node : {1, 2, 5}) {
            f.trigger("runToFlex");
            QCOMPARE(f.snapshot().nextNode()->node, node);
        }
        VERIFY_CONTAINS(inspected(f), "unresolved custom operator 'Mish'");
    }

    void conditionalBreakpointFromDialog()
    {
        const WindowFixture f;
        f.open(chainModel());
        typeInput(f, "0 34 0");
        f.press(Qt::Key_F9, Qt::ControlModifier);
        auto& dialog = f.find<QDialog>("breakpointDialog");
        f.find<QComboBox>("breakpointKind").setCurrentText("An operator type");
        f.find<QComboBox>("breakpointTarget").setEditText("sqrt");
        f.find<QLineEdit>("breakpointCondition").setText("max >");
        dialog.accept();
        VERIFY_CONTAINS(f.find<QLabel>("breakpointProblem").text(), "expected a number");
        f.find<QLineEdit>("breakpointCondition").setText("max > 5");
        dialog.accept();
        f.press(Qt::Key_F5);
        QCOMPARE(f.selection().place(), (ui::Place{0, NodeId{0, 1}, TensorId{0, 3}, 1}));

        QAbstractItemModel& rows = *f.find<QTreeView>("breakpointList").model();
        QCOMPARE(rowText(rows, 0), "any SQRT when max > 5");
        rows.setData(rows.index(0, 0), Qt::Unchecked, Qt::CheckStateRole);
        f.trigger("restart");
        f.press(Qt::Key_F5);
        QVERIFY(f.snapshot().finished());
    }

    void watchFollowsEditsUndoAndRecomputation()
    {
        const WindowFixture f;
        f.open(chainModel());
        f.trigger("engineSettings");
        f.find<QSpinBox>("memoryBudget").setValue(0);
        f.find<QDialog>("engineDialog").accept();
        typeInput(f, "0 2 6");
        f.selection().selectTensor({0, 3});
        f.press(Qt::Key_F9, Qt::ShiftModifier);
        const auto watched = [&] { return f.find<QListWidget>("watchList").item(0)->text(); };
        QCOMPARE(watched(), "t3 root\nno value");
        f.press(Qt::Key_F5);
        QVERIFY(f.snapshot().execution.slot({0, 3}).isDropped());
        QCOMPARE(watched(), "t3 root\n1, 2, 3");

        f.session().edit({0, 1}, Tensor::of<float>({3}, {16, 23, 30}));
        f.settle();
        VERIFY_CONTAINS(f.find<QListWidget>("watchList").item(0)->toolTip(), "Stale");
        f.press(Qt::Key_F5);
        QCOMPARE(watched(), "t3 root\n4, 5, 6");
        f.trigger("undoEdit");
        f.press(Qt::Key_F5);
        QCOMPARE(watched(), "t3 root\n1, 2, 3");
        f.trigger("redoEdit");
        QCOMPARE(f.snapshot().edits().size(), 1U);
    }

    void variablesPersistUntilRestart()
    {
        const WindowFixture f;
        f.open(recurrentModel());
        typeInput(f, "0 0");
        f.panel("variables");
        const QAbstractItemModel& rows = *f.find<QTreeView>("variableList").model();
        f.press(Qt::Key_F5);
        VERIFY_CONTAINS(rowText(rows, 0), "t4 state | 1, 2 |");
        f.press(Qt::Key_F5, Qt::ControlModifier);
        f.press(Qt::Key_F5);
        VERIFY_CONTAINS(rowText(rows, 0), "t4 state | 1.5, 3.25 |");
        f.trigger("restart");
        VERIFY_CONTAINS(rowText(rows, 0), "t4 state | 0, 0 |");
    }

    void aSignalOperatorsStateShowsAndGoesBack()
    {
        const WindowFixture f;
        ModelBuilder m;
        const int x = m.input({"x", DataType::Int16, {2}});
        m.customOp("SignalDelay", {x}, {m.output({"y", DataType::Int16, {2}})},
                   test::flexBufferFromJson("{ delay_length: 3 }"));
        f.open(m);
        typeInput(f, "5 6");
        f.panel("variables");
        const QAbstractItemModel& rows = *f.find<QTreeView>("variableList").model();
        f.press(Qt::Key_F5);
        VERIFY_CONTAINS(rowText(rows, 0), "waiting samples of node 0 (SignalDelay) | 0, 5, 6 |");
        f.press(Qt::Key_F5, Qt::ControlModifier);
        f.press(Qt::Key_F5);
        VERIFY_CONTAINS(rowText(rows, 0), "| 6, 5, 6 |");
        f.press(Qt::Key_F10, Qt::ShiftModifier);
        VERIFY_CONTAINS(rowText(rows, 0), "| 0, 5, 6 |");
    }

    void inspectorLinksAndKeepsNamesAsText()
    {
        const WindowFixture f;
        ModelBuilder m;
        const std::string name = "<img src=x><b>bold</b>\n\x1b[31m";
        const int weight = m.constant(name, Tensor::scalar(2.0F));
        m.op(Op::Mul, {m.input({"x"}), weight}, {m.output({"y"})});
        f.open(m);
        f.selection().selectNode({0, 0});
        f.find<ui::DetailsView>("inspectorText").follow(QUrl("tensor:0/0/-1"));
        VERIFY_CONTAINS(inspected(f), "<img src=x><b>bold</b>\\n\\x1b[31m");
        VERIFY_CONTAINS(inspected(f), "tensor index\n0");
        VERIFY_CONTAINS(inspected(f), "buffer index\n1");
        f.trigger("selectionBack");
        VERIFY_CONTAINS(inspected(f), "#0 MUL");
    }

    void workspaceComesBackAfterRestart()
    {
        WindowFixture f;
        f.open(chainModel());
        typeInput(f, "0 2 6");
        f.session().toggleBreakpoint({0, 2});
        f.session().setWatches({{0, 3}});
        f.press(Qt::Key_F10);
        f.session().edit({0, 2}, Tensor::of<float>({3}, {16, 25, 36}));
        f.settle();
        f.chooseFileWhenAsked(f.path("mine.tensorstep"));
        f.trigger("saveWorkspaceAs");
        VERIFY_CONTAINS(QString(contentsOf(f.path("mine.tensorstep"))), "\"./model.tflite\"");

        for (const char* file : {"model.tflite", "mine.tensorstep"}) {
            f.restartApplication();
            f.open(f.path(file));
            QCOMPARE(f.selection().node(), (NodeId{0, 0}));
            QCOMPARE(f.session().watches().size(), 1U);
            f.press(Qt::Key_F5);
            VERIFY_CONTAINS(status(f), "Breakpoint, before #2");
            QCOMPARE(numberAt(f.snapshot().computedValue({0, 0}), 2), 6.0);
            QCOMPARE(numberAt(f.snapshot().computedValue({0, 3}), 1), 5.0);
        }
    }

    void reopeningKeepsPositionAndSearch()
    {
        WindowFixture f;
        f.open(chainModel());
        typeInput(f, "0 2 6");
        f.press(Qt::Key_F10);
        f.press(Qt::Key_F10);
        f.find<QLineEdit>("searchField").setText("root");
        f.restartApplication();
        f.open(f.path("model.tflite"));
        VERIFY_CONTAINS(status(f), "Paused before #2 MUL");
        QCOMPARE(numberAt(f.snapshot().computedValue({0, 3}), 2), 3.0);
        QCOMPARE(f.find<QLineEdit>("searchField").text(), "root");
    }

    void twoWindowsKeepEachOthersWork()
    {
        WindowFixture f;
        f.open(chainModel());
        const QString automatic = ui::AutomaticWorkspace::pathFor(*f.session().model());
        ui::MainWindow other;
        other.openFile(f.path("model.tflite"));
        QTRY_VERIFY(other.session().model() && other.isSettled());

        f.session().setBreakpoints({{.node = NodeId{0, 0}}, {.node = NodeId{0, 1}}, {.node = NodeId{0, 2}}});
        QTRY_COMPARE(contentsOf(automatic).count("hit_count"), 3);
        other.session().run({Goal::Kind::StepOver});
        other.session().setWatches({{0, 3}});
        QTRY_VERIFY(other.isSettled());
        other.close();
        f.session().toggleBreakpoint({0, 1});
        f.restartApplication();
        f.open(f.path("model.tflite"));
        QCOMPARE(f.session().breakpoints().size(), 2U);
        QCOMPARE(f.session().watches().size(), 1U);
    }

    void floatingOperatorsKeepTheirMenu()
    {
        const WindowFixture f;
        f.open(chainModel());
        auto& list = f.find<QTableView>("operatorList");
        auto* dock = qobject_cast<QDockWidget*>(f.panel("operators").parentWidget());
        QVERIFY(dock);
        dock->setFloating(true);
        f.selection().selectNode({0, 1});
        emit list.customContextMenuRequested(list.visualRect(list.model()->index(1, 3)).center());
        auto* menu = qobject_cast<QMenu*>(QApplication::activePopupWidget());
        QVERIFY(menu);
        QVERIFY(menu->actions().contains(&f.action("toggleBreakpoint")));
        menu->close();
    }

    void changedModelReloadsWithBreakpointsByName()
    {
        const WindowFixture f;
        f.open(chainModel());
        f.session().toggleBreakpoint({0, 1});
        f.session().setWatches({{0, 2}});
        ModelBuilder converted;
        const int root = converted.output({"root"});
        converted.op(Op::Sqrt, {converted.input({"x"})}, {root});
        // In place, as a converter writes it.
        QFile file(f.path("model.tflite"));
        QVERIFY(file.open(QIODevice::WriteOnly));
        file.write(contentsOf(converted.save(f.path("converted.tflite"))));
        file.close();
        QTRY_VERIFY(f.find<ui::Banner>("offerBanner").message().contains("changed on disk"));
        acceptOffer(f, "offerBanner");
        QCOMPARE(f.session().breakpoints().at(0).node, (NodeId{0, 0}));
        VERIFY_CONTAINS(f.message(), "the watch on 'sum'");
    }

    void newerWorkspaceIsReportedAndNotOverwritten()
    {
        WindowFixture f;
        f.open(chainModel());
        const QString automatic = ui::AutomaticWorkspace::pathFor(*f.session().model());
        f.restartApplication();
        const std::string newer = R"({"format": "tensorstep-workspace", "version": 99})";
        saveBytes(automatic, asBytes(newer));
        f.open(f.path("model.tflite"));
        VERIFY_CONTAINS(f.message(), "newer TensorStep");
        f.session().toggleBreakpoint({0, 1});
        f.restartApplication();
        QCOMPARE(contentsOf(automatic).toStdString(), newer);
    }

    void crashedWindowComesBackAndItsPluginWaitsForConsent()
    {
        WindowFixture f;
        f.session().setEngine({.plugins = {{buildPath("libmish.so").toStdString()}}});
        f.openSample("flex_and_custom.tflite");
        f.session().toggleBreakpoint({0, 6});
        const QString automatic = ui::AutomaticWorkspace::pathFor(*f.session().model());
        QTRY_VERIFY(contentsOf(automatic).contains("hit_count"));
        // A crash is a note that outlives its window.
        const QFileInfo note = QDir(QFileInfo(automatic).path() + "/../running").entryInfoList({"*.json"}).at(0);
        QVERIFY(QFile::copy(note.filePath(), note.path() + "/crashed.json"));
        f.restartApplication();

        f.window().recoverFromCrash();
        VERIFY_CONTAINS(f.message(), "did not close normally");
        acceptOffer(f, "messageBanner");
        VERIFY_CONTAINS(f.find<ui::Banner>("offerBanner").message(), "libmish.so");
        QVERIFY(f.session().hasBreakpoint({0, 6}));
        QVERIFY(f.session().support({0, 5}).isNull());
        acceptOffer(f, "offerBanner");
        QVERIFY(f.session().support({0, 5}).runner == Runner::Plugin);
    }

    void anyChartSavesAsPng()
    {
        const WindowFixture f;
        f.open(chainModel());
        const auto* plot = f.panel("memory").findChild<ui::Plot*>();
        auto& charts = f.find<QMenu>("savePlotMenu");
        emit charts.aboutToShow();
        QCOMPARE(charts.actions().size(), 1);
        f.chooseFileWhenAsked(f.path("arena.png"));
        charts.actions().at(0)->trigger();
        QCOMPARE(QImage(f.path("arena.png")).size(), plot->size() * 2);
    }

    void screenshotNeedsNoDisplay()
    {
        const QTemporaryDir folder;
        const QString picture = folder.filePath("window.png");
        const QString model = sourcePath("resources/samples/shapes_int8.tflite");
        QCOMPARE(runProgram({model, "--until", "3", "--select-tensor", "1", "--screenshot", picture}).exitCode, 0);
        QCOMPARE(QImage(picture).size(), QSize(1366, 768));
        const ProgramResult missing = runProgram({folder.filePath("absent.tflite"), "--screenshot", picture});
        QCOMPARE(missing.exitCode, 1);
        VERIFY_CONTAINS(missing.errors, "absent.tflite");
        QCOMPARE(runProgram({model, "--until", "99", "--screenshot", picture}).exitCode, 2);
        VERIFY_CONTAINS(runProgram({model, "--maximize", "output", "--screenshot", picture}).errors, "outputs, ");
    }
};

TENSORSTEP_TEST(WindowTest)
#include "window_test.moc"
