// Each round finds the shortest run of the remaining nodes, from their one end, that shows the fault together with the
// nodes that are known to be needed. The run's last node is needed too, and those beyond it are not. The next round
// starts from that node's side, and with short runs, because nodes that fail together tend to be neighbours.

#include "core/analysis/bisect/narrowing.h"

#include <algorithm>

namespace tensorstep {
namespace {

/// The least number from `low` to `high` that `holds`, or else `high`.
size_t leastThatHolds(size_t low, size_t high, bool isNearLow, const std::function<bool(size_t)>& holds)
{
    for (size_t stride = 1; low < high; stride *= isNearLow ? 2 : 1) {
        const size_t probe = low + (isNearLow ? std::min(stride - 1, (high - low) / 2) : (high - low) / 2);
        if (holds(probe)) {
            high = probe;
            isNearLow = false;
        } else {
            low = probe + 1;
        }
    }
    return high;
}

} // namespace

std::optional<std::set<int>> narrowDown(std::vector<int> nodes, bool isNearEnd,
                                        const std::function<bool(const std::set<int>&)>& show)
{
    // A fault that needs more, as a lack of memory does, is left as a range.
    constexpr size_t kMostNeeded = 6;
    std::set<int> needed;
    const auto withFirst = [&](size_t count) {
        std::set<int> chosen = needed;
        chosen.insert(nodes.begin(), nodes.begin() + static_cast<ptrdiff_t>(count));
        return chosen;
    };
    if (isNearEnd) {
        std::ranges::reverse(nodes);
    }
    while (!nodes.empty() && needed.size() < kMostNeeded) {
        const size_t count = leastThatHolds(needed.empty() ? 1 : 0, nodes.size(), isNearEnd || !needed.empty(),
                                            [&](size_t probe) { return show(withFirst(probe)); });
        if (!show(withFirst(count))) {
            return std::nullopt;
        }
        nodes.resize(count);
        if (count > 0) {
            needed.insert(nodes.back());
            nodes.pop_back();
            std::ranges::reverse(nodes);
        }
    }
    // A node may have seemed needed only beside others that are gone.
    for (const int node : needed.size() > 2 && nodes.empty() ? needed : std::set<int>()) {
        if (needed.erase(node); !show(needed)) {
            needed.insert(node);
        }
    }
    return withFirst(nodes.size());
}

} // namespace tensorstep
