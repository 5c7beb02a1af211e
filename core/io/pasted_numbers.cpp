#include "core/io/pasted_numbers.h"

#include "core/base/error.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>

namespace tensorstep {
namespace {

struct SyntaxRule {
    RE2 pattern;
    const char* replacement;
};

/// In a table, brackets also give units, and parentheses mean a negative amount.
bool isSourceCode(const std::string& text)
{
    static const RE2 kSigns(R"((?m)(?:^|=|\w\(|numpy=)[ \t]*[\[{]\s*(?:[-+.\d\[{/]|nan|inf|[Tt]rue|[Ff]alse))"
                            R"(|=\s*\{|(?:array|tensor|Tensor|np\.\w+)\(|\A\s*\([^()]*, [^()]*\)|\d\.\d*f,)");
    return RE2::PartialMatch(text, kSigns);
}

} // namespace

PastedNumbers withoutSyntax(std::string_view text)
{
    static const std::array<SyntaxRule, 9> kRules{{
        {RE2(R"((?m)//.*|/\*.*?\*/|^[ \t]*#[ \t]*(?:include|define|pragma|ifndef|endif).*|[ \t]# .*)"), ""},
        {RE2(R"((?m)^.*\w+_(?i:len|length|size) *= *\d+;)"), ""},
        {RE2(R"(<tf\.Tensor:.*numpy=((?s:.*))>)"), R"(\1)"},
        {RE2(R"(,(\s*)(?:dtype|device|grad_fn|requires_grad|shape|size)=(?:\([^)]*\)|<[^>]*>|[^,)\s]*))"), R"(\1)"},
        {RE2(R"((?m)^(?:Out\[\d+\]:|[ \t]*[A-Za-z_>][^=\n]*=)(\s*[\w.]*[\[{(]))"), R"(\1)"},
        {RE2(R"(\b(?:\w+\.)?(?:(?:as)?[Aa]rray|(?:Float)?[Tt]ensor|constant|u?int\d+|float\d+)\()"), "("},
        {RE2(R"((?m)([\]})])[ \t]*;[ \t]*$)"), R"(\1)"},
        {RE2(R"(\b(\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)[fFuUlL]+\b)"), R"(\1)"},
        {RE2(R"(\b(0[xX][[:xdigit:]]+)[uUlL]+\b)"), R"(\1)"},
    }};
    static const RE2 kEllipsis(R"([\s,\[]\.\.\.[\s,])");
    static const RE2 kBreakInRow(R"([\w.],?[ \t]*\n\s*[-+.\w])");
    PastedNumbers pasted{std::string(text)};
    if (!isSourceCode(pasted.text)) {
        return pasted;
    }
    for (const SyntaxRule& rule : kRules) {
        RE2::GlobalReplace(&pasted.text, rule.pattern, rule.replacement);
    }
    require(!RE2::PartialMatch(pasted.text, kEllipsis),
            "the array was printed with '...' in place of most values; save it with numpy.save");
    std::ranges::replace_if(pasted.text, [](char character) { return character == '(' || character == ')'; }, ' ');
    pasted.wraps = RE2::PartialMatch(pasted.text, kBreakInRow);
    return pasted;
}

} // namespace tensorstep
