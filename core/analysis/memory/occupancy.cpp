#include "core/analysis/memory/occupancy.h"

#include <algorithm>
#include <bit>

namespace tensorstep {

Occupancy::Occupancy(int steps) : leaves_(std::bit_ceil(static_cast<size_t>(steps)))
{
    nodes_.reserve(2 * leaves_);
    while (nodes_.size() < 2 * leaves_) {
        nodes_.push_back({Ranges(&memory_), Ranges(&memory_)});
    }
}

template <class Visit>
void Occupancy::forEachNode(const Block& block, Visit visit)
{
    const size_t begin = leaves_ + block.first;
    const size_t end = leaves_ + block.last + 1;
    for (size_t low = begin, high = end; low < high; low /= 2, high /= 2) {
        if (low % 2 == 1) {
            visit(nodes_[low++], true);
        }
        if (high % 2 == 1) {
            visit(nodes_[--high], true);
        }
    }
    const auto visitIfPartial = [&](size_t node, int height) {
        if (node << height < begin || (node + 1) << height > end) {
            visit(nodes_[node], false);
        }
    };
    for (int height = 1; begin >> height > 0; ++height) {
        visitIfPartial(begin >> height, height);
        if ((end - 1) >> height != begin >> height) {
            visitIfPartial((end - 1) >> height, height);
        }
    }
}

void Occupancy::add(Ranges& ranges, Range range)
{
    // Moving a range is much cheaper than comparing one.
    constexpr int kMovesPerUnit = 16;
    const auto first = std::ranges::lower_bound(ranges, range.begin, {}, &Range::end);
    auto after = first;
    for (; after != ranges.end() && after->begin <= range.end; ++after) {
        range = {std::min(range.begin, after->begin), std::max(range.end, after->end)};
    }
    work_ += 1 + (ranges.end() - after) / kMovesPerUnit;
    if (first == after) {
        ranges.insert(first, range);
    } else {
        *first = range;
        ranges.erase(first + 1, after);
    }
}

void Occupancy::take(const Block& block, int64_t offset)
{
    forEachNode(block, [&](Node& node, bool covered) {
        add(node.sometime, {offset, offset + block.size});
        if (covered) {
            add(node.throughout, {offset, offset + block.size});
        }
    });
}

int64_t Occupancy::lowestFit(const Block& block, int64_t from)
{
    obstacles_.clear();
    forEachNode(block, [this](const Node& node, bool covered) {
        if (const Ranges& ranges = covered ? node.sometime : node.throughout; !ranges.empty()) {
            obstacles_.emplace_back(ranges);
        }
    });
    int64_t offset = from;
    for (int64_t tried = -1; tried != offset;) {
        tried = offset;
        for (std::span<const Range>& ahead : obstacles_) {
            for (++work_; !ahead.empty() && ahead.front().begin < offset + block.size; ++work_) {
                offset = std::max(offset, ahead.front().end);
                ahead = ahead.subspan(1);
            }
        }
    }
    return offset;
}

} // namespace tensorstep
