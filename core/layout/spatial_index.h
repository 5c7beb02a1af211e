#pragma once

#include "core/layout/geometry.h"

#include <vector>

namespace tensorstep::layout {

/// A fixed set of rectangles in a balanced tree of bounds.
class SpatialIndex {
public:
    struct Entry {
        Rect bounds;
        int item = 0;
    };

    SpatialIndex() = default;
    /// Items are numbered by their place in `rects`.
    explicit SpatialIndex(const std::vector<Rect>& rects);

    /// The items that meet `area`. Neighbours that fit together in a square of side `grain` come as one entry, with
    /// their joint bounds and one of them as the item, so a view of any size needs about one entry per `grain`.
    std::vector<Entry> find(const Rect& area, double grain = 0) const;

private:
    /// Branch b has the branches 2b + 1 and 2b + 2, each with half of its entries.
    std::vector<Rect> branches_;
    std::vector<Entry> entries_;
};

} // namespace tensorstep::layout
