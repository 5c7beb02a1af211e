#include "core/io/text_encoding.h"

#include "core/base/encoding.h"

#include <algorithm>

namespace tensorstep {

std::string decodeText(std::string_view bytes)
{
    const std::string utf8 = toUtf8(bytes);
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

} // namespace tensorstep
