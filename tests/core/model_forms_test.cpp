// Models that are compressed, quantized in a custom way, written as JSON, or damaged by a text conversion.

#include "core/model/compression.h"
#include "core/model/model_source.h"
#include "core/model/open_model.h"
#include "core/runtime/constants.h"
#include "core/runtime/real_values.h"
#include "core/scenario/engine.h"
#include "tests/support/errors.h"
#include "tests/support/model_builder.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <QFile>
#include <QTest>

using namespace tensorstep;
using namespace std::string_literals;
using test::errorOf;

namespace {

/// Dequantizes a constant of two channels, with the indices 0, 1, 2 and 2, 0, 1.
ModelPtr compressedModel(const std::string& tables, int indexBits = 2)
{
    test::ModelBuilder m;
    const int weights = m.constant({"w", DataType::Int8, {2, 3}, {1, 0.5}}, asBytes("\x1a\x10"));
    const int buffer = m.rawBuffer("data: " + tables);
    m.op(Op::Dequantize, {weights}, {m.output({"y", DataType::Float32, {2, 3}})});
    m.metadata(std::string(kCompressionMetadata),
               test::flatBufferFromJson("compression",
                                        fmt::format("{{subgraphs: [{{lut_tensors: [{{tensor: 0, value_buffer: {}, "
                                                    "index_bitwidth: {}}}]}}]}}",
                                                    buffer, indexBits)));
    return m.build();
}

ModelPtr openText(const std::string& contents)
{
    return openModelFromMemory({contents.begin(), contents.end()}, "model");
}

const std::string kFlatcJson = R"({
  "version": 3,
  "operator_codes": [{"builtin_code": "ADD"}],
  "subgraphs": [{
    "tensors": [{"shape": [2], "type": "INT8", "buffer": 1, "quantization": {"scale": [0.003806], "zero_point": [0]}}],
    "operators": [{"inputs": [0, 0], "builtin_options_type": "AddOptions",
                   "builtin_options": {"fused_activation_function": "RELU"}}]}],
  "buffers": [{}, {"data": [5, 255]}]})";

QByteArray sampleBytes()
{
    QFile file(test::sourcePath("resources/samples/shapes_int8.tflite"));
    require(file.open(QIODevice::ReadOnly), "the sample is missing");
    return file.readAll();
}

} // namespace

class ModelFormsTest : public QObject {
    Q_OBJECT

private slots:
    void compressedConstantsAreDecoded()
    {
        const ModelPtr model = compressedModel("[10, 20, 255, 40, 50, 60]");
        QCOMPARE(constantValue(*model, {0, 0}), Tensor::of<int8_t>({2, 3}, {10, 20, -1, 60, 40, 50}));
        QCOMPARE(toString(model->at(TensorId{0, 0}).compression.value_or(Compression())),
                 "2-bit indices into the tables in buffer 2, 8 B in all");
        QCOMPARE(Engine(EngineOptions()).interpreterFor(model)->invoke({}).at(0),
                 Tensor::of<float>({2, 3}, {10, 20, -1, 30, 20, 25}));
    }

    void damagedCompressionIsNamed()
    {
        VERIFY_CONTAINS(errorOf([] { compressedModel("[1, 2, 3, 4]"); }),
                        "tensor 0 'w': it refers to entry 2 of a table of 2");
        VERIFY_CONTAINS(errorOf([] { compressedModel("[1, 2]", 8); }), "its indices have 8 bits");
        const TensorInfo output{.type = DataType::Int8, .shape = {4}};
        const auto decode = [&](const std::string& header, const std::string& tables) {
            return errorOf(
                [&] { decodeWeights(output, asBytes("\0"s), asBytes(header + std::string(9, '\0') + tables)); });
        };
        VERIFY_CONTAINS(decode("\0\1\0\0\1\3\1"s, "a"), "end before its last value");
        VERIFY_CONTAINS(decode("\x7f\1\0\0\1\0\0"s, ""), "method 127");
        // A Huffman table that leads back to itself.
        VERIFY_CONTAINS(decode("\1\1\0\0\1\0\0"s, "\0\0"s), "end before its last value");
    }

    void customQuantizationHasNoRealValues()
    {
        const ModelPtr model =
            openText(QString::fromStdString(kFlatcJson)
                         .replace("\"zero_point\"", R"(details_type: CustomQuantization, details: {}, "zero_point")")
                         .toStdString());
        QVERIFY(!RealMapping(*model, {0, 0}, {2}).isQuantized());
        VERIFY_CONTAINS(errorOf([&] { requireKnownQuantization(model->at(TensorId{0, 0})); }), "custom scheme");
        VERIFY_CONTAINS(model->warnings.back(), "tensor 0: the quantization is a custom scheme");
    }

    void jsonOpensAsAModel()
    {
        const QString text = QString::fromStdString(kFlatcJson);
        const std::string utf16(reinterpret_cast<const char*>(text.utf16()), 2 * text.size());
        for (const std::string& contents :
             {kFlatcJson, "\ufeff" + kFlatcJson, "\xff\xfe" + utf16, QString(text).remove('"').toStdString()}) {
            const ModelPtr model = openText(contents);
            QCOMPARE(constantValue(*model, {0, 0}), Tensor::of<int8_t>({2}, {5, -1}));
            QCOMPARE(model->at(TensorId{0, 0}).fileOffset % 16, 0);
            QCOMPARE(model->at(NodeId{0, 0}).options.integer("fused_activation_function"), 1);
            QCOMPARE(wrappersOf(*model), std::vector{"JSON text"s});
            VERIFY_CONTAINS(model->warnings.at(0), "six decimals");
        }
    }

    void doubtfulJsonIsRefused()
    {
        const auto errorWith = [](const char* before, const char* after) {
            return errorOf([&] { openText(QString::fromStdString(kFlatcJson).replace(before, after).toStdString()); });
        };
        VERIFY_CONTAINS(errorWith("fused_activation_function", "activation"), "unknown field: activation");
        VERIFY_CONTAINS(errorWith(R"("data": [5, 255])", R"("offset": 64, "size": 2)"), "stores data by offset");
        VERIFY_CONTAINS(errorWith("]}]}", "]"), "does not fit the TFLite schema");
    }

    void textConversionsAreNamed_data()
    {
        QTest::addColumn<QByteArray>("contents");
        QTest::addColumn<QString>("change");
        const auto row = [](const QByteArray& contents, const char* change) {
            QTest::newRow(change) << contents << change;
        };
        const QString latin = QString::fromLatin1(sampleBytes());
        row(QString::fromUtf8(sampleBytes()).toUtf8(), "U+FFFD");
        row(latin.toUtf8(), "encoded as UTF-8");
        row("\xff\xfe" + QByteArray(reinterpret_cast<const char*>(latin.utf16()), 2 * latin.size()), "UTF-16");
        row(sampleBytes().removeIf([](uint8_t byte) { return byte > 127; }), "above 127");
        row(sampleBytes().replace('\0', ' '), "zero bytes");
        row(sampleBytes().replace("\n", "\r\n"), "changed to CR LF");
        row(sampleBytes().replace('\n', '\r'), "line ends were probably changed");
    }

    void textConversionsAreNamed()
    {
        QFETCH(QByteArray, contents);
        QFETCH(QString, change);
        const QString message = errorOf([&] { openText(contents.toStdString()); });
        VERIFY_CONTAINS(message, "text conversion");
        VERIFY_CONTAINS(message, change);
    }

    void aLostCarriageReturnIsNoTruncation()
    {
        test::ModelBuilder m;
        m.constant({"w", DataType::Int8, {4}}, asBytes("a\r\nb"));
        m.input({"one\r\ntwo", DataType::Int8, {4}});
        const std::vector<uint8_t> bytes = m.bytes();
        const QByteArray converted = QByteArray::fromStdString(std::string(asText(bytes))).replace("\r\n", "\n");
        VERIFY_CONTAINS(errorOf([&] { openText(converted.toStdString()); }), "line ends were probably changed");
    }

    void truncationIsNoTextConversion()
    {
        // Weights with many CR and LF, but never in that order.
        std::string weights;
        for (int i = 0; i < 1000; ++i) {
            weights += "\n\rab";
        }
        test::ModelBuilder m;
        m.constant({"w", DataType::Int8, {4000}}, asBytes(weights));
        const std::string whole(asText(m.bytes()));
        VERIFY_CONTAINS(errorOf([&] { openText(whole.substr(0, whole.size() / 2)); }), "truncated");

        const QByteArray bytes = sampleBytes();
        for (qsizetype size = 8; size < bytes.size() * 3 / 4; size += size / 8 + 1) {
            VERIFY_CONTAINS(errorOf([&] { openText(bytes.left(size).toStdString()); }), "truncated");
        }
    }
};

TENSORSTEP_TEST(ModelFormsTest)
#include "model_forms_test.moc"
