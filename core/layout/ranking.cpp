#include "core/layout/ranking.h"

#include <algorithm>
#include <limits>
#include <ranges>

namespace tensorstep::layout {

Digraph::Digraph(size_t vertices, std::vector<Arc> allArcs)
    : arcs(std::move(allArcs)),
      leaving(vertices, arcs.size(), [this](int arc) { return arcs[arc].from; }),
      entering(vertices, arcs.size(), [this](int arc) { return arcs[arc].to; })
{}

std::vector<int> flowOrder(const Digraph& graph)
{
    std::vector<int> order;
    order.reserve(graph.size());
    std::vector<int> waitingFor(graph.size());
    for (int vertex = 0; vertex < graph.size(); ++vertex) {
        waitingFor[vertex] = static_cast<int>(graph.entering[vertex].size());
        if (waitingFor[vertex] == 0) {
            order.push_back(vertex);
        }
    }
    int lowestWaiting = 0;
    for (int done = 0; done < graph.size(); ++done) {
        if (done == std::ssize(order)) {
            while (waitingFor[lowestWaiting] <= 0) {
                ++lowestWaiting;
            }
            waitingFor[lowestWaiting] = 0;
            order.push_back(lowestWaiting);
        }
        for (const int arc : graph.leaving[order[done]]) {
            if (--waitingFor[graph.arcs[arc].to] == 0) {
                order.push_back(graph.arcs[arc].to);
            }
        }
    }
    return order;
}

std::vector<int> assignRanks(const Digraph& graph)
{
    const std::vector<int> order = flowOrder(graph);
    std::vector<int> turn(graph.size());
    for (int i = 0; i < graph.size(); ++i) {
        turn[order[i]] = i;
    }
    std::vector<int> ranks(graph.size());
    const auto moveEarly = [&](int vertex) {
        ranks[vertex] = 0;
        for (const int arc : graph.entering[vertex]) {
            if (const int from = graph.arcs[arc].from; turn[from] < turn[vertex]) {
                ranks[vertex] = std::max(ranks[vertex], ranks[from] + 1);
            }
        }
    };
    std::ranges::for_each(order, moveEarly);

    // Sinks stay, and all else slides towards them: this brings a side input next to its reader.
    constexpr int kUnbounded = std::numeric_limits<int>::max();
    for (const int vertex : order | std::views::reverse) {
        int latest = kUnbounded;
        for (const int arc : graph.leaving[vertex]) {
            if (const int to = graph.arcs[arc].to; turn[to] > turn[vertex]) {
                latest = std::min(latest, ranks[to] - 1);
            }
        }
        ranks[vertex] = latest == kUnbounded ? ranks[vertex] : latest;
    }
    // Then back again, wherever that shortens at least as many arcs as it stretches.
    for (const int vertex : order) {
        if (graph.entering[vertex].size() >= graph.leaving[vertex].size()) {
            moveEarly(vertex);
        }
    }
    return ranks;
}

} // namespace tensorstep::layout
