#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tensorstep {

/// Untrusted bytes as one line of valid UTF-8 that cannot steer a terminal or reorder its neighbours:
/// control characters, direction overrides and invalid bytes become visible escapes (`\n`, `\x1b`, `\u202e`).
std::string printable(std::string_view text);
/// Like `printable`, keeping line breaks: for whole messages.
std::string printableLines(std::string_view text);
/// `printable`, in single quotes, with the middle of a very long name left out: for names inside messages.
std::string quotedName(std::string_view name);

/// "512 B", "1.5 KiB", "3.2 GiB"
std::string formatBytes(int64_t bytes);
/// "1,234,567"
std::string formatCount(int64_t count);
/// "1 node", "2 nodes"
std::string countOf(int64_t count, std::string_view noun);

} // namespace tensorstep
