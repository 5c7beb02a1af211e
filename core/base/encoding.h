#pragma once

#include <string>
#include <string_view>

namespace tensorstep {

/// `encoding` is one of ICU's names, such as "UTF-32LE". What is not a character becomes U+FFFD.
std::string toUtf8(std::string_view bytes, const char* encoding);
/// From UTF-8, UTF-16 or Windows-1252, whichever the bytes are in. A byte-order mark stays, as U+FEFF.
std::string toUtf8(std::string_view bytes);

} // namespace tensorstep
