#include "core/layout/scene.h"

#include "core/layout/op_family.h"
#include "core/layout/structure.h"
#include "core/layout/wrapping.h"
#include "tests/support/sample_graphs.h"
#include "tests/support/suite.h"

#include <QTest>

#include <set>

using namespace tensorstep;
using namespace tensorstep::layout;
using namespace tensorstep::test;

namespace {

/// The first broken rule of geometry, or nothing. Compares every pair, to be independent of the spatial index.
QString findViolation(const Scene& scene)
{
    for (size_t a = 0; a < scene.rects.size(); ++a) {
        for (size_t b = 0; b < a; ++b) {
            if (scene.rects[a].meets(scene.rects[b])) {
                return QString("boxes %1 and %2 overlap").arg(a).arg(b);
            }
        }
    }
    for (const Region& region : scene.regions) {
        const int group = scene.graph.frames[region.frame].group;
        for (int box = 0; box < std::ssize(scene.rects); ++box) {
            const int frame = scene.graph.boxes[box].frame;
            const std::vector<int> path =
                scene.options.grouping.pathTo(frame < 0 ? -1 : scene.graph.frames[frame].group);
            const bool belongs = std::ranges::count(path, group) > 0;
            const auto holdsBox = [&](const Region& part) {
                return part.frame == region.frame && part.bounds.contains(scene.rects[box]);
            };
            if (belongs ? std::ranges::none_of(scene.regions, holdsBox) : region.bounds.meets(scene.rects[box])) {
                return QString("box %1 is on the wrong side of frame %2").arg(box).arg(region.frame);
            }
        }
    }
    for (size_t wire = 0; wire < scene.routes.size(); ++wire) {
        const std::vector<Point>& points = scene.routes[wire].points;
        const Arc ends = scene.graph.wires.arcs[wire];
        if (!scene.rects[ends.from].grown(0.01).contains(points.front()) ||
            !scene.rects[ends.to].grown(0.01).contains(points.back())) {
            return QString("wire %1 is loose").arg(wire);
        }
        for (size_t i = 1; i < points.size(); ++i) {
            const Rect reach = Rect::around(points[i - 1]).united(Rect::around(points[i]));
            if (std::ranges::any_of(scene.rects, [&](const Rect& box) { return box.grown(-0.01).meets(reach); })) {
                return QString("wire %1 crosses a box").arg(wire);
            }
        }
    }
    return {};
}

int countCrossings(const Scene& scene)
{
    std::vector<std::pair<Point, Point>> pieces;
    for (const Route& route : scene.routes) {
        for (size_t i = 1; i < route.points.size(); ++i) {
            pieces.emplace_back(route.points[i - 1], route.points[i]);
        }
    }
    const auto side = [](Point a, Point b, Point c) { return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x); };
    int crossings = 0;
    for (const auto& [a, b] : pieces) {
        for (const auto& [c, d] : pieces) {
            crossings += side(a, b, c) * side(a, b, d) < 0 && side(c, d, a) * side(c, d, b) < 0 ? 1 : 0;
        }
    }
    return crossings / 2;
}

void openAround(Grouping& grouping, int node)
{
    for (const int group : grouping.pathTo(grouping.around(node))) {
        grouping.groups[group].collapsed = false;
    }
}

/// The names of the groups around a node, from the top.
QString pathOf(const Grouping& grouping, int node)
{
    QStringList names;
    for (const int group : grouping.pathTo(grouping.around(node))) {
        names << QString::fromStdString(grouping.groups[group].name);
    }
    return names.join(" > ");
}

/// Four nodes without names. With `isRewired`, the last reads the first in place of the block's input.
int addNamelessBlock(GraphSketch& sketch, int x, bool isRewired = false)
{
    const int scaled = sketch.addNode(Op::Mul, {x, sketch.addConstant()});
    return sketch.addNode(Op::Add,
                          {isRewired ? scaled : x, sketch.addNode(Op::Neg, {sketch.addNode(Op::Tanh, {scaled})})});
}

int64_t countBoxes(const Scene& scene, BoxKind kind)
{
    return std::ranges::count(scene.graph.boxes, kind, &Box::kind);
}

} // namespace

class LayoutTest : public QObject {
    Q_OBJECT

private slots:
    void randomGraphsKeepTheRules()
    {
        for (unsigned seed = 0; seed < 60; ++seed) {
            const ModelPtr model = randomGraph(5 + static_cast<int>(seed) * 2, seed, seed % 3 == 0);
            SceneOptions options{.direction = seed % 2 == 0 ? Direction::Down : Direction::Right,
                                 .foldConstants = seed % 5 != 0,
                                 .details = {.names = seed % 4 < 2}};
            if (seed % 7 < 5) {
                options.grouping = groupByStructure(*model, 0);
                for (int node = 3; node < std::ssize(options.grouping.groupOf); node += seed % 7 < 2 ? 1 : 21) {
                    openAround(options.grouping, node);
                }
            }
            const ScenePtr scene = buildScene(model, options);
            const QString violation = findViolation(*scene) + findViolation(*wrapScene(scene, seed % 4 < 2 ? 4 : 0.7));
            QVERIFY2(violation.isEmpty(), qPrintable(QString("seed %1: %2").arg(seed).arg(violation)));
        }
    }

    void everyReadIsOneEdge()
    {
        const ModelPtr model = randomGraph(80, 7, true);
        const DisplayGraph graph = buildDisplayGraph(*model, 0, {}, false);
        const Subgraph& subgraph = model->subgraphs[0];
        std::set<std::pair<int, int>> expected;
        for (int node = 0; node < 80; ++node) {
            for (const int tensor : subgraph.operators[node].inputs) {
                if (!subgraph.tensors[tensor].isConstant()) {
                    expected.emplace(tensor, graph.boxOfNode[node]);
                }
            }
        }
        QCOMPARE(graph.edges.size(), expected.size() + subgraph.outputs.size());
        for (const Edge& edge : graph.edges) {
            QVERIFY(graph.boxes[edge.to].kind == BoxKind::Output || expected.contains({edge.tensor, edge.to}));
            QCOMPARE(graph.wires.arcs[edge.wire].to, edge.to);
        }
    }

    void layoutIsRepeatable()
    {
        const ModelPtr model = randomGraph(120, 3);
        QVERIFY(buildScene(model, {})->rects == buildScene(model, {})->rects);
    }

    void theMainChainIsStraight()
    {
        const ScenePtr scene = buildScene(skipGraph(12), {});
        for (const Rect& rect : scene->rects) {
            QCOMPARE(rect.centre().x, scene->rects[0].centre().x);
        }
        QCOMPARE(countCrossings(*scene), 0);
    }

    void interleavedBranchesAreUntangled()
    {
        GraphSketch sketch;
        int trunk = sketch.addInput("x");
        std::vector<int> boxes;
        std::vector<int> scores;
        for (int level = 0; level < 2; ++level) {
            trunk = sketch.addNode(Op::Tanh, {trunk});
            boxes.push_back(sketch.addNode(Op::Tanh, {trunk}));
            scores.push_back(sketch.addNode(Op::Tanh, {trunk}));
        }
        const ModelPtr model = sketch.finish({sketch.addNode(Op::AddN, boxes), sketch.addNode(Op::AddN, scores)});
        QCOMPARE(countCrossings(*buildScene(model, {})), 0);
    }

    void aTensorWithManyDistantReadersIsStubbed()
    {
        const ModelPtr model = maskedBlocks(200);
        const ScenePtr scene = buildScene(model, {});
        QVERIFY(countBoxes(*scene, BoxKind::Tag) >= 18);
        for (const Edge& edge : scene->graph.edges) {
            QVERIFY(!edge.isStub || model->subgraphs[0].tensors[edge.tensor].name == "mask");
        }
        QCOMPARE(findViolation(*scene), QString());
    }

    void longSkipsStayLinear()
    {
        const DisplayGraph graph = buildDisplayGraph(*skipGraph(4000), 0, {}, true);
        const std::vector<int> ranks = assignRanks(graph.wires);
        int64_t length = 0;
        for (const Arc& wire : graph.wires.arcs) {
            length += ranks[wire.to] - ranks[wire.from];
        }
        QVERIFY(length < 60'000);
    }

    void aFanIsCentred()
    {
        const ScenePtr scene = buildScene(fanGraph(301), {});
        QCOMPARE(findViolation(*scene), QString());
        QVERIFY(std::abs(scene->rects[0].centre().x - scene->bounds.centre().x) < 200);
    }

    void constantChainsFoldIntoTheirReader()
    {
        GraphSketch sketch;
        const int stored = sketch.addConstant();
        const int weights = sketch.addNode(Op::Dequantize, {sketch.addNode(Op::Densify, {stored})});
        const ModelPtr model = sketch.finish({sketch.addNode(Op::Mul, {sketch.addInput("x"), weights})});
        const ScenePtr folded = buildScene(model, {});
        QCOMPARE(countBoxes(*folded, BoxKind::Operator), 1);
        const int box = folded->graph.boxOfNode[2];
        QCOMPARE(folded->graph.boxOfNode[0], box);
        QCOMPARE(folded->texts[box].rows.at(0).tensor, stored);
        QCOMPARE(countBoxes(*buildScene(model, {.foldConstants = false}), BoxKind::Operator), 3);
    }

    void groupsFollowNamePaths()
    {
        const ModelPtr model = maskedBlocks(300);
        SceneOptions options{.grouping = groupByNames(model->subgraphs[0])};
        const ScenePtr stages = buildScene(model, options);
        QCOMPARE(countBoxes(*stages, BoxKind::Group), 3);
        QCOMPARE(stages->texts[stages->graph.boxOfNode[150]].title, "stage_1");

        openAround(options.grouping, 150);
        const ScenePtr opened = buildScene(model, options);
        QCOMPARE(countBoxes(*opened, BoxKind::Operator), 7);
        QCOMPARE(countBoxes(*opened, BoxKind::Group), 2 + 9 + 1);
        QCOMPARE(opened->regions.size(), size_t{3});
    }

    void openGroupsAreNestedFramesThatWiresRunThrough()
    {
        const ModelPtr model = maskedBlocks(40);
        SceneOptions options{.grouping = groupByStructure(*model, 0)};
        openAround(options.grouping, 14);
        openAround(options.grouping, 18);
        const ScenePtr scene = buildScene(model, options);
        QCOMPARE(findViolation(*scene), QString());
        QCOMPARE(countBoxes(*scene, BoxKind::Tag), 0);
        QCOMPARE(scene->regions.size(), size_t{4});
        for (const Region& region : scene->regions) {
            const int parent = scene->graph.frames[region.frame].parent;
            QVERIFY(parent < 0 || scene->regions[parent].bounds.grown(-10).contains(region.bounds));
            for (const Route& route : scene->routes) {
                for (size_t i = 1; i < route.points.size(); ++i) {
                    QVERIFY(!Rect::around(route.points[i - 1])
                                 .united(Rect::around(route.points[i]))
                                 .meets(region.tab().grown(-1)));
                }
            }
        }
    }

    void aBoxBesideALongFrameStaysNearItsSource()
    {
        const ModelPtr model = maskedBlocks(500);
        Grouping grouping = groupByStructure(*model, 0);
        openAround(grouping, 0);
        const ScenePtr scene = buildScene(model, {.grouping = grouping});
        const int mask = 1;
        QCOMPARE(scene->graph.wires.leaving[mask].size(), size_t{1});
        const int tag = scene->graph.wires.arcs[scene->graph.wires.leaving[mask][0]].to;
        QCOMPARE(scene->graph.boxes[tag].kind, BoxKind::Tag);
        QVERIFY(scene->rects[tag].top - scene->rects[mask].bottom < 100);
    }

    void outputsOfEveryBlockKeepAFrameLinear()
    {
        GraphSketch sketch;
        std::vector<int> outputs = {sketch.addInput("x")};
        for (int block = 0; block < 2000; ++block) {
            outputs.push_back(addNamelessBlock(sketch, outputs.back()));
        }
        const ModelPtr model = sketch.finish(outputs);
        Grouping grouping = groupByStructure(*model, 0);
        openAround(grouping, 0);
        // Drawn all the way, the wires out of the fold would pass two million layers.
        QVERIFY(countBoxes(*buildScene(model, {.grouping = grouping}), BoxKind::Tag) > 3000);
    }

    void identicalSiblingsAreFolded()
    {
        const ModelPtr model = maskedBlocks(340);
        const Grouping grouping = groupByStructure(*model, 0);
        QCOMPARE(pathOf(grouping, 150), "stage ×3 > stage_1 > block ×10 > block_15 > attention");
        QCOMPARE(pathOf(grouping, 339), "stage_3 > block ×4 > block_33 > mlp");
        // Workspaces hold the numbers of the groups by name.
        QCOMPARE(grouping.groupOf, groupByNames(model->subgraphs[0]).groupOf);
        const std::vector<std::pair<int, int>> stretches = collapsedStretches(grouping);
        QCOMPARE(stretches.front(), (std::pair(0, 99)));
        QCOMPARE(stretches[2], (std::pair(10, 19)));
    }

    void aSiblingOfAnotherShapeIsNotFolded()
    {
        Model model = *maskedBlocks(70);
        Subgraph& subgraph = model.subgraphs[0];
        subgraph.tensors[subgraph.operators[41].outputs[0]].shape = {4, 4};
        const Grouping grouping = groupByStructure(model, 0);
        QCOMPARE(pathOf(grouping, 30), "block ×4 > block_3 > attention");
        QCOMPARE(pathOf(grouping, 40), "block_4 > attention");
        QCOMPARE(pathOf(grouping, 50), "block ×2 > block_5 > attention");
    }

    void blocksWithoutNamesAreFoundByStructure()
    {
        GraphSketch sketch;
        // This looks like the end of a block.
        int x = sketch.addNode(Op::Add, {sketch.addInput("tokens"), sketch.addInput("positions")});
        for (int block = 0; block < 9; ++block) {
            x = addNamelessBlock(sketch, x, block == 6);
        }
        const Grouping grouping = groupByStructure(*sketch.finish({x}), 0);
        QCOMPARE(pathOf(grouping, 0), "");
        QCOMPARE(pathOf(grouping, 1), "block ×6 > block 0");
        QCOMPARE(grouping.setOf(grouping.around(5)).nodes, (std::vector{5, 6, 7, 8}));
        QCOMPARE(pathOf(grouping, 25), "");
        QCOMPARE(pathOf(grouping, 36), "block ×2 > block 7");
        QVERIFY(showsStructure(grouping));
    }

    void conversionsOfWeightsDoNotHideARepeat()
    {
        GraphSketch sketch;
        std::vector<int> weights(8);
        std::ranges::generate(weights, [&, layer = 0]() mutable {
            return sketch.addNode(Op::Dequantize, {sketch.addConstant()}, fmt::format("layer_{}/weights", layer++ / 2));
        });
        int x = sketch.addInput("x");
        for (const int each : weights) {
            x = sketch.addNode(Op::Tanh, {sketch.addNode(Op::Mul, {x, each}, each == weights[2] ? "layer_1/mul" : "")});
        }
        const Grouping grouping = groupByStructure(*sketch.finish({x}), 0);
        QCOMPARE(pathOf(grouping, 10), "block ×8 > block 1");
        QCOMPARE(grouping.setOf(grouping.around(10)).nodes, (std::vector{1, 10, 11}));
    }

    void aRunOfOneOperatorIsFoldedButIsNoStructure()
    {
        const Grouping grouping = groupByStructure(*fanGraph(600), 0);
        QCOMPARE(pathOf(grouping, 7), "TANH ×600");
        QVERIFY(!showsStructure(grouping));
    }

    void aChainIsWrappedToItsPage_data()
    {
        QTest::addColumn<double>("aspect");
        QTest::addColumn<bool>("isHorizontal");
        QTest::newRow("slide") << 16.0 / 9 << false;
        QTest::newRow("page") << 0.7 << false;
        QTest::newRow("slide in rows") << 16.0 / 9 << true;
    }

    void aChainIsWrappedToItsPage()
    {
        QFETCH(const double, aspect);
        QFETCH(const bool, isHorizontal);
        GraphSketch sketch;
        int x = sketch.addInput("x");
        for (int block = 0; block < 30; ++block) {
            x = addNamelessBlock(sketch, x);
        }
        const ScenePtr whole =
            buildScene(sketch.finish({x}), {.direction = isHorizontal ? Direction::Right : Direction::Down});
        const ScenePtr wrapped = wrapScene(whole, aspect);
        QCOMPARE(findViolation(*wrapped), QString());
        QCOMPARE(countCrossings(*wrapped), 0);
        const double ratio = wrapped->bounds.width() / wrapped->bounds.height() / aspect;
        QVERIFY2(ratio > 0.7 && ratio < 1.4, qPrintable(QString::number(ratio)));
    }

    void anEmptySubgraphHasAnEmptyScene() { QVERIFY(buildScene(GraphSketch().finish({}), {})->rects.empty()); }

    void layoutCanBeCancelled()
    {
        CancelFlag cancel;
        QVERIFY_THROWS_EXCEPTION(Cancelled,
                                 buildScene(maskedBlocks(100), {}, cancel, [&](double) { cancel.request(); }));
    }

    void theIndexFindsWhatAScanFinds()
    {
        const ScenePtr scene = buildScene(randomGraph(150, 11), {});
        for (const Rect& centre : scene->rects) {
            const Rect area = centre.grown(150);
            QCOMPARE(std::ssize(scene->boxIndex.find(area)),
                     std::ranges::count_if(scene->rects, [&](const Rect& rect) { return rect.meets(area); }));
        }
        QCOMPARE(scene->boxIndex.find(scene->bounds, 1e9).size(), size_t{1});
    }

    void longNamesAreCutBetweenCharacters()
    {
        QCOMPARE(shortened("ääääää", 4), "…äää");
        QCOMPARE(shortened("ääää", 4), "ääää");
    }

    void unknownOperatorsHaveAFamily()
    {
        QCOMPARE(familyOf(static_cast<Op>(400)), OpFamily::Other);
        QCOMPARE(familyOf(Op::DepthwiseConv2d), OpFamily::Convolution);
    }
};

TENSORSTEP_TEST(LayoutTest)
#include "layout_test.moc"
