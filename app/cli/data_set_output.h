#pragma once

// What the commands that run a model over a folder write alike.

#include "app/cli/json_output.h"
#include "core/analysis/results/data_set.h"

namespace tensorstep::app {

/// `accuracy` and `confusion`.
/// "class 3 ring"
std::string classText(int64_t index, const std::vector<std::string>& labels);
Json accuracyJson(const Confusion& confusion);
/// With the commonest mistakes. Nothing while no true class is known.
void printAccuracy(std::string_view title, const Confusion& confusion, const std::vector<std::string>& labels);
/// A line a second, so quick work prints none.
void printProgress(int done, int total);

} // namespace tensorstep::app
