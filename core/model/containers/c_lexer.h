#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tensorstep {

struct CToken {
    /// A Directive is a whole preprocessor line, without its "#".
    enum class Kind : uint8_t { End, Word, Number, String, Character, Directive, Symbol };

    Kind kind = Kind::End;
    /// Literals come without their quotes.
    std::string_view text;

    bool is(char symbol) const { return kind == Kind::Symbol && text[0] == symbol; }
    /// The value of an integer or character literal.
    std::optional<int64_t> integer() const;
    /// The bytes of a string or character literal.
    std::string unescaped() const;
};

/// As much of C and C++ as finding arrays needs. Skips comments, and accepts any text.
class CLexer {
public:
    explicit CLexer(std::string_view text) : text_(text) {}

    CToken next();
    /// Of the last token, from 1.
    int64_t line() const;

private:
    void skipBlanks();
    CToken take(CToken::Kind kind, size_t begin, size_t end, size_t resume);

    std::string_view text_;
    size_t at_ = 0;
};

} // namespace tensorstep
