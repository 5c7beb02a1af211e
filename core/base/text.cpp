#include "core/base/text.h"

#include <fmt/core.h>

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
    const auto lead = static_cast<uint8_t>(text[0]);
    if (lead < 0x80) {
        return {lead, 1};
    }
    const size_t length = 2 + (lead >= 0xE0 ? 1 : 0) + (lead >= 0xF0 ? 1 : 0);
    if (lead < 0xC2 || lead > 0xF4 || text.size() < length) {
        return {};
    }
    uint32_t code = lead & (0x7FU >> length);
    for (size_t i = 1; i < length; ++i) {
        const auto next = static_cast<uint8_t>(text[i]);
        if ((next & 0xC0) != 0x80) {
            return {};
        }
        code = code << 6 | (next & 0x3FU);
    }
    constexpr std::array<uint32_t, 5> kSmallestOfLength{0, 0, 0x80, 0x800, 0x10000};
    const bool valid = code >= kSmallestOfLength[length] && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
    return valid ? Character{code, length} : Character{};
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
