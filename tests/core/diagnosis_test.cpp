// Diagnosis, and the explanation of single values.

#include "core/analysis/diagnosis/diagnosis.h"
#include "core/analysis/explain/explain.h"
#include "core/analysis/targets/registrations.h"
#include "core/debug/debugger.h"
#include "core/io/npz.h"
#include "core/model/open_model.h"
#include "core/runtime/elements.h"
#include "tests/support/errors.h"
#include "tests/support/flex_options.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/sample_graphs.h"
#include "tests/support/sample_models.h"
#include "tests/support/scenarios.h"
#include "tests/support/suite.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QTemporaryDir>

#include <set>

using namespace tensorstep;
using test::ModelBuilder;

namespace {

constexpr DataType kFloat = DataType::Float32;
constexpr DataType kInt8 = DataType::Int8;
constexpr int64_t kWidth = 64;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

Tensor floats(const std::vector<float>& values)
{
    return Tensor::of({std::ssize(values)}, values);
}

/// One real value after another, from `low` to `high`.
InputSource ramp(double low, double high)
{
    InputSource source{InputSource::Kind::Text};
    for (int i = 0; i < kWidth; ++i) {
        source.text += fmt::format("{:.4f} ", low + (high - low) * i / (kWidth - 1));
    }
    return source;
}

Findings diagnose(Scenario scenario, Target target = Target::LiteRt)
{
    scenario.engine.referenceKernels = true;
    scenario.engine.flex = FlexMode::Native;
    const LoadedScenario loaded(scenario);
    const Model& model = *scenario.model;
    return rankFindings(model, {checkFile(model, supportTableOf(model, loaded.engine().resolver()), target),
                                checkWeights(model), checkValues(loaded)});
}

Findings diagnose(const ModelBuilder& builder, Tensor input = {})
{
    return diagnose(test::scenarioOn(builder.build(), {std::move(input)}));
}

Findings diagnoseOn(const ModelBuilder& builder, const InputSource& source)
{
    return diagnose(Scenario{builder.build(), {}, {{0, {{0, source}}}}});
}

/// "error non_finite #1; note incomplete_run #2"
QString outline(const Findings& findings)
{
    QStringList lines;
    for (const Finding& finding : findings) {
        lines << QString::fromStdString(fmt::format("{} {}{}", toString(finding.severity), toString(finding.kind),
                                                    finding.node ? fmt::format(" #{}", *finding.node) : ""));
    }
    return lines.join("; ");
}

int apply(ModelBuilder& m, Op op, const std::vector<int>& inputs, const std::string& options = {})
{
    const int result = m.tensor({toString(op), kFloat, {3}});
    m.op(op, inputs, {result}, options);
    return result;
}

/// Two quantized layers that each pass on their input. With a `middleScale` of 0.01, all scales fit.
ModelBuilder twoLayers(float middleScale, float secondBiasScale, const std::string& options = "keep_num_dims: false")
{
    Tensor identity = Tensor::zeros(kInt8, {kWidth, kWidth});
    for (int64_t i = 0; i < kWidth; ++i) {
        setInteger(identity, i * kWidth + i, 100);
    }
    const Tensor zeros = Tensor::zeros(DataType::Int32, {kWidth});
    ModelBuilder m;
    const int x = m.input({"x", kInt8, {1, kWidth}, {0.01F}});
    const int weights = m.constant({"weights", kInt8, identity.shape(), {0.01F}}, identity.bytes());
    const int middle = m.tensor({"middle", kInt8, {1, kWidth}, {middleScale}, {options.ends_with("RELU") ? -128 : 0}});
    m.op(Op::FullyConnected, {x, weights, m.constant({"first", zeros.type(), {kWidth}, {1e-4F}}, zeros.bytes())},
         {middle}, options);
    m.op(Op::FullyConnected,
         {middle, weights, m.constant({"second", zeros.type(), {kWidth}, {secondBiasScale}}, zeros.bytes())},
         {m.output({"y", kInt8, {1, kWidth}, {std::min(middleScale, 0.01F)}})});
    return m;
}

Derivation explainIn(Debugger& debugger, TensorId id, int64_t element)
{
    return explainValue(debugger.model(), debugger.execution(), [&](TensorId other) { return debugger.value(other); },
                        {id, element});
}

Derivation::Agreement worstAllowed(Op op, const Derivation& found, bool reference)
{
    using Agreement = Derivation::Agreement;
    // POW multiplies when its one exponent is a whole number.
    return isFloat(found.recomputed.type()) && (!reference || op == Op::Pow) ? Agreement::Rounding : Agreement::Exact;
}

/// Calls `visit` with each generated kernel case, run to its end.
void forEachKernelCase(bool reference, Numerics numerics, const std::function<void(const QString&, Debugger&)>& visit)
{
    for (const QFileInfo& file : QDir(test::sourcePath("tests/data/kernels")).entryInfoList({"*.npz"})) {
        const std::vector<NamedTensor> arrays = readNpz(file.filePath().toStdString());
        const auto bytesAt = [&](const QJsonValue& range) {
            return arrays.at(1).value.bytes().subspan(range[0].toInteger(), range[1].toInteger());
        };
        const std::string index(asText(arrays.at(0).value.bytes()));
        for (const QJsonValue entry : QJsonDocument::fromJson(QByteArray::fromStdString(index)).array()) {
            std::vector<Tensor> inputs;
            for (const QJsonValue input : entry["inputs"].toArray()) {
                Shape shape;
                std::ranges::transform(input["shape"].toArray(), std::back_inserter(shape),
                                       [](const QJsonValue& extent) { return extent.toInteger(); });
                inputs.push_back(Tensor::copyOf(DataType(input["type"].toInt()), shape, bytesAt(input["bytes"])));
            }
            const ByteSpan bytes = bytesAt(entry["model"]);
            Debugger debugger(
                test::loadedOn(openModelFromMemory({bytes.begin(), bytes.end()}, "case"), inputs,
                               {.referenceKernels = reference, .numerics = numerics, .flex = FlexMode::None}));
            debugger.run();
            visit(file.baseName() + "/" + entry["name"].toString(), debugger);
        }
    }
}

} // namespace

class DiagnosisTest : public QObject {
    Q_OBJECT

private slots:
    void healthyModelsGetAtMostANote()
    {
        QCOMPARE(outline(diagnose(test::chainModel(), floats({1, 2, 3}))), "");
        QCOMPARE(outline(diagnose(test::nestedLoopModel(2, 2, true))), "note leftover_state");
        QCOMPARE(outline(diagnose(test::recurrentModel())), "note leftover_state");
        QCOMPARE(outline(diagnoseOn(twoLayers(0.01F, 1e-4F), ramp(-1, 1))), "");
    }

    void theFirstNanIsReportedOnceEvenWhenHidden()
    {
        ModelBuilder m;
        const int root = apply(m, Op::Sqrt, {m.input({"x", kFloat, {3}})});
        m.markOutput(apply(m, Op::Relu6, {apply(m, Op::Neg, {root})}));
        const Findings findings = diagnose(m, floats({4, 1, -1}));
        QCOMPARE(outline(findings), "error non_finite #0");
        QCOMPARE(findings[0].tensor, root);
        QCOMPARE(findings[0].element, 2);
        VERIFY_CONTAINS(findings[0].message, "node 2 (RELU6) hides it");
        QCOMPARE(outline(diagnose(m, floats({4, std::nanf(""), 1}))), "error non_finite");
        VERIFY_CONTAINS(
            diagnose(test::scenarioOn(test::nestedLoopModel(1000, 1).build(), {}, {.stepLimit = 50}))[0].message,
            "random");
    }

    void anEndlessLoopIsGivenUp()
    {
        const Scenario run = test::scenarioOn(test::nestedLoopModel(1000, 1).build(),
                                              {floats(std::vector(kWidth, 1.0F))}, {.stepLimit = 50});
        QCOMPARE(outline(diagnose(run)).section(" #", 0, 0), "warning endless_loop");
    }

    void nonFiniteWeightsAreTheCauseButMasksAreNot()
    {
        ModelBuilder broken;
        const int weights = broken.constant("w", floats({1, std::nanf(""), 1}));
        broken.markOutput(
            apply(broken, Op::Neg, {apply(broken, Op::Mul, {broken.input({"x", kFloat, {3}}), weights})}));
        const Findings findings = diagnose(broken);
        QCOMPARE(outline(findings), "error non_finite_weights #0");
        QCOMPARE(findings[0].element, 1);
        CancelFlag cancel;
        cancel.request();
        QVERIFY_THROWS_EXCEPTION(Cancelled, checkWeights(*broken.build(), cancel));

        ModelBuilder masked;
        const int mask = masked.constant("mask", floats({9, -kInfinity, 9}));
        const int scores = apply(masked, Op::Minimum, {masked.input({"x", kFloat, {3}}), mask});
        masked.markOutput(apply(masked, Op::Softmax, {scores}, "beta: 1.0"));
        QCOMPARE(outline(diagnose(masked)), "note non_finite_weights #0");
    }

    void largeWeightsAreSearchedInPartAndSaySo()
    {
        constexpr int64_t kCount = int64_t{1} << 28;
        // Pages that are never written take no memory.
        const std::unique_ptr<float, void (*)(void*)> values(static_cast<float*>(std::calloc(kCount, sizeof(float))),
                                                             std::free);
        test::GraphSketch sketch;
        const int weights = sketch.addConstant();
        TensorInfo& info = sketch.subgraph().tensors[weights];
        info.shape = {kCount};
        info.data = {reinterpret_cast<const uint8_t*>(values.get()), kCount * sizeof(float)};
        const ModelPtr model = sketch.finish({sketch.addNode(Op::Neg, {weights})});

        values.get()[kCount - 1] = NAN;
        const Findings partial = checkWeights(*model);
        QCOMPARE(partial.size(), 1);
        VERIFY_CONTAINS(partial[0].message, "only the first 50 % of each constant");
        values.get()[7] = NAN;
        VERIFY_CONTAINS(checkWeights(*model).at(1).message, "holds 2 NaNs, first at element 7");
    }

    void aFailureNamesWhoMadeTheOperand()
    {
        ModelBuilder m;
        const int ids = m.input({"ids", DataType::Int32, {3}});
        const int negated = m.tensor({"negated", DataType::Int32, {3}});
        m.op(Op::Neg, {ids}, {negated});
        m.markOutput(apply(m, Op::Gather, {m.constant("table", floats({1, 2})), negated}));
        const Findings findings = diagnose(m, Tensor::of<int32_t>({3}, {0, -1, -7}));
        QCOMPARE(outline(findings), "error kernel_failure #1");
        QCOMPARE(findings[0].element, 2);
        VERIFY_CONTAINS(findings[0].message, "comes from node 0 (NEG)");
    }

    void aBakedReshapeIsForeseenAndThenConfirmed()
    {
        ModelBuilder m;
        const int x = m.input({.name = "x", .shape = {1, 3}, .fields = "shape_signature: [1, -1]"});
        m.markOutput(apply(m, Op::Reshape, {x, m.constant("target", Tensor::of<int32_t>({1}, {3}))}));
        QCOMPARE(outline(diagnose(m)), "warning baked_reshape #0");
        const Findings findings = diagnose(m, Tensor::zeros(kFloat, {1, 4}));
        QCOMPARE(outline(findings), "error baked_reshape #0");
        VERIFY_CONTAINS(findings[0].message, "resized from [1, 3] to [1, 4]");
    }

    void wrongScalesAreBlamedOnTheirNode()
    {
        QCOMPARE(outline(diagnoseOn(twoLayers(0.001F, 1e-5F), ramp(-1, 1))), "error saturation #0");
        QCOMPARE(outline(diagnose(twoLayers(0.001F, 1e-5F))), "warning saturation #0");
        QCOMPARE(outline(diagnoseOn(twoLayers(0.2F, 2e-3F), ramp(-1, 1))), "warning few_levels #0");
        QCOMPARE(outline(diagnoseOn(twoLayers(0.01F, 3e-4F), ramp(-1, 1))),
                 "error target_refusal #1; warning bias_scale #1");
        QCOMPARE(outline(diagnoseOn(twoLayers(0.005F, 1e-4F), ramp(-1, 1))), "error saturation #0");
        const Findings both = diagnoseOn(twoLayers(0.2F, 1e-4F), ramp(-1, 1));
        QCOMPARE(outline(both), "error few_levels #0; error target_refusal #1");
        VERIFY_CONTAINS(both[0].message, "bias of node 1");
        QCOMPARE(outline(diagnoseOn(twoLayers(0.01F, 1e-4F, "fused_activation_function: RELU"), ramp(-1, 1))), "");
    }

    void inputsThatDoNotFitTheirRangeAreTheCause()
    {
        QCOMPARE(outline(diagnoseOn(twoLayers(0.01F, 1e-4F), ramp(0, 255))), "error clipped_input");
        QCOMPARE(outline(diagnoseOn(twoLayers(0.01F, 1e-4F), ramp(0, 0.04))), "warning few_levels");
    }

    void boxesAndScoresShareOneScale()
    {
        ModelBuilder m;
        const int scores = m.input({"scores", DataType::UInt8, {kWidth}, {1.0F / 256}});
        const int boxes = m.input({"boxes", DataType::UInt8, {kWidth}, {2.5F}});
        m.op(Op::Concatenation, {boxes, scores}, {m.output({"all", DataType::UInt8, {2 * kWidth}, {2.5F}})}, "axis: 0");
        const Findings findings = diagnose(Scenario{m.build(), {}, {{0, {{0, ramp(0, 0.9)}, {1, ramp(0, 600)}}}}});
        QCOMPARE(outline(findings), "error few_levels #0");
        QVERIFY(findings[0].cause == Cause::SharedScale);
        QCOMPARE(findings[0].tensor, scores);
    }

    void registrationsAreAggregatedAndEditsGetPastThem()
    {
        QCOMPARE(outline(diagnose(test::chainWithNullModel())), "error null_registration #1; note incomplete_run #1");
        const Scenario supplied{.model = test::chainWithNullModel().build(),
                                .edits = {{{0, 3}, floats({1, std::nanf(""), 1})}}};
        QCOMPARE(outline(diagnose(supplied)), "error non_finite #1; error null_registration #1");

        ModelBuilder m;
        int value = m.input({"x", kFloat, {3}});
        for (int i = 0; i < 3; ++i) {
            const int next = m.tensor({"erf", kFloat, {3}});
            test::addFlexOp(m, "Erf", {std::exchange(value, next)}, {next}, {{"T", kFloat}});
        }
        test::addFlexOp(m, "Cast", {value}, {m.output({"y", kFloat, {3}})}, {});
        const Findings findings = diagnose(m);
        QCOMPARE(outline(findings), "error damaged_node_def #3; warning flex #0");
        QCOMPARE(findings[1].alsoAt, (std::vector<NodeId>{{0, 1}, {0, 2}}));
    }

    void hybridOperatorsDoNotRunOnMicro()
    {
        ModelBuilder m;
        const int weights = m.constant({"w", kInt8, {1, 3}, {0.5F}}, Tensor::of<int8_t>({3}, {1, 2, 3}).bytes());
        m.op(Op::FullyConnected, {m.input({"x", kFloat, {1, 3}}), weights}, {m.output({"y", kFloat, {1, 1}})});
        QCOMPARE(outline(diagnose(m)), "");
        const Findings findings = diagnose(Scenario{m.build()}, Target::Micro);
        QCOMPARE(outline(findings), "error target_refusal #0");
        VERIFY_CONTAINS(findings[0].message, "hybrid");
    }

    void damagedFilesAreExplained()
    {
        for (const bool cyclic : {false, true}) {
            ModelBuilder m;
            const int x = m.input({"x", kFloat, {3}});
            const int late = m.tensor({"late", kFloat, {3}});
            const int early = apply(m, Op::Neg, {late});
            m.op(Op::Neg, {cyclic ? early : x}, {late});
            m.markOutput(early);
            const Findings findings = diagnose(m);
            QCOMPARE(outline(findings), "error node_order #0");
            VERIFY_CONTAINS(findings[0].title, cyclic ? "Cycle" : "out of order");
        }
        ModelBuilder m;
        const int unwritten = m.tensor({"nothing", kFloat, {3}});
        m.op(Op::Quantize, {unwritten}, {m.output({"y", kInt8, {3}, {1.0F}, {300}, 5})});
        QCOMPARE(outline(diagnose(m)),
                 "error unwritten_tensor #0; error invalid_quantization #0; error target_refusal; warning file_oddity");
    }

    void everyExplainedValueEqualsTheKernels_data()
    {
        QTest::addColumn<bool>("reference");
        QTest::addColumn<Numerics>("numerics");
        QTest::newRow("tuned") << false << Numerics::Reference;
        for (const Numerics numerics : kAllNumerics) {
            QTest::newRow(toString(numerics).c_str()) << true << numerics;
        }
    }

    void everyExplainedValueEqualsTheKernels()
    {
        constexpr int64_t kElementsPerTensor = 24;
        QFETCH(bool, reference);
        QFETCH(Numerics, numerics);
        std::set<Op> explained;
        std::set<QString> problems;
        int64_t count = 0;
        forEachKernelCase(reference, numerics, [&](const QString& name, Debugger& debugger) {
            if (const Stop stop = debugger.snapshot()->stop; stop.reason != StopReason::Finished) {
                problems.insert(name + ": " + QString::fromStdString(stop.message));
                return;
            }
            for (const int tensor : debugger.model().subgraphs[0].outputs) {
                const int64_t size = debugger.value({0, tensor}).count();
                for (int64_t i = 0; i < std::min(size, kElementsPerTensor); ++i) {
                    const Derivation found =
                        explainIn(debugger, {0, tensor}, i * size / std::min(size, kElementsPerTensor));
                    if (found.status != Derivation::Status::Explained || !found.node) {
                        if (found.summary.starts_with("This use") && !found.summary.ends_with("shuffled.") &&
                            !found.summary.ends_with("dense ones.")) {
                            problems.insert(name + ": " + QString::fromStdString(found.summary));
                        }
                        continue;
                    }
                    ++count;
                    explained.insert(debugger.model().codeOf(*found.node).op);
                    if (found.agreement > worstAllowed(debugger.model().codeOf(*found.node).op, found, reference) ||
                        found.steps.back().value != elementText(found.recomputed, 0)) {
                        problems.insert(name + ": " +
                                        QString::fromStdString(found.steps.back().value + " " + found.verdict()));
                        break;
                    }
                }
            }
        });
        qInfo() << count << "values of" << explained.size() << "operators";
        QVERIFY2(problems.empty(), qPrintable(QStringList(problems.begin(), problems.end()).join('\n')));
        for (const Op op : {Op::Conv2d, Op::DepthwiseConv2d, Op::TransposeConv, Op::Conv3d, Op::FullyConnected,
                            Op::BatchMatmul, Op::AveragePool2d, Op::MaxPool2d, Op::Mean, Op::Softmax, Op::Add, Op::Mul,
                            Op::Logistic, Op::Quantize, Op::Gather, Op::Pad, Op::Concatenation, Op::StridedSlice}) {
            QVERIFY2(explained.contains(op), toString(op).c_str());
        }
    }

    void anExplanationListsOperandsAndSteps()
    {
        const ModelPtr model = twoLayers(0.005F, 5e-5F).build();
        Debugger debugger(LoadedScenario(Scenario{model, {}, {{0, {{0, ramp(-1, 1)}}}}}));
        debugger.begin();
        QVERIFY(explainIn(debugger, {0, 2}, 0).status == Derivation::Status::NotComputed);
        debugger.run();
        const Derivation found = explainIn(debugger, {0, 2}, kWidth - 1);
        QCOMPARE(found.termCount, kWidth);
        QCOMPARE(found.terms[0].formula, "100 × 100");
        QCOMPARE(found.terms[0].operands[0].element, kWidth - 1);
        QCOMPARE(found.terms[0].operands[1].coordinates, "[63, 63]");
        std::string steps;
        for (const ArithmeticStep& step : found.steps) {
            steps += step.name + (step.name == "Multiplier" ? "" : " " + step.value) + "; ";
        }
        QCOMPARE(steps,
                 "Accumulator 10000; Bias 10000; Multiplier; Shift -5; Rescaled 200; Zero point 200; Clamp 127; ");
        QVERIFY(explainIn(debugger, {0, 1}, 0).status == Derivation::Status::Source);
        VERIFY_CONTAINS(test::errorOf([&] { explainIn(debugger, {0, 2}, kWidth); }), "has no element 64");
        debugger.edit({{0, 2}, Tensor::zeros(kInt8, {1, kWidth})});
        VERIFY_CONTAINS(explainIn(debugger, {0, 2}, 0).summary, "edited");
    }

    void theCommandsReportAndExit()
    {
        const QTemporaryDir folder;
        const QString chain = test::chainModel().save(folder.filePath("chain.tflite"));
        QCOMPARE(test::runProgram({"diagnose", chain, "--input-text", "x=1 2 3"}).exitCode, 0);
        const test::ProgramResult bad = test::runProgram({"diagnose", chain, "--input-text", "x=1 -9 3", "--json"});
        QCOMPARE(bad.exitCode, 4);
        QCOMPARE(bad.json().value("findings")[0]["node"].toInt(), 1);

        const QJsonObject root =
            test::runProgram({"explain", chain, "root", "1", "--input-text", "x=1 7 3", "--json"}).json();
        QCOMPARE(root["steps"][0]["formula"].toString(), "sqrt(9)");
        QCOMPARE(root["recomputed"].toDouble(), 3.0);
        QCOMPARE(test::runProgram({"explain", chain, "root", "3"}).exitCode, 2);
        const QString null = test::chainWithNullModel().save(folder.filePath("null.tflite"));
        QCOMPARE(test::runProgram({"explain", null, "y", "0"}).exitCode, 3);
        const QString rnn = test::recurrentModel().save(folder.filePath("rnn.tflite"));
        VERIFY_CONTAINS(test::runProgram({"explain", rnn, "hidden", "0,1"}).output, "RNN is not covered");
    }
};

TENSORSTEP_TEST(DiagnosisTest)
#include "diagnosis_test.moc"
