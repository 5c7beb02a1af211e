#include "core/layout/layers.h"

#include <algorithm>

namespace tensorstep::layout {

Layers::Layers(const Digraph& graph) : boxCount(graph.size()), rank(assignRanks(graph))
{
    std::vector<Arc> pieces;
    for (const Arc& arc : graph.arcs) {
        firstSegment.push_back(static_cast<int>(pieces.size()));
        int last = arc.from;
        for (int layer = rank[arc.from] + 1; layer < rank[arc.to]; ++layer) {
            const int bend = static_cast<int>(rank.size());
            rank.push_back(layer);
            pieces.push_back({last, bend});
            last = bend;
        }
        pieces.push_back({last, arc.to});
    }
    firstSegment.push_back(static_cast<int>(pieces.size()));
    segments = Digraph(rank.size(), std::move(pieces));

    const int layerCount = rank.empty() ? 0 : std::ranges::max(rank) + 1;
    rows = Buckets(layerCount, rank.size(), [this](int vertex) { return rank[vertex]; });
    slot.resize(rank.size());
    for (int layer = 0; layer < layerCount; ++layer) {
        int next = 0;
        for (const int vertex : rows[layer]) {
            slot[vertex] = next++;
        }
    }
}

} // namespace tensorstep::layout
