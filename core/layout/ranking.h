#pragma once

#include "core/layout/buckets.h"

namespace tensorstep::layout {

struct Arc {
    int from = 0;
    int to = 0;
};

/// A directed graph that knows the arcs at each vertex.
struct Digraph {
    Digraph() = default;
    Digraph(size_t vertices, std::vector<Arc> allArcs);

    int size() const { return leaving.size(); }

    std::vector<Arc> arcs;
    Buckets leaving;
    Buckets entering;
};

/// Every vertex after its predecessors. A cycle is cut before its lowest vertex.
std::vector<int> flowOrder(const Digraph& graph);

/// A rank from 0 for each vertex, rising along every arc but those that close a cycle, and keeping arcs short.
std::vector<int> assignRanks(const Digraph& graph);

} // namespace tensorstep::layout
