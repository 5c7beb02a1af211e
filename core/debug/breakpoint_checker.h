#pragma once

#include "core/debug/breakpoint.h"
#include "core/debug/condition.h"
#include "core/debug/snapshot.h"

#include <vector>

namespace tensorstep {

/// Tests breakpoints as steps are taken, and counts their hits in a way that survives going back.
class BreakpointChecker {
public:
    /// Throws on an invalid condition, and then keeps the earlier ones. Unchanged breakpoints keep their hits.
    void set(const std::vector<Breakpoint>& breakpoints);
    /// Hits are counted anew.
    void beginInvocation(int64_t invocation);
    /// For when the steps from `step` on will differ.
    void forgetHitsFrom(int64_t step);

    std::optional<Stop> beforeNode(const Model& model, NodeId id, int64_t step);
    std::optional<Stop> afterNode(const Model& model, NodeId id, const Execution& execution);

private:
    struct Armed {
        Breakpoint breakpoint;
        std::optional<Condition> condition;
        /// The steps of the first hits, ascending; no more than it takes to reach the hit count.
        std::vector<int64_t> hits;

        bool appliesTo(const Model& model, NodeId id, Moment now) const;
        bool countHit(int64_t step);
        std::optional<Stop> testWrites(const Model& model, NodeId id, const Execution& execution) const;
    };

    std::vector<Armed> armed_;
    int64_t invocation_ = 0;
};

} // namespace tensorstep
