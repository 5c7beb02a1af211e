#include "core/debug/debugger.h"

#include "core/debug/value_summary.h"
#include "core/debug/workspace.h"
#include "core/model/open_model.h"
#include "core/model/operator_description.h"
#include "core/runtime/elements.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/sample_models.h"
#include "tests/support/scenarios.h"
#include "tests/support/suite.h"
#include "tests/support/tensors.h"

#include <QTest>

#include <random>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

using Kind = Goal::Kind;

class Started : public Debugger {
public:
    explicit Started(const ModelBuilder& source, const EngineOptions& options = {})
        : Debugger(loadedOn(source.build(), {}, options))
    {
        begin();
    }

    Started(const ModelBuilder& source, const std::vector<float>& x) : Debugger(loadedOn(source.build(), {floats(x)}))
    {
        begin();
    }

    void dropEdits()
    {
        Scenario changed = scenario();
        changed.edits.clear();
        change(changed);
    }

    /// "subgraph:next@iteration" for each frame.
    std::string position() const
    {
        std::string text;
        for (const Frame& frame : execution().frames) {
            text += fmt::format("{}{}:{}@{}", text.empty() ? "" : " ", frame.subgraph, frame.next, frame.iteration);
        }
        return text;
    }
};

std::vector<TensorId> allTensors(const Model& model)
{
    std::vector<TensorId> ids;
    for (int subgraph = 0; subgraph < std::ssize(model.subgraphs); ++subgraph) {
        for (TensorId id{subgraph, 0}; model.contains(id); ++id.tensor) {
            ids.push_back(id);
        }
    }
    return ids;
}

struct Sight {
    std::string position;
    State state;
    std::map<TensorId, Tensor> values;
    bool operator==(const Sight&) const = default;
};

Sight sightOf(Started& debugger)
{
    Sight sight{debugger.position(), debugger.execution().state ? *debugger.execution().state : State()};
    debugger.forEachValue(allTensors(debugger.model()),
                          [&](TensorId id, const Tensor& value) { sight.values[id] = value; });
    return sight;
}

std::optional<Condition::Match> match(const char* condition, const Tensor& value, const TensorSpec& spec = {})
{
    ModelBuilder m;
    m.input(spec);
    return Condition::parse(condition).test(*m.build(), {0, 0}, value);
}

} // namespace

class DebuggerTest : public QObject {
    Q_OBJECT

private slots:
    void stepsOverIntoAndOut()
    {
        Started debugger(nestedLoopModel(2, 3));
        debugger.run({Kind::StepOver});
        debugger.run({Kind::StepInto});
        QCOMPARE(debugger.position(), "0:1@0 1:0@0");
        debugger.run(Goal::before({4, 1}));
        debugger.run(Goal::before({4, 1}));
        QCOMPARE(debugger.position(), "0:1@0 2:2@0 4:1@1");
        QCOMPARE(debugger.snapshot()->stateOf({2, 2}), NodeState::Calling);
        debugger.run({Kind::StepOut});
        QCOMPARE(debugger.position(), "0:1@0 2:3@0");
        debugger.run({Kind::StepOut});
        QCOMPARE(debugger.position(), "0:2@0");

        debugger.stepBack();
        QCOMPARE(debugger.position(), "0:1@0");
        debugger.run({Kind::StepOver});
        QCOMPARE(debugger.position(), "0:2@0");
        QCOMPARE(debugger.run({Kind::StepOver}).reason, StopReason::Finished);
    }

    void randomWalkUnderTinyBudgetFindsTheStraightRun_data()
    {
        QTest::addColumn<int>("model");
        QTest::addColumn<int>("seed");
        for (const int seed : {1, 2, 3}) {
            QTest::addRow("nested loops, seed %d", seed) << 0 << seed;
            QTest::addRow("resource variable, seed %d", seed) << 1 << seed;
            QTest::addRow("variable tensor, seed %d", seed) << 2 << seed;
        }
    }

    void randomWalkUnderTinyBudgetFindsTheStraightRun()
    {
        QFETCH(int, model);
        QFETCH(int, seed);
        const ModelBuilder source = model == 2 ? recurrentModel() : nestedLoopModel(3, 4, model == 1);
        Started straight(source);
        Started walker(source, EngineOptions{.memoryBudget = 8});
        // The second invocation, so that the walk starts from a state that is not the initial one.
        for (Started* debugger : {&straight, &walker}) {
            QCOMPARE(debugger->run().reason, StopReason::Finished);
            debugger->invokeNext({});
        }
        std::vector<Sight> expected{sightOf(straight)};
        while (straight.stop().reason != StopReason::Finished) {
            straight.run({Kind::StepInto});
            expected.push_back(sightOf(straight));
        }

        std::mt19937 random(seed);
        int64_t dropped = 0;
        for (int move = 0; move < 150; ++move) {
            switch (random() % 6) {
            case 0: walker.stepBack(); break;
            case 1: walker.seek(walker.execution().step - 1); break;
            case 2: walker.seek(static_cast<int64_t>(random() % expected.size())); break;
            case 3: walker.run({Kind::StepOver}); break;
            case 4: walker.run({Kind::StepOut}); break;
            default: walker.run({Kind::StepInto});
            }
            dropped += std::ranges::count_if(allTensors(walker.model()),
                                             [&](TensorId id) { return walker.execution().slot(id).isDropped(); });
            if (walker.moment().invocation == 0) {
                walker.invokeNext({});
            }
            QVERIFY2(sightOf(walker) == expected.at(walker.execution().step), walker.position().c_str());
        }
        QVERIFY(dropped > 0);
    }

    void recomputingEveryValueKeepsTheBudget()
    {
        constexpr int64_t kCount = 1024;
        constexpr int64_t kBudget = 8 * kCount * sizeof(float);
        ModelBuilder m;
        int x = m.input({"x", DataType::Float32, {kCount}});
        for (int node = 0; node < 40; ++node) {
            const int y = m.tensor({"", DataType::Float32, {kCount}});
            m.op(Op::Neg, {std::exchange(x, y)}, {y});
        }
        m.markOutput(x);
        Started debugger(m, EngineOptions{.memoryBudget = kBudget});
        const int64_t before = tensor_memory::liveBytes();
        debugger.run();
        int64_t most = 0;
        int visited = 0;
        debugger.forEachValue(allTensors(debugger.model()), [&](TensorId, const Tensor& value) {
            most = std::max(most, tensor_memory::liveBytes() - before);
            visited += value ? 1 : 0;
        });
        QCOMPARE(visited, 41);
        // A slow machine takes checkpoints, of which two may stay, with a value each.
        QVERIFY2(most <= kBudget + kBudget / 4, std::to_string(most).c_str());
    }

    void breakpointsByTypeWriteAndHitCount()
    {
        Started debugger(nestedLoopModel(3, 4));
        debugger.setBreakpoints({{.op = "MUL", .hitCount = 2}});
        QCOMPARE(debugger.run().reason, StopReason::Breakpoint);
        QCOMPARE(debugger.position(), "0:1@0 2:1@1");
        // Going back must not count the first hit twice.
        debugger.seek(0);
        debugger.run();
        QCOMPARE(debugger.position(), "0:1@0 2:1@1");

        debugger.setBreakpoints({{.tensor = TensorId{0, 4}}, {.op = "ADD", .enabled = false}});
        QCOMPARE(debugger.run().tensor, 4);
        QCOMPARE(debugger.position(), "0:2@0");
    }

    void breakpointOnFirstNodeStopsOnce()
    {
        Started debugger(chainModel(), {0, 0, 0});
        debugger.setBreakpoints({{.node = NodeId{0, 0}}});
        QCOMPARE(debugger.run().reason, StopReason::Breakpoint);
        QCOMPARE(debugger.execution().step, 0);
        QCOMPARE(debugger.run().reason, StopReason::Finished);
    }

    void stopsAtFirstNanWithItsElement()
    {
        Started debugger(chainModel(), {0, 0, -9});
        const Stop stop = debugger.run(Goal::when("nan"));
        QCOMPARE(stop.node->node, 1);
        QCOMPARE(stop.tensor, 3);
        QCOMPARE(stop.element, 2);
    }

    void conditionsMeasureRealValues()
    {
        const float infinity = std::numeric_limits<float>::infinity();
        QCOMPARE(match("max > 6", floats({1, 7, 3}))->element, 1);
        QVERIFY(!match("max > 6", floats({1, 6, 3})));
        QCOMPARE(match("ABSMAX>1e4", floats({1, 2, -infinity}))->element, 2);
        QVERIFY(match("zeros > 60% and min >= 0", floats({0, 0, 1})));
        QVERIFY(match("nan or mean < -1", floats({-4, 1})));

        const TensorSpec symmetric{"q", DataType::Int8, {4}, {0.5}, {0}};
        const TensorSpec afterRelu{"q", DataType::Int8, {4}, {0.5}, {-128}};
        const Tensor low = Tensor::of<int8_t>({4}, {3, -128, -128, 20});
        QCOMPARE(match("max == 10", low, symmetric)->element, 3);
        QCOMPARE(match("saturated > 0.2", low, symmetric)->element, 1);
        QVERIFY(!match("saturation", low, afterRelu));

        VERIFY_CONTAINS(errorOf([] { Condition::parse("max >"); }), "expected a number at the end");
        VERIFY_CONTAINS(errorOf([] { Condition::parse("maximum > 1"); }), "at 'maximum > 1'");
    }

    void summaryAgreesWithPlainLoop()
    {
        std::mt19937 random(5);
        std::vector<float> values(40'001);
        std::ranges::generate(values, [&] { return std::normal_distribution<float>(-50, 9)(random); });
        const auto [lowest, highest] = std::ranges::minmax(values);
        const double sum = std::accumulate(values.begin(), values.end(), 0.0);
        values.insert(values.begin() + 77, {std::nanf(""), std::numeric_limits<float>::infinity()});

        const ValueSummary summary = summarize(floats(values), {});
        QCOMPARE(summary.min, lowest);
        QCOMPARE(summary.max, highest);
        QCOMPARE(summary.nonFinite, 2);
        QVERIFY(std::abs(summary.sum - sum) < 1e-3);
    }

    void editGoesBackToFirstReaderAndCanBeUndone()
    {
        Started debugger(chainModel(), {0, 2, 6});
        debugger.run();
        debugger.edit({{0, 2}, floats({16, 25, 36})});
        QCOMPARE(debugger.position(), "0:1@0");
        QCOMPARE(debugger.snapshot()->stateOf({0, 2}), NodeState::Stale);
        QVERIFY(!debugger.value({0, 4}));
        debugger.run();
        QVERIFY(debugger.value({0, 3}) == floats({4, 5, 6}));
        QVERIFY(debugger.snapshot()->isEdited({0, 2}) && debugger.snapshot()->dependsOnSupplied({0, 2}));

        debugger.dropEdits();
        debugger.run();
        QVERIFY(debugger.value({0, 3}) == floats({1, 2, 3}));
        QVERIFY(!debugger.snapshot()->dependsOnSupplied({0, 2}));
    }

    void editedWeightOutlivesNewInputs()
    {
        Started debugger(chainModel(), {0, 0, 0});
        debugger.run();
        debugger.edit({{0, 1}, floats({4, 4, 4})});
        debugger.setInvocation({0, {{0, InputSource::of(floats({0, 5, 12}))}}});
        debugger.run();
        QVERIFY(debugger.value({0, 3}) == floats({2, 3, 4}));
    }

    void editInLoopChangesOneIteration()
    {
        Started debugger(nestedLoopModel(1, 3));
        debugger.setBreakpoints({{.tensor = TensorId{4, 5}, .hitCount = 2}});
        debugger.run();
        debugger.setBreakpoints({});
        debugger.edit({{4, 5}, Tensor::zeros(DataType::Float32, {64})});
        QCOMPARE(debugger.run().reason, StopReason::Finished);
        QCOMPARE(numberAt(debugger.value({0, debugger.model().subgraphs[0].outputs[0]}), 9), -1.0);
    }

    void suppliedOutputGetsPastNullNode()
    {
        Started debugger(chainWithNullModel(), {0, 0, 0});
        QCOMPARE(debugger.run().reason, StopReason::NullRegistration);
        debugger.edit({{0, 3}, floats({1, 2, 3})});
        QCOMPARE(debugger.run().reason, StopReason::Finished);
        QVERIFY(debugger.value({0, 4}) == floats({1, 4, 9}));
        debugger.dropEdits();
        QCOMPARE(debugger.position(), "0:1@0");
    }

    void restartResetsStateThatInvokingAgainKeeps()
    {
        Started debugger(recurrentModel());
        debugger.run();
        const Tensor first = debugger.value({0, 6});
        debugger.invokeNext({});
        debugger.run();
        QVERIFY(debugger.value({0, 6}) != first);
        debugger.restart();
        debugger.run();
        QVERIFY(debugger.value({0, 6}) == first);
    }

    void workspaceOfFormatOneOpensWhole()
    {
        const QString path = sourcePath("tests/data/workspaces/version_1.tensorstep");
        const WorkspaceFile file = WorkspaceFile::read(path.toStdString());
        const ModelPtr model = openModelFromMemory(chainModel().bytes(), file.model().path);
        QCOMPARE(model->path, sourcePath("tests/data/workspaces/chain.tflite").toStdString());
        const auto [workspace, changed, dropped] = file.fitTo(model, "farmhash64:0000000000000001");
        QVERIFY(!changed && dropped.empty());
        QCOMPARE(workspace.scenario.engine.seed, 7U);
        QCOMPARE(workspace.scenario.engine.flex, FlexMode::Native);
        QVERIFY(workspace.scenario.engine.plugins ==
                std::vector{PluginChoice{sourcePath("tests/data/workspaces/libexample.so").toStdString()}});
        QCOMPARE(workspace.scenario.invocations.at(0).inputs.at(0).path,
                 sourcePath("tests/data/workspaces/input.npy").toStdString());
        QCOMPARE(workspace.breakpoints, (std::vector<Breakpoint>{{.node = NodeId{0, 1}, .hitCount = 2},
                                                                 {.op = "MUL", .enabled = false},
                                                                 {.tensor = TensorId{0, 4}, .condition = "max > 6"}}));
        QCOMPARE(workspace.watches, (std::vector<TensorId>{{0, 3}}));
        QVERIFY(workspace.scenario.edits.at(0).value == floats({1, 8, 3}));
        QVERIFY(workspace.scenario.edits.at(1).value == floats({1, 4, 9}));
        QCOMPARE(workspace.scenario.edits.at(1).write, (Moment{0, 1}));
        VERIFY_CONTAINS(workspace.view, "selection");

        const std::string text = workspaceText(workspace, "same", QFileInfo(path).path().toStdString());
        const Workspace again = WorkspaceFile(text, path.toStdString()).fitTo(model, "same").workspace;
        QCOMPARE(workspaceText(again, "same", QFileInfo(path).path().toStdString()), text);
        QCOMPARE(again.breakpoints, workspace.breakpoints);
        VERIFY_CONTAINS(text, "\"./input.npy\"");
    }

    void workspaceFindsItsPluginsFromAnyFolder()
    {
        const ModelPtr model = chainModel().build();
        const Path here = std::filesystem::current_path();
        Scenario scenario{.model = model};
        scenario.engine.plugins = {PluginChoice::parse("libbare.so"), PluginChoice::parse("a/gone.so:x/../Op=ns::f")};
        const std::string text = workspaceText({.scenario = scenario}, "hash", here);
        const Workspace moved = WorkspaceFile(text, "/moved/w.tensorstep").fitTo(model, "hash").workspace;
        QVERIFY(moved.scenario.engine.plugins ==
                (std::vector<PluginChoice>{{"/moved/libbare.so"}, {"/moved/a/gone.so", "x/../Op", "ns::f"}}));
    }

    void damagedWorkspacesAreErrorsThatNameTheFile()
    {
        const ModelPtr model = chainModel().build();
        const std::string text = workspaceText({.scenario = {.model = model, .edits = {{{0, 1}, floats({5, 2, 3})}}},
                                                .breakpoints = {{.node = NodeId{0, 1}}},
                                                .watches = {{0, 2}}},
                                               "hash", "/w");
        VERIFY_CONTAINS(errorOf([&] { WorkspaceFile(text.substr(0, 90), "/w/a"); }), "/w/a is damaged");
        VERIFY_CONTAINS(errorOf([] { WorkspaceFile(R"({"format": "tensorstep-workspace", "version": 99})", "/w/a"); }),
                        "newer TensorStep");
        for (const std::string number : {"1e40", "0.5", "9223372036854775808"}) {
            const std::string key = "\"repeat\": ";
            const std::string wrong = std::string(text).replace(text.find(key) + key.size(), 1, number);
            VERIFY_CONTAINS(errorOf([&] { WorkspaceFile(wrong, "/w/a").fitTo(model, "hash"); }), "a whole number");
        }
        std::mt19937 random(3);
        for (int round = 0; round < 2000; ++round) {
            std::string mutated = text;
            mutated[random() % text.size()] = "-019af\"[{n"[random() % 10];
            const QString error = errorOf([&] { WorkspaceFile(mutated, "/w/a").fitTo(model, "hash"); });
            QVERIFY2(error.isEmpty() || error.contains("/w/a"), qPrintable(error));
        }
    }

    void everyBuiltinIsDescribed()
    {
        for (int code = 0; code < kOpCount; ++code) {
            QVERIFY2(!descriptionOf({static_cast<Op>(code)}).summary.empty(), toString(static_cast<Op>(code)).c_str());
        }
        QCOMPARE(descriptionOf({Op::Conv2d}).inputName(1), "filter");
        QCOMPARE(descriptionOf({Op::If}).inputName(3), "argument 2");
    }
};

TENSORSTEP_TEST(DebuggerTest)
#include "debugger_test.moc"
