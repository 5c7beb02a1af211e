#include "core/layout/spatial_index.h"

namespace tensorstep::layout {
namespace {

constexpr size_t kLeafSize = 4;

struct Branch {
    size_t number = 0;
    size_t first = 0;
    size_t end = 0;

    bool isLeaf() const { return end - first <= kLeafSize; }
    size_t middle() const { return (first + end) / 2; }
    Branch low() const { return {2 * number + 1, first, middle()}; }
    Branch high() const { return {2 * number + 2, middle(), end}; }
};

} // namespace

SpatialIndex::SpatialIndex(const std::vector<Rect>& rects)
{
    if (rects.empty()) {
        return;
    }
    entries_.reserve(rects.size());
    for (const Rect& rect : rects) {
        entries_.push_back({rect, static_cast<int>(entries_.size())});
    }
    std::vector<Branch> pending = {{0, 0, entries_.size()}};
    while (!pending.empty()) {
        const Branch branch = pending.back();
        pending.pop_back();
        Rect bounds = entries_[branch.first].bounds;
        for (size_t i = branch.first + 1; i < branch.end; ++i) {
            bounds = bounds.united(entries_[i].bounds);
        }
        branches_.resize(std::max(branches_.size(), branch.number + 1));
        branches_[branch.number] = bounds;
        if (branch.isLeaf()) {
            continue;
        }
        const bool wide = bounds.width() > bounds.height();
        const auto at = [this](size_t index) { return entries_.begin() + static_cast<std::ptrdiff_t>(index); };
        std::ranges::nth_element(at(branch.first), at(branch.middle()), at(branch.end), {}, [wide](const Entry& entry) {
            return wide ? entry.bounds.left + entry.bounds.right : entry.bounds.top + entry.bounds.bottom;
        });
        pending.push_back(branch.low());
        pending.push_back(branch.high());
    }
}

std::vector<SpatialIndex::Entry> SpatialIndex::find(const Rect& area, double grain) const
{
    std::vector<Entry> found;
    std::vector<Branch> pending;
    if (!entries_.empty()) {
        pending.push_back({0, 0, entries_.size()});
    }
    while (!pending.empty()) {
        const Branch branch = pending.back();
        pending.pop_back();
        const Rect& bounds = branches_[branch.number];
        if (!bounds.meets(area)) {
            continue;
        }
        if (bounds.width() < grain && bounds.height() < grain) {
            found.push_back({bounds, entries_[branch.first].item});
        } else if (!branch.isLeaf()) {
            pending.push_back(branch.high());
            pending.push_back(branch.low());
        } else {
            for (size_t i = branch.first; i < branch.end; ++i) {
                if (entries_[i].bounds.meets(area)) {
                    found.push_back(entries_[i]);
                }
            }
        }
    }
    return found;
}

} // namespace tensorstep::layout
