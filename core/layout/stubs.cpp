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

/// The layers that each edge spans, or 0 if it closes a cycle. A frame has layers of its own, and lies in one
/// layer of what is around it. An edge leaves it after the last, and enters before the first.
std::vector<int> measureEdges(const DisplayGraph& graph)
{
    // The vertices are the boxes, then the frames.
    const auto boxes = static_cast<int>(graph.boxes.size());
    const auto parentOf = [&](int vertex) {
        return vertex < boxes ? graph.boxes[vertex].frame : graph.frames[vertex - boxes].parent;
    };
    std::vector<Arc> arcs;
    arcs.reserve(graph.edges.size());
    for (const Edge& edge : graph.edges) {
        const int common = graph.frameAround(edge.from, edge.to);
        const auto outermost = [&](int vertex) {
            while (parentOf(vertex) != common) {
                vertex = boxes + parentOf(vertex);
            }
            return vertex;
        };
        arcs.push_back({outermost(edge.from), outermost(edge.to)});
    }
    const Digraph siblings(boxes + graph.frames.size(), std::move(arcs));
    const std::vector<int> ranks = assignRanks(siblings);
    std::vector<int> lastRanks(graph.frames.size());
    for (int vertex = 0; vertex < siblings.size(); ++vertex) {
        if (const int frame = parentOf(vertex); frame >= 0) {
            lastRanks[frame] = std::max(lastRanks[frame], ranks[vertex]);
        }
    }
    std::vector<int> lengths;
    lengths.reserve(graph.edges.size());
    for (size_t edge = 0; edge < graph.edges.size(); ++edge) {
        const auto [from, to] = siblings.arcs[edge];
        int inside = 0;
        for (int vertex = graph.edges[edge].from; vertex != from; vertex = boxes + parentOf(vertex)) {
            inside += lastRanks[parentOf(vertex)] - ranks[vertex];
        }
        for (int vertex = graph.edges[edge].to; vertex != to; vertex = boxes + parentOf(vertex)) {
            inside += ranks[vertex];
        }
        lengths.push_back(ranks[to] > ranks[from] ? ranks[to] - ranks[from] + inside : 0);
    }
    return lengths;
}

void chooseStubs(DisplayGraph& graph)
{
    const std::vector<int> lengths = measureEdges(graph);
    const auto crossesFrame = [&](const Edge& edge) {
        return graph.boxes[edge.from].frame != graph.boxes[edge.to].frame;
    };
    std::vector<int> distantReaders(graph.sourceOfTensor.size());
    for (size_t index = 0; index < lengths.size(); ++index) {
        // A layer of groups stands for many.
        const Edge& edge = graph.edges[index];
        const bool isAmongGroups = graph.boxes[edge.to].kind == BoxKind::Group;
        distantReaders[edge.tensor] += lengths[index] > (isAmongGroups ? kNear : kDistant) ? 1 : 0;
    }
    for (size_t index = 0; index < lengths.size(); ++index) {
        Edge& edge = graph.edges[index];
        edge.isStub =
            lengths[index] == 0 || lengths[index] > kLongest ||
            ((lengths[index] > kNear || crossesFrame(edge)) && distantReaders[edge.tensor] >= kManyDistantReaders);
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
    chooseStubs(graph);

    std::vector<Arc> wires;
    const auto addWire = [&](int from, int to, int tensor) {
        wires.push_back({from, to});
        graph.tensorOfWire.push_back(tensor);
        return static_cast<int>(wires.size()) - 1;
    };
    const auto addTag = [&](int tensor, int beside) {
        graph.boxes.push_back({BoxKind::Tag, tensor, graph.boxes[beside].frame});
        return static_cast<int>(graph.boxes.size()) - 1;
    };
    std::vector<bool> hasDeparture(graph.sourceOfTensor.size());
    for (Edge& edge : graph.edges) {
        if (edge.isStub && !hasDeparture[edge.tensor]) {
            hasDeparture[edge.tensor] = true;
            addWire(edge.from, addTag(edge.tensor, edge.from), edge.tensor);
        }
        edge.wire = addWire(edge.isStub ? addTag(edge.tensor, edge.to) : edge.from, edge.to, edge.tensor);
    }
    graph.flow = Digraph(graph.boxes.size(), std::move(arcs));
    graph.wires = Digraph(graph.boxes.size(), std::move(wires));
}

} // namespace tensorstep::layout
