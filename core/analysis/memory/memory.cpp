#include "core/analysis/memory/memory.h"

#include "core/analysis/memory/occupancy.h"
#include "core/base/text.h"
#include "core/io/csv.h"
#include "core/platform/atomic_file.h"
#include "core/targets/micro/offline_plan.h"
#include "core/targets/target.h"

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

/// TFLite Micro places its scratch buffers around an offline plan's tensors, so a plan is judged by doing that.
void findTighterPlan(const ArenaNeeds& needs, MemoryReport& report, const CancelFlag& cancel)
{
    const Lifetimes& lifetimes = report.lifetimes;
    report.tighterArena = report.arena;
    const auto consider = [&](const ArenaPlan& candidate) {
        Lifetimes placed = lifetimes;
        ArenaPlan plan;
        for (Block& block : placed.blocks) {
            block.fixedOffset = candidate.offsets[plan.offsets.size()];
            plan.offsets.push_back(*block.fixedOffset);
            plan.bytes = std::max(plan.bytes, *block.fixedOffset + block.size);
        }
        const ArenaSize size = needs.sizeWith(placed, plan, cancel);
        if (size.used() < report.tighterArena.used() || (!report.offline && size.used() == report.arena.used())) {
            report.offline = std::move(plan);
            report.tighterArena = size;
        }
    };
    consider(planTightly(lifetimes, report.greedy, cancel));
    if (const Lifetimes all = needs.withOtherBuffers(lifetimes); all.blocks.size() > lifetimes.blocks.size()) {
        const ArenaPlan start = planGreedily(all, cancel);
        if (const ArenaPlan tight = planTightly(all, start, cancel); tight.bytes < start.bytes) {
            consider(tight);
        }
    }
}

std::optional<ArenaSize> arenaInInt8(const Model& model, Lifetimes lifetimes, const ArenaNeeds& needs,
                                     const CancelFlag& cancel)
{
    bool hasFloats = false;
    for (Block& block : lifetimes.blocks) {
        block.fixedOffset.reset();
        if (const TensorInfo& info = model.at(block.id); info.type == DataType::Float32) {
            block.size = (info.shape.count() + kArenaAlignment - 1) / kArenaAlignment * kArenaAlignment;
            hasFloats = true;
        }
    }
    return hasFloats ? std::optional(needs.sizeWith(lifetimes, planGreedily(lifetimes, cancel), cancel)) : std::nullopt;
}

std::optional<std::string> firstMicroRefusal(const Model& model)
{
    const TargetCheck check = checkTarget(model, Target::Micro);
    for (const auto& refusals : check.nodes) {
        for (const std::optional<Refusal>& refusal : refusals) {
            if (refusal && refusal->stopsModel()) {
                return refusal->reason;
            }
        }
    }
    return check.ofModel.empty() ? std::nullopt : std::optional(check.ofModel[0].reason);
}

/// Converters store 1 for an extent that is not known. A batch of 1 is what firmware runs anyway.
bool hasPlaceholderShape(const TensorInfo& info)
{
    for (int axis = info.shape.rank() > 1 ? 1 : 0; axis < std::min(info.shape.rank(), info.shapeSignature.rank());
         ++axis) {
        if (info.shapeSignature[axis] < 0 && info.shape[axis] == 1) {
            return true;
        }
    }
    return false;
}

void noteDoubts(const Model& model, int entry, MemoryReport& report)
{
    for (const int tensor : model.subgraphs[entry].inputs) {
        if (const TensorInfo& info = model.at(TensorId{entry, tensor}); hasPlaceholderShape(info)) {
            report.doubt = "an input is counted at its placeholder shape";
            report.warnings.push_back(
                fmt::format("The input {} is resizable ({}), and the figures are for its stored shape {}. TFLite Micro "
                            "cannot resize it, so fix the real shape first, as `edit --input-shape` does.",
                            describe(tensor, info), toCompactString(info.shapeSignature), info.shape));
        }
    }
    if (const std::optional<std::string> reason = firstMicroRefusal(model)) {
        report.doubt = "TFLite Micro does not run the model as it is";
        report.warnings.push_back(fmt::format("The model does not run as it is: {}. The arena leaves out what a kernel "
                                              "for that would need.",
                                              *reason));
    }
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
    const ArenaNeeds needs(model, lifetimes);
    report.arena = needs.sizeWith(lifetimes, report.greedy, cancel);
    findTighterPlan(needs, report, cancel);
    report.int8Arena = arenaInInt8(model, lifetimes, needs, cancel);
    report.flashBytes = std::ssize(model.bytes);
    report.warnings = lifetimes.warnings;
    noteDoubts(model, entry, report);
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

void writeMemoryCsv(const Model& model, const MemoryReport& report, const Path& path)
{
    AtomicFile file(path);
    file.write("subgraph,tensor,name,type,size,first,last,offset,tighter_offset,offline\n");
    for (size_t index = 0; index < report.lifetimes.blocks.size(); ++index) {
        const Block& block = report.lifetimes.blocks[index];
        const TensorInfo& info = model.at(block.id);
        file.write(fmt::format("{},{},{},{},{},{},{},{},{},{}\n", block.id.subgraph, block.id.tensor,
                               csvCell(info.name), info.type, block.size, block.first, block.last,
                               report.greedy.offsets[index], report.tighter().offsets[index],
                               block.fixedOffset ? 1 : 0));
    }
    file.commit();
}

void writeTighterModel(const Model& model, const MemoryReport& report, const Path& path)
{
    require(report.lifetimes.entry == 0,
            "cannot write {}: TFLite Micro starts at subgraph 0, and this plan is for subgraph {}", path,
            report.lifetimes.entry);
    require(report.tighter().bytes <= std::numeric_limits<int32_t>::max(),
            "cannot write {}: an offline plan holds offsets under 2 GiB, and this one takes {}", path,
            formatBytes(report.tighter().bytes));
    OfflinePlan plan = readOfflinePlan(model);
    for (size_t index = 0; report.offline && index < report.lifetimes.blocks.size(); ++index) {
        const TensorId id = report.lifetimes.blocks[index].id;
        plan.offsets[id.subgraph][id.tensor] = static_cast<int32_t>(report.tighter().offsets[index]);
    }
    saveModelWithPlan(model, plan, path);
}

} // namespace tensorstep
