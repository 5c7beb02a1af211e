#include "core/io/labels.h"
#include "core/io/number_table.h"
#include "core/io/text_encoding.h"
#include "core/runtime/elements.h"
#include "tests/support/errors.h"
#include "tests/support/suite.h"

#include <QStringEncoder>
#include <QTest>

using namespace tensorstep;
using test::errorOf;
using Labels = std::vector<std::string>;

namespace {

Tensor numbersIn(const QByteArray& contents, int64_t expected)
{
    std::vector<std::string> notices;
    const Tensor table = parseNumberTable(decodeText(contents.toStdString()), expected, CountOf::FixedTensor, notices);
    return table.reshaped({table.count()});
}

QByteArray utf16(const QString& text, QStringEncoder::Encoding encoding, bool mark)
{
    return QStringEncoder(encoding, mark ? QStringEncoder::Flag::WriteBom : QStringEncoder::Flag::Default)(text);
}

} // namespace

class TextFilesTest : public QObject {
    Q_OBJECT

private slots:
    void tablesReadAlike_data()
    {
        QTest::addColumn<QByteArray>("contents");
        const auto row = [](const char* name, const QByteArray& contents) { QTest::newRow(name) << contents; };
        row("clean", "0.5,-2\n1250.25,4\n");
        row("windows", "\xef\xbb\xbf"
                       "0.5,-2\r\n1250.25,4\r\n\x1a");
        row("old mac", "0.5,-2\r1250.25,4");
        row("semicolons", "sep=;\n0,5;-2\n1250,25;4\n");
        row("tabs", "0,5\t-2\n1250,25\t4\n");
        row("spaces", "  0.5   -2\n1.25025e+03 +4\n");
        row("spaces and decimal commas", "0,5 -2\n1250,25 4\n");
        row("quoted decimal commas", "\"0,5\",-2\n\"1250,25\",4\n");
        row("one column of decimal commas", "0,5\n-2\n1250,25\n4\n");
        row("thousands", "0.5,-2\n\"1,250.25\",4\n");
        row("german thousands", "0,5;-2\n1.250,25;4\n");
        row("french", "0,5;\u22122\n1\u202f250,25;4\n");
        row("title and header", "Sensor export, May\n\nx 1,x 2\n0.5,-2\n,\n\n1250.25,4\n# end\n");
        row("empty margins", ",0.5,-2,,\n,1250.25,4,,\n");
        row("pandas", ",0,1\n0,0.5,-2\n1,1250.25,4\n");
        row("pandas with names", ",a,b\n0,0.5,-2\n1,1250.25,4\n");
        row("remarks", "```\nx,y,state\n0.5,-2,checked\n1250.25,4,open\n```");
        row("python", "[[0.5, -2],\n [1250.25, 4]]");
        row("numpy", "array([[ 5.00000e-01, -2.00000e+00],\n       [ 1.25025e+03,  4.00000e+00]], dtype=float32)");
        row("numpy printed", "[[ 0.5 -2.  ]\n [1250.25  4.  ]]");
        row("numpy scalars", "[np.float32(0.5), np.float32(-2.0), np.float64(1250.25), np.int8(4)]");
        row("numpy source", "x = np.array([0.5, -2,  # left\n 1250.25, 4], dtype=np.float32)");
        row("torch", "tensor([[0.5000, -2.0000, 1250.2500,\n 4.0000]], device='cuda:0',\n grad_fn=<AddBackward0>)");
        row("tensorflow",
            "<tf.Tensor: shape=(2, 2), dtype=float32, numpy=\narray([[0.5, -2.],\n [1250.25, 4.]], dtype=float32)>");
        row("tensorflow printed", "tf.Tensor(\n[[0.5 -2.]\n [1250.25 4.]], shape=(2, 2), dtype=float32)");
        row("tuple", "(0.5, -2, 1250.25, 4)");
        row("c", "#include <stdint.h>\n// 2 by 2\nconst float kInput[2][2] = {\n  {.5f, -2.f}, /* 1 */\n"
                 "  {1.25025e3F, 0x4u},\n};\nconst int kInput_len = 4;\n");
        row("c++", "/* 1, 2,\n 3 */\nstd::vector<float> x{0.5f, -2.f, 1250.25f, 4.f};");
        row("java", "float[] x = new float[] {0.5f, -2f, 1250.25f, 4f};");
        row("kotlin", "val x = floatArrayOf(0.5f, -2f, 1250.25f, 4f)");
        row("json", R"({"input": [[0.5, -2], [1250.25, 4]]})");
        row("serial monitor", "12:00:01.123 -> 0.5,-2\n12:00:01.143 -> 1250.25,4\n");
        row("times and activities", "timestamp,x,y,activity\n1700,0.5,-2,walking\n1720,1250.25,4,walking\n");
        row("two named times", "time,seconds_elapsed,x,y\n1700,0.1,0.5,-2\n1720,0.12,1250.25,4\n");
        row("times of day", "time,x,y\n10:00:01,0.5,-2\n10:00:02,1250.25,4\n");
        row("one timed row", "2024-05-01T10:00:01Z,0.5,-2,1250.25,4\n");
        row("dates and times", "01.05.2024 10:00:01 0.5 -2\n01.05.2024 10:00:02 1250.25 4\n");
        row("named times", "x,y,Time (s)\n0.5,-2,0.01\n1250.25,4,0.02\n");
        row("wrapped", "0.5, -2, 1250.25,\n0x4");
        row("utf-16", utf16("größe\tb\r\n0.5\t-2\r\n1250.25\t4\r\n", QStringEncoder::Utf16LE, true));
        row("utf-16 unmarked", utf16("0.5,-2\n1250.25,4\n", QStringEncoder::Utf16BE, false));
    }

    void tablesReadAlike()
    {
        QFETCH(QByteArray, contents);
        QCOMPARE(numbersIn(contents, 4), Tensor::of<double>({4}, {0.5, -2, 1250.25, 4}));
    }

    /// Detectors that weigh the statistics of languages get most of these wrong in one encoding or another.
    void shortTextsKeepTheirCharacters()
    {
        for (const QString text :
             {"", "1", "1\n", "naïve\n", "cat\ncafé", "smørbrød\nål\n", "t °C,x µm\n1,2\n3,4\n", "1\u00a0250,25;4\n",
              "the cat\nthe dog and the other thing\nin the station\ncafé\n"}) {
            for (const QByteArray& bytes :
                 {text.toUtf8(), text.toLatin1(), utf16(text, QStringEncoder::Utf16LE, true),
                  utf16(text, QStringEncoder::Utf16BE, true), utf16(text, QStringEncoder::Utf16LE, false),
                  utf16(text, QStringEncoder::Utf16BE, false)}) {
                QCOMPARE(QString::fromStdString(decodeText(bytes.toStdString())), text);
            }
        }
        QCOMPARE(decodeText("\x93\x80 5\x94"), "“€ 5”");
        QCOMPARE(decodeText(utf16("猫\n🐕", QStringEncoder::Utf16LE, true).toStdString()), "猫\n🐕");
    }

    void theExpectedCountSettlesCommas()
    {
        QCOMPARE(numbersIn("1,5\n2,25\n", 2), Tensor::of<double>({2}, {1.5, 2.25}));
        QCOMPARE(numbersIn("1,5\n2,25\n", 4), Tensor::of<int64_t>({4}, {1, 5, 2, 25}));
        QCOMPARE(integerAt(numbersIn("9007199254740993", 1), 0), 9007199254740993);
    }

    void raggedRowsGetANotice()
    {
        std::vector<std::string> notices;
        parseNumberTable("array([1., 2., 3.,\n 4.])", 4, CountOf::FixedTensor, notices);
        QVERIFY(notices.empty());
        QCOMPARE(parseNumberTable("1,2,3\n4\n", 4, CountOf::FixedTensor, notices),
                 Tensor::of<int64_t>({4}, {1, 2, 3, 4}));
        VERIFY_CONTAINS(notices.at(0), "line 2 has 1 value, but line 1 has 3");
    }

    void aTimeThatTheTensorHasRoomForStays()
    {
        std::vector<std::string> notices;
        QCOMPARE(parseNumberTable("time,x\n7,2\n", 2, CountOf::FixedTensor, notices),
                 Tensor::of<int64_t>({1, 2}, {7, 2}));
        VERIFY_CONTAINS(notices.back(), "the column 'time' is among the values");
    }

    void doubtIsAnError_data()
    {
        QTest::addColumn<QByteArray>("contents");
        QTest::addColumn<QString>("message");
        const auto row = [](const char* contents, const char* message) {
            QTest::newRow(message) << QByteArray(contents) << message;
        };
        row("1,5\n2,25\n3,5\n", "line 1: the comma in '1,5' may be a decimal comma or a separator");
        row("1,250\t2\n3\t4\n", "line 1: the comma in '1,250' may mark decimals or thousands");
        row("0,5;2\n0.5;4\n", "line 2: '0.5' has another decimal mark");
        row("1.0,,2\n3,4,5\n", "line 1: value 2 is empty");
        row("1.0,2\n#N/A,4\n", "line 2: '#N/A' is not a number");
        row("1.0,2,x3\n4,5,6\n", "line 1: 'x3' is not a number");
        row("1.0,2\n3,4\nTotal,6\n", "line 3: 'Total' is not a number");
        row("1.0,2\n3\n", "line 2 has 1 value, but line 1 has 2");
        row("array([0.5, 1. , ..., 3. , 4. ])", "'...' in place of most values");
        row("np.array([1.0, 2, 3, 4]) / 255", "is not a number");
        row("1.0,(2)\n3,4\n", "line 1: '(2)' is not a number");
        row("10:00:01 0.5,1.0,2\n10:00:02 0.5,3,4\n", "line 1: '10:00:01 0.5' is not a number");
        row("just words", "there are no numbers in 'just words'");
        row("", "there are no numbers");
    }

    void doubtIsAnError()
    {
        QFETCH(QByteArray, contents);
        QFETCH(QString, message);
        VERIFY_CONTAINS(errorOf([&] { numbersIn(contents, 4); }), message);
    }

    void labelsReadAlike_data()
    {
        QTest::addColumn<QByteArray>("contents");
        const auto row = [](const char* name, const QByteArray& contents) { QTest::newRow(name) << contents; };
        row("clean", "cat\ncafé au lait\ntiger, big\n");
        row("windows", "cat \r\ncaf\xe9 au lait\r\n\"tiger, big\"\r\n\r\n");
        row("utf-16", utf16("cat\r\ncafé au lait\r\ntiger, big", QStringEncoder::Utf16LE, true));
        row("numbered", "0  cat\n2  tiger, big\n\n1  café au lait\n");
        row("colons", "0: cat\n1: café au lait\n2: tiger, big\n");
        row("table", "My classes;\nindex;name\n0;cat\n1;café au lait\n2;\"tiger, big\"\n");
        row("named columns", "display_name,mid,index\ncat,/m/1,0.0\ncafé au lait,/m/2,1.0\n\"tiger, big\",/m/3,2.0\n");
        row("header", "Label\ncat\ncafé au lait\ntiger, big\n");
        row("comments", "# my classes\ncat\n# drinks\ncafé au lait\ntiger, big\n");
        row("numbered with a comment", "0 cat\n# drinks\n1 café au lait\n2 tiger, big\n");
        row("index last", "tiger, big 2\ncat 0\ncafé au lait 1\n");
        row("bullets", "- cat\n- café au lait\n- tiger, big\n");
        row("one line", "cat, café au lait, \"tiger, big\"");
        row("json list", "[\n\t\"cat\",\n\t\"caf\\u00e9 au lait\",\n\t\"tiger, big\"\n]");
        row("json by index", R"({"2":"tiger, big","0":"cat","1":"café au lait"})");
        row("json by name", R"({"tiger, big": 2, "cat": 0, "café au lait": 1})");
        row("keras", R"({"0": ["n01", "cat"], "1": ["n02", "café au lait"], "2": ["n03", "tiger, big"]})");
        row("config", R"({"size": 5, "id2label": {"0": "cat", "1": "café au lait", "2": "tiger, big"}})");
        row("records",
            R"([{"id": 1, "name": "café au lait"}, {"id": 0, "name": "cat"}, {"id": 2, "name": "tiger, big"}])");
        row("python dictionary", "{0: 'cat',\n 1: \"café au lait\",\n 2: 'tiger, big'}");
        row("python tuple", "# pets\nCLASSES = ('cat', 'café au lait',  # drink\n  'tiger, big',)\n");
        row("c", "#include <x.h>\nconst char* kLabels[3] = {\n\"cat\", // 0\n\"café au lait\", /* 1 */\n\"tiger, "
                 "big\",\n};\n");
        row("c with a count", "#pragma once\nconstexpr int kCount = 3;\nconst char* kLabels[kCount] = {\n\"cat\", "
                              "\"café au lait\", \"tiger, big\"\n};\n");
        row("c pairs", R"(Label labels[] = {{2, "tiger, big"}, {0, "cat"}, {1, "café au lait"}};)");
        row("python module", "import os\nN = 3\n\nLABELS = [u'cat', u'café au lait', u'tiger, big']\nSIZE = 224\n");
        row("pprint", "{0: 'cat',\n 1: 'café '\n    'au lait',\n 2: 'tiger, big'}");
        row("numpy", "array(['cat', 'café au lait', 'tiger, big'], dtype='<U12')");
        row("numpy printed", "['cat' 'café au lait'\n 'tiger, big']");
        row("keys", "dict_keys(['cat', 'café au lait', 'tiger, big'])");
        row("kotlin", R"(val labels = listOf("cat", "café au lait", "tiger, big"))");
        row("pairs", "[(1, 'café au lait'), (0, 'cat'), (2, 'tiger, big')]");
        row("ordered", "OrderedDict([('cat', 0), ('tiger, big', 2), ('café au lait', 1)])");
        row("items without brackets", "'cat',\n'café au lait',\n'tiger, big'\n");
        row("entries without brackets", "0: 'cat',\n1: 'café au lait',\n2: 'tiger, big',\n");
        row("yaml by name", "café au lait: 1\ncat: 0\ntiger, big: 2\n");
        row("numbered list", "1. cat\n2. café au lait\n3. tiger, big\n");
        row("dashes", "0 - cat\n1 - café au lait\n2 - tiger, big\n");
        row("equals", "0=cat\n1=café au lait\n2=tiger, big\n");
        row("one line with tabs", "cat\tcafé au lait\ttiger, big");
        row("yaml", "nc: 3\nnames:\n  0: cat\n  1: café au lait\n  2: tiger, big\n");
        row("blank lines", "cat\n\ncafé au lait\n\ntiger, big\n");
    }

    void labelsReadAlike()
    {
        QFETCH(QByteArray, contents);
        Labels labels = parseLabels(contents.toStdString());
        alignLabels(labels, 3);
        QCOMPARE(labels, (Labels{"cat", "café au lait", "tiger, big"}));
    }

    void everyLineOfAVocabularyIsALabel()
    {
        const Labels vocabulary{"# sign", "[PAD]", ",", "#", "# 1", "a,", "\"", ";", "{", "sep=", "[", "last", "]"};
        std::string text;
        for (const std::string& word : vocabulary) {
            text += word + "\n";
        }
        Labels labels = parseLabels(text);
        QCOMPARE(alignLabels(labels, std::ssize(vocabulary)), "");
        QCOMPARE(labels, vocabulary);
        QCOMPARE(parseLabels("[PAD]\nthe\n[SEP]"), (Labels{"[PAD]", "the", "[SEP]"}));
        QCOMPARE(parseLabels("```json\n[\"\\ud83d\\udc15 dog\", \"cat\"]\n```\n"), (Labels{"🐕 dog", "cat"}));
        QCOMPARE(parseLabels(R"(['it\'s "x"', 'a\\b # c'])"), (Labels{R"(it's "x")", R"(a\b # c)"}));
        QCOMPARE(parseLabels("the 500\nof 30\nand 1\n"), (Labels{"the 500", "of 30", "and 1"}));
        QCOMPARE(parseLabels("1 euro\n2 euro\n5 euro\n"), (Labels{"1 euro", "2 euro", "5 euro"}));
        QCOMPARE(parseLabels("digit 0\ndigit 1\n"), (Labels{"digit 0", "digit 1"}));
        QCOMPARE(parseLabels(R"({"1": 0, "10": 1, "2": 2})"), (Labels{"1", "10", "2"}));
    }

    void doubtfulLabelsAreRefused()
    {
        VERIFY_CONTAINS(errorOf([] { parseLabels("[\"cat\",\n\"dog"); }), "starts as a list or a map");
        VERIFY_CONTAINS(errorOf([] { parseLabels("['cat', name + 'dog']"); }), "is not one label");
        VERIFY_CONTAINS(errorOf([] { parseLabels("A = ['cat', 'dog']\nB = ['x', 'y']"); }), "more than one list");
        VERIFY_CONTAINS(errorOf([] { parseLabels(R"({"cat": 0, "dog": 0})"); }), "two labels have the index 0");
        VERIFY_CONTAINS(errorOf([] { parseLabels(R"({"cat": "Katze"})"); }), "neither a list of labels nor a map");
        VERIFY_CONTAINS(errorOf([] { parseLabels("item {\n id: 1\n name: 'cat'\n}"); }), "Object Detection API");
    }

    void labelsKeepTheirPlaces()
    {
        QCOMPARE(parseLabels("0 person\n3 car\n"), (Labels{"person", "", "", "car"}));
        QCOMPARE(parseLabels("20 km/h\n30 km/h\n"), (Labels{"20 km/h", "30 km/h"}));
        QCOMPARE(parseLabels("0\n1\n2\n"), (Labels{"0", "1", "2"}));
        Labels gap = parseLabels("a\n\nc\n");
        QCOMPARE(alignLabels(gap, 3), "");
        QCOMPARE(gap, (Labels{"a", "", "c"}));
        Labels fromOne = parseLabels("1 cat\n2 dog\n");
        VERIFY_CONTAINS(alignLabels(fromOne, 2), "counted from 0 without gaps");
        QCOMPARE(fromOne, (Labels{"cat", "dog"}));
        Labels few{"a", "b"};
        VERIFY_CONTAINS(alignLabels(few, 3), "2 labels for 3 classes");
        Labels imageNet(1000, "thing");
        VERIFY_CONTAINS(alignLabels(imageNet, 1001), "background");
        QCOMPARE(imageNet.size(), 1001U);
    }
};

TENSORSTEP_TEST(TextFilesTest)
#include "text_files_test.moc"
