#include "core/layout/layers.h"

#include <algorithm>
#include <ranges>

namespace tensorstep::layout {
namespace {

std::vector<int> ranksBetweenGates(const Digraph& graph, std::span<const int> gates)
{
    std::vector<int> ranks = assignRanks(graph);
    if (gates.empty()) {
        return ranks;
    }
    const auto isEntrance = [&](int gate) { return graph.entering[gate].empty(); };
    for (const int gate : gates) {
        ranks[gate] = -1;
    }
    const int first = std::ranges::min(ranks | std::views::filter([](int rank) { return rank >= 0; }));
    const int shift = (std::ranges::any_of(gates, isEntrance) ? 1 : 0) - first;
    const int last = std::ranges::max(ranks) + shift;
    for (int& rank : ranks) {
        rank += shift;
    }
    for (const int gate : gates) {
        ranks[gate] = isEntrance(gate) ? 0 : last + 1;
    }
    return ranks;
}

} // namespace

Layers::Layers(const Digraph& graph, std::span<const int> gates)
    : boxCount(graph.size()), rank(ranksBetweenGates(graph, gates))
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
