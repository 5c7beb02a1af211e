#include "core/io/input_source.h"
#include "core/model/open_model.h"
#include "tests/support/errors.h"
#include "tests/support/model_builder.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <QFile>
#include <QTest>

using namespace tensorstep;
using test::errorOf;
using Ids = std::vector<int32_t>;

namespace {

const std::string kWords = "<PAD> 7\n<START> 1\n<UNKNOWN> 2\nit's 3\ngood 4\n";
const std::string kPieces = "[PAD]\n[UNK]\n[CLS]\n[SEP]\nun\n##aff\n##able\n##a\n!\n猫\n";

ModelPtr textModel(const std::vector<std::string>& inputs, const std::string& fields, const std::string& metadata,
                   const std::string& file)
{
    test::ModelBuilder m;
    for (const std::string& name : inputs) {
        m.input({name, DataType::Int32, {1, 8}, {}, {}, 0, fields});
    }
    m.metadata("TFLITE_METADATA", test::flatBufferFromJson("metadata", "{subgraph_metadata: [{" + metadata + "}]}"));
    return openModelFromMemory(test::withZip(m.bytes(), {{"vocabulary", file}}), "text.tflite");
}

ModelPtr regexModel(const std::string& pattern, const std::string& vocabulary = kWords)
{
    return textModel({"text"}, "",
                     "input_tensor_metadata: [{process_units: [{options_type: RegexTokenizerOptions, options: {"
                     "vocab_file: [{name: 'vocabulary'}], delim_regex_pattern: \"" +
                         pattern + "\"}}]}]",
                     vocabulary);
}

ModelPtr bertModel(const std::string& fields = {})
{
    return textModel(
        {"a", "b", "c"}, fields,
        "input_tensor_metadata: [{name: 'segment_ids'}, {name: 'ids'}, {name: 'mask'}], input_process_units: "
        "[{options_type: BertTokenizerOptions, options: {vocab_file: [{name: 'vocabulary'}]}}]",
        kPieces);
}

PreparedInputs typed(const ModelPtr& model, int tensor, const std::string& text)
{
    return prepareInputs(*model, 0, {{tensor, {.kind = InputSource::Kind::Text, .text = text}}}, 0, {});
}

Ids idsIn(const PreparedInputs& inputs, size_t position = 0)
{
    const std::span<const int32_t> ids = inputs.values.at(position).values<int32_t>();
    return {ids.begin(), ids.end()};
}

} // namespace

class TextInputTest : public QObject {
    Q_OBJECT

private slots:
    void aPatternSplitsWords()
    {
        const ModelPtr model = regexModel(R"([^\\w']+)");
        const PreparedInputs inputs = typed(model, 0, " it's Good, good!\n");
        QCOMPARE(idsIn(inputs), (Ids{1, 3, 2, 4, 7, 7, 7, 7}));
        VERIFY_CONTAINS(inputs.notices.at(0), "regex tokenizer makes 4 tokens");
        VERIFY_CONTAINS(inputs.notices.at(1), "lacks 'Good'");
        QCOMPARE(idsIn(typed(model, 0, "good\n5")), (Ids{1, 4, 2, 7, 7, 7, 7, 7}));
        QCOMPARE(idsIn(typed(model, 0, "a b c d e f good g")), (Ids{1, 2, 2, 2, 2, 2, 2, 4}));
    }

    void numbersAreStillIds()
    {
        const ModelPtr model = regexModel(" ");
        QCOMPARE(idsIn(typed(model, 0, "ids\n1 2 3 4 5 6 7 8")), (Ids{1, 2, 3, 4, 5, 6, 7, 8}));
        VERIFY_CONTAINS(errorOf([&] { typed(model, 0, "1 2 3"); }), "found 3 values");
    }

    void wordsNeedATokenizer()
    {
        test::ModelBuilder m;
        m.input({"ids", DataType::Int32, {1, 8}});
        VERIFY_CONTAINS(errorOf([&] { typed(m.build(), 0, "a good film"); }), "metadata has no tokenizer");
    }

    void wordPiecesFillThreeInputs()
    {
        const ModelPtr model = bertModel();
        const PreparedInputs inputs = typed(model, 1, "UNaffable!unx");
        QCOMPARE(idsIn(inputs, 1), (Ids{2, 4, 5, 6, 8, 1, 3, 0}));
        QCOMPARE(idsIn(inputs, 2), (Ids{1, 1, 1, 1, 1, 1, 1, 0}));
        QCOMPARE(idsIn(inputs, 0), Ids(8, 0));
        QVERIFY(!hasRandomInput(*model, 0, {{1, {.kind = InputSource::Kind::Text}}}));
        QVERIFY(hasRandomInput(*model, 0, {{2, {.kind = InputSource::Kind::Ones}}}));

        const PreparedInputs cut = typed(model, 1, "un猫猫 un un un un un");
        QCOMPARE(idsIn(cut, 1), (Ids{2, 4, 9, 9, 4, 4, 4, 3}));
        VERIFY_CONTAINS(cut.notices.at(2), "cut to 8 tokens");
    }

    void aResizableInputTakesTheTextsLength()
    {
        const PreparedInputs inputs = typed(bertModel("shape_signature: [1, -1]"), 1, "una");
        QCOMPARE(idsIn(inputs, 1), (Ids{2, 4, 7, 3}));
        QCOMPARE(idsIn(inputs, 2), Ids(4, 1));
        QCOMPARE(idsIn(inputs, 0), Ids(4, 0));
    }

    void sentencePiecesLieBetweenTheMarks()
    {
        QFile file(test::sourcePath("tests/data/language/tokenizer.model"));
        QVERIFY(file.open(QIODevice::ReadOnly));
        const auto modelOf = [](const std::string& pieces) {
            return textModel({"input_word_ids", "input_mask"}, "",
                             "input_process_units: [{options_type: SentencePieceTokenizerOptions, options: "
                             "{sentencePiece_model: [{name: 'vocabulary'}]}}]",
                             pieces);
        };
        // Two more control pieces after its 38.
        const std::string marks = "\x0a\x09\x0a\x05[CLS]\x18\x03\x0a\x09\x0a\x05[SEP]\x18\x03";
        const PreparedInputs inputs = typed(modelOf(file.readAll().toStdString() + marks), 0, "The cat sat on the");
        QCOMPARE(idsIn(inputs), (Ids{38, 4, 6, 9, 12, 4, 39, 0}));
        QCOMPARE(idsIn(inputs, 1), (Ids{1, 1, 1, 1, 1, 1, 1, 0}));
        VERIFY_CONTAINS(errorOf([&] { typed(modelOf("none"), 0, "a"); }), "SentencePiece model is damaged");
    }

    void aDamagedTokenizerIsNamed()
    {
        VERIFY_CONTAINS(errorOf([] { typed(regexModel("("), 0, "good"); }), "pattern '(' is invalid");
        VERIFY_CONTAINS(errorOf([] { typed(regexModel(" ", "good 4\n"), 0, "good"); }), "vocabulary lacks <PAD>");
        VERIFY_CONTAINS(errorOf([] { typed(regexModel(" ", "good\n"), 0, "good"); }), "is not a word and its id");
    }
};

TENSORSTEP_TEST(TextInputTest)
#include "text_input_test.moc"
