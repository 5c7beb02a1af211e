#include "core/io/text_input.h"

#include "core/base/list_text.h"
#include "core/base/text.h"
#include "core/io/text_encoding.h"
#include "core/runtime/elements.h"

#include <re2/re2.h>
#include <sentencepiece_processor.h>

#include <unordered_map>
#include <utility>

namespace tensorstep {
namespace {

using Vocabulary = std::unordered_map<std::string_view, int64_t>;

struct Token {
    std::string text;
    int64_t id = 0;
    bool isKnown = true;
};

struct Tokenized {
    std::string_view method;
    std::vector<Token> tokens;
    /// Whether the last token ends the text, and so stays when the rest is cut.
    bool hasEnd = true;
    int64_t padding = 0;
};

Token specialToken(const Vocabulary& vocabulary, std::string_view text)
{
    const auto found = vocabulary.find(text);
    require(found != vocabulary.end(), "the tokenizer's vocabulary lacks {}", text);
    return {std::string(text), found->second};
}

/// Each line of the vocabulary is a word and its id.
Tokenized splitAtPattern(std::string_view text, const std::string& pattern, std::string_view file)
{
    Vocabulary vocabulary;
    for (const std::string_view line : splitLines(file)) {
        const size_t blank = line.find(' ');
        const std::optional<int64_t> id = parseIndex<int64_t>(trimmed(line.substr(blank + 1)));
        require(line.empty() || (id && blank != std::string_view::npos),
                "the line {} of the tokenizer's vocabulary is not a word and its id", quotedName(line));
        vocabulary[line.substr(0, blank)] = id.value_or(0);
    }
    const RE2 delimiter(pattern, RE2::Quiet);
    require(delimiter.ok(), "the tokenizer's pattern {} is invalid: {}", quotedName(pattern),
            printable(delimiter.error()));
    Tokenized result{.method = "regex", .hasEnd = false, .padding = specialToken(vocabulary, "<PAD>").id};
    const int64_t unknown = specialToken(vocabulary, "<UNKNOWN>").id;
    if (vocabulary.contains("<START>")) {
        result.tokens.push_back(specialToken(vocabulary, "<START>"));
    }
    std::string words(text);
    RE2::GlobalReplace(&words, delimiter, std::string(1, '\0'));
    for (size_t at = 0; (at = words.find_first_not_of('\0', at)) != std::string::npos;) {
        const std::string word = words.substr(at, words.find('\0', at) - at);
        const auto found = vocabulary.find(word);
        result.tokens.push_back({word, found != vocabulary.end() ? found->second : unknown, found != vocabulary.end()});
        at += word.size();
    }
    return result;
}

/// The longest known piece again and again; none if a part is left over.
std::vector<Token> wordPiecesOf(const std::string& word, const Vocabulary& vocabulary)
{
    constexpr size_t kLongestWord = 100;
    std::vector<Token> pieces;
    for (size_t start = 0, end = word.size(); word.size() <= kLongestWord && end > start;) {
        const std::string piece = (start > 0 ? "##" : "") + word.substr(start, end - start);
        if (const auto found = vocabulary.find(piece); found == vocabulary.end()) {
            --end;
        } else {
            pieces.push_back({piece, found->second});
            if (end == word.size()) {
                return pieces;
            }
            start = std::exchange(end, word.size());
        }
    }
    return {};
}

/// Each line of the vocabulary is a piece, whose id is its place.
Tokenized splitIntoWordPieces(const std::string& text, std::string_view file)
{
    // Punctuation and Chinese characters are words of their own.
    static const RE2 kWord(fmt::format(R"(([{0}]|[^\s{0}]+))",
                                       R"([:punct:]\pP\x{3400}-\x{4DBF}\x{4E00}-\x{9FFF}\x{F900}-\x{FAFF})"
                                       R"(\x{20000}-\x{2A6DF}\x{2A700}-\x{2CEAF}\x{2F800}-\x{2FA1F})"));
    Vocabulary vocabulary;
    for (int64_t id = 0; const std::string_view line : splitLines(file)) {
        if (!line.empty()) {
            vocabulary[line] = id++;
        }
    }
    Tokenized result{.method = "WordPiece", .tokens = {specialToken(vocabulary, "[CLS]")}};
    re2::StringPiece rest(text);
    for (std::string word; RE2::FindAndConsume(&rest, kWord, &word);) {
        std::vector<Token> pieces = wordPiecesOf(word, vocabulary);
        if (pieces.empty()) {
            pieces.push_back({word, specialToken(vocabulary, "[UNK]").id, false});
        }
        result.tokens.insert(result.tokens.end(), pieces.begin(), pieces.end());
    }
    result.tokens.push_back(specialToken(vocabulary, "[SEP]"));
    return result;
}

Tokenized splitIntoSentencePieces(const std::string& text, std::string_view file)
{
    sentencepiece::SentencePieceProcessor processor;
    std::vector<std::string> pieces;
    require(!file.empty() && processor.LoadFromSerializedProto(file).ok() && processor.Encode(text, &pieces).ok(),
            "the tokenizer's SentencePiece model is damaged");
    pieces.insert(pieces.begin(), "[CLS]");
    pieces.emplace_back("[SEP]");
    Tokenized result{.method = "SentencePiece"};
    for (const std::string& piece : pieces) {
        const int id = processor.PieceToId(piece);
        result.tokens.push_back({piece, id, !processor.IsUnknown(id)});
    }
    return result;
}

Tokenized tokenize(const Model& model, const TokenizerMetadata& tokenizer, std::string_view text)
{
    const std::optional<std::string> file = readAppendedFile(model, tokenizer.file);
    require(file.has_value(), "the tokenizer's file {} is not appended to the model", quotedName(tokenizer.file));
    if (tokenizer.kind == TokenizerMetadata::Kind::SentencePiece) {
        return splitIntoSentencePieces(lowerCase(text), *file);
    }
    return tokenizer.kind == TokenizerMetadata::Kind::Regex
               ? splitAtPattern(text, tokenizer.delimiter, decodeText(*file))
               : splitIntoWordPieces(lowerCase(text), decodeText(*file));
}

void describeTokens(const Tokenized& result, std::vector<std::string>& notices)
{
    constexpr size_t kMostShown = 12;
    const auto quoted = [](const Token& token) { return quotedName(token.text); };
    notices.push_back(fmt::format("the model's {} tokenizer makes {} of the text: {}", result.method,
                                  countOf(std::ssize(result.tokens), "token"),
                                  shortListText(result.tokens, kMostShown, quoted)));
    std::vector<Token> unknown = result.tokens;
    std::erase_if(unknown, [](const Token& token) { return token.isKnown; });
    if (!unknown.empty()) {
        notices.push_back("its vocabulary lacks " + shortListText(unknown, kMostShown, quoted));
    }
}

} // namespace

std::optional<TextInputs> textInputsOf(const Model& model, int subgraph)
{
    if (subgraph != 0 || !model.metadata) {
        return std::nullopt;
    }
    const ModelMetadata& metadata = *model.metadata;
    const std::vector<int>& inputs = model.subgraphs[0].inputs;
    TextInputs found{.tokenizer = metadata.tokenizer ? &*metadata.tokenizer : nullptr, .ids = -1};
    for (size_t position = 0; position < inputs.size(); ++position) {
        const TensorInfo& info = model.at(TensorId{0, inputs[position]});
        const TensorMetadata* described = position < metadata.inputs.size() ? &metadata.inputs[position] : nullptr;
        if (info.type == DataType::String) {
            continue;
        }
        if (described != nullptr && described->tokenizer) {
            return TextInputs{&*described->tokenizer, inputs[position]};
        }
        const std::string name =
            lowerCase(described != nullptr && !described->name.empty() ? described->name : info.name);
        const auto mentions = [&](std::string_view word) { return name.find(word) != std::string::npos; };
        int& role = mentions("mask")                          ? found.mask
                    : mentions("segment") || mentions("type") ? found.segments
                                                              : found.ids;
        role = role < 0 ? inputs[position] : role;
    }
    return found.tokenizer != nullptr && found.ids >= 0 ? std::optional(found) : std::nullopt;
}

Tensor tokenIdsOf(const Model& model, const TokenizerMetadata& tokenizer, std::string_view text, Shape shape,
                  bool resizes, std::vector<std::string>& notices)
{
    require(!shape.empty(), "a scalar cannot hold the ids of a text");
    Tokenized result = tokenize(model, tokenizer, text);
    describeTokens(result, notices);
    std::vector<Token>& tokens = result.tokens;
    shape.back() = resizes ? std::max<int64_t>(std::ssize(tokens), 1) : shape.back();
    const int64_t length = shape.back();
    if (std::ssize(tokens) > length && length > 0) {
        notices.push_back(fmt::format("the text is cut to {}", countOf(length, "token")));
        tokens[length - 1] = result.hasEnd ? tokens.back() : tokens[length - 1];
    }
    Tensor ids = Tensor::uninitialized(DataType::Int64, shape);
    for (int64_t i = 0; int64_t& id : ids.mutableValues<int64_t>()) {
        const int64_t place = i++ % length;
        id = place < std::ssize(tokens) ? tokens[place].id : result.padding;
    }
    return ids;
}

Tensor maskOfTokens(const Tensor& ids)
{
    Tensor mask = Tensor::uninitialized(DataType::Int64, ids.shape());
    const std::span<int64_t> flags = mask.mutableValues<int64_t>();
    const int64_t length = ids.rank() > 0 ? ids.shape().back() : 1;
    for (int64_t i = ids.count() - 1; i >= 0; --i) {
        flags[i] = numberAt(ids, i) != 0 || ((i + 1) % length != 0 && flags[i + 1] != 0) ? 1 : 0;
    }
    return mask;
}

} // namespace tensorstep
