#include "core/model/flat/table.h"
#include "core/model/metadata.h"
#include "core/model/model_source.h"
#include "core/model/names.h"
#include "core/model/open_model.h"
#include "core/rewrite/change.h"
#include "core/rewrite/cut.h"
#include "core/rewrite/requantize.h"
#include "core/rewrite/writer.h"
#include "core/runtime/constants.h"
#include "core/runtime/elements.h"
#include "core/runtime/real_values.h"
#include "core/scenario/engine.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/sample_models.h"
#include "tests/support/suite.h"
#include "tests/support/tensors.h"

#include <QTemporaryDir>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

/// 0 CONV_2D, 1 DEPTHWISE_CONV_2D, 2 CONV_2D, 3 ADD, 4 MAX_POOL_2D, 5 and 6 CONV_2D, 7 MEAN, 8 FULLY_CONNECTED and
/// 9 SOFTMAX. Node n writes tensor 14 + n.
ModelPtr shapesModel()
{
    return openModel(sourcePath("resources/samples/shapes_int8.tflite").toStdString());
}

Tensor stripes(const Shape& shape = {1, 32, 32, 3})
{
    Tensor picture = Tensor::zeros(DataType::Int8, shape);
    for (int64_t i = 0; i < picture.count(); ++i) {
        setInteger(picture, i, i / 21 % 2 == 0 ? 90 : -70);
    }
    return picture;
}

std::vector<Tensor> outputsOf(const ModelPtr& model, const std::vector<Tensor>& inputs,
                              const EngineOptions& engine = {})
{
    return Engine(engine).interpreterFor(model)->invoke(inputs);
}

ModelPtr changed(const ModelPtr& model, const std::vector<ModelChange>& changes)
{
    Draft draft(model);
    applyChanges(draft, changes);
    return buildModel(draft);
}

QString refusalOf(const ModelPtr& model, const ModelChange& change)
{
    return errorOf([&] { changed(model, {change}); });
}

change::InFloat inFloat(std::initializer_list<int> nodes)
{
    change::InFloat result;
    for (const int node : nodes) {
        result.nodes.insert({0, node});
    }
    return result;
}

/// The first letter of each operator's name.
QString initialsOf(const Model& model)
{
    QString initials;
    for (NodeId id; model.contains(id); ++id.node) {
        initials += model.codeOf(id).op == Op::Dequantize ? 'd'
                    : model.codeOf(id).op == Op::Quantize ? 'q'
                                                          : model.codeOf(id).name()[0];
    }
    return initials;
}

double largestDifference(const Tensor& a, const Tensor& b)
{
    double largest = a.shape() == b.shape() ? 0 : HUGE_VAL;
    for (int64_t i = 0; i < std::min(a.count(), b.count()); ++i) {
        largest = std::max(largest, std::abs(numberAt(a, i) - numberAt(b, i)));
    }
    return largest;
}

std::vector<uint8_t> bytesOf(const Draft& draft, int64_t largestFlatBuffer = kLargestFlatBuffer)
{
    std::vector<uint8_t> bytes;
    writeDraft(
        draft, [&](ByteSpan piece) { bytes.insert(bytes.end(), piece.begin(), piece.end()); }, largestFlatBuffer);
    return bytes;
}

/// float x → QUANTIZE → two FULLY_CONNECTED that share a bias, and have their own weights → DEQUANTIZE.
/// Tensors: x 0, its int8 form 1, the bias 2, weights 3 and 4, results 5 and 6, y 7.
ModelPtr sharedBiasModel()
{
    ModelBuilder m;
    const int x = m.input({"x", DataType::Float32, {1, 2}});
    const int q = m.tensor({"q", DataType::Int8, {1, 2}, {0.1F}});
    const int bias = m.constant({"bias", DataType::Int32, {2}, {0.01F}}, Tensor::of<int32_t>({2}, {100, -200}).bytes());
    const int w = m.constant({"w", DataType::Int8, {2, 2}, {0.1F}}, Tensor::of<int8_t>({4}, {10, 0, 0, 1}).bytes());
    const int v = m.constant({"v", DataType::Int8, {2, 2}, {0.1F}}, Tensor::of<int8_t>({4}, {10, 0, 0, 10}).bytes());
    const int a = m.tensor({"a", DataType::Int8, {1, 2}, {0.1F}});
    const int b = m.tensor({"b", DataType::Int8, {1, 2}, {0.1F}});
    m.op(Op::Quantize, {x}, {q});
    m.op(Op::FullyConnected, {q, w, bias}, {a}, "keep_num_dims: false", 4);
    m.op(Op::FullyConnected, {a, v, bias}, {b}, "keep_num_dims: false", 4);
    m.op(Op::Dequantize, {b}, {m.output({"y", DataType::Float32, {1, 2}})}, {}, 2);
    return m.build();
}

} // namespace

class RewriteTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;

    std::string path(const QString& name) const { return folder_.filePath(name).toStdString(); }

private slots:
    void keepsSignaturesMetadataAndLabels()
    {
        const ModelPtr source = shapesModel();
        QVERIFY(saveDraft(Draft(source), path("copy.tflite")).empty());
        const ModelPtr copy = openModel(path("copy.tflite"));
        QVERIFY(copy->warnings.empty());
        QCOMPARE(copy->signatures.at(0).key, "serving_default");
        QCOMPARE(copy->signatures[0].outputs.at(0).tensor, 23);
        QCOMPARE(copy->metadata->name, source->metadata->name);
        const std::string labels = appendedFiles(*source).at(0).name;
        QCOMPARE(readAppendedFile(*copy, labels), readAppendedFile(*source, labels));
        for (const Buffer& buffer : copy->buffers) {
            QVERIFY(buffer.data.empty() || buffer.fileOffset % 16 == 0);
        }
        QVERIFY(outputsOf(copy, {stripes()}) == outputsOf(source, {stripes()}));
        VERIFY_CONTAINS(errorOf([&] { saveDraft(Draft(copy), path("copy.tflite")); }), "copy.tflite");
    }

    void keepsWhatTheModelDoesNotHold()
    {
        ModelBuilder m;
        const int x =
            m.input({.name = "x", .shape = {1}, .fields = "quantization: {min: [-1], max: [6]}, has_rank: true"});
        m.rawOp({Op::Custom, "Mine", 3}, {x, -1}, {m.output({"y"})},
                "custom_options: [1, 2, 3], debug_metadata_index: 7");
        const ModelPtr copy = buildModel(Draft(m.build()));
        const flat::Table graph = flat::Table::root(copy->bytes, flat::modelType()).vector("subgraphs").table(0);
        QCOMPARE(graph.vector("tensors").table(0).table("quantization").vector("max").real(0), 6);
        QCOMPARE(graph.vector("tensors").table(0).integer("has_rank"), 1);
        QCOMPARE(graph.vector("operators").table(0).integer("debug_metadata_index"), 7);
        QCOMPARE(asText(copy->at(NodeId()).customOptions), "\1\2\3");
        QCOMPARE(copy->at(NodeId()).inputs, (std::vector{0, -1}));
        QCOMPARE(copy->codeOf({}).version, 3);
    }

    void storesWeightsByOffsetPastTheLimit()
    {
        const ModelPtr source = shapesModel();
        const ModelPtr large = openModelFromMemory(bytesOf(Draft(source), 1000), "large");
        const flat::Vector buffers = flat::Table::root(large->bytes, flat::modelType()).vector("buffers");
        const TensorInfo& weights = large->at(TensorId{0, 5});
        QCOMPARE(buffers.table(weights.buffer).integer("offset"), weights.fileOffset);
        QVERIFY(metadataBytes(*large, "buffer_location") && large->metadata && !appendedFiles(*large).empty());
        QVERIFY(outputsOf(large, {stripes()}) == outputsOf(source, {stripes()}));
        // TFLite Micro reads no offsets, so what fits goes back inside.
        QVERIFY(!metadataBytes(*buildModel(Draft(large)), "buffer_location"));
    }

    void writesACArray()
    {
        const ModelPtr source = shapesModel();
        saveDraft(Draft(source), path("2 shapes*.cc"));
        const ModelPtr array = openModel(path("2 shapes*.cc"));
        QCOMPARE(array->member, "g_2_shapes_");
        QVERIFY(std::ranges::equal(array->bytes, bytesOf(Draft(source))));
    }

    void namesWhatItCannotCarryOver()
    {
        ModelBuilder m = chainModel();
        m.metadata("OfflineMemoryAllocation", Tensor::of<int32_t>({8}, {1, 1, 5, 0, -1, 16, 0, 16}).bytes());
        Draft draft(m.build());
        applyChange(draft, change::Values{{0, 1}, floats({3, 2, 1})});
        QVERIFY(saveDraft(draft, path("plan.tflite")).empty());
        QVERIFY(metadataBytes(*buildModel(draft), "OfflineMemoryAllocation"));
        applyChange(draft, change::Outputs{0, {2}});
        VERIFY_CONTAINS(saveDraft(draft, path("plan.tflite")).at(0), "'OfflineMemoryAllocation' is left out");
        QVERIFY(!metadataBytes(*buildModel(draft), "OfflineMemoryAllocation"));

        // Another tag makes the options a table that the schema does not know.
        ModelBuilder newer;
        newer.op(Op::Add, {newer.input({"x"}), 0}, {newer.output({"y"})}, "fused_activation_function: RELU");
        std::vector<uint8_t> bytes = newer.bytes();
        const flat::Table op =
            flat::Table::root(bytes, flat::modelType()).vector("subgraphs").table(0).vector("operators").table(0);
        bytes[op.positionOf(op.type().field("builtin_options_type").slot)] = 250;
        VERIFY_CONTAINS(saveDraft(Draft(openModelFromMemory(bytes, "newer")), path("newer.tflite")).at(0),
                        "newer format are left out: field 0 of builtin_options");
    }

    void takesSurgeryAndRaisesVersions()
    {
        Draft draft(sharedBiasModel());
        const TensorId doubled = draft.addCopyOf({0, 5}, "/doubled");
        const TensorId two =
            draft.addConstant(0, {.name = "two", .quantization = {{1}, {0}}}, Tensor::scalar<int8_t>(2));
        draft.node({0, 2}).inputs[0] = doubled.tensor;
        draft.insertNode({0, 2}, Op::Mul, {5, two.tensor}, {doubled.tensor},
                         {{"fused_activation_function", int64_t{1}}});
        const ModelPtr model = buildModel(draft);
        QCOMPARE(model->codeOf({0, 2}).version, 2);
        QVERIFY(originalOf(model) == draft.source());
        // a = [2, -1.9], doubled and rectified, plus [1, -2].
        QVERIFY(largestDifference(outputsOf(model, {Tensor::of<float>({1, 2}, {1, 1})})[0],
                                  Tensor::of<float>({1, 2}, {5, -2})) < 1e-5);
    }

    void quantizesRealValuesAndDropsTheOldBytes()
    {
        Draft draft(sharedBiasModel());
        VERIFY_CONTAINS(applyChange(draft, change::Values{{0, 3}, floats({1, 0.26F, 0, 99})}),
                        "tensor 3 'w' has 2 new values; 1 value did not fit");
        const ModelPtr model = buildModel(draft);
        QCOMPARE(integersOf(constantValue(*model, {0, 3})), (std::vector<int64_t>{10, 3, 0, 127}));
        QVERIFY(model->buffers[draft.source()->at(TensorId{0, 3}).buffer].data.empty());
        VERIFY_CONTAINS(refusalOf(model, change::Values{{0, 5}, floats({1, 2})}), "'a' is not a constant");
        VERIFY_CONTAINS(refusalOf(model, change::Values{{0, 3}, floats({1, 2})}), "has the shape [2, 2]");
    }

    void requantizesByChannelWithItsOwnBias()
    {
        const ModelPtr source = sharedBiasModel();
        const ModelPtr model = changed(source, {change::Scales{{0, 3}, {0.01F, 0.001F}, {0, 0}}});
        QCOMPARE(integersOf(constantValue(*model, {0, 3})), (std::vector<int64_t>{100, 0, 0, 100}));
        QCOMPARE(integersOf(constantValue(*model, {0, model->at(NodeId{0, 1}).inputs[2]})),
                 (std::vector<int64_t>{1000, -20000}));
        QCOMPARE(integersOf(constantValue(*model, {0, model->at(NodeId{0, 2}).inputs[2]})),
                 (std::vector<int64_t>{100, -200}));
        const std::vector<Tensor> x{Tensor::of<float>({1, 2}, {1, 5})};
        QVERIFY(outputsOf(model, x) == outputsOf(source, x));
    }

    void movesASharedScaleAsAWhole()
    {
        const ModelPtr source = shapesModel();
        Draft draft(source);
        QCOMPARE(
            applyChange(draft, change::Scales{{0, 17}, {0.08F}, {-120}}),
            "tensor 17 'block/add' has the scale 0.08 and the zero point -120, shared with tensor 18; 1 bias follows");
        const ModelPtr model = buildModel(draft);
        QCOMPARE(model->at(TensorId{0, 18}).quantization.zeroPoint(), -120);
        QCOMPARE(model->at(TensorId{0, 6}).quantization.scales[1],
                 0.08F * model->at(TensorId{0, 7}).quantization.scales[1]);
        QVERIFY(largestDifference(realValuesOf(draft, {0, 6}), realValuesOf(Draft(source), {0, 6})) < 3e-4);
        QVERIFY(largestDifference(outputsOf(model, {stripes()})[0], outputsOf(source, {stripes()})[0]) <= 8);
    }

    void refusesScalesThatWouldBreakTheModel()
    {
        const ModelPtr model = shapesModel();
        VERIFY_CONTAINS(refusalOf(model, change::Scales{{0, 23}, {0.1F}, {-128}}), "would break node 9 (SOFTMAX)");
        VERIFY_CONTAINS(refusalOf(model, change::Scales{{0, 2}, {0.1F}, {0}}), "is the bias of node 8");
        VERIFY_CONTAINS(refusalOf(model, change::Scales{{0, 3}, {0.1F}, {5}}), "zero point must be 0");
        VERIFY_CONTAINS(refusalOf(model, change::Scales{{0, 14}, {0}, {0}}), "must be a positive");
        VERIFY_CONTAINS(refusalOf(model, change::Scales{{0, 14}, {1}, {128}}), "outside the range of int8");
        VERIFY_CONTAINS(refusalOf(model, change::Scales{{0, 1}, {1}, {0}}), "is not quantized");
    }

    void computesInFloatAsRealNumericsDo()
    {
        const ModelPtr source = shapesModel();
        const ModelPtr model = changed(source, {inFloat({1, 2, 3, 8})});
        QCOMPARE(initialsOf(*model), "CdDCAqMCCMdFqS");
        QVERIFY(model->at(TensorId{0, 15}).type == DataType::Float32);
        QCOMPARE(model->at(TensorId{0, 15}).name, "block/depthwise");
        QCOMPARE(model->subgraphs[0].outputs, source->subgraphs[0].outputs);
        EngineOptions experiment;
        for (const NodeId id : inFloat({1, 2, 3, 8}).nodes) {
            experiment.nodeNumerics[id] = Numerics::Real;
        }
        QVERIFY(outputsOf(model, {stripes()}) == outputsOf(source, {stripes()}, experiment));

        const ModelPtr stepwise = changed(source, {inFloat({2}), inFloat({8, 3}), inFloat({1})});
        QCOMPARE(initialsOf(*stepwise), initialsOf(*model));
        QCOMPARE(stepwise->subgraphs[0].tensors.size(), model->subgraphs[0].tensors.size());
        QVERIFY(outputsOf(stepwise, {stripes()}) == outputsOf(model, {stripes()}));
        VERIFY_CONTAINS(refusalOf(chainModel().build(), inFloat({0})), "nothing is computed with quantized values");
    }

    void leavesNoConversionBesideFloatPorts()
    {
        const ModelPtr source = sharedBiasModel();
        QCOMPARE(initialsOf(*changed(source, {inFloat({1})})), "FqFd");
        QCOMPARE(initialsOf(*changed(source, {inFloat({2})})), "qFdF");
        const ModelPtr model = changed(source, {inFloat({0, 1, 2, 3})});
        QCOMPARE(initialsOf(*model), "FF");
        QVERIFY(largestDifference(outputsOf(model, {Tensor::of<float>({1, 2}, {0.01F, 500})})[0],
                                  Tensor::of<float>({1, 2}, {2.01F, 46})) < 1e-4);
    }

    void restoresAnActivationThatTheRangeStoodFor()
    {
        ModelBuilder m;
        const int x = m.input({"x", DataType::UInt8, {2}, {0.1F}, {128}});
        const int sum = m.tensor({"sum", DataType::UInt8, {2}, {6.0F / 255}, {0}});
        m.op(Op::Add, {x, x}, {sum}, "fused_activation_function: NONE");
        m.op(Op::Dequantize, {sum}, {m.output({"y", DataType::Float32, {2}})});
        QVERIFY(outputsOf(changed(m.build(), {inFloat({0})}), {Tensor::of<uint8_t>({2}, {0, 255})})[0] ==
                floats({0, 6}));
    }

    void addsOutputs()
    {
        const ModelPtr model = changed(shapesModel(), {change::Outputs{0, {22}}, change::Outputs{}});
        QCOMPARE(model->subgraphs[0].outputs, (std::vector{23, 22, 14, 15, 16, 17, 18, 19, 20, 21}));
        QCOMPARE(model->signatures[0].outputs.at(1).name, "t22");
        QVERIFY(layerNameOf(*model, {0, 0}) == "stem");
        VERIFY_CONTAINS(refusalOf(model, change::Outputs{0, {3}}), "no node computes");
        VERIFY_CONTAINS(refusalOf(nestedLoopModel(2, 2).build(), change::Outputs{2}), "(WHILE) calls it");
    }

    void fixesTheShapesThatFollowFromAnInput()
    {
        const ModelPtr source = shapesModel();
        const Shape shape{2, 64, 48, 3};
        const ModelPtr model = changed(source, {change::InputShapes{0, {{0, shape}}}});
        QVERIFY(model->at(TensorId{0, 18}).shape == (Shape{2, 16, 12, 16}));
        QVERIFY(model->at(TensorId{0, 23}).shape == (Shape{2, 5}));
        QVERIFY(outputsOf(model, {stripes(shape)}) == outputsOf(source, {stripes(shape)}));
        VERIFY_CONTAINS(refusalOf(source, change::InputShapes{0, {{0, {1, 32, 32, 4}}}}), "node 0 (CONV_2D)");
    }

    void fixesShapesOfAModelThatRefusesZeros()
    {
        ModelBuilder m;
        const int x = m.input({"x", DataType::Int32, {2}});
        m.op(Op::FloorMod, {x, x}, {m.output({"y", DataType::Int32, {2}})});
        QVERIFY(changed(m.build(), {change::InputShapes{0, {{0, {5}}}}})->at(TensorId{0, 1}).shape == Shape{5});
    }

    void cutsWithoutStoredInputsOrUnpackedOutputs()
    {
        ModelBuilder m;
        const int x = m.constant("x", Tensor::scalar(1.0F));
        const int step = m.tensor({"step"});
        const int sum = m.tensor({"sum"});
        m.op(Op::Dequantize, {m.constant("half", converted(Tensor::scalar(2.0F), DataType::Float16))}, {step});
        m.op(Op::Add, {x, step}, {sum});
        m.op(Op::Mul, {sum, step}, {m.output({"y"})});
        Draft draft(m.build());
        draft.inputs(0) = {x};
        const ModelPtr model = buildModel(cutNodes(draft, 0, {0, 1}));
        QVERIFY(outputsOf(model, {Tensor::scalar(5.0F)}) == std::vector{Tensor::scalar(7.0F)});
    }

    void cutsAnInputThatIsMarkedAsAVariable()
    {
        ModelBuilder m;
        m.op(Op::Neg, {m.input({.name = "x", .fields = "is_variable: true"})}, {m.output({"y"})});
        QCOMPARE(cutNodes(Draft(m.build()), 0, {0}).inputs(0).size(), 1);
    }

    void cutsNodesOut()
    {
        const ModelPtr source = shapesModel();
        const Draft draft = cutNodes(Draft(source), 0, {1, 2, 3, 8});
        const ModelPtr model = buildModel(draft);
        const auto origins = [&](const std::vector<int>& tensors) {
            std::vector<int> found;
            std::ranges::transform(tensors, std::back_inserter(found),
                                   [&](int tensor) { return draft.originOf(TensorId{0, tensor})->tensor; });
            return found;
        };
        QCOMPARE(origins(model->subgraphs[0].inputs), (std::vector{14, 21}));
        QCOMPARE(origins(model->subgraphs[0].outputs), (std::vector{17, 22}));
        QCOMPARE(model->operatorCodes.size(), 4);
        QVERIFY(model->signatures.empty() && model->metadataEntries.empty() && appendedFiles(*model).empty());
        QVERIFY(model->bytes.size() < source->bytes.size() / 4);
        const std::vector<Tensor> all = outputsOf(changed(source, {change::Outputs{0, {14, 21, 17, 22}}}), {stripes()});
        QVERIFY(outputsOf(model, {all[1], all[2]}) == (std::vector{all[3], all[4]}));
    }

    void cutsALoopWithItsSubgraphs()
    {
        const ModelPtr source = nestedLoopModel(2, 3).build();
        NodeId inner{2, 0};
        while (source->codeOf(inner).op != Op::While) {
            ++inner.node;
        }
        const ModelPtr model = buildModel(cutNodes(Draft(source), 2, {inner.node}));
        QCOMPARE(model->subgraphs.size(), 3);
        const Tensor x = outputsOf(model, {Tensor::zeros(DataType::Float32, {64})}).back();
        QCOMPARE(numberAt(x, 63), 3);
    }
};

TENSORSTEP_TEST(RewriteTest)
#include "rewrite_test.moc"
