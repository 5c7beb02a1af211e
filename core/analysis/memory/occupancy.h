#pragma once

#include "core/analysis/memory/lifetimes.h"

#include <memory_resource>

namespace tensorstep {

/// Which bytes of an arena are taken at which steps.
///
/// A segment tree over the steps, whose nodes hold merged ranges of bytes. A lifetime meets only a few nodes, so a
/// search costs about as much as the gaps that it passes, however many blocks there are.
class Occupancy {
public:
    explicit Occupancy(int steps);

    void take(const Block& block, int64_t offset);
    /// The lowest offset from `from` on at which the block meets nothing during its life.
    int64_t lowestFit(const Block& block, int64_t from = 0);
    /// Ranges that have been looked at or moved so far: a measure of time that is the same on every machine.
    int64_t work() const { return work_; }

private:
    struct Range {
        int64_t begin = 0;
        int64_t end = 0;
    };
    /// Ascending, with a gap after each.
    using Ranges = std::pmr::vector<Range>;
    struct Node {
        /// Of the blocks that last through all of the node's steps, but not all of its parent's.
        Ranges throughout;
        /// Of those, and of the blocks below.
        Ranges sometime;
    };

    /// Calls `visit(node, covered)` for the largest nodes inside the block's life, and for their ancestors.
    template <class Visit>
    void forEachNode(const Block& block, Visit visit);
    void add(Ranges& ranges, Range range);

    size_t leaves_;
    /// Most nodes hold a range or two, and freeing them one by one would take longer than the plan.
    std::pmr::monotonic_buffer_resource memory_;
    std::vector<Node> nodes_;
    std::vector<std::span<const Range>> obstacles_;
    int64_t work_ = 0;
};

} // namespace tensorstep
