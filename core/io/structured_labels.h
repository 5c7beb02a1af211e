#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tensorstep {

constexpr int kLabelIndexLimit = 1 << 22;

/// Indices that are skipped get empty labels.
std::vector<std::string> labelsInOrder(const std::map<int, std::string>& byIndex);

/// Class names by index from a list or a map in JSON, YAML, Python or C; nothing for other text. Fails when the text is
/// such, and its names or their order are in doubt.
std::optional<std::vector<std::string>> structuredLabels(const std::string& text);

} // namespace tensorstep
