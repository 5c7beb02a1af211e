#include "core/layout/scene.h"

#include "core/layout/op_family.h"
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
    for (int group = grouping.groupOf.empty() ? -1 : grouping.groupOf[node]; group >= 0;
         group = grouping.groups[group].parent) {
        grouping.groups[group].collapsed = false;
    }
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
            if (seed % 7 < 3) {
                options.grouping = groupByNames(model->subgraphs[0]);
                openAround(options.grouping, 3);
            }
            const QString violation = findViolation(*buildScene(model, options));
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
