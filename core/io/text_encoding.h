#pragma once

#include "core/base/parsing.h"

#include <string>
#include <string_view>
#include <vector>

namespace tensorstep {

/// A text file's contents as UTF-8 with `\n` line ends, from UTF-8, UTF-16 or Windows-1252.
std::string decodeText(std::string_view bytes);

/// Without the spaces, tabs and no-break spaces around it.
std::string_view trimmed(std::string_view text);
/// The lines of decoded text; a final line break starts no new one.
std::vector<std::string_view> splitLines(std::string_view text);
/// A comment, Excel's `sep=` line or a Markdown fence; not "#N/A", which is a spreadsheet's error.
bool isRemark(std::string_view line);

} // namespace tensorstep
