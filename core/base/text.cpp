#include "core/base/text.h"

#include <fmt/core.h>
#include <unicode/utf8.h>

#include <array>

namespace tensorstep {
namespace {

struct Character {
    uint32_t code = 0;
    /// 0 when the bytes are not valid UTF-8.
    size_t length = 0;
};

Character decodeFirst(std::string_view text)
{
    const std::string_view first = text.substr(0, U8_MAX_LENGTH);
    size_t length = 0;
    UChar32 code = 0;
    U8_NEXT(first, length, first.size(), code); // NOLINT(bugprone-inc-dec-in-conditions): inside ICU's macro
    return code < 0 ? Character{} : Character{static_cast<uint32_t>(code), length};
}

bool isUnsafeAboveAscii(uint32_t code)
{
    const bool control = code >= 0x80 && code < 0xA0;
    const bool breaksOrReorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    const bool forbiddenInXml = code == 0xFFFE || code == 0xFFFF;
    return control || breaksOrReorders || forbiddenInXml;
}

std::string escape(std::string_view text, bool keepLineBreaks)
{
    std::string result;
    result.reserve(text.size());
    while (!text.empty()) {
        const auto [code, length] = decodeFirst(text);
        if (code == '\n') {
            result += keepLineBreaks ? "\n" : "\\n";
        } else if (code == '\t') {
            result += "\\t";
        } else if (code < 0x20 || code == 0x7F) {
            result += fmt::format("\\x{:02x}", static_cast<uint8_t>(text[0]));
        } else if (isUnsafeAboveAscii(code)) {
            result += fmt::format("\\u{:04x}", code);
        } else {
            result += text.substr(0, length);
        }
        text.remove_prefix(length == 0 ? 1 : length);
    }
    return result;
}

size_t startOfCharacter(std::string_view text, size_t position)
{
    while (position > 0 && (static_cast<uint8_t>(text[position]) & 0xC0) == 0x80) {
        --position;
    }
    return position;
}

} // namespace

std::string printable(std::string_view text)
{
    return escape(text, false);
}

std::string printableLines(std::string_view text)
{
    return escape(text, true);
}

std::string quotedName(std::string_view name)
{
    constexpr size_t kKeptAtEachEnd = 40;
    const std::string text = printable(name);
    if (text.size() <= 2 * kKeptAtEachEnd + 8) {
        return fmt::format("'{}'", text);
    }
    return fmt::format("'{}…{}'", text.substr(0, startOfCharacter(text, kKeptAtEachEnd)),
                       text.substr(startOfCharacter(text, text.size() - kKeptAtEachEnd)));
}

std::string formatBytes(int64_t bytes)
{
    if (bytes < 1024) {
        return fmt::format("{} B", bytes);
    }
    constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = static_cast<double>(bytes) / 1024;
    size_t unit = 0;
    for (; amount >= 1024; ++unit) {
        amount /= 1024;
    }
    return fmt::format("{:.1f} {}", amount, kUnits[unit]);
}

std::string formatCount(int64_t count)
{
    std::string digits = std::to_string(count);
    const int first = count < 0 ? 1 : 0;
    for (int position = static_cast<int>(digits.size()) - 3; position > first; position -= 3) {
        digits.insert(position, 1, ',');
    }
    return digits;
}

std::string countOf(int64_t count, std::string_view noun)
{
    return fmt::format("{} {}{}", formatCount(count), noun, count == 1 ? "" : "s");
}

} // namespace tensorstep
