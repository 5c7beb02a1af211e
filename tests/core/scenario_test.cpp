// Runs of many invocations, as the debugger and the analyses see them.

#include "core/analysis/compare/comparer.h"
#include "core/analysis/diagnosis/diagnosis.h"
#include "core/analysis/sequence/trace.h"
#include "core/debug/debugger.h"
#include "core/debug/workspace.h"
#include "core/io/npy.h"
#include "core/runtime/elements.h"
#include "core/scenario/feeds.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/plugins.h"
#include "tests/support/sample_models.h"
#include "tests/support/scenarios.h"
#include "tests/support/suite.h"
#include "tests/support/tensors.h"

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

using Kind = InputSource::Kind;

constexpr TensorId kLeakyState{0, 5};

/// `count` invocations of the leaky model on ones, with its state fed back.
Scenario leakyScenario(float gain, int64_t count)
{
    const ModelPtr model = leakyModel(gain).build();
    return {.model = model, .invocations = {{0, withLikelyFeeds(*model, 0, {{0, {.kind = Kind::Ones}}}), count}}};
}

const Finding* findingOfKind(const Findings& findings, FindingKind kind)
{
    const auto found = std::ranges::find(findings, kind, &Finding::kind);
    return found != findings.end() ? &*found : nullptr;
}

} // namespace

class ScenarioTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;

private slots:
    void feedsStateBackAndResetsIt()
    {
        Scenario scenario = leakyScenario(0.5, 5);
        QCOMPARE(scenario.invocations[0].inputs.at(1).key, "state_out");
        scenario.resets = {3};
        QCOMPARE(traceProbe(LoadedScenario(scenario), kLeakyState).elements.at(0), (TraceLine{1, 1.5, 1.75, 1, 1.5}));
    }

    void stepsBackIntoTheInvocationBefore()
    {
        Debugger debugger{LoadedScenario(leakyScenario(0.5, 4))};
        debugger.setBreakpoints({{.invocation = 2}});
        QCOMPARE(debugger.run().reason, StopReason::Breakpoint);
        QCOMPARE(debugger.moment(), (Moment{2, 0}));
        QCOMPARE(numberAt(debugger.value({0, 1}), 0), 1.5);
        debugger.stepBack();
        QCOMPARE(debugger.moment().invocation, 1);
        QCOMPARE(numberAt(debugger.value({0, 1}), 0), 1.0);
        QCOMPARE(numberAt(debugger.value(kLeakyState), 0), 1.5);
    }

    void jumpsAnywhereWithTheSameValuesAsARun()
    {
        constexpr int64_t kCount = 20'000;
        Debugger debugger{LoadedScenario(leakyScenario(1, kCount))};
        for (const int64_t invocation : {kCount - 1, int64_t{7}, int64_t{12'345}, int64_t{0}, int64_t{12'344}}) {
            debugger.goTo({invocation, 3});
            QCOMPARE(numberAt(debugger.value(kLeakyState), 1), static_cast<double>(invocation + 1));
        }
    }

    void editInOneInvocationReachesTheLaterOnes()
    {
        Debugger debugger{LoadedScenario(leakyScenario(1, 4))};
        debugger.goTo({1, 2});
        debugger.edit(elementEdit(kLeakyState, debugger.value(kLeakyState), 1, Tensor::scalar(10.0F)));
        QCOMPARE(debugger.run().reason, StopReason::Finished);
        QCOMPARE(numberAt(debugger.value(kLeakyState), 0), 4.0);
        QCOMPARE(numberAt(debugger.value(kLeakyState), 1), 12.0);
        QCOMPARE(traceProbe(debugger.loaded(), kLeakyState).elements.at(1), (TraceLine{1, 10, 11, 12}));
    }

    void cellEditKeepsOnlyItsBytes()
    {
        Debugger debugger(loadedOn(chainModel().build(), {floats({0, 2, 6})}));
        debugger.edit(elementEdit({0, 1}, debugger.value({0, 1}), 2, Tensor::scalar(10.0F)));
        const Edit& edit = debugger.scenario().edits.at(0);
        QVERIFY(!edit.value);
        QCOMPARE(edit.patches.at(0).bytes.size(), sizeof(float));
        debugger.run();
        QCOMPARE(numberAt(debugger.value({0, 3}), 2), 4.0);
    }

    void findingsCheckTheRunThatHappened()
    {
        const ModelPtr model = twoSignatureModel().build();
        const auto afterStoring = [&](float value) {
            return checkValues(LoadedScenario(
                {.model = model,
                 .invocations = {{0, {{0, InputSource::of(floats({1, value}))}}}, {1, {{0, {.kind = Kind::Zeros}}}}}}));
        };
        QVERIFY(
            std::ranges::all_of(afterStoring(2), [](const Finding& each) { return each.severity == Severity::Note; }));
        const Findings findings = afterStoring(-2);
        const Finding* nan = findingOfKind(findings, FindingKind::NonFinite);
        QVERIFY(nan);
        QCOMPARE(nan->nodeId(), (NodeId{1, 2}));
        QCOMPARE(nan->invocation, 1);
    }

    void analysesUseTheLoadedPluginAndLeaveTheDebuggersValues()
    {
        const QString copy = folder_.filePath("libcopy.so");
        QVERIFY(QFile::copy(QString::fromStdString(testPlugin("faulty")), copy));
        Debugger debugger(loadedOn(customNode("Faulty").build(), {floats({1, 2})},
                                   {.plugins = {{copy.toStdString()}}, .memoryBudget = 64}));
        QCOMPARE(debugger.run().reason, StopReason::Finished);
        QVERIFY(QFile::remove(copy));
        QVERIFY(checkValues(debugger.loaded()).empty());
        QCOMPARE(numberAt(debugger.snapshot()->computedValue({0, 1}), 1), 4.0);
    }

    void judgesStateByItsGrowth_data()
    {
        QTest::addColumn<float>("gain");
        QTest::addColumn<QString>("kinds");
        QTest::newRow("forgets") << 0.5F << "";
        QTest::newRow("forgets slowly") << 0.95F << "";
        QTest::newRow("never forgets") << 0.9999F << "drifting_state";
        QTest::newRow("amplifies") << 1.2F << "runaway_state";
    }

    void judgesStateByItsGrowth()
    {
        QFETCH(float, gain);
        QStringList found;
        for (const Finding& finding : checkValues(LoadedScenario(leakyScenario(gain, 200)))) {
            found << QString::fromStdString(toString(finding.kind));
            QCOMPARE(finding.node, 1);
        }
        QTEST(found.join(' '), "kinds");
    }

    void findsARunawayThatEndsBeforeTheSequence()
    {
        Scenario scenario = leakyScenario(1.2F, 200);
        scenario.resets = {70, 140};
        QVERIFY(findingOfKind(checkValues(LoadedScenario(scenario)), FindingKind::RunawayState));

        // FULLY_CONNECTED clamps to the largest float, where the state then stays.
        ModelBuilder m;
        const int x = m.input({"x", DataType::Float32, {1, 1}});
        const int state = m.input({"state_in", DataType::Float32, {1, 1}});
        m.op(Op::FullyConnected, {state, m.constant("gain", Tensor::of<float>({1, 1}, {100})), x},
             {m.output({"state_out", DataType::Float32, {1, 1}})});
        const InputSources inputs{{x, {.kind = Kind::Ones}}, {state, {.kind = Kind::Feed, .key = "state_out"}}};
        const Findings findings = checkValues(LoadedScenario({.model = m.build(), .invocations = {{0, inputs, 100}}}));
        QVERIFY(findingOfKind(findings, FindingKind::RunawayState));
    }

    void aClickInSilenceIsNoRunaway()
    {
        // The click reaches the second element, and with it its peak, one invocation later.
        ModelBuilder m;
        const int x = m.input({"x", DataType::Float32, {2}});
        const int state = m.input({"state_in", DataType::Float32, {1, 2}});
        m.op(Op::FullyConnected, {state, m.constant("mix", Tensor::of<float>({2, 2}, {0.5, 0, 3, 0.5})), x},
             {m.output({"state_out", DataType::Float32, {1, 2}})});
        const auto frames = [&](float level, int64_t count) {
            return Invocation{0,
                              {{x, InputSource::of(Tensor::of<float>({2}, {level, 0}))},
                               {state, {.kind = Kind::Feed, .key = "state_out"}}},
                              count};
        };
        const Scenario scenario{.model = m.build(), .invocations = {frames(1e-7F, 97), frames(1, 1), frames(1e-7F, 3)}};
        QVERIFY(!findingOfKind(checkValues(LoadedScenario(scenario)), FindingKind::RunawayState));
    }

    void aDelayedStateIsNoRunaway()
    {
        ModelBuilder m;
        const int x = m.input({"x", DataType::Float32, {1}});
        const int first = m.input({"first_in", DataType::Float32, {1}});
        const int second = m.input({"second_in", DataType::Float32, {1}});
        const int bias = m.constant("bias", Tensor::of<float>({1}, {1e-6F}));
        m.op(Op::Add, {x, bias}, {m.output({"first_out", DataType::Float32, {1}})});
        m.op(Op::Add, {first, bias}, {m.output({"second_out", DataType::Float32, {1}})});
        const InputSources inputs{{x, {.kind = Kind::Ones}},
                                  {first, {.kind = Kind::Feed, .key = "first_out"}},
                                  {second, {.kind = Kind::Feed, .key = "second_out"}}};
        QVERIFY(checkValues(LoadedScenario({.model = m.build(), .invocations = {{0, inputs, 100}}})).empty());
    }

    void findsStateThatItsInputClips()
    {
        ModelBuilder m;
        const auto spec = [](const char* name, float scale) { return TensorSpec{name, DataType::Int8, {4}, {scale}}; };
        const std::vector<int> operands{m.input(spec("x", 0.01F)), m.input(spec("state_in", 0.02F))};
        m.op(Op::Add, operands, {m.output(spec("state_out", 0.1F))});
        const InputSources inputs{{0, {.kind = Kind::Ones}}, {1, {.kind = Kind::Feed, .key = "state_out"}}};
        const Findings findings = checkValues(LoadedScenario({.model = m.build(), .invocations = {{0, inputs, 40}}}));
        const Finding* clipped = findingOfKind(findings, FindingKind::DriftingState);
        QVERIFY(clipped);
        QCOMPARE(clipped->invocation, 3);
    }

    void notesLeftoverState()
    {
        const Findings findings = checkValues(loadedOn(recurrentModel().build()));
        const Finding* note = findingOfKind(findings, FindingKind::LeftoverState);
        QVERIFY(note);
        QVERIFY(note->severity == Severity::Note);
        QVERIFY(checkValues(loadedOn(chainModel().build(), {floats({1, 2, 3})})).empty());
    }

    void comparisonFindsWhereTwoModelsPart()
    {
        const LoadedScenario scenario(leakyScenario(0.99F, 300));
        const Comparison same = compare({scenario, {leakyModel(0.99F).build()}});
        QVERIFY(!same.partsAt && !same.suspect);
        const Comparison parting = compare({scenario, {leakyModel(0.9999F).build()}});
        QCOMPARE(parting.snrByInvocation.size(), 300U);
        QVERIFY(parting.partsAt > 10 && parting.partsAt < 150);
        QVERIFY(parting.snrByInvocation[1] > parting.snrByInvocation[299] + 40);
    }

    void comparisonHasRowsInLoopBodies()
    {
        const Comparison comparison =
            compare({loadedOn(nestedLoopModel(2, 3).build()), {nestedLoopModel(2, 3).build()}});
        QVERIFY(std::ranges::count(comparison.rows, 4, &ComparisonRow::subgraph) > 0);
        QVERIFY(!comparison.suspect);
    }

    void workspaceKeepsTheWholeScenario()
    {
        const QString frames = folder_.filePath("frames.npy");
        writeNpy(frames.toStdString(), Tensor::zeros(DataType::Float32, {8, 2}));
        Workspace workspace{.scenario = leakyScenario(0.5, 3), .breakpoints = {{.invocation = 4}}, .position = {5, 2}};
        workspace.scenario.invocations[0].inputs[0] = {.kind = Kind::Stream, .path = frames.toStdString(), .hop = 2};
        workspace.scenario.resets = {2, 6};
        workspace.scenario.engine = {
            .referenceKernels = true, .threads = 2, .seed = 9, .kernelTimeoutSeconds = 1.5, .stepLimit = 77};
        workspace.scenario.edits = {{.tensor = kLeakyState, .write = Moment{3, 2}, .patches = {{4, "abcd"}}}};
        const ModelPtr model = workspace.scenario.model;
        const WorkspaceFile file(workspaceText(workspace, "hash", folder_.path().toStdString()),
                                 folder_.filePath("w.tensorstep").toStdString());
        QVERIFY(file.fitTo(model, "hash").workspace == workspace);
    }

    void readsVersion2()
    {
        const WorkspaceFile file =
            WorkspaceFile::read(sourcePath("tests/data/workspaces/version_2.tensorstep").toStdString());
        const ModelPtr model = openModel(file.model().path);
        const FittedWorkspace fitted = file.fitTo(model, modelHash(*model));
        QVERIFY(fitted.dropped.empty() && !fitted.modelChanged);
        const Workspace& workspace = fitted.workspace;
        QCOMPARE(LoadedScenario(workspace.scenario).invocationCount(), 149);
        QCOMPARE(workspace.scenario.resets, std::set<int64_t>{40});
        QCOMPARE(workspace.breakpoints.at(0).invocation, 20);
        QCOMPARE(workspace.position, (Moment{12, 3}));
    }
};

TENSORSTEP_TEST(ScenarioTest)
#include "scenario_test.moc"
