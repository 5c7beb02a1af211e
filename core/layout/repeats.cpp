#include "core/layout/repeats.h"

#include <algorithm>
#include <numeric>

namespace tensorstep::layout {
namespace {

/// At each place, the distances to this many later occurrences of its symbol are tried as periods.
constexpr int kPeriodsTried = 12;

/// For each place, the next one with the same symbol, or -1.
std::vector<int> nextOccurrences(std::span<const uint64_t> symbols)
{
    std::vector<int> sorted(symbols.size());
    std::iota(sorted.begin(), sorted.end(), 0);
    std::ranges::sort(sorted, {}, [&](int place) { return std::pair(symbols[place], place); });
    std::vector<int> next(symbols.size(), -1);
    for (size_t i = 1; i < sorted.size(); ++i) {
        next[sorted[i - 1]] = symbols[sorted[i - 1]] == symbols[sorted[i]] ? sorted[i] : -1;
    }
    return next;
}

} // namespace

std::vector<Repeat> findRepeats(std::span<const uint64_t> symbols)
{
    const auto count = static_cast<int>(symbols.size());
    const std::vector<int> next = nextOccurrences(symbols);
    std::vector<Repeat> repeats;
    // By period, so that no place is compared twice.
    std::vector<int> comparedUpTo(count);
    for (int place = 0; place < count;) {
        int resume = place + 1;
        for (int other = next[place], tried = 0; other >= 0 && tried < kPeriodsTried; other = next[other], ++tried) {
            const int period = other - place;
            if (place < comparedUpTo[period]) {
                continue;
            }
            int start = place;
            while (start > 0 && symbols[start - 1] == symbols[start - 1 + period]) {
                --start;
            }
            int end = place;
            while (end + period < count && symbols[end] == symbols[end + period]) {
                ++end;
            }
            comparedUpTo[period] = end;
            if (end - start >= period) {
                repeats.push_back({start, end + period - start, period});
                resume = std::max(resume, end);
            }
        }
        place = resume;
    }
    std::ranges::sort(repeats, {}, [](const Repeat& repeat) {
        return std::tuple(-repeat.copies() * repeat.period, repeat.period, repeat.start);
    });
    return repeats;
}

} // namespace tensorstep::layout
