#include "core/analysis/memory/memory.h"

#include "core/analysis/memory/occupancy.h"
#include "core/analysis/memory/offline_plan.h"
#include "core/base/text.h"
#include "core/io/csv.h"
#include "core/platform/atomic_file.h"

#include <algorithm>
#include <limits>

namespace tensorstep {
namespace {

bool shareBytes(const Lifetimes& lifetimes, const ArenaPlan& plan, int a, int b)
{
    return plan.offsets[a] < plan.offsets[b] + lifetimes.blocks[b].size &&
           plan.offsets[b] < plan.offsets[a] + lifetimes.blocks[a].size;
}

/// The first two blocks that the offline plan puts in each other's way.
std::optional<std::pair<int, int>> findCollision(const Lifetimes& lifetimes, const ArenaPlan& plan,
                                                 const CancelFlag& cancel)
{
    const std::vector<Block>& blocks = lifetimes.blocks;
    Occupancy occupancy(lifetimes.stepCount());
    for (int block = 0; block < std::ssize(blocks); ++block) {
        if (!blocks[block].fixedOffset) {
            continue;
        }
        cancel.throwIfRequested();
        const bool collides = occupancy.lowestFit(blocks[block], plan.offsets[block]) != plan.offsets[block];
        for (int other = 0; collides && other < block; ++other) {
            if (blocks[other].livesWith(blocks[block]) && shareBytes(lifetimes, plan, other, block)) {
                return std::pair(other, block);
            }
        }
        occupancy.take(blocks[block], plan.offsets[block]);
    }
    return std::nullopt;
}

std::string describeCollision(const Model& model, const Block& a, const Block& b)
{
    const auto name = [&](TensorId id) {
        return describe(id.tensor, model.at(id)) + (id.subgraph > 0 ? fmt::format(" of subgraph {}", id.subgraph) : "");
    };
    return fmt::format("The offline plan makes {} and {} overlap while both are live, at step {}. That corrupts "
                       "values unless their operator expects it, as an accelerator's may.",
                       name(a.id), name(b.id), std::max(a.first, b.first));
}

} // namespace

int64_t MemoryReport::fixedBlocks() const
{
    return std::ranges::count_if(lifetimes.blocks, [](const Block& block) { return block.fixedOffset.has_value(); });
}

MemoryReport analyzeMemory(const Model& model, int entry, const CancelFlag& cancel)
{
    MemoryReport report{traceLifetimes(model, entry)};
    const Lifetimes& lifetimes = report.lifetimes;
    report.greedy = planGreedily(lifetimes, cancel);
    report.tighter = planTightly(lifetimes, report.greedy, cancel);
    report.warnings = lifetimes.warnings;
    if (report.greedy.cutShort) {
        report.warnings.emplace_back("Too many tensors are live together to look for a gap for each. The smallest are "
                                     "put on top, so TFLite Micro's plan may be smaller.");
    } else if (const auto collision = findCollision(lifetimes, report.greedy, cancel)) {
        report.warnings.push_back(
            describeCollision(model, lifetimes.blocks[collision->first], lifetimes.blocks[collision->second]));
    }
    return report;
}

std::vector<int> overwritersOf(const Lifetimes& lifetimes, const ArenaPlan& plan, int block)
{
    const std::vector<Block>& blocks = lifetimes.blocks;
    std::vector<int> later;
    for (int other = 0; other < std::ssize(blocks); ++other) {
        if (blocks[other].first > blocks[block].last && shareBytes(lifetimes, plan, block, other)) {
            later.push_back(other);
        }
    }
    std::ranges::stable_sort(later, {}, [&](int other) { return blocks[other].first; });

    // With a single step, an Occupancy is a set of bytes.
    Occupancy overwritten(1);
    std::vector<int> overwriters;
    for (const int other : later) {
        const int64_t begin = std::max(plan.offsets[other], plan.offsets[block]);
        const int64_t end =
            std::min(plan.offsets[other] + blocks[other].size, plan.offsets[block] + blocks[block].size);
        if (overwritten.lowestFit({.size = 1}, begin) < end) {
            overwriters.push_back(other);
            overwritten.take({.size = end - begin}, begin);
        }
    }
    return overwriters;
}

void writeMemoryCsv(const Model& model, const MemoryReport& report, const std::string& path)
{
    AtomicFile file(path);
    file.write("subgraph,tensor,name,type,size,first,last,offset,tighter_offset,offline\n");
    for (size_t index = 0; index < report.lifetimes.blocks.size(); ++index) {
        const Block& block = report.lifetimes.blocks[index];
        const TensorInfo& info = model.at(block.id);
        file.write(fmt::format("{},{},{},{},{},{},{},{},{},{}\n", block.id.subgraph, block.id.tensor,
                               csvCell(info.name), info.type, block.size, block.first, block.last,
                               report.greedy.offsets[index], report.tighter.offsets[index], block.fixedOffset ? 1 : 0));
    }
    file.commit();
}

void writeTighterModel(const Model& model, const MemoryReport& report, const std::string& path)
{
    require(report.lifetimes.entry == 0,
            "cannot write {}: TFLite Micro starts at subgraph 0, and this plan is for subgraph {}", path,
            report.lifetimes.entry);
    require(report.tighter.bytes <= std::numeric_limits<int32_t>::max(),
            "cannot write {}: an offline plan holds offsets under 2 GiB, and this one takes {}", path,
            formatBytes(report.tighter.bytes));
    OfflinePlan plan = readOfflinePlan(model);
    for (size_t index = 0; index < report.lifetimes.blocks.size(); ++index) {
        const TensorId id = report.lifetimes.blocks[index].id;
        plan.offsets[id.subgraph][id.tensor] = static_cast<int32_t>(report.tighter.offsets[index]);
    }
    saveModelWithPlan(model, plan, path);
}

} // namespace tensorstep
