#pragma once

// The layered layout works on a graph whose arcs all join neighbouring layers.
//
// A *vertex* is a box, or a *bend*: the place where a longer arc passes through a layer. A *segment* is the piece of
// an arc between two layers. The stages are ranking (which layer), ordering (which slot in it), placement (where
// across the flow) and routing. They are written for a flow that runs down; a horizontal graph is transposed.

#include "core/layout/ranking.h"

namespace tensorstep::layout {

struct Layers {
    /// `graph` has no cycle. Its vertices keep their numbers, and the bends follow. Of `gates`, those that arcs leave
    /// get a layer before all others, and the rest one after.
    Layers(const Digraph& graph, std::span<const int> gates);

    bool isBend(int vertex) const { return vertex >= boxCount; }

    int boxCount = 0;
    Digraph segments;
    /// The segments of arc `a` are firstSegment[a] up to firstSegment[a + 1], in flow order.
    std::vector<int> firstSegment;
    std::vector<int> rank;
    /// The vertices of each layer, from left to right.
    Buckets rows;
    /// Each vertex's place in its row.
    std::vector<int> slot;
};

} // namespace tensorstep::layout
