// Between each two layers, the heaviest set of segments that neither cross nor share a vertex is made straight. Those
// segments join vertices into *columns*, which cannot cross either, so "left of" orders them. The columns are packed
// in that order, and then slide towards their neighbours as far as the packing allows.

#include "core/layout/placement.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

namespace tensorstep::layout {
namespace {

constexpr double kBoxGap = 28;
constexpr double kBendGap = 14;
constexpr double kBoxToBendGap = 22;
constexpr int kSlidingRounds = 24;
constexpr double kFar = std::numeric_limits<double>::infinity();

/// How much each segment gains by being straight: the main chain most, then the middle of long arcs.
std::vector<double> straightnessWeights(const Layers& layers)
{
    const Digraph& graph = layers.segments;
    const std::span<const int> downwards = layers.rows.joined(0, layers.rows.size() - 1);
    // Boxes on the fullest path up from, and down from, each vertex.
    std::vector<int> above(graph.size());
    std::vector<int> below(graph.size());
    for (const int vertex : downwards) {
        for (const int segment : graph.entering[vertex]) {
            above[vertex] = std::max(above[vertex], above[graph.arcs[segment].from]);
        }
        above[vertex] += layers.isBend(vertex) ? 0 : 1;
    }
    for (const int vertex : downwards | std::views::reverse) {
        for (const int segment : graph.leaving[vertex]) {
            below[vertex] = std::max(below[vertex], below[graph.arcs[segment].to]);
        }
        below[vertex] += layers.isBend(vertex) ? 0 : 1;
    }
    const int longest = std::ranges::max(above);
    const auto offCentre = [&](int vertex) {
        // The quarter settles ties the same way above and below a fan.
        const auto width = static_cast<double>(layers.rows[layers.rank[vertex]].size());
        return std::abs(layers.slot[vertex] + 0.75 - width / 2) / width;
    };
    std::vector<double> weights;
    weights.reserve(graph.arcs.size());
    for (const auto& [from, to] : graph.arcs) {
        const int path = above[from] + below[to];
        const bool alone = graph.leaving[from].size() == 1 && graph.entering[to].size() == 1;
        const bool bends = layers.isBend(from) || layers.isBend(to);
        const double kind = path == longest ? 10'000 : alone ? 500 : bends ? 10 : 50;
        weights.push_back(kind + 20.0 * path / longest - offCentre(from) - offCentre(to));
    }
    return weights;
}

/// For each vertex, the one straight above it or -1. Per layer, this is a heaviest increasing subsequence.
std::vector<int> alignVertices(const Layers& layers)
{
    struct Choice {
        double weight = 0;
        int lastSegment = -1;
    };
    const Digraph& graph = layers.segments;
    const std::vector<double> weights = straightnessWeights(layers);
    std::vector<int> upper(graph.size(), -1);
    std::vector<Choice> before(graph.arcs.size());
    std::vector<Choice> tree;
    const auto bestLeftOf = [&](int slot) {
        Choice best;
        for (int i = slot; i > 0; i -= i & -i) {
            best = tree[i].weight > best.weight ? tree[i] : best;
        }
        return best;
    };
    for (int layer = 0; layer + 1 < layers.rows.size(); ++layer) {
        const int width = static_cast<int>(layers.rows[layer + 1].size());
        tree.assign(width + 1, {});
        for (const int vertex : layers.rows[layer]) {
            for (const int segment : graph.leaving[vertex]) {
                before[segment] = bestLeftOf(layers.slot[graph.arcs[segment].to]);
            }
            for (const int segment : graph.leaving[vertex]) {
                const Choice choice{before[segment].weight + weights[segment], segment};
                for (int i = layers.slot[graph.arcs[segment].to] + 1; i <= width; i += i & -i) {
                    tree[i] = choice.weight > tree[i].weight ? choice : tree[i];
                }
            }
        }
        for (int segment = bestLeftOf(width).lastSegment; segment >= 0; segment = before[segment].lastSegment) {
            upper[graph.arcs[segment].to] = graph.arcs[segment].from;
        }
    }
    return upper;
}

class Columns {
public:
    Columns(const Layers& layers, std::span<const Sides> sides) : columnOf_(layers.segments.size())
    {
        const std::vector<int> upper = alignVertices(layers);
        int count = 0;
        std::vector<Arc> neighbours;
        const auto sidesOf = [&](int vertex) { return layers.isBend(vertex) ? Sides{} : sides[vertex]; };
        for (int layer = 0; layer < layers.rows.size(); ++layer) {
            int left = -1;
            for (const int vertex : layers.rows[layer]) {
                columnOf_[vertex] = upper[vertex] < 0 ? count++ : columnOf_[upper[vertex]];
                if (left >= 0) {
                    const double gap = layers.isBend(left) != layers.isBend(vertex) ? kBoxToBendGap
                                       : layers.isBend(left)                        ? kBendGap
                                                                                    : kBoxGap;
                    neighbours.push_back({columnOf_[left], columnOf_[vertex]});
                    distances_.push_back(sidesOf(left).right + gap + sidesOf(vertex).left);
                }
                left = vertex;
            }
        }
        leftOf_ = Digraph(count, std::move(neighbours));
        order_ = flowOrder(leftOf_);
        std::vector<Arc> slanted;
        for (const auto& [from, to] : layers.segments.arcs) {
            if (columnOf_[from] != columnOf_[to]) {
                slanted.push_back({columnOf_[from], columnOf_[to]});
            }
        }
        pulls_ = Digraph(count, std::move(slanted));
        x_.resize(count);
    }

    /// To the left, and then back against whatever stands to the right, so that no column is left stranded.
    void pack()
    {
        for (const int column : order_) {
            x_[column] = std::max(0.0, leftmost(column));
        }
        for (const int column : order_ | std::views::reverse) {
            if (const double limit = rightmost(column); limit < kFar) {
                x_[column] = limit;
            }
        }
    }

    /// Returns whether anything moved.
    bool slide()
    {
        bool moved = false;
        const auto slideOne = [&](int column) {
            const double x = std::clamp(target(column), leftmost(column), rightmost(column));
            moved = moved || x != x_[column];
            x_[column] = x;
        };
        std::ranges::for_each(order_, slideOne);
        std::ranges::for_each(order_ | std::views::reverse, slideOne);
        return moved;
    }

    double centreOf(int vertex) const { return x_[columnOf_[vertex]]; }

private:
    double leftmost(int column) const
    {
        double limit = -kFar;
        for (const int pair : leftOf_.entering[column]) {
            limit = std::max(limit, x_[leftOf_.arcs[pair].from] + distances_[pair]);
        }
        return limit;
    }

    double rightmost(int column) const
    {
        double limit = kFar;
        for (const int pair : leftOf_.leaving[column]) {
            limit = std::min(limit, x_[leftOf_.arcs[pair].to] - distances_[pair]);
        }
        return limit;
    }

    double target(int column) const
    {
        double sum = 0;
        for (const int segment : pulls_.entering[column]) {
            sum += x_[pulls_.arcs[segment].from];
        }
        for (const int segment : pulls_.leaving[column]) {
            sum += x_[pulls_.arcs[segment].to];
        }
        const size_t count = pulls_.entering[column].size() + pulls_.leaving[column].size();
        return count == 0 ? x_[column] : std::round(sum / static_cast<double>(count));
    }

    std::vector<int> columnOf_;
    /// An arc for each two vertices side by side, which keep `distances_` apart.
    Digraph leftOf_;
    std::vector<double> distances_;
    std::vector<int> order_;
    Digraph pulls_;
    std::vector<double> x_;
};

} // namespace

std::vector<double> placeAcross(const Layers& layers, std::span<const Sides> sides, const CancelFlag& cancel)
{
    if (layers.boxCount == 0) {
        return {};
    }
    Columns columns(layers, sides);
    columns.pack();
    for (int round = 0; round < kSlidingRounds && columns.slide(); ++round) {
        cancel.throwIfRequested();
    }
    std::vector<double> centres(layers.segments.size());
    for (int vertex = 0; vertex < layers.segments.size(); ++vertex) {
        centres[vertex] = columns.centreOf(vertex);
    }
    return centres;
}

} // namespace tensorstep::layout
