#pragma once

#include <functional>
#include <optional>
#include <set>
#include <vector>

namespace tensorstep {

/// The fewest of `nodes`, which ascend, that still `show` a fault; nothing if even all of them do not. Each node of the
/// result costs O(log n) questions, and fewer if it is known to be near the end. It may repeat a question.
std::optional<std::set<int>> narrowDown(std::vector<int> nodes, bool isNearEnd,
                                        const std::function<bool(const std::set<int>&)>& show);

} // namespace tensorstep
