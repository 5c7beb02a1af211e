#include "core/model/flat/table.h"
#include "core/model/flexbuffer.h"
#include "core/model/metadata.h"
#include "core/model/open_model.h"
#include "tests/support/errors.h"
#include "tests/support/model_builder.h"
#include "tests/support/suite.h"

#include <random>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

constexpr DataType kFloat = DataType::Float32;

ModelBuilder convolution()
{
    ModelBuilder m;
    const int x = m.input({"x", DataType::Int8, {1, 2, 2, 1}, {0.5F}, {-3}, 0, "shape_signature: [-1, 2, 2, 1]"});
    const int w = m.constant({"w\xff\n", DataType::Int8, {2, 1, 1, 1}, {0.25F, 1e-7F}}, asBytes("\x01\x02"));
    m.op(Op::Conv2d, {x, w, -1}, {m.output({"y", DataType::Int8, {1, 2, 2, 2}, {1}})},
         "stride_w: 2, fused_activation_function: RELU6", 3);
    m.signature("serve");
    return m;
}

QString openingError(const std::vector<uint8_t>& bytes)
{
    return errorOf([&] { openModelFromMemory(bytes, "bad.tflite"); });
}

} // namespace

class ModelTest : public QObject {
    Q_OBJECT

private slots:
    void readsTensorsOperatorsAndSignatures()
    {
        const ModelPtr model = convolution().build();
        QVERIFY(model->warnings.empty());
        const TensorInfo& x = model->at(TensorId{0, 0});
        QCOMPARE(toString(x.shapeSignature), "[-1, 2, 2, 1]");
        QCOMPARE(x.quantization.zeroPoint(), -3);
        const TensorInfo& w = model->at(TensorId{0, 1});
        QCOMPARE(w.name, "w\xff\n");
        QCOMPARE(w.quantization.scales, std::vector({0.25F, 1e-7F}));
        QCOMPARE(asText(model->bytes.subspan(w.fileOffset, 2)), "\x01\x02");

        const Operator& op = model->at(NodeId{0, 0});
        QCOMPARE(op.inputs, std::vector({0, 1, -1}));
        QCOMPARE(model->codeOf({0, 0}).version, 3);
        QCOMPARE(op.options.integer("stride_w"), 2);
        QCOMPARE(op.options.integer("dilation_w_factor"), 1);
        QCOMPARE(toString(*op.options.find("fused_activation_function")), "RELU6");
        QCOMPARE(model->signatures.at(0).outputs.at(0).tensor, 2);
    }

    void opensWhatIsNewerThanTheSchema()
    {
        ModelBuilder m;
        const int x = m.input({"x", static_cast<DataType>(57), {2}});
        m.rawOp({.op = static_cast<Op>(400)}, {x}, {x}, "builtin_options_type: 250");
        m.rawOp({.op = Op::Mul}, {x}, {x}, "builtin_options_type: AddOptions, builtin_options: {}");
        m.op(Op::StablehloTranspose, {x}, {x}, "permutation: [1, 0]");
        const ModelPtr model = m.build();
        QCOMPARE(model->codeOf({0, 0}).name(), "BUILTIN_400");
        QCOMPARE(toString(model->at(TensorId{0, 0}).type), "type 57");
        QVERIFY(model->at(NodeId{0, 1}).options.fields().empty());
        QCOMPARE(toString(model->at(NodeId{0, 2}).options.fields().at(0)), "[1, 0]");
    }

    void readsBytesStoredByOffset()
    {
        ModelBuilder m;
        m.rawBuffer("offset: 2048, size: 4");
        m.tensor({.name = "w", .fields = "buffer: 1"});
        m.rawOp({.customName = "Big"}, {}, {}, "large_custom_options_offset: 2052, large_custom_options_size: 2");
        std::vector<uint8_t> bytes = m.bytes();
        bytes.resize(2048);
        VERIFY_CONTAINS(openingError(bytes), "4 bytes");
        bytes.insert(bytes.end(), {'a', 'b', 'c', 'd', 'e', 'f'});
        const ModelPtr model = openModelFromMemory(bytes, "m");
        QCOMPARE(asText(model->at(TensorId{0, 0}).data), "abcd");
        QCOMPARE(asText(model->at(NodeId{0, 0}).customOptions), "ef");
    }

    void readsBlocksAndSparsity()
    {
        ModelBuilder m;
        m.tensor({.fields = "quantization: {details_type: MultiAxisQuantization, details: {scales: 1, zero_points: -1,"
                            "block_size: 32, quantized_dimensions: [0, 1]}}"});
        m.constant({.shape = {8},
                    .fields = "sparsity: {traversal_order: [0], dim_metadata: [{format: SPARSE_CSR,"
                              "array_segments_type: Uint8Vector, array_segments: {values: [0, 1]},"
                              "array_indices_type: Uint16Vector, array_indices: {values: [5]}}]}"},
                   asBytes("1234"));
        const ModelPtr model = m.build();
        const BlockQuantization blocks = model->at(TensorId{0, 0}).quantization.blocks.value();
        QCOMPARE(blocks.blockSize, 32);
        QCOMPARE(blocks.axes, std::vector({0, 1}));
        QCOMPARE(model->at(TensorId{0, 1}).sparsity->levels.at(0).indices, std::vector({5}));
    }

    void warnsOnceForEachOddity()
    {
        ModelBuilder m;
        for (int i = 0; i < 3; ++i) {
            m.tensor({"bias", DataType::Int32, {2}, {1, 2}, {}, 3});
        }
        const ModelPtr model = m.build();
        QCOMPARE(model->warnings.size(), 1U);
        VERIFY_CONTAINS(model->warnings[0], "tensor 0 'bias' and 2 more: quantized_dimension");
        QCOMPARE(model->at(TensorId{0, 2}).quantization.axis, 0);
    }

    void namesWhatIsOutOfRange()
    {
        const auto errorWith = [](const auto& damage) {
            ModelBuilder m = convolution();
            damage(m);
            return openingError(m.bytes());
        };
        VERIFY_CONTAINS(errorWith([](ModelBuilder& m) { m.op(Op::Abs, {9}, {0}); }),
                        "bad.tflite: subgraph 0: node 1 (ABS): its inputs include tensor 9");
        VERIFY_CONTAINS(errorWith([](ModelBuilder& m) { m.markOutput(-1); }), "outputs include tensor -1");
        VERIFY_CONTAINS(errorWith([](ModelBuilder& m) { m.tensor({.fields = "buffer: 7"}); }), "buffer 7");
        VERIFY_CONTAINS(errorWith([](ModelBuilder& m) { m.constant({"c", kFloat, {2}}, asBytes("abcd")); }),
                        "tensor 3 'c': float32 [2] needs 8 bytes, but its buffer holds 4");
        VERIFY_CONTAINS(errorWith([](ModelBuilder& m) { m.tensor({"t", kFloat, {1 << 30, 1 << 30, 1 << 30}}); }),
                        "64 bits");
        VERIFY_CONTAINS(errorWith([](ModelBuilder& m) { m.tensor({"t", kFloat, {-2}}); }), "negative");
    }

    void refusesManyAliasesOfOneLargeObject()
    {
        ModelBuilder m;
        m.tensor({.name = std::string(100'000, 'n')});
        for (int i = 0; i < 1000; ++i) {
            m.tensor({});
        }
        std::vector<uint8_t> bytes = m.bytes();
        const flat::Vector tensors =
            flat::Table::root(bytes, flat::modelType()).vector("subgraphs").table(0).vector("tensors");
        for (int64_t i = 1; i < tensors.size(); ++i) {
            const auto offset = static_cast<int32_t>(tensors.table(0).position() - tensors.positionOf(i));
            copyBytes(&bytes[tensors.positionOf(i)], &offset, 4);
        }
        VERIFY_CONTAINS(openingError(bytes), "more names and lists than its size allows");
    }

    void damagedFilesOpenValidOrFail()
    {
        const std::vector<uint8_t> whole = convolution().bytes();
        std::mt19937 random(1);
        int refused = 0;
        for (int round = 0; round < 3000; ++round) {
            std::vector<uint8_t> bytes = whole;
            bytes[random() % bytes.size()] = static_cast<uint8_t>(random());
            ModelPtr model;
            if (!errorOf([&] { model = openModelFromMemory(bytes, "m"); }).isEmpty()) {
                ++refused;
                continue;
            }
            for (const Operator& op : model->subgraphs.at(0).operators) {
                QVERIFY(op.code < std::ssize(model->operatorCodes));
                QVERIFY(
                    std::ranges::all_of(op.inputs, [&](int t) { return t == -1 || model->contains(TensorId{0, t}); }));
            }
        }
        QVERIFY(refused > 0 && refused < 3000);
    }

    void readsMetadataAndAppendedFiles()
    {
        ModelBuilder m = convolution();
        m.metadata("min_runtime_version", asBytes({"1.5.0\0\0\0", 8}));
        m.metadata("CONVERSION_METADATA",
                   flatBufferFromJson("conversion", "{environment: {tensorflow_version: \"2.19\", model_type: JAX},"
                                                    "options: {model_optimization_modes: [PTQ_INT16]}}"));
        m.metadata("TFLITE_METADATA", flatBufferFromJson("metadata", R"({name: "Pets", subgraph_metadata: [{
            input_tensor_metadata: [{
                content: {content_properties_type: ImageProperties, content_properties: {color_space: RGB}},
                process_units: [{options_type: NormalizationOptions, options: {mean: [127.5], std: [2]}}]}],
            output_tensor_metadata: [{associated_files: [{name: "labels.txt", type: TENSOR_AXIS_LABELS}]}]}]})"));
        const ModelPtr model = openModelFromMemory(withZip(m.bytes(), {{"labels.txt", "cat\ndog\n"}}), "m");
        QCOMPARE(model->metadata->name, "Pets");
        QCOMPARE(metadataOf(*model, {0, 0})->colorSpace, TensorMetadata::ColorSpace::Rgb);
        QCOMPARE(metadataOf(*model, {0, 0})->normalization->mean, std::vector({127.5F}));
        QCOMPARE(metadataOf(*model, {0, 1}), nullptr);
        QCOMPARE(metadataOf(*model, {0, 2})->files.at(0).kind, AssociatedFile::Kind::AxisLabels);
        QCOMPARE(readAppendedFile(*model, "labels.txt").value(), "cat\ndog\n");
        QVERIFY(!readAppendedFile(*model, "other.txt"));
        QCOMPARE(minimumRuntimeVersion(*model), "1.5.0");
        QCOMPARE(conversionMetadata(*model)->optimizations.at(0), "PTQ_INT16");
    }

    void damagedMetadataIsAWarning()
    {
        ModelBuilder m = convolution();
        m.metadata("TFLITE_METADATA", asBytes("zzzzM001zzzz"));
        const ModelPtr model = m.build();
        QVERIFY(!model->metadata);
        VERIFY_CONTAINS(model->warnings.at(0), "TFLITE_METADATA is damaged");
    }

    void decodesFlexBuffers()
    {
        const std::vector<uint8_t> map =
            flexBufferFromJson(R"({n: -70000, x: 0.5, on: true, s: "hi", v: [1, 2], w: [1, 2.5], in: {k: ["a"]}})");
        const Options options = decodeFlexBufferMap(map).value();
        QCOMPARE(options.integer("n"), -70000);
        QCOMPARE(options.real("x"), 0.5F);
        QVERIFY(options.flag("on"));
        QCOMPARE(options.text("s"), "hi");
        QCOMPARE(toString(*options.find("v")), "[1, 2]");
        QCOMPARE(toString(*options.find("w")), "[1, 2.5]");
        QCOMPARE(options.text("in.k[0]"), "a");

        const std::vector<uint8_t> strings = flexBufferFromJson(R"(["Cast", "node"])");
        QCOMPARE(decodeFlexBufferStrings(strings).value().at(1), "node");
        QVERIFY(!decodeFlexBufferStrings(map));
        QVERIFY(!decodeFlexBufferMap(strings));
        for (size_t lost = 1; lost <= map.size(); ++lost) {
            QVERIFY(!decodeFlexBufferMap(ByteSpan(map).subspan(lost)));
        }
    }
};

TENSORSTEP_TEST(ModelTest)
#include "model_test.moc"
