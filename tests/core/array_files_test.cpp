#include "core/base/complex_types.h"
#include "core/io/csv.h"
#include "core/io/data_file.h"
#include "core/io/npy.h"
#include "core/io/npz.h"
#include "core/runtime/elements.h"
#include "tests/support/errors.h"
#include "tests/support/model_builder.h"
#include "tests/support/suite.h"

#include <QTemporaryDir>
#include <QTest>

using namespace tensorstep;
using namespace std::string_literals;
using test::errorOf;

namespace {

std::string npyFile(const std::string& type, const std::string& shape, const std::string& data, bool fortran = false,
                    char version = 1)
{
    const std::string header =
        fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}\n", type, fortran ? "True" : "False", shape);
    return std::string(kNpyMagic) + version + '\0' + static_cast<char>(header.size()) +
           std::string(version == 1 ? 1 : 3, '\0') + header + data;
}

Tensor parsed(const std::string& file)
{
    return parseNpy(asBytes(file));
}

} // namespace

class ArrayFilesTest : public QObject {
    Q_OBJECT

    std::string path(const QString& name) const { return folder_.filePath(name).toStdString(); }

    QTemporaryDir folder_;

private slots:
    void readsEveryVersionAndOrder()
    {
        const Tensor wanted = Tensor::of<int16_t>({2, 3}, {1, 2, 3, 4, 5, 6});
        for (const char version : {'\1', '\2', '\3'}) {
            QCOMPARE(parsed(npyFile("'<i2'", "(2, 3)", "\1\0\2\0\3\0\4\0\5\0\6\0"s, false, version)), wanted);
        }
        QCOMPARE(parsed(npyFile("'>i2'", "(2L, 3L)", "\0\1\0\2\0\3\0\4\0\5\0\6"s)), wanted);
        QCOMPARE(parsed(npyFile("'>i2'", "(2, 3)", "\0\1\0\4\0\2\0\5\0\3\0\6"s, true)), wanted);
        QCOMPARE(parsed(npyFile("'|u1'", "(2, 2, 2)", "\0\4\2\6\1\5\3\7"s, true)),
                 Tensor::of<uint8_t>({2, 2, 2}, {0, 1, 2, 3, 4, 5, 6, 7}));
        QCOMPARE(parsed(npyFile("'>c8'", "()", "\x3f\x80\0\0\x40\0\0\0"s)), Tensor::scalar(Complex64(1, 2)));
    }

    void readsStrings()
    {
        QCOMPARE(parsed(npyFile("'|S3'", "(2,)", "ab\0c\0d"s)).strings(),
                 (std::vector<std::string_view>{"ab", {"c\0d", 3}}));
        QCOMPARE(parsed(npyFile("'>U3'", "()", "\0\0\0\xe9\0\1\xf6\0\0\0\0\0"s)).stringAt(0), "é\U0001F600");
    }

    void refusesWhatIsNoArray()
    {
        VERIFY_CONTAINS(errorOf([] { parsed(npyFile("'|O'", "(1,)", "\x80\3")); }), "pickled");
        VERIFY_CONTAINS(errorOf([] { parsed(npyFile("[('a', '<i4')]", "(1,)", "abcd")); }), "named fields");
        VERIFY_CONTAINS(errorOf([] { parsed(npyFile("'<M8[s]'", "(1,)", "abcdefgh")); }), "<M8[s]");
        VERIFY_CONTAINS(errorOf([] { parsed(npyFile("'<f4'", "(1000000000000,)", "abcd")); }), "cut short");
        VERIFY_CONTAINS(errorOf([] { parsed(npyFile("'|S0'", "(1000000000000,)", "")); }), "limit");
        VERIFY_CONTAINS(errorOf([] { parsed(npyFile("'<f4'", "(-1,)", "")); }), "damaged shape");
        const std::string whole = npyFile("'<i2'", "(2,)", "abcd");
        for (size_t length = 0; length < whole.size(); ++length) {
            QVERIFY(!errorOf([&] { parsed(whole.substr(0, length)); }).isEmpty());
        }
        VERIFY_CONTAINS(errorOf([&] { readNpy(path("absent.npy")); }), "absent.npy: No such file");
    }

    void everyTypeSurvivesWriting()
    {
        const Tensor numbers = Tensor::of<int32_t>({1, 3}, {1, 0, -2});
        for (int code = 0; code < kDataTypeCount; ++code) {
            const auto type = static_cast<DataType>(code);
            if (isNumeric(type)) {
                const Tensor value = converted(numbers, type);
                writeNpy(path("значение 1.npy"), value);
                const Tensor read = readNpy(path("значение 1.npy"));
                QVERIFY(read.type() == numpyTypeOf(type));
                QCOMPARE(converted(read, type), value);
            }
        }
        QVERIFY(!hasNumpyForm(DataType::Variant));
        VERIFY_CONTAINS(errorOf([&] { writeNpy(path("v.npy"), Tensor::zeros(DataType::Variant, {})); }), "variant");
    }

    void archivesRoundTrip()
    {
        const std::vector<std::string> words{"", "naïve"};
        const std::vector<NamedTensor> tensors{{"scope/名前:0", Tensor::scalar(1.5F)},
                                               {"empty", Tensor::zeros(DataType::Int64, {0, 3})},
                                               {"words", Tensor::ofStrings({2}, words)}};
        writeNpz(path("all.npz"), tensors);
        const std::vector<NamedTensor> read = readNpz(path("all.npz"));
        QCOMPARE(read.size(), tensors.size());
        for (size_t i = 0; i < read.size(); ++i) {
            QCOMPARE(read[i].name, tensors[i].name);
            QCOMPARE(read[i].value, tensors[i].value);
        }
        writeNpz(path("none.npz"), {});
        QVERIFY(readNpz(path("none.npz")).empty());
    }

    void archivesHoldMoreThan65535Arrays()
    {
        NpzWriter writer(path("many.npz"));
        for (int32_t i = 0; i < 66000; ++i) {
            writer.add(fmt::format("t{}", i), Tensor::scalar(i));
        }
        writer.commit();
        const NpzReader reader(path("many.npz"));
        QCOMPARE(reader.names().size(), 66000U);
        QCOMPARE(reader.read(65999), Tensor::scalar<int32_t>(65999));
    }

    void unfinishedArchiveLeavesTheOldOne()
    {
        writeNpz(path("kept.npz"), {{"old", Tensor::scalar(1.0F)}});
        const std::vector<NamedTensor> bad{{"new", Tensor::scalar(2.0F)},
                                           {"list", Tensor::zeros(DataType::Variant, {})}};
        VERIFY_CONTAINS(errorOf([&] { writeNpz(path("kept.npz"), bad); }), "'list'");
        QCOMPARE(readNpz(path("kept.npz")).at(0).name, "old");
    }

    void damagedArchivesAreNamed()
    {
        writeNpz(path("good.npz"), {{"x", Tensor::of<uint8_t>({4}, {'d', 'a', 't', 'a'})}});
        std::string bytes = readDataFile(path("good.npz"));
        writeFileAtomically(path("cut.npz"), bytes.substr(0, 100));
        VERIFY_CONTAINS(errorOf([&] { readNpz(path("cut.npz")); }), "cut.npz: the .npz archive is damaged");
        bytes[bytes.find("data")] = 'x';
        writeFileAtomically(path("flipped.npz"), bytes);
        VERIFY_CONTAINS(errorOf([&] { readNpz(path("flipped.npz")); }), "array 'x': the archive is damaged");
        test::saveBytes(folder_.filePath("other.npz"), test::withZip({}, {{"data.pkl", "\x80"}}));
        VERIFY_CONTAINS(errorOf([&] { readNpz(path("other.npz")); }), "no NumPy arrays");
    }

    void csvKeepsTextFromRunning()
    {
        QCOMPARE(csvCell("plain"), "plain");
        QCOMPARE(csvCell(" =1+1"), "' =1+1");
        QCOMPARE(csvCell("a;=b \"c\"\n"), "\"a;=b \"\"c\"\"\\n\"");
        writeCsv(path("a.csv"), Tensor::of<float>({2, 2}, {0.1F, -2, 3, 4}));
        QCOMPARE(readDataFile(path("a.csv")), "0.1,-2\n3,4\n");
        writeRaw(path("a.bin"), Tensor::of<int16_t>({2}, {1, -1}));
        QCOMPARE(readDataFile(path("a.bin")), "\1\0\xff\xff"s);
    }
};

TENSORSTEP_TEST(ArrayFilesTest)
#include "array_files_test.moc"
