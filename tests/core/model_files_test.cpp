#include "core/model/byte_map.h"
#include "core/model/containers/inflate.h"
#include "core/model/flat/table.h"
#include "core/model/metadata.h"
#include "core/model/model_source.h"
#include "core/model/open_model.h"
#include "core/model/write_model.h"
#include "tests/support/errors.h"
#include "tests/support/model_builder.h"
#include "tests/support/suite.h"

#include <filesystem>
#include <random>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

std::string textOf(const std::vector<uint8_t>& bytes)
{
    return std::string(asText(bytes));
}

std::string smallModel(const std::string& name = "w", int64_t weights = 4)
{
    ModelBuilder m;
    m.constant({name, DataType::UInt8, {weights}, {0.5F}}, asBytes(std::string(weights, '\xf0')));
    return textOf(m.bytes());
}

ModelPtr open(const std::string& file, const std::string& member = {})
{
    return openModelFromMemory({file.begin(), file.end()}, "file", {.member = member});
}

QString errorOpening(const std::string& file)
{
    return errorOf([&] { open(file); });
}

std::string spelled(const std::string& bytes, const char* format)
{
    std::string text;
    for (const uint8_t byte : asBytes(bytes)) {
        text += fmt::format(fmt::runtime(format), byte, static_cast<int>(static_cast<int8_t>(byte)));
    }
    return text;
}

std::string littleEndian(uint64_t value, size_t size)
{
    return {reinterpret_cast<const char*>(&value), size};
}

std::string gzipped(const std::string& content)
{
    // Without Qt's length, and zlib's header and checksum.
    const QByteArray deflated = qCompress(QByteArray::fromStdString(content)).mid(6).chopped(4);
    return littleEndian(0x088b1f, 8) + littleEndian(0, 2) + deflated.toStdString() +
           littleEndian(crc32Of(asBytes(content)), 4) + littleEndian(content.size(), 4);
}

} // namespace

class ModelFilesTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;

    std::string save(const QString& name, const std::string& content)
    {
        return saveBytes(folder_.filePath(name), asBytes(content)).toStdString();
    }

private slots:
    void readsCArraysInEveryForm()
    {
        const std::string model = smallModel();
        const std::string hex = spelled(model, "0x{0:02x}, ");
        const std::string size = std::to_string(model.size());
        const std::vector<std::string> forms{
            "unsigned char m[] = {\n" + hex + "};\nunsigned int m_len = " + size + ";",
            "\xef\xbb\xbf#define N " + size + "\r\n/* { 1 } */ alignas(16) const uint8_t m[N] PROGMEM = {" +
                spelled(model, "0X{0:02X}U, // it's, 7\r\n") + "};",
            "namespace a { float f[] = {1.5f}; const char m[] __attribute__((aligned(4))) = {" +
                spelled(model, "{1},") + "}; }",
            "constexpr std::array<uint8_t, " + size + "> m{{" + spelled(model, "(uint8_t)0{0:o},") + "}};",
            "const char m[] =\n" + spelled(model, "\"\\x{0:02x}\"\n") + ";",
            hex,
            "\xff\xfe" + spelled("char m[] = {" + hex + "};", "{0:c}#")};
        for (std::string form : forms) {
            if (form.starts_with("\xff")) {
                std::ranges::replace(form, '#', '\0');
            }
            QCOMPARE(asText(open(form)->bytes), model);
        }
    }

    void checksCArrays()
    {
        const std::string hex = spelled(smallModel(), "{0}, ");
        VERIFY_CONTAINS(errorOpening(fmt::format("char m[] = {{{}}}; int m_len = {};", hex, smallModel().size() + 12)),
                        "12 bytes are missing");
        VERIFY_CONTAINS(errorOpening("char m[9] = {" + hex + "};"), "the length in its declaration is 9");
        VERIFY_CONTAINS(errorOpening("char m[] = {" + hex), "not closed");
        VERIFY_CONTAINS(errorOpening("char m[] = {" + hex + "\n300};"), "line 2 has '300' where a byte belongs");
        const std::string two = "char a[] = {" + hex + "}; char b[] = {" + spelled(smallModel("second"), "{0},") + "};";
        QVERIFY_THROWS_EXCEPTION(MemberRequired, open(two));
        QCOMPARE(open(two, "b")->at(TensorId{0, 0}).name, "second");
    }

    void readsBundlesAndGzip()
    {
        const std::string inner = textOf(withZip({0, 0}, {{"b", smallModel("inner")}}));
        const std::string bundle = textOf(withZip({}, {{"a", smallModel()}, {"notes", "text"}, {"in.task", inner}}));
        const ModelPtr model = open(gzipped(bundle), "in.task/b");
        QCOMPARE(model->at(TensorId{0, 0}).name, "inner");
        QCOMPARE(membersOf(*model), std::vector<std::string>({"a", "in.task/b"}));
        QCOMPARE(wrappersOf(*model), std::vector<std::string>({"gzip file", "ZIP archive"}));
        QVERIFY_THROWS_EXCEPTION(MemberRequired, open(bundle, "notes"));
        VERIFY_CONTAINS(errorOpening(bundle.substr(0, 100)), "truncated ZIP");
        VERIFY_CONTAINS(errorOpening(gzipped(bundle).substr(0, 50)), "truncated");
    }

    void readsTarAndLitertlm()
    {
        const std::string model = smallModel();
        std::string tar(512, '\0');
        tar.replace(0, 1, "m").replace(124, 11, fmt::format("{:011o}", model.size())).replace(257, 5, "ustar");
        QCOMPARE(asText(open(tar + model)->bytes), model);

        const std::string header = textOf(flatBufferFromJson(
            "litertlm", R"({section_metadata: {objects: [{data_type: TFLiteModel, begin_offset: 1024, items: [
                {key: "model_type", value_type: StringValue, value: {value: "decode"}}], end_offset: )" +
                            std::to_string(1024 + model.size()) + "}]}}"));
        std::string file =
            "LITERTLM" + littleEndian(1, 8) + littleEndian(0, 8) + littleEndian(32 + header.size(), 8) + header;
        file.resize(1024);
        QCOMPARE(open(file + model)->member, "decode");
        VERIFY_CONTAINS(errorOpening(file), QString("%1 bytes are missing").arg(model.size()));
    }

    void damagedContainersOpenOrFail()
    {
        const std::string model = smallModel();
        const std::string bundle = textOf(withZip({}, {{"a", model}}));
        std::mt19937 random(1);
        for (const std::string& whole :
             {bundle, gzipped(bundle), "#define N 1\nchar m[] = {" + spelled(model, "{0},") + "};"}) {
            int refused = 0;
            for (int round = 0; round < 1000; ++round) {
                std::string file = whole;
                file[random() % file.size()] = static_cast<char>(random());
                const QString error = errorOf([&] {
                    const ByteMap map(open(file));
                    QVERIFY(!map.ownerAt(static_cast<int64_t>(random() % map.size())).empty());
                });
                QVERIFY2(error.isEmpty() || error.startsWith("file"), qPrintable(error));
                refused += error.isEmpty() ? 0 : 1;
            }
            QVERIFY(refused > 0 && refused < 1000);
        }
    }

    void opensWithoutTheIdentifier()
    {
        VERIFY_CONTAINS(open(smallModel().replace(4, 4, 4, '\0'))->warnings.at(0), "TFL3");
    }

    void namesWrongFiles()
    {
        VERIFY_CONTAINS(errorOpening(""), "file: the file is empty");
        VERIFY_CONTAINS(errorOpening("version https://git-lfs.github.com/spec/v1\nsize 2048\n"), "Git LFS pointer");
        VERIFY_CONTAINS(errorOpening("\n<!DOCTYPE html>"), "HTML page");
        VERIFY_CONTAINS(errorOpening("\x08\x07\x12\x07pytorch"), "ONNX");
        VERIFY_CONTAINS(errorOpening("\x08\x01\x12\x90\x01"), "SavedModel");
        VERIFY_CONTAINS(errorOpening("\x89HDF\r\n\x1a\n"), "Keras");
        VERIFY_CONTAINS(errorOpening(textOf(withZip({}, {{"model.weights.h5", "x"}}))), "Keras");
        VERIFY_CONTAINS(errorOpening("\x89PNG\r\n"), "PNG image");
        VERIFY_CONTAINS(errorOf([&] { openModel(folder_.path().toStdString()); }), "directory");
        VERIFY_CONTAINS(errorOpening(smallModel().substr(0, 100)), "bytes are missing");
    }

    void confinesExternalWeights()
    {
        QVERIFY(QDir(folder_.path()).mkdir("inner"));
        save("outside.bin", "..OUT");
        save("inner/beside.bin", "..abc");
        QVERIFY(QFile::link(folder_.filePath("outside.bin"), folder_.filePath("inner/link.bin")));
        const auto weights = [&](const std::string& name, bool allowOutside) {
            ModelBuilder m;
            m.tensor({.type = DataType::UInt8, .shape = {3}, .fields = "external_buffer: 7"});
            m.modelFields("external_buffers: [{id: 7, offset: 2, length: 3}], external_buffer_groups: [{name: \"" +
                          name + "\"}]");
            const ModelPtr model =
                openModel(save("inner/m.tflite", textOf(m.bytes())), {.allowOutsideWeights = allowOutside});
            return std::string(asText(model->at(TensorId{0, 0}).data)) + model->at(TensorId{0, 0}).missingData;
        };
        QCOMPARE(weights("beside.bin", false), "abc");
        VERIFY_CONTAINS(weights("../outside.bin", false), "outside the model's folder");
        VERIFY_CONTAINS(weights("link.bin", false), "outside the model's folder");
        VERIFY_CONTAINS(weights("absent.bin", false), "no such file");
        QCOMPARE(weights("../outside.bin", true), "OUT");
    }

    void survivesTruncationWhileOpen()
    {
        const std::string path = save("shrinks.tflite", smallModel("w", 20'000));
        const ModelPtr model = openModel(path);
        const ByteMap map(model);
        QVERIFY(!fileHasChanged(*model));
        VERIFY_CONTAINS(errorOf([&] { saveModel(*model, path); }), "shrinks.tflite");
        std::filesystem::resize_file(path, 0);
        QVERIFY(fileHasChanged(*model));
        QCOMPARE(std::ranges::count(model->at(TensorId{0, 0}).data, 0), 20'000);
        QCOMPARE(map.ownerAt(model->buffers[1].fileOffset), "buffer 1");
        VERIFY_CONTAINS(errorOf([&] { return ByteMap(model); }), "cannot be mapped");
        VERIFY_CONTAINS(errorOf([&] { saveModel(*model, path + "2"); }), "has changed");
    }

    void mapsEveryByte()
    {
        const std::string plain = smallModel();
        const ModelPtr model = open(textOf(withZip({plain.begin(), plain.end()}, {{"labels", "cat"}})));
        const ByteMap map(model);
        std::array<int64_t, kByteCategoryCount> totals{};
        for (int64_t offset = 0; offset < map.size(); offset = map.rangeAt(offset).end) {
            QCOMPARE(map.rangeAt(offset).begin, offset);
            totals[static_cast<size_t>(map.rangeAt(offset).category)] += map.rangeAt(offset).end - offset;
        }
        QCOMPARE(totals, map.totals());
        QCOMPARE(totals[static_cast<size_t>(ByteCategory::Weights)], 4);

        const flat::Table tensor =
            flat::Table::root(model->bytes, flat::modelType()).vector("subgraphs").table(0).vector("tensors").table(0);
        const int64_t scale = tensor.table("quantization").vector("scale").positionOf(0);
        QCOMPARE(map.ownerAt(scale), "subgraphs[0].tensors[0].quantization.scale");
        QCOMPARE(map.ownerAt(tensor.positionOf(2)), "subgraphs[0].tensors[0].buffer");
        QCOMPARE(map.ownerAt(static_cast<int64_t>(asText(model->bytes).find("cat"))), "appended ZIP: 'labels'");
        const int part = map.rangeAt(scale).part;
        QCOMPARE(map.summaryOf(part), "1 element");
        QCOMPARE(std::ranges::count(map.childrenOf(map.parentOf(part)), part), 1);

        CancelFlag cancel;
        cancel.request();
        QVERIFY_THROWS_EXCEPTION(Cancelled, ByteMap(model, cancel));
    }

    void copiesWithOneEntryChanged()
    {
        ModelBuilder m;
        m.rawBuffer("offset: 2048, size: 4");
        m.tensor({.fields = "buffer: 1"});
        m.rawOp({.customName = "Big"}, {}, {}, "large_custom_options_offset: 2052, large_custom_options_size: 2");
        m.metadata("kept", asBytes("same"));
        m.metadata("plan", asBytes("old"));
        std::vector<uint8_t> bytes = m.bytes();
        bytes.resize(2048);
        bytes.insert(bytes.end(), {'a', 'b', 'c', 'd', 'e', 'f'});
        const std::string path = folder_.filePath("copy.tflite").toStdString();
        saveModelWithMetadata(*open(textOf(withZip(bytes, {{"labels", "cat"}}))), "plan", asBytes("newer"), path);

        const ModelPtr copy = openModel(path);
        QVERIFY(copy->warnings.empty());
        QCOMPARE(copy->metadataEntries.size(), 2U);
        QCOMPARE(asText(metadataBytes(*copy, "kept").value()), "same");
        QCOMPARE(asText(metadataBytes(*copy, "plan").value()), "newer");
        QCOMPARE(copy->buffers.back().fileOffset % 16, 0);
        QCOMPARE(asText(copy->at(TensorId{0, 0}).data), "abcd");
        QCOMPARE(copy->at(TensorId{0, 0}).fileOffset % 64, 0);
        QCOMPARE(asText(copy->at(NodeId{0, 0}).customOptions), "ef");
        QCOMPARE(readAppendedFile(*copy, "labels").value(), "cat");
    }
};

TENSORSTEP_TEST(ModelFilesTest)
#include "model_files_test.moc"
