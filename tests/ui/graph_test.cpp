#include "tests/support/sample_graphs.h"
#include "tests/support/suite.h"
#include "tests/ui_support/window_fixture.h"
#include "ui/framework/panel/details_view.h"
#include "ui/framework/theme/theme.h"
#include "ui/graph/graph_view.h"
#include "ui/graph/hover_text.h"
#include "ui/graph/overlays/overlay_catalog.h"
#include "ui/panels/graph/graph_panel.h"
#include "ui/panels/operators/operator_delegate.h"

#include <QApplication>
#include <QCheckBox>
#include <QClipboard>
#include <QComboBox>
#include <QJsonArray>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>
#include <QRegularExpression>
#include <QTableView>
#include <QTest>

using namespace tensorstep;
using namespace tensorstep::test;
using namespace tensorstep::ui;

namespace {

class GraphFixture : public WindowFixture {
public:
    GraphView& view() const { return static_cast<GraphPanel&>(find<Panel>("graph")).view(); }
    GraphCanvas& canvas() const { return view().canvas(); }
    const layout::Scene& scene() const { return *canvas().scene(); }
    int boxOf(int node) const { return scene().graph.boxOfNode[node]; }
    const layout::Rect& rectOf(int node) const { return scene().rects[boxOf(node)]; }
    layout::Point titleOf(int node) const { return {rectOf(node).centre().x, rectOf(node).top + 10}; }
    BoxStatus statusOfNode(int node) const { return statusOf(scene(), canvas().decoration(), boxOf(node)); }
    bool isInView(int node) const { return canvas().visibleArea().contains(rectOf(node)); }
    int selectedNode() const { return selection().node() ? selection().node()->node : -1; }

    QString titleText(int node) const { return QString::fromStdString(scene().texts[boxOf(node)].title); }
    QString crumbs() const { return find<QLabel>("groupCrumbs").text().remove(QRegularExpression("<[^>]*>")); }
    QString inspected() const { return panel("inspector").findChild<DetailsView*>("inspectorText")->toPlainText(); }
    QTableView& operators() const { return *panel("operators").findChild<QTableView*>("operatorList"); }

    QStringList listed() const
    {
        QStringList titles;
        const QAbstractItemModel& rows = *operators().model();
        for (int row = 0; row < rows.rowCount(); ++row) {
            titles << rows.index(row, 3).data().toString();
        }
        return titles;
    }

    /// Moves the camera there first.
    QPoint aim(layout::Point point) const
    {
        canvas().setCamera({point, 1});
        return canvas().pixelOf(point);
    }

    void click(layout::Point point) const
    {
        QTest::mouseClick(&canvas(), Qt::LeftButton, {}, aim(point));
        settle();
    }

    void doubleClick(layout::Point point) const
    {
        QTest::mouseDClick(&canvas(), Qt::LeftButton, {}, aim(point));
        settle();
    }

    void drag(QPoint from, QPoint to, Qt::KeyboardModifiers modifiers = {}) const
    {
        QTest::mousePress(&canvas(), Qt::LeftButton, modifiers, from);
        QTest::mouseMove(&canvas(), to);
        QTest::mouseRelease(&canvas(), Qt::LeftButton, modifiers, to);
    }

    void key(Qt::Key key) const
    {
        QTest::keyClick(&canvas(), key);
        settle();
    }

    void chooseFromMenuOf(int node, const QString& text) const
    {
        const QPoint at = aim(titleOf(node));
        QContextMenuEvent event(QContextMenuEvent::Mouse, at, canvas().mapToGlobal(at));
        QApplication::sendEvent(&canvas(), &event);
        auto* menu = qobject_cast<QMenu*>(QApplication::activePopupWidget());
        const QList<QAction*> actions = menu->actions();
        const auto action = std::ranges::find(actions, text, &QAction::text);
        require(action != actions.end(), "the menu has no {}", text.toStdString());
        (*action)->trigger();
        menu->close();
        settle();
    }

    QString exported(const QString& actionId, const QString& name) const
    {
        chooseFileWhenAsked(path(name));
        trigger(actionId);
        return textOf(name);
    }

    QString textOf(const QString& name) const
    {
        QFile file(path(name));
        return file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
    }
};

/// A WHILE whose body is subgraph 2.
ModelBuilder loopModel()
{
    ModelBuilder m;
    m.op(Op::While, {m.input({"i", DataType::Int32, {1}})}, {m.output({"n", DataType::Int32, {1}})},
         "cond_subgraph_index: 1, body_subgraph_index: 2");
    m.subgraph("cond");
    m.op(Op::Less, {m.input({"i", DataType::Int32, {1}}), m.constant("limit", Tensor::of<int32_t>({1}, {3}))},
         {m.output({"go", DataType::Bool, {1}})});
    m.subgraph("<b>body</b>");
    m.op(Op::Add, {m.input({"i", DataType::Int32, {1}}), m.constant("one", Tensor::of<int32_t>({1}, {1}))},
         {m.output({"next", DataType::Int32, {1}})});
    return m;
}

} // namespace

class GraphTest : public QObject {
    Q_OBJECT

private slots:
    void opensReadableAtTheInputs()
    {
        const GraphFixture f;
        f.open(builderOf(*maskedBlocks(200)));
        QCOMPARE(f.canvas().camera().zoom, 1.0);
        QVERIFY(f.canvas().visibleArea().contains(f.scene().rects[0]));
        QVERIFY(f.find<QWidget>("minimap").isVisible());

        f.key(Qt::Key_Space);
        QVERIFY(f.isInView(0) && f.isInView(199));
    }

    void stoppedNodeStaysInViewWhenTheCanvasShrinks()
    {
        const GraphFixture f;
        f.open(builderOf(*skipGraph(6)));
        QVERIFY(f.isInView(2));
        f.session().run(Goal::before({0, 2}));
        f.settle();
        f.canvas().resize(f.canvas().width(), 150);
        QVERIFY(f.isInView(2));

        f.key(Qt::Key_Home);
        f.canvas().resize(f.canvas().width(), 140);
        QVERIFY(!f.isInView(2));
    }

    void legendAndMinimapLieBesideTheCanvas()
    {
        const GraphFixture f;
        f.open(builderOf(*maskedBlocks(200)));
        for (const char* change : {"actualSize", "horizontal"}) {
            f.trigger(change);
            for (const char* id : {"minimap", "legend"}) {
                const auto& strip = f.find<QWidget>(id);
                QVERIFY(strip.isVisible() && strip.height() > 10 && strip.width() > 10);
                QCOMPARE(strip.parentWidget(), f.canvas().parentWidget());
                QVERIFY(!strip.geometry().intersects(f.canvas().geometry()));
            }
        }
        f.open(builderOf(*skipGraph(2)).save(f.path("small.tflite")));
        QVERIFY(!f.find<QWidget>("minimap").isVisible());
    }

    void boxesTellSmallValuesAndSignatureNames()
    {
        ModelBuilder m;
        const int x = m.input({"serving_default_x:0", DataType::Float32, {1, 2, 2, 16}});
        const int mean = m.tensor({"model/pool/Mean;model/other", DataType::Float32, {1, 16}});
        const int half = m.tensor({"half", DataType::Float32, {1, 16}});
        const int y = m.output({"PartitionedCall:0", DataType::Float32, {1, 16}});
        const int factor = m.constant("factor", Tensor::scalar(0.5F));
        m.op(Op::Mean, {x, m.constant("axes", Tensor::of<int32_t>({2}, {1, 2}))}, {mean});
        m.op(Op::Mul, {mean, factor}, {half});
        m.op(Op::Add, {half, m.constant("bias", Tensor::zeros(DataType::Float32, {16}))}, {y});
        m.modelFields(
            fmt::format(R"(signature_defs: [{{signature_key: "serve", inputs: [{{name: "image", tensor_index: {}}}], )"
                        R"(outputs: [{{name: "scores", tensor_index: {}}}]}}])",
                        x, y));
        const GraphFixture f;
        f.open(m);
        const std::vector<layout::BoxText>& texts = f.scene().texts;
        QCOMPARE(texts.front().title, "image");
        QCOMPARE(texts.back().title, "scores");
        QCOMPARE(texts[f.boxOf(0)].rows.at(0).value, "= [1, 2]");
        QCOMPARE(texts[f.boxOf(1)].rows.at(0).value, "= 0.5");
        QCOMPARE(texts[f.boxOf(2)].rows.at(0).value, "16");
        QCOMPARE(f.operators().model()->index(0, 3).data(OperatorDelegate::kRemarkRole), "model/pool/Mean");

        f.session().edit({0, factor}, Tensor::scalar(3.0F));
        f.settle();
        const QString picture = f.exported("exportGraph", "edited.svg");
        QVERIFY(picture.contains(">edited<") && !picture.contains("= 0.5"));
    }

    void pansZoomsAndFollowsTheMinimap()
    {
        const GraphFixture f;
        f.open(builderOf(*maskedBlocks(200)));
        const layout::Point before = f.canvas().camera().centre;
        f.drag({50, 150}, {50, 50});
        QCOMPARE(f.canvas().camera().centre.y, before.y + 100);
        QCOMPARE(f.selectedNode(), -1);

        const QPointF cursor(200, 80);
        const layout::Point under = f.canvas().camera().toGraph(cursor, f.canvas().size());
        QWheelEvent wheel(cursor, {}, {}, {0, 120}, {}, Qt::ControlModifier, Qt::NoScrollPhase, false);
        QApplication::sendEvent(&f.canvas(), &wheel);
        QVERIFY(f.canvas().camera().zoom > 1);
        QCOMPARE(f.canvas().pixelOf(under), cursor.toPoint());

        auto& minimap = f.find<QWidget>("minimap");
        QTest::mouseClick(&minimap, Qt::LeftButton, {}, {minimap.width() / 2, minimap.height() - 2});
        QVERIFY(f.canvas().camera().centre.y > 0.95 * f.scene().bounds.bottom);
    }

    void clicksSelectNodesWeightsAndEdges()
    {
        const GraphFixture f;
        f.openSample("shapes_int8.tflite");
        const Operator& op = f.session().model()->at(NodeId{0, 1});
        f.click(f.titleOf(1));
        QCOMPARE(f.selectedNode(), 1);

        f.click(layout::rowRect(f.rectOf(1), 0).centre());
        QCOMPARE(f.selectedNode(), -1);
        QCOMPARE(f.selection().tensor()->tensor, op.inputs[1]);

        f.click({f.rectOf(1).centre().x, f.rectOf(1).bottom + 18});
        QCOMPARE(f.selection().tensor()->tensor, op.outputs[0]);

        f.key(Qt::Key_Escape);
        QVERIFY(!f.selection().tensor());
    }

    void arrowKeysMoveAlongEdges()
    {
        const GraphFixture f;
        f.open(builderOf(*fanGraph(3)));
        f.key(Qt::Key_Down);
        QCOMPARE(f.selection().tensor()->tensor, 0);
        f.key(Qt::Key_Down);
        QCOMPARE(f.selectedNode(), 1);
        f.key(Qt::Key_Right);
        QCOMPARE(f.selectedNode(), 2);
        f.key(Qt::Key_Down);
        QCOMPARE(f.selectedNode(), 3);
        f.key(Qt::Key_Down);
        f.key(Qt::Key_Up);
        QCOMPARE(f.selectedNode(), 3);
    }

    void steppingIsFollowedWithoutANewLayout()
    {
        const GraphFixture f;
        f.open(builderOf(*skipGraph(24)));
        const layout::ScenePtr scene = f.canvas().scene();
        for (int step = 1; step < 14; ++step) {
            f.trigger("stepOver");
            QVERIFY(f.isInView(step));
            QCOMPARE(f.statusOfNode(step).state, NodeState::Next);
            QCOMPARE(f.statusOfNode(step - 1).state, NodeState::Done);
        }
        QCOMPARE(f.canvas().scene(), scene);
    }

    void theContextMenuSetsBreakpointsAndRuns()
    {
        const GraphFixture f;
        f.openSample("shapes_int8.tflite");
        f.chooseFromMenuOf(7, "Set Breakpoint");
        QVERIFY(f.statusOfNode(7).hasBreakpoint);
        f.chooseFromMenuOf(4, "Run to Here");
        QCOMPARE(f.snapshot().nextNode()->node, 4);
    }

    void subgraphsAreEnteredAndLeft()
    {
        const GraphFixture f;
        f.open(loopModel());
        f.doubleClick(f.titleOf(0));
        QCOMPARE(f.scene().options.subgraph, 2);
        QVERIFY(f.find<QLabel>("breadcrumbs").text().contains(">main</a>"));
        QVERIFY(f.find<QLabel>("breadcrumbs").toolTip().contains("#0 WHILE"));
        QCOMPARE(f.find<QComboBox>("subgraphPicker").currentText(), "2 <b>body</b>");

        f.key(Qt::Key_Backspace);
        QCOMPARE(f.selection().node(), (NodeId{0, 0}));
        f.click(layout::rowRect(f.rectOf(0), 0).centre());
        QCOMPARE(f.scene().options.subgraph, 1);
    }

    void flexPartitionsCollapseIntoOneNode()
    {
        const GraphFixture f;
        f.openSample("flex_and_custom.tflite");
        QCOMPARE(f.scene().regions.size(), size_t{1});
        QVERIFY(f.statusOfNode(1).isFlex && f.statusOfNode(5).isNull);
        f.click(f.scene().regions[0].tab().centre());
        QCOMPARE(f.boxOf(1), f.boxOf(2));
        QVERIFY(f.statusOfNode(1).isFlex);
        f.doubleClick(f.titleOf(1));
        QVERIFY(f.boxOf(1) != f.boxOf(2));
    }

    void groupsShowTheStatusInside()
    {
        const GraphFixture f;
        f.open(builderOf(*maskedBlocks(300)));
        f.trigger("groupByNames");
        f.doubleClick(f.titleOf(0));
        f.session().goBefore({0, 130});
        f.settle();
        QCOMPARE(f.statusOfNode(0).state, NodeState::Done);
        QCOMPARE(f.statusOfNode(100).activeNode, 130);
        QVERIFY(hoverText(f.scene(), f.canvas().decoration(), {.box = f.boxOf(100)}).contains("30 of 100"));
        f.trigger("expandGroups");
        // One entry for each group would make saving the workspace of a huge model slow.
        QCOMPARE(f.panel("graph").saveState().value("groups").toArray().size(), 1);
        QCOMPARE(f.scene().graph.nodesOfBox[f.boxOf(100)].size(), size_t{1});
    }

    void aBigModelOpensGroupedUnlessItWasSavedOtherwise()
    {
        const GraphFixture f;
        f.open(builderOf(*maskedBlocks(600)));
        QVERIFY(f.action("groupByNames").isChecked());
        QCOMPARE(f.titleText(300), "stage ×6");
        QCOMPARE(f.listed(), QStringList{"stage ×6"});

        // As the first release saved it: group 0 is stage_0.
        const QJsonObject open{{"subgraph", 0}, {"group", 0}, {"collapsed", false}};
        f.panel("graph").restoreState({{"groupByNames", true}, {"groups", QJsonArray{open}}});
        f.settle();
        QCOMPARE(f.titleText(30), "block_3");
        f.panel("graph").restoreState({{"groupByNames", false}});
        f.settle();
        QCOMPARE(f.titleText(300), "MUL");
        QCOMPARE(f.listed().size(), 600);

        f.open(builderOf(*skipGraph(600)).save(f.path("nameless.tflite")));
        QVERIFY(!f.action("groupByNames").isChecked());
    }

    void groupsAreWalkedByKeysAndBreadcrumbs()
    {
        const GraphFixture f;
        f.open(builderOf(*maskedBlocks(600)));
        f.click(f.titleOf(0));
        for (const Qt::Key key : {Qt::Key_Return, Qt::Key_Down, Qt::Key_Down, Qt::Key_Return, Qt::Key_Down}) {
            f.key(key);
        }
        QCOMPARE(f.crumbs(), "All › stage ×6 › stage_1 › block ×10 › block_10");
        QVERIFY(f.isInView(100));
        f.key(Qt::Key_Backspace);
        f.key(Qt::Key_Backspace);
        QCOMPARE(f.crumbs(), "All › stage ×6 › stage_1");
        QCOMPARE(f.titleText(100), "stage_1");

        f.selection().selectNode({0, 438});
        f.settle();
        QCOMPARE(f.crumbs(), "All › stage ×6 › stage_4 › block ×10 › block_43 › mlp");
        QVERIFY(f.titleText(438) == "TANH" && f.isInView(438));
        emit f.find<QLabel>("groupCrumbs").linkActivated(QString::number(f.scene().options.grouping.around(438)));
        QCOMPARE(f.selection().place().group->nodes, (std::vector{437, 438, 439}));
        f.selection().goBack();
        QCOMPARE(f.selectedNode(), 438);
    }

    void theOperatorsListIsTheSameTree()
    {
        const GraphFixture f;
        f.open(builderOf(*maskedBlocks(500)));
        QTableView& list = f.operators();
        const QRect cell = list.visualRect(list.model()->index(0, 3));
        QTest::mouseClick(list.viewport(), Qt::LeftButton, {}, {cell.left() + 6, cell.center().y()});
        f.settle();
        QCOMPARE(f.listed().join(' '), "stage ×5 stage_0 stage_1 stage_2 stage_3 stage_4");
        QCOMPARE(f.titleText(250), "stage_2");

        list.setCurrentIndex(list.model()->index(3, 3));
        QTest::keyClick(&list, Qt::Key_Right);
        f.settle();
        QCOMPARE(f.titleText(250), "block_25");
        QCOMPARE(f.listed().mid(3, 3).join(' '), "stage_2 block ×10 block_20");
        QCOMPARE(list.currentIndex().row(), 3);

        f.click(f.titleOf(250));
        f.doubleClick(f.titleOf(250));
        QCOMPARE(list.currentIndex().data(), "block_25");
        QVERIFY(f.listed().contains("attention"));
        f.find<QLineEdit>("operatorFilter").setText("block_7/mlp");
        f.settle();
        QCOMPARE(f.listed().join(' '), "MUL TANH ADD");
    }

    void aCollapsedGroupIsInspectedAndSteppedAsAWhole()
    {
        Model model = *maskedBlocks(600);
        // The last node reads its own output, which is a finding.
        std::vector<Operator>& operators = model.subgraphs[0].operators;
        operators[599].inputs[0] = operators[599].outputs[0];
        const GraphFixture f;
        f.open(builderOf(model));
        f.doubleClick(f.titleOf(0));
        f.click(f.titleOf(500));
        VERIFY_CONTAINS(f.inspected(), "100, from #500 to #599");
        VERIFY_CONTAINS(f.inspected(), "160, 640 B");
        VERIFY_CONTAINS(f.inspected(), "240 multiply-accumulates");
        VERIFY_CONTAINS(f.inspected(), "#599 ADD");
        f.click(f.titleOf(100));
        VERIFY_CONTAINS(f.inspected(), "none here; weights and values not checked yet");

        // Steps that queue up each take one group.
        f.action("stepOver").trigger();
        f.trigger("stepOver");
        QCOMPARE(f.snapshot().nextNode()->node, 200);
        VERIFY_CONTAINS(f.inspected(), "stage_1");
        VERIFY_CONTAINS(f.inspected(), "100 of 100");
        f.session().toggleBreakpoint({0, 204});
        f.trigger("stepOver");
        QCOMPARE(f.snapshot().nextNode()->node, 204);
        f.trigger("stepOver");
        QCOMPARE(f.snapshot().nextNode()->node, 205);

        f.click(f.titleOf(400));
        f.trigger("runToSelection");
        QCOMPARE(f.snapshot().nextNode()->node, 400);
        f.trigger("stepInto");
        QCOMPARE(f.snapshot().nextNode()->node, 401);
    }

    void aPictureIsPreviewedAndSavedAsChosen()
    {
        const GraphFixture f;
        f.openSample("shapes_int8.tflite");
        f.trigger("run");
        const auto svgWith = [&](const QStringList& toggled) {
            f.trigger("exportPicture");
            for (const QString& id : toggled) {
                f.find<QCheckBox>(id).click();
            }
            f.settle();
            const QSize preview = f.find<QLabel>("picturePreview").pixmap().size();
            require(std::abs(preview.width() * 9 - preview.height() * 16) < 32 && preview.width() > 300, "no preview");
            f.chooseFileWhenAsked(f.path("slide.svg"));
            f.find<QPushButton>("savePicture").click();
            f.settle();
            QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
            return f.textOf("slide.svg");
        };
        const QString plain = svgWith({});
        QVERIFY(plain.contains("Convolution") && !plain.contains(theme().done.name()));
        const QString marked = svgWith({"pictureMarks", "pictureLegend"});
        QVERIFY(!marked.contains("Convolution") && marked.contains(theme().done.name()));
    }

    void searchMarksAllMatchesAndVisitsEach()
    {
        const GraphFixture f;
        f.open(builderOf(*maskedBlocks(300)));
        f.window().resize(1000, 700);
        f.press(Qt::Key_F, Qt::ControlModifier);
        for (const char letter : std::string_view("stage_2 tanh")) {
            QTest::keyClick(f.window().focusWidget(), letter);
            f.settle();
        }
        QCOMPARE(f.canvas().decoration().matchedBoxes.size(), size_t{10});

        f.trigger("groupByNames");
        f.press(Qt::Key_Return);
        f.press(Qt::Key_Return);
        QCOMPARE(f.selectedNode(), 218);
        QCOMPARE(f.scene().graph.boxes[f.boxOf(218)].kind, layout::BoxKind::Operator);
        QVERIFY(f.isInView(218));
        QCOMPARE(f.find<QLabel>("searchCount").text(), "2 of 10");

        f.find<QLineEdit>("searchField").setText("/(/");
        f.settle();
        QVERIFY(f.canvas().decoration().matchedBoxes.empty());
        QVERIFY(f.find<QLabel>("searchCount").toolTip().contains("not a regular expression"));
    }

    void lineageFadesUnrelatedNodes()
    {
        const GraphFixture f;
        f.open(builderOf(*fanGraph(3)));
        f.trigger("showLineage");
        f.click(f.titleOf(0));
        const std::vector<layout::Kinship>& kin = f.canvas().decoration().lineage;
        QCOMPARE(kin[0], layout::Kinship::Ancestor);
        QCOMPARE(kin[f.boxOf(1)], layout::Kinship::None);
        QCOMPARE(kin[f.boxOf(3)], layout::Kinship::Descendant);
    }

    void overlaysFollowTheRun()
    {
        const GraphFixture f;
        f.openSample("shapes_int8.tflite");
        OverlayCatalog& catalog = f.window().overlays();
        const auto markOfNode = [&](int node) { return markOf(f.scene(), f.canvas().decoration(), f.boxOf(node)); };
        catalog.choose("range");
        f.settle();
        QVERIFY(markOfNode(0) == nullptr);
        f.trigger("stepOver");
        QVERIFY(markOfNode(0)->text.contains("…"));
        QVERIFY(markOfNode(1) == nullptr);

        for (const OverlaySource& source : standardOverlays()) {
            catalog.choose(source.id);
            f.settle();
            QCOMPARE(f.canvas().decoration().overlay->title, source.title);
            QVERIFY2(markOfNode(0) != nullptr && !f.canvas().decoration().overlay->legend.empty(),
                     qPrintable(source.id));
        }

        catalog.offer({"own", "Own", [](const OverlayInput&, const CancelFlag&) {
                           return gradientOverlay({1, 5},
                                                  {.format = [](double value) { return QString::number(value); }});
                       }});
        catalog.choose("own");
        f.settle();
        QCOMPARE(f.find<QComboBox>("overlayPicker").currentText(), "Own");
        QCOMPARE(markOfNode(1)->text, "5");
        catalog.withdraw("own");
        QCOMPARE(catalog.chosen().id, "family");
    }

    void theViewStateIsRestored()
    {
        QJsonObject state;
        {
            const GraphFixture f;
            f.open(loopModel());
            f.trigger("horizontal");
            f.doubleClick(f.titleOf(0));
            f.canvas().setCamera({{90, 40}, 2});
            state = f.panel("graph").saveState();
        }
        const GraphFixture f;
        f.open(loopModel());
        f.panel("graph").restoreState(state);
        f.settle();
        QCOMPARE(f.panel("graph").saveState(), state);
        QCOMPARE(f.scene().options.direction, layout::Direction::Right);
        QCOMPARE(f.canvas().camera().zoom, 2.0);
        QVERIFY(f.action("horizontal").isChecked());

        f.panel("graph").restoreState({{"subgraph", 0}, {"zoom", 1e300}, {"centreX", -1e300}, {"groups", "damaged"}});
        f.settle();
        QVERIFY(f.canvas().visibleArea().meets(f.scene().bounds));
    }

    void aViewNeedsNoSessionAndCanBeCancelled()
    {
        const ModelPtr model = skipGraph(10);
        Selection selection;
        selection.reset(model);
        GraphView view(selection);
        view.setModel(model);
        auto* button = view.findChild<QPushButton*>("layoutButton");
        button->click();
        QTRY_VERIFY(!Job::anyRunning());
        QVERIFY(!view.canvas().scene());
        button->click();
        QTRY_VERIFY(view.canvas().scene());
        selection.selectNode({0, 4});
        QCOMPARE(view.canvas().decoration().selectedBox, view.canvas().scene()->graph.boxOfNode[4]);
    }

    void exportsTheGraphTheViewAndTheSelection()
    {
        const GraphFixture f;
        f.open(builderOf(*maskedBlocks(100)));
        const QString whole = f.exported("exportGraph", "whole.svg");
        QVERIFY(whole.contains(">#0<") && whole.contains(">#99<"));
        const QString view = f.exported("exportView", "view.svg");
        QVERIFY(view.contains(">#0<") && !view.contains(">#99<"));
        QVERIFY(f.exported("exportReport", "report.html").contains("100 operators"));

        f.trigger("exportSelection");
        QVERIFY(f.message().contains("othing is selected"));
        f.click(f.titleOf(8));
        QCOMPARE(f.exported("exportSelection", "around.dot").count("fillcolor"), 3);

        const QPoint title = f.aim(f.titleOf(8));
        f.drag(title - QPoint(5, 5), title + QPoint(5, 5), Qt::ShiftModifier);
        QCOMPARE(f.exported("exportSelection", "marked.json").count("\"op\""), 1);
        f.trigger("copyGraphImage");
        QVERIFY(QGuiApplication::clipboard()->image().width() >= 2 * f.rectOf(8).width());
    }
};

TENSORSTEP_TEST(GraphTest)
#include "graph_test.moc"
