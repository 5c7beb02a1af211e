#include "core/layout/stubs.h"

#include <algorithm>

namespace tensorstep::layout {
namespace {

// Lengths are in layers.
constexpr int kNear = 2;
constexpr int kDistant = 12;
constexpr int kManyDistantReaders = 5;
constexpr int kLongest = 250;
constexpr int64_t kFreeLength = 20'000;
constexpr int64_t kLengthPerEdge = 4;

/// The length up to which all edges together stay within the budget.
int affordableLength(const std::vector<Edge>& edges, const std::vector<int>& lengths)
{
    std::vector<int64_t> totals(kLongest + 1);
    for (size_t edge = 0; edge < edges.size(); ++edge) {
        if (!edges[edge].isStub) {
            totals[lengths[edge]] += lengths[edge];
        }
    }
    std::partial_sum(totals.begin(), totals.end(), totals.begin());
    const int64_t budget = kFreeLength + kLengthPerEdge * std::ssize(edges);
    return static_cast<int>(std::ranges::upper_bound(totals, budget) - totals.begin()) - 1;
}

void chooseStubs(DisplayGraph& graph)
{
    const std::vector<int> ranks = assignRanks(graph.flow);
    std::vector<int> lengths;
    lengths.reserve(graph.edges.size());
    std::vector<int> distantReaders(graph.sourceOfTensor.size());
    for (const Edge& edge : graph.edges) {
        lengths.push_back(ranks[edge.to] - ranks[edge.from]);
        distantReaders[edge.tensor] += lengths.back() > kDistant ? 1 : 0;
    }
    for (size_t index = 0; index < lengths.size(); ++index) {
        Edge& edge = graph.edges[index];
        edge.isStub = lengths[index] <= 0 || lengths[index] > kLongest ||
                      (lengths[index] > kNear && distantReaders[edge.tensor] >= kManyDistantReaders);
    }
    const int affordable = affordableLength(graph.edges, lengths);
    for (size_t index = 0; index < lengths.size(); ++index) {
        graph.edges[index].isStub = graph.edges[index].isStub || lengths[index] > affordable;
    }
}

} // namespace

void connectWires(DisplayGraph& graph)
{
    std::vector<Arc> arcs;
    arcs.reserve(graph.edges.size());
    for (const Edge& edge : graph.edges) {
        arcs.push_back({edge.from, edge.to});
    }
    graph.flow = Digraph(graph.boxes.size(), arcs);
    chooseStubs(graph);

    std::vector<Arc> wires;
    const auto addWire = [&](int from, int to, int tensor) {
        wires.push_back({from, to});
        graph.tensorOfWire.push_back(tensor);
        return static_cast<int>(wires.size()) - 1;
    };
    const auto addTag = [&](int tensor) {
        graph.boxes.push_back({BoxKind::Tag, tensor});
        return static_cast<int>(graph.boxes.size()) - 1;
    };
    std::vector<bool> hasDeparture(graph.sourceOfTensor.size());
    for (Edge& edge : graph.edges) {
        if (edge.isStub && !hasDeparture[edge.tensor]) {
            hasDeparture[edge.tensor] = true;
            addWire(edge.from, addTag(edge.tensor), edge.tensor);
        }
        edge.wire = addWire(edge.isStub ? addTag(edge.tensor) : edge.from, edge.to, edge.tensor);
    }
    graph.flow = Digraph(graph.boxes.size(), std::move(arcs));
    graph.wires = Digraph(graph.boxes.size(), std::move(wires));
}

} // namespace tensorstep::layout
