// Models as firmware ships them: the output of `xxd -i`, and whatever people have made of it.

#include "core/base/encoding.h"
#include "core/base/error.h"
#include "core/base/parsing.h"
#include "core/base/text.h"
#include "core/model/containers/c_lexer.h"
#include "core/model/containers/container.h"
#include "core/model/containers/recognize.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

namespace tensorstep {
namespace {

using Kind = CToken::Kind;

constexpr size_t kSampleBytes = 4096;
constexpr size_t kMaxDeclarationTokens = 256;
constexpr size_t kMaxArrays = 4096;
constexpr size_t kMaxConstants = 100'000;

struct Array {
    std::string name;
    /// What stands between the brackets, when that is one token.
    CToken extent;
    std::vector<uint8_t> bytes;
    /// Why `bytes` stops early.
    std::string problem;
};

/// So that g_model_len, G_MODEL_LEN and gModelLen are one name.
std::string folded(std::string_view name)
{
    std::string letters = lowerCase(name);
    std::erase(letters, '_');
    return letters;
}

/// `type name[extent] attributes =`, or else `std::array<type, extent> name =`.
Array declaredArray(const std::vector<CToken>& tokens)
{
    Array array{.name = "array"};
    int parentheses = 0;
    for (size_t i = 0; i < tokens.size(); ++i) {
        parentheses += tokens[i].is('(') ? 1 : tokens[i].is(')') ? -1 : 0;
        const auto follows = [&](size_t distance, char symbol) {
            return i + distance < tokens.size() && tokens[i + distance].is(symbol);
        };
        if (tokens[i].is(',') && follows(2, '>')) {
            array.extent = tokens[i + 1];
        } else if (tokens[i].kind == Kind::Word && parentheses == 0 && !follows(1, '(')) {
            array.name = tokens[i].text;
            if (follows(1, '[') && !follows(2, '[')) {
                array.extent = follows(3, ']') ? tokens[i + 2] : CToken();
                break;
            }
        }
    }
    return array;
}

class Scanner {
public:
    explicit Scanner(std::string_view text) : lexer_(text)
    {
        advance();
        if (token_.kind == Kind::Number) {
            // `xxd -i` gives a bare list when it reads a pipe.
            readList(Array{.name = "array"}, false);
        }
        while (token_.kind != Kind::End) {
            scanToken();
        }
    }

    std::vector<Array> takeArrays() { return std::move(arrays_); }

    /// Why the lengths that the source states for this array are wrong; empty when they are not.
    std::string lengthProblem(const Array& array) const
    {
        const std::string name = folded(array.name);
        const std::string stem = name.ends_with("data") ? name.substr(0, name.size() - 4) : name;
        std::vector<Constant> stated;
        for (const std::string& key :
             {name + "len", name + "length", name + "size", stem + "len", folded(array.extent.text)}) {
            if (const auto found = constants_.find(key); found != constants_.end()) {
                stated.push_back(found->second);
            }
        }
        if (const std::optional<int64_t> extent = array.extent.integer()) {
            stated.push_back({"its declaration", *extent});
        }
        const int64_t size = std::ssize(array.bytes);
        for (const auto& [source, length] : stated) {
            if (length != size) {
                return fmt::format(
                    "the array has {} bytes, but the length in {} is {}{}", size, source, length,
                    length > size ? fmt::format(": it is truncated, and {} bytes are missing", length - size) : "");
            }
        }
        return {};
    }

private:
    struct Constant {
        std::string_view name;
        int64_t value;
    };

    void advance()
    {
        for (token_ = lexer_.next(); token_.kind == Kind::Directive; token_ = lexer_.next()) {
            CLexer line(token_.text);
            if (line.next().text == "define") {
                const CToken name = line.next();
                const CToken first = line.next();
                const CToken value = first.is('(') ? line.next() : first;
                if (const CToken after = line.next(); after.kind == Kind::End || after.is(')')) {
                    define(name, value);
                }
            }
        }
    }

    void define(const CToken& name, const CToken& value)
    {
        if (name.kind == Kind::Word && value.integer() && constants_.size() < kMaxConstants) {
            constants_.insert_or_assign(folded(name.text), Constant{name.text, *value.integer()});
        }
    }

    void scanToken()
    {
        const size_t count = statement_.size();
        const bool isAssigned = count > 0 && statement_.back().is('=');
        if (token_.is('{')) {
            Array array = declaredArray(std::exchange(statement_, {}));
            while (token_.is('{')) {
                advance();
            }
            if (token_.integer() || token_.is('(') || token_.is('-')) {
                readList(std::move(array), true);
            }
        } else if (token_.kind == Kind::String && isAssigned) {
            readStrings(declaredArray(std::exchange(statement_, {})));
        } else {
            if (token_.is(';') && count >= 3 && statement_[count - 2].is('=')) {
                define(statement_[count - 3], statement_.back());
            }
            if (token_.is(';') || token_.is('}') || count == kMaxDeclarationTokens) {
                statement_.clear();
            } else {
                statement_.push_back(token_);
            }
            advance();
        }
    }

    /// A number with an optional cast and sign.
    std::optional<int64_t> readElement()
    {
        if (token_.is('(')) {
            do {
                advance();
            } while (token_.kind == Kind::Word);
            if (!token_.is(')')) {
                return std::nullopt;
            }
            advance();
        }
        const bool isNegative = token_.is('-');
        if (isNegative) {
            advance();
        }
        const std::optional<int64_t> value = token_.integer();
        if (!value || *value > (isNegative ? 128 : 255)) {
            return std::nullopt;
        }
        advance();
        return isNegative ? -*value : *value;
    }

    void readList(Array array, bool hasBraces)
    {
        std::string_view expected = "a byte";
        while (const std::optional<int64_t> value = readElement()) {
            array.bytes.push_back(static_cast<uint8_t>(*value));
            if (!token_.is(',')) {
                expected = "a comma";
                break;
            }
            advance();
        }
        if (token_.kind == Kind::End && hasBraces) {
            array.problem = fmt::format("it is truncated: the array is not closed after {} bytes", array.bytes.size());
        } else if (token_.kind != Kind::End && !token_.is('}') && looksLikeModel(array.bytes)) {
            array.problem =
                fmt::format("line {} has {} where {} belongs", lexer_.line(), quotedName(token_.text), expected);
        }
        keepIfModel(std::move(array));
    }

    void readStrings(Array array)
    {
        for (; token_.kind == Kind::String; advance()) {
            const std::string piece = token_.unescaped();
            array.bytes.insert(array.bytes.end(), piece.begin(), piece.end());
        }
        // The extent may or may not count the terminator.
        array.extent = {};
        keepIfModel(std::move(array));
    }

    void keepIfModel(Array array)
    {
        if (looksLikeModel(array.bytes)) {
            require(arrays_.size() < kMaxArrays, "it holds more than {} models", kMaxArrays);
            arrays_.push_back(std::move(array));
        }
    }

    CLexer lexer_;
    CToken token_;
    std::vector<CToken> statement_;
    std::vector<Array> arrays_;
    std::map<std::string, Constant> constants_;
};

} // namespace

std::optional<Container> readCArrays(ByteSpan file, DecodedBytes& decoded)
{
    // Only UTF-16, as PowerShell redirects it, needs decoding. Otherwise the bytes in a string literal are the model's.
    const bool isNarrow = looksLikeText(file);
    if (!isNarrow && !looksLikeText(asBytes(toUtf8(asText(file).substr(0, kSampleBytes))))) {
        return std::nullopt;
    }
    const std::string narrowed = isNarrow ? "" : toUtf8(asText(file));
    Scanner scanner(isNarrow ? asText(file) : std::string_view(narrowed));
    Container container{.kind = "C source"};
    for (Array& array : scanner.takeArrays()) {
        const std::string lengthProblem = scanner.lengthProblem(array);
        const std::string problem = array.problem.empty() ? lengthProblem : array.problem;
        Member member{.name = array.name, .bytes = decoded.emplace_back(std::move(array.bytes))};
        if (!problem.empty()) {
            // Only when this one is chosen: the file's other arrays are fine.
            member.decode = [problem]() -> std::vector<uint8_t> { fail("{}", problem); };
        }
        container.members.push_back(std::move(member));
    }
    return container.members.empty() ? std::nullopt : std::optional(std::move(container));
}

} // namespace tensorstep
