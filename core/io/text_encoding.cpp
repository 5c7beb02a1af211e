#include "core/io/text_encoding.h"

#include <algorithm>
#include <bit>

namespace tensorstep {
namespace {

std::string fromUtf16(std::string_view bytes, bool bigEndian)
{
    const auto unitAt = [&](size_t at) {
        const uint32_t first = static_cast<uint8_t>(bytes[at]);
        const uint32_t second = static_cast<uint8_t>(bytes[at + 1]);
        return bigEndian ? first << 8 | second : second << 8 | first;
    };
    std::string text;
    for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
        uint32_t point = unitAt(at);
        if (point >> 10 == 0x36 && at + 3 < bytes.size() && unitAt(at + 2) >> 10 == 0x37) {
            at += 2;
            point = 0x10000 + ((point & 0x3ff) << 10 | (unitAt(at) & 0x3ff));
        }
        appendUtf8(text, point);
    }
    return text;
}

bool isUtf8(std::string_view bytes)
{
    int pending = 0;
    for (const char byte : bytes) {
        const int ones = std::countl_one(static_cast<uint8_t>(byte));
        if ((ones == 1) != (pending > 0) || ones > 4) {
            return false;
        }
        pending = pending > 0 ? pending - 1 : std::max(ones - 1, 0);
    }
    return pending == 0;
}

std::string fromWindows1252(std::string_view bytes)
{
    // Bytes 0x80 to 0x9f; the others are their own code points.
    constexpr std::u16string_view kUpperRow = u"€?‚ƒ„…†‡ˆ‰Š‹Œ?Ž??‘’“”•–—˜™š›œ?žŸ";
    std::string text;
    for (const char character : bytes) {
        const auto byte = static_cast<uint8_t>(character);
        appendUtf8(text, byte >= 0x80 && byte < 0xa0 ? kUpperRow[byte - 0x80] : byte);
    }
    return text;
}

std::string asUtf8(std::string_view bytes)
{
    // Without a byte-order mark, UTF-16 shows in the zero half of its first character.
    const bool even = bytes.size() >= 2 && bytes.size() % 2 == 0;
    if (bytes.starts_with("\xff\xfe") || (even && bytes[0] != 0 && bytes[1] == 0)) {
        return fromUtf16(bytes, false);
    }
    if (bytes.starts_with("\xfe\xff") || (even && bytes[0] == 0 && bytes[1] != 0)) {
        return fromUtf16(bytes, true);
    }
    return isUtf8(bytes) ? std::string(bytes) : fromWindows1252(bytes);
}

} // namespace

void appendUtf8(std::string& text, uint32_t codePoint)
{
    if (codePoint > 0x10ffff || codePoint >> 11 == 0x1b) {
        codePoint = 0xfffd;
    }
    if (codePoint < 0x80) {
        text += static_cast<char>(codePoint);
        return;
    }
    const int following = (static_cast<int>(std::bit_width(codePoint)) - 2) / 5;
    text += static_cast<char>(0xff80 >> following | codePoint >> 6 * following);
    for (int i = following - 1; i >= 0; --i) {
        text += static_cast<char>(0x80 | (codePoint >> 6 * i & 0x3f));
    }
}

std::string decodeText(std::string_view bytes)
{
    const std::string utf8 = asUtf8(bytes);
    std::string text;
    text.reserve(utf8.size());
    for (size_t at = utf8.starts_with("\ufeff") ? 3 : 0; at < utf8.size(); ++at) {
        if (utf8[at] != '\r') {
            text += utf8[at];
        } else if (utf8[at + 1] != '\n' && utf8[at + 1] != '\r') {
            text += '\n';
        }
    }
    // DOS programs end a file with Ctrl+Z.
    text.erase(text.find_last_not_of('\x1a') + 1);
    return text;
}

std::string_view trimmed(std::string_view text)
{
    for (size_t before = 0; before != text.size();) {
        before = text.size();
        for (const std::string_view space : {" ", "\t", "\u00a0", "\u200b", "\ufeff"}) {
            text.remove_prefix(text.starts_with(space) ? space.size() : 0);
            text.remove_suffix(text.ends_with(space) ? space.size() : 0);
        }
    }
    return text;
}

std::vector<std::string_view> splitLines(std::string_view text)
{
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        lines.push_back(text.substr(0, text.find('\n')));
        text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
    }
    return lines;
}

bool isRemark(std::string_view line)
{
    return line == "#" || line.starts_with("# ") || line.starts_with("sep=") || line.starts_with("```");
}

std::string lowerCase(std::string_view text)
{
    std::string lower(text);
    for (char& character : lower) {
        if (character >= 'A' && character <= 'Z') {
            character += 'a' - 'A';
        }
    }
    return lower;
}

} // namespace tensorstep
