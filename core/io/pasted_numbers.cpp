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
    static const RE2 kSigns(
        R"((?m)(?:^|=|\w\(|\A\s*\{\s*"[^"]*"\s*:)[ \t]*[\[{]\s*(?:[-+.\d\[{/]|nan|inf|[Tt]rue|[Ff]alse))"
        R"(|=\s*\{|[\w\]]\{[-+.\d]|(?:array|ArrayOf|tensor|Tensor|np\.\w+)\(|\A\s*\([^()]*, [^()]*\)|\d\.\d*f,)");
    return RE2::PartialMatch(text, kSigns);
}

} // namespace

PastedNumbers withoutSyntax(std::string_view text)
{
    static const std::array<SyntaxRule, 11> kRules{{
        {RE2(R"(\A\s*\{\s*"[^"]*"\s*:)"), ""},
        {RE2(R"((?m)//.*|/\*(?s:.*?)\*/|^[ \t]*#[ \t]*(?:include|define|pragma|ifndef|endif).*|[ \t]# .*)"), ""},
        {RE2(R"((?m)^.*\w+_(?i:len|length|size) *= *\d+;)"), ""},
        {RE2(R"(<tf\.Tensor:.*numpy=((?s:.*))>)"), R"(\1)"},
        {RE2(R"(,(\s*)(?:dtype|device|grad_fn|requires_grad|shape|size)=(?:\([^)]*\)|<[^>]*>|[^,)\s]*))"), R"(\1)"},
        {RE2(R"((?m)^(?:Out\[\d+\]:|[ \t]*[A-Za-z_>][^=\n]*=)(\s*[\w.]*[\[{(]))"), R"(\1)"},
        {RE2(R"((?m)^[ \t]*[A-Za-z_][^{\n]*[\w\]] *\{)"), "{"},
        {RE2(R"(\b(?:\w+\.)?(?:(?:as)?[Aa]rray|\w+ArrayOf|(?:Float)?[Tt]ensor|constant|u?int\d+|float\d+)\()"), "("},
        {RE2(R"((?m)([\]})])[ \t]*;[ \t]*$)"), R"(\1)"},
        {RE2(R"(\b(\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)[fFuUlL]+\b)"), R"(\1)"},
        {RE2(R"(\b(0[xX][[:xdigit:]]+)[uUlL]+\b)"), R"(\1)"},
    }};
    static const RE2 kEllipsis(R"([\s,\[]\.\.\.[\s,])");
    static const RE2 kBreakInRow(R"([\w.],?[ \t]*\n\s*[-+.\w])");
    PastedNumbers pasted{std::string(text)};
    // Arduino's serial monitor puts the time before each line, whatever separates the values.
    static const RE2 kMonitorTime(R"((?m)^\d\d:\d\d:\d\d\.\d+ -> )");
    RE2::GlobalReplace(&pasted.text, kMonitorTime, "");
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
