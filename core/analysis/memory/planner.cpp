// Putting each block at the lowest free offset gives the best plan for some order of the blocks, so the search is over
// orders. It tries a few that suit common graphs, and then keeps moving the blocks that stick out towards the front.

#include "core/analysis/memory/planner.h"

#include "core/analysis/memory/occupancy.h"

#include <algorithm>
#include <functional>
#include <random>

namespace tensorstep {
namespace {

/// In units of Occupancy::work.
constexpr int64_t kMostWorkForPlan = 400'000'000;
constexpr int64_t kMostWorkForSearch = 30'000'000;
constexpr int kMostRounds = 3000;
constexpr int kRoundsBeforeRestart = 60;

/// The indices of the blocks without a fixed offset.
using Order = std::vector<int>;

class Planner {
public:
    Planner(const Lifetimes& lifetimes, const CancelFlag& cancel) : lifetimes_(lifetimes), cancel_(cancel) {}

    /// Highest key first; among equals, largest first and then the higher index.
    Order orderBy(const std::function<double(int)>& keyOf) const
    {
        std::vector<std::tuple<double, int64_t, int>> keys;
        for (int index = 0; index < std::ssize(lifetimes_.blocks); ++index) {
            if (const Block& block = lifetimes_.blocks[index]; !block.fixedOffset) {
                keys.emplace_back(keyOf(index), block.size, index);
            }
        }
        std::ranges::sort(keys, std::greater());
        Order order(keys.size());
        std::ranges::transform(keys, order.begin(), [](const auto& key) { return std::get<2>(key); });
        return order;
    }

    /// With a `ceiling`, a block that cannot lie on the floor hangs from it if it can, which keeps the middle in one
    /// piece. That is the best plan for a chain.
    ArenaPlan place(const Order& order, int64_t mostWork, int64_t ceiling = 0)
    {
        Occupancy occupancy(lifetimes_.stepCount());
        ArenaPlan plan{std::vector<int64_t>(lifetimes_.blocks.size())};
        const auto put = [&](int index, int64_t offset) {
            if (!plan.cutShort) {
                occupancy.take(lifetimes_.blocks[index], offset);
            }
            plan.offsets[index] = offset;
            plan.bytes = std::max(plan.bytes, offset + lifetimes_.blocks[index].size);
            plan.cutShort = occupancy.work() > mostWork;
            cancel_.throwIfRequested();
        };
        for (int index = 0; index < std::ssize(lifetimes_.blocks); ++index) {
            if (const std::optional<int64_t> fixed = lifetimes_.blocks[index].fixedOffset) {
                put(index, *fixed);
            }
        }
        for (const int index : order) {
            const Block& block = lifetimes_.blocks[index];
            const int64_t lowest = plan.cutShort ? plan.bytes : occupancy.lowestFit(block);
            const int64_t highest = ceiling - block.size;
            const bool hangs =
                !plan.cutShort && lowest > 0 && highest > lowest && occupancy.lowestFit(block, highest) == highest;
            put(index, hangs ? highest : lowest);
        }
        work_ += occupancy.work() + lifetimes_.stepCount();
        return plan;
    }

    int64_t work() const { return work_; }

private:
    const Lifetimes& lifetimes_;
    const CancelFlag& cancel_;
    int64_t work_ = 0;
};

class Search {
public:
    Search(const Lifetimes& lifetimes, ArenaPlan start, const CancelFlag& cancel)
        : lifetimes_(lifetimes), planner_(lifetimes, cancel), best_(std::move(start)), goal_(lifetimes.peakBytes())
    {
        for (const Block& block : lifetimes.blocks) {
            goal_ = std::max(goal_, block.fixedOffset.value_or(0) + block.size);
        }
    }

    ArenaPlan run()
    {
        const auto earliest = [](const Block& block) { return -static_cast<double>(block.first); };
        const auto latest = [](const Block& block) { return static_cast<double>(block.last); };
        const auto longest = [](const Block& block) { return static_cast<double>(block.last - block.first + 1); };
        const auto bulkiest = [&](const Block& block) { return longest(block) * static_cast<double>(block.size); };
        tryOrderBy(earliest, goal_);
        tryOrderBy(bulkiest, 0);
        tryOrderBy(latest, goal_);
        tryOrderBy(longest, 0);
        tryOrderBy(earliest, 0);

        Order order;
        for (int round = 0; round < kMostRounds && !isOver(); ++round) {
            if (round % kRoundsBeforeRestart == 0) {
                order = planner_.orderBy([this](int index) { return -static_cast<double>(best_.offsets[index]); });
            }
            order = withHighestPromoted(order, tryOrder(order, 0));
        }
        return std::move(best_);
    }

private:
    bool isOver() const { return best_.bytes <= goal_ || planner_.work() >= kMostWorkForSearch; }

    ArenaPlan tryOrder(const Order& order, int64_t ceiling)
    {
        ArenaPlan plan = planner_.place(order, kMostWorkForSearch, ceiling);
        if (plan.bytes < best_.bytes) {
            best_ = plan;
        }
        return plan;
    }

    void tryOrderBy(const std::function<double(const Block&)>& keyOf, int64_t ceiling)
    {
        if (!isOver()) {
            tryOrder(planner_.orderBy([&](int index) { return keyOf(lifetimes_.blocks[index]); }), ceiling);
        }
    }

    /// Each block that keeps `plan` from being a new best moves to a random earlier place.
    Order withHighestPromoted(const Order& order, const ArenaPlan& plan)
    {
        std::vector<double> ranks(lifetimes_.blocks.size());
        for (size_t place = 0; place < order.size(); ++place) {
            const int index = order[place];
            const bool sticksOut = plan.offsets[index] + lifetimes_.blocks[index].size >= best_.bytes;
            ranks[index] = sticksOut ? static_cast<double>(random_() % (place + 1)) - 0.5 : static_cast<double>(place);
        }
        return planner_.orderBy([&](int index) { return -ranks[index]; });
    }

    const Lifetimes& lifetimes_;
    Planner planner_;
    ArenaPlan best_;
    /// The search ends on reaching it.
    int64_t goal_;
    // NOLINTNEXTLINE(bugprone-random-generator-seed): the same model is to get the same plan
    std::mt19937 random_{1};
};

} // namespace

ArenaPlan planGreedily(const Lifetimes& lifetimes, const CancelFlag& cancel)
{
    Planner planner(lifetimes, cancel);
    return planner.place(planner.orderBy([](int) { return 0.0; }), kMostWorkForPlan);
}

ArenaPlan planTightly(const Lifetimes& lifetimes, ArenaPlan start, const CancelFlag& cancel)
{
    return Search(lifetimes, std::move(start), cancel).run();
}

} // namespace tensorstep
