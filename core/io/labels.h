#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tensorstep {

/// Class names by index from the contents of a label file: one a line, or `index label` with a blank, comma, semicolon
/// or colon between, in any common encoding. Indices that such a file skips have empty labels.
std::vector<std::string> parseLabels(std::string_view contents);
std::vector<std::string> readLabels(const std::string& path);

/// Makes a user's labels line up with `classes` scores where they only have a heading too many or lack the background
/// class. Returns what the user should know, or nothing when the counts already agree.
std::string alignLabels(std::vector<std::string>& labels, int64_t classes);

} // namespace tensorstep
