#pragma once

#include "core/layout/buckets.h"
#include "core/model/model.h"

namespace tensorstep::layout {

struct NodeSet {
    /// Printable, as is the note.
    std::string name;
    /// Ascending.
    std::vector<int> nodes;
    std::string note;
    bool operator==(const NodeSet&) const = default;
};

/// Nested sets of a subgraph's nodes. A collapsed group is drawn as one box, an open one as a frame.
struct Grouping {
    struct Group {
        /// Printable.
        std::string name;
        /// -1 at the top.
        int parent = -1;
        bool collapsed = false;
        /// A printable line about the group; may be empty.
        std::string note;
        /// Above 0 for a *fold*, whose members are that many copies of one group or operator.
        int copies = 0;
    };

    /// The innermost group of a node, or -1.
    int around(int node) const { return groupOf.empty() ? -1 : groupOf[node]; }
    /// At any depth.
    bool holds(int group, int node) const;
    /// The outermost collapsed group that holds `node` and not `beside`, or -1. A fold counts as open, so that a step
    /// takes one copy.
    int steppedOverAt(int node, int beside) const;
    /// The groups from the top down to this one; none for -1.
    std::vector<int> pathTo(int group) const;
    NodeSet setOf(int group) const;
    /// The group that `setOf` made this from, or -1 if that was another grouping's.
    int find(const NodeSet& set) const;

    /// Workspaces refer to groups by their place here, so those from names keep theirs, even if they end up empty, and
    /// new kinds go last.
    std::vector<Group> groups;
    /// By node. May be empty when there are no groups.
    std::vector<int> groupOf;
    /// Otherwise the groups are given sets.
    bool isByStructure = false;
};

/// A grouping as a tree in execution order.
struct Outline {
    /// A group with its first node, or with -1 for the group just that node.
    struct Member {
        int group = -1;
        int node = 0;
    };

    Outline() = default;
    /// Leaves out the nodes that are set in `skipped`, which may be empty, and the groups that have no others.
    Outline(const Grouping& grouping, int nodes, const std::vector<bool>& skipped = {});

    /// Places in `members` of what is directly inside a group, or for -1 at the top.
    std::span<const int> inside(int group) const { return ofParent[group + 1]; }

    std::vector<Member> members;
    Buckets ofParent;
    /// For each group, at any depth.
    std::vector<int> nodeCounts;
    std::vector<int> lastNodes;
};

/// Collapsed groups from the paths in output names, as in "model/block_3/conv". Levels that divide nothing are left
/// out.
Grouping groupByNames(const Subgraph& subgraph);

/// One open group for each of these disjoint sets.
Grouping groupBySets(const Subgraph& subgraph, const std::vector<NodeSet>& sets);

/// For each node at which execution enters a collapsed group, the last node that runs before it leaves again.
std::vector<std::pair<int, int>> collapsedStretches(const Grouping& grouping);

} // namespace tensorstep::layout
