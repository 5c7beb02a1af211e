#include "core/model/containers/c_lexer.h"

#include <algorithm>
#include <charconv>

namespace tensorstep {
namespace {

bool isDigit(char c)
{
    return c >= '0' && c <= '9';
}

bool isWordPart(char c)
{
    return isDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

/// Takes the escape that follows a backslash from `rest`.
char takeEscape(std::string_view& rest)
{
    constexpr std::string_view kLetters = "abfnrtv";
    constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v";
    const bool isHex = rest[0] == 'x';
    const std::string_view digits = isHex ? rest.substr(1) : rest.substr(0, 3);
    unsigned value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, isHex ? 16 : 8);
    if (error == std::errc()) {
        rest.remove_prefix(end - rest.data());
        return static_cast<char>(value);
    }
    const char letter = rest[0];
    rest.remove_prefix(1);
    const size_t known = kLetters.find(letter);
    return known != std::string_view::npos ? kMeanings[known] : letter;
}

} // namespace

std::optional<int64_t> CToken::integer() const
{
    if (kind == Kind::Character) {
        const std::string bytes = unescaped();
        return bytes.size() == 1 ? std::optional<int64_t>(static_cast<uint8_t>(bytes[0])) : std::nullopt;
    }
    if (kind != Kind::Number) {
        return std::nullopt;
    }
    std::string digits(text.substr(0, text.find_last_not_of("uUlL") + 1));
    std::erase(digits, '\'');
    const int marker = digits.size() > 1 && digits[0] == '0' ? digits[1] | 0x20 : 0;
    const int base = marker == 'x' ? 16 : marker == 'b' ? 2 : marker != 0 ? 8 : 10;
    const char* last = digits.data() + digits.size();
    int64_t value = 0;
    const auto [end, error] = std::from_chars(digits.data() + (base == 16 || base == 2 ? 2 : 0), last, value, base);
    return error == std::errc() && end == last ? std::optional(value) : std::nullopt;
}

std::string CToken::unescaped() const
{
    std::string bytes;
    for (std::string_view rest = text; !rest.empty();) {
        const char c = rest[0];
        rest.remove_prefix(1);
        if (c != '\\' || rest.empty()) {
            bytes += c;
        } else if (rest.starts_with('\n') || rest.starts_with("\r\n")) {
            rest.remove_prefix(rest.find('\n') + 1);
        } else {
            bytes += takeEscape(rest);
        }
    }
    return bytes;
}

CToken CLexer::next()
{
    skipBlanks();
    if (at_ >= text_.size()) {
        return {};
    }
    const char first = text_[at_];
    size_t end = at_ + 1;
    if (isWordPart(first)) {
        const bool isNumber = isDigit(first);
        while (end < text_.size() &&
               (isWordPart(text_[end]) || (isNumber && (text_[end] == '.' || text_[end] == '\'')))) {
            ++end;
        }
        return take(isNumber ? CToken::Kind::Number : CToken::Kind::Word, at_, end, end);
    }
    if (first == '"' || first == '\'') {
        while (end < text_.size() && text_[end] != first && text_[end] != '\n') {
            end += text_[end] != '\\' ? 1 : text_.substr(end + 1).starts_with("\r\n") ? 3 : 2;
        }
        return take(first == '"' ? CToken::Kind::String : CToken::Kind::Character, at_ + 1, end, end + 1);
    }
    if (first == '#') {
        // A block comment may go on after the line.
        while (end < text_.size() && text_[end] != '\n' && text_[end] != '\r' && text_.substr(end, 2) != "/*") {
            ++end;
        }
        return take(CToken::Kind::Directive, at_ + 1, end, end);
    }
    return take(CToken::Kind::Symbol, at_, end, end);
}

int64_t CLexer::line() const
{
    return std::ranges::count(text_.substr(0, at_), '\n') + 1;
}

void CLexer::skipBlanks()
{
    while (at_ < text_.size()) {
        const auto c = static_cast<uint8_t>(text_[at_]);
        // Outside literals, other than ASCII is a byte-order mark or a pasted no-break space.
        if (c <= ' ' || c >= 0x7f || c == '\\') {
            ++at_;
        } else if (c == '/' && text_.substr(at_).starts_with("//")) {
            at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
        } else if (c == '/' && text_.substr(at_).starts_with("/*")) {
            at_ = std::min(text_.find("*/", at_ + 2), text_.size()) + 2;
        } else {
            return;
        }
    }
}

CToken CLexer::take(CToken::Kind kind, size_t begin, size_t end, size_t resume)
{
    at_ = resume;
    return {kind, text_.substr(begin, end - begin)};
}

} // namespace tensorstep
