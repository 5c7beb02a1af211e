// A layer with one vertex splits the problem, so each *section* between two such layers is solved alone. An attempt
// starts from a depth-first order, which has no crossings in a tree, and improves it by barycentre sweeps and swaps
// of neighbours. Small graphs get many attempts from shuffled starts; the largest get two.

#include "core/layout/ordering.h"

#include <algorithm>
#include <limits>
#include <random>

namespace tensorstep::layout {
namespace {

/// Attempts times vertices.
constexpr int kEffort = 60'000;
constexpr int kMaxAttempts = 64;
constexpr int kMaxSweeps = 16;
constexpr int kFruitlessSweeps = 4;
constexpr int kSwapRounds = 4;
/// Comparing two vertices costs the product of their degrees, so hubs are left to the sweeps.
constexpr size_t kSwapCost = 256;

class Section {
public:
    Section(Layers& layers, std::vector<int>& visits, int first, int last)
        : layers_(layers), graph_(layers.segments), visits_(visits), first_(first), last_(last)
    {}

    void solve(int attempts, const CancelFlag& cancel)
    {
        for (int attempt = 0; attempt < attempts && fewest_ > 0; ++attempt) {
            const bool down = attempt % 2 == 0;
            startDepthFirst(down, attempt >= 2);
            int64_t reached = keepIfBest();
            for (int sweep = 0, fruitless = 0; sweep < kMaxSweeps && fruitless < kFruitlessSweeps && reached > 0;
                 ++sweep) {
                cancel.throwIfRequested();
                sortByBarycentre((sweep % 2 == 0) != down);
                swapNeighbours(sweep % 4 >= 2);
                const int64_t crossings = keepIfBest();
                fruitless = crossings < reached ? 0 : fruitless + 1;
                reached = std::min(reached, crossings);
            }
        }
        auto next = best_.begin();
        for (int layer = first_; layer <= last_; ++layer) {
            for (int& vertex : layers_.rows[layer]) {
                vertex = *next++;
            }
            renumber(layer);
        }
    }

private:
    std::span<const int> segmentsAt(int vertex, bool below) const
    {
        return below ? graph_.leaving[vertex] : graph_.entering[vertex];
    }
    int endOf(int segment, bool below) const { return below ? graph_.arcs[segment].to : graph_.arcs[segment].from; }

    void renumber(int layer)
    {
        int next = 0;
        for (const int vertex : layers_.rows[layer]) {
            layers_.slot[vertex] = next++;
        }
    }

    /// std::shuffle differs between standard libraries.
    void shuffle(std::span<int> items)
    {
        for (size_t count = items.size(); count > 1; --count) {
            std::swap(items[count - 1], items[random_() % count]);
        }
    }

    void startDepthFirst(bool down, bool shuffled)
    {
        const std::span<const int> all = layers_.rows.joined(first_, last_);
        std::vector<int> roots(all.begin(), all.end());
        std::ranges::sort(roots, {}, [&](int v) { return std::pair(down ? layers_.rank[v] : -layers_.rank[v], v); });
        for (const int vertex : roots) {
            visits_[vertex] = 0;
        }
        std::vector<int> filled(last_ - first_ + 1);
        std::vector<int> stack(roots.rbegin(), roots.rend());
        while (!stack.empty()) {
            const int vertex = stack.back();
            stack.pop_back();
            if (visits_[vertex]++ > 0) {
                continue;
            }
            const int layer = layers_.rank[vertex];
            layers_.slot[vertex] = filled[layer - first_]++;
            layers_.rows[layer][layers_.slot[vertex]] = vertex;
            if (layer == (down ? last_ : first_)) {
                continue;
            }
            const size_t start = stack.size();
            for (const int segment : segmentsAt(vertex, down)) {
                stack.push_back(endOf(segment, down));
            }
            const std::span<int> added = std::span(stack).subspan(start);
            std::ranges::reverse(added);
            if (shuffled) {
                shuffle(added);
            }
        }
    }

    void sortByBarycentre(bool down)
    {
        for (int step = 1; step <= last_ - first_; ++step) {
            const int layer = down ? first_ + step : last_ - step;
            keyed_.clear();
            for (const int vertex : layers_.rows[layer]) {
                const std::span<const int> segments = segmentsAt(vertex, !down);
                double sum = 0;
                for (const int segment : segments) {
                    sum += layers_.slot[endOf(segment, !down)];
                }
                if (!segments.empty()) {
                    keyed_.push_back({sum / static_cast<double>(segments.size()), layers_.slot[vertex], vertex});
                }
            }
            std::ranges::sort(keyed_, {}, [](const Keyed& item) { return std::pair(item.barycentre, item.slot); });
            // A vertex with no neighbour on that side keeps its slot.
            auto next = keyed_.begin();
            for (int& vertex : layers_.rows[layer]) {
                if (!segmentsAt(vertex, !down).empty()) {
                    vertex = (next++)->vertex;
                }
            }
            renumber(layer);
        }
    }

    /// The crossings between the segments of two vertices as they stand, and if they traded places.
    std::pair<int, int> crossingsOfPair(int left, int right) const
    {
        std::pair<int, int> crossings;
        for (const bool below : {false, true}) {
            if (segmentsAt(left, below).size() * segmentsAt(right, below).size() > kSwapCost) {
                return {};
            }
            for (const int a : segmentsAt(left, below)) {
                for (const int b : segmentsAt(right, below)) {
                    const int offset = layers_.slot[endOf(a, below)] - layers_.slot[endOf(b, below)];
                    crossings.first += offset > 0 ? 1 : 0;
                    crossings.second += offset < 0 ? 1 : 0;
                }
            }
        }
        return crossings;
    }

    /// Swapping on ties lets a crossing travel along a long arc to where it can vanish.
    void swapNeighbours(bool onTies)
    {
        bool improved = true;
        for (int round = 0; round < kSwapRounds && improved; ++round) {
            improved = false;
            for (int layer = first_; layer <= last_; ++layer) {
                const std::span<int> row = layers_.rows[layer];
                for (size_t i = 1; i < row.size(); ++i) {
                    const auto [now, swapped] = crossingsOfPair(row[i - 1], row[i]);
                    if (swapped < now || (onTies && now > 0 && swapped == now)) {
                        std::swap(layers_.slot[row[i - 1]], layers_.slot[row[i]]);
                        std::swap(row[i - 1], row[i]);
                        improved = improved || swapped < now;
                    }
                }
            }
        }
    }

    /// Counts inversions with a Fenwick tree over the slots of the next layer, from the right.
    int64_t crossingsBelow(int layer)
    {
        const int width = static_cast<int>(layers_.rows[layer + 1].size());
        counts_.assign(width + 1, 0);
        int64_t crossings = 0;
        for (const int vertex : layers_.rows[layer]) {
            for (const int segment : graph_.leaving[vertex]) {
                for (int i = width - layers_.slot[endOf(segment, true)] - 1; i > 0; i -= i & -i) {
                    crossings += counts_[i];
                }
            }
            for (const int segment : graph_.leaving[vertex]) {
                for (int i = width - layers_.slot[endOf(segment, true)]; i <= width; i += i & -i) {
                    ++counts_[i];
                }
            }
        }
        return crossings;
    }

    int64_t keepIfBest()
    {
        int64_t crossings = 0;
        for (int layer = first_; layer < last_; ++layer) {
            crossings += crossingsBelow(layer);
        }
        if (crossings < fewest_) {
            fewest_ = crossings;
            const std::span<const int> all = layers_.rows.joined(first_, last_);
            best_.assign(all.begin(), all.end());
        }
        return crossings;
    }

    struct Keyed {
        double barycentre;
        int slot;
        int vertex;
    };

    Layers& layers_;
    const Digraph& graph_;
    std::vector<int>& visits_;
    int first_;
    int last_;
    int64_t fewest_ = std::numeric_limits<int64_t>::max();
    std::vector<int> best_;
    std::vector<Keyed> keyed_;
    std::vector<int> counts_;
    std::minstd_rand random_;
};

} // namespace

void reduceCrossings(Layers& layers, double share, const CancelFlag& cancel)
{
    const int attempts = std::clamp(static_cast<int>(share * kEffort) / (layers.segments.size() + 1), 2, kMaxAttempts);
    std::vector<int> visits(layers.segments.size());
    int first = 0;
    for (int layer = 1; layer < layers.rows.size(); ++layer) {
        if (layers.rows[layer].size() > 1 && layer + 1 < layers.rows.size()) {
            continue;
        }
        if (layers.rows.joined(first, layer).size() > 2) {
            cancel.throwIfRequested();
            Section(layers, visits, first, layer).solve(attempts, cancel);
        }
        first = layer;
    }
}

} // namespace tensorstep::layout
