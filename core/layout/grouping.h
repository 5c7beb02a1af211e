#pragma once

#include "core/model/model.h"

namespace tensorstep::layout {

/// Nested sets of a subgraph's nodes. A collapsed group is drawn as one box, an open one as an outlined region.
struct Grouping {
    struct Group {
        /// Printable.
        std::string name;
        /// Always a lower number; -1 at the top.
        int parent = -1;
        bool collapsed = false;
        /// A printable line about the group; may be empty.
        std::string note;
    };

    std::vector<Group> groups;
    /// The innermost group of each node, or -1. Empty when there are no groups.
    std::vector<int> groupOf;
    bool isByName = false;
};

/// Collapsed groups from the paths in output names, as in "model/block_3/conv". Levels that divide nothing are left
/// out.
Grouping groupByNames(const Subgraph& subgraph);

struct NodeSet {
    std::string name;
    std::vector<int> nodes;
    std::string note;
};

/// One open group for each of these disjoint sets.
Grouping groupBySets(const Subgraph& subgraph, const std::vector<NodeSet>& sets);

} // namespace tensorstep::layout
