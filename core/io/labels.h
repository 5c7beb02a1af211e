#pragma once

#include "core/base/path.h"

#include <string>
#include <string_view>
#include <vector>

namespace tensorstep {

/// Class names by index from the contents of a label file: one a line, with or without an index, a table, or a list or
/// map in JSON, YAML, Python or C, in any common encoding. Indices that a file skips have empty labels. Plain lines are
/// all kept, even those that look like comments, until `alignLabels` has counted them.
std::vector<std::string> parseLabels(std::string_view contents);
std::vector<std::string> readLabels(const Path& path);

/// Makes a user's labels line up with `classes` scores where they only have a heading or comments too many, or lack
/// the background class. Returns what the user should know, or nothing when the counts already agree.
std::string alignLabels(std::vector<std::string>& labels, int64_t classes);

} // namespace tensorstep
