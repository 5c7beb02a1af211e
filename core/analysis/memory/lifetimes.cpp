#include "core/analysis/memory/lifetimes.h"

#include "core/analysis/flow/schedule.h"
#include "core/base/text.h"
#include "core/targets/micro/offline_plan.h"
#include "core/targets/rules/stored_file.h"

#include <algorithm>
#include <numeric>

namespace tensorstep {
namespace {

/// Keeps the sum over as many tensors as a file can hold within 64 bits.
constexpr int64_t kMostElements = int64_t{1} << 36;
constexpr int kNever = -1;

struct Span {
    int first = kNever;
    int last = kNever;
};

/// Follows the schedule, and notes when each tensor is first and last touched.
class Tracer {
public:
    Tracer(const Model& model, Lifetimes& lifetimes)
        : model_(model), lifetimes_(lifetimes), callees_(model.subgraphs.size())
    {
        for (const Subgraph& subgraph : model.subgraphs) {
            spans_.emplace_back(subgraph.tensors.size());
        }
        lifetimes.stepOfNode.resize(model.subgraphs.size());
        for (const ScheduleEvent& event : scheduleOf(model, lifetimes.entry)) {
            follow(event);
        }
        keepUntilLastCalls();
        if (recurses_) {
            lifetimes.warnings.emplace_back("A subgraph calls itself. Its tensors count once, whatever the depth.");
        }
    }

    Span spanOf(TensorId id) const { return spans_[id.subgraph][id.tensor]; }

private:
    int now() const { return lifetimes_.stepCount() - 1; }

    /// A tensor that nothing has touched yet begins at `birth`.
    void touch(int subgraph, const std::vector<int>& tensors, int birth)
    {
        for (const int tensor : tensors) {
            if (tensor >= 0) {
                Span& span = spans_[subgraph][tensor];
                span = {span.first == kNever ? birth : span.first, now()};
            }
        }
    }

    void follow(const ScheduleEvent& event)
    {
        using enum ScheduleEvent::Kind;
        const Subgraph& subgraph = model_.subgraphs[event.subgraph];
        if (event.kind != EndNode && event.kind != LeaveSubgraph) {
            lifetimes_.nodeAt.push_back(event.node);
        }
        const NodeId node = event.node.value_or(NodeId());
        if (event.node && (event.kind == EnterSubgraph || event.kind == CallAgain || event.kind == Recurse)) {
            callees_[node.subgraph].push_back(event.subgraph);
        }
        switch (event.kind) {
        case EnterSubgraph: touch(event.subgraph, subgraph.inputs, now()); break;
        case LeaveSubgraph: touch(event.subgraph, subgraph.outputs, now()); break;
        case BeginNode:
            lifetimes_.stepOfNode[event.subgraph].push_back(now());
            // What is read without having been written has to be there from the start.
            touch(event.subgraph, model_.at(node).inputs, 0);
            touch(event.subgraph, model_.at(node).outputs, now());
            break;
        case EndNode:
            touch(event.subgraph, model_.at(node).inputs, 0);
            touch(event.subgraph, model_.at(node).outputs, now());
            break;
        case Recurse: recurses_ = true; [[fallthrough]];
        case CallAgain: laterCalls_.emplace_back(event.subgraph, now()); break;
        }
    }

    /// A tensor has one place for all calls of its subgraph, and holds it from the first to the last. So a later call
    /// needs only one step: the same tensors are live together as if its nodes were walked again.
    void keepUntilLastCalls()
    {
        std::vector<bool> extended(model_.subgraphs.size());
        for (size_t i = laterCalls_.size(); i-- > 0;) {
            const auto [called, step] = laterCalls_[i];
            std::vector<int> pending = {called};
            while (!pending.empty()) {
                const int subgraph = pending.back();
                pending.pop_back();
                if (extended[subgraph]) {
                    continue;
                }
                extended[subgraph] = true;
                pending.insert(pending.end(), callees_[subgraph].begin(), callees_[subgraph].end());
                for (Span& span : spans_[subgraph]) {
                    span.last = std::max(span.last, step);
                }
            }
        }
    }

    const Model& model_;
    Lifetimes& lifetimes_;
    std::vector<std::vector<Span>> spans_;
    std::vector<std::vector<int>> callees_;
    /// The subgraph and the step, in order.
    std::vector<std::pair<int, int>> laterCalls_;
    bool recurses_ = false;
};

/// A free batch extent is in nearly every model, and its stored value is the usual one.
bool growsAtRunTime(const TensorInfo& info)
{
    for (int axis = 1; axis < info.shapeSignature.rank(); ++axis) {
        if (info.shapeSignature[axis] < 0) {
            return true;
        }
    }
    return bitsOf(info.type) == 0;
}

void addBlocks(const Model& model, const Tracer& tracer, const OfflinePlan& offline, Lifetimes& lifetimes)
{
    int64_t growing = 0;
    for (int subgraph = 0; subgraph < std::ssize(model.subgraphs); ++subgraph) {
        for (int tensor = 0; tensor < std::ssize(model.subgraphs[subgraph].tensors); ++tensor) {
            const TensorId id{subgraph, tensor};
            const TensorInfo& info = model.at(id);
            if (info.isConstant()) {
                continue;
            }
            const Span span = tracer.spanOf(id);
            const Block block{id, arenaSizeOf(model, id), info.isVariable ? 0 : span.first,
                              info.isVariable ? lifetimes.stepCount() - 1 : span.last, offline.offsetOf(id)};
            growing += span.first != kNever && growsAtRunTime(info) ? 1 : 0;
            if (info.isVariable && !block.fixedOffset) {
                lifetimes.variableBytes += block.size;
            } else if (block.first == kNever) {
                lifetimes.unusedTensors += block.size > 0 ? 1 : 0;
                lifetimes.unusedBytes += block.size;
            } else if (block.size > 0) {
                lifetimes.blocks.push_back(block);
            }
        }
    }
    if (growing > 0) {
        lifetimes.warnings.push_back(fmt::format("A run decides the size of {}. The plan takes the shapes in the "
                                                 "file, and gives strings and lists no room.",
                                                 countOf(growing, "tensor")));
    }
    lifetimes.sumLiveBytes();
    if (lifetimes.unusedBytes > lifetimes.peakBytes()) {
        lifetimes.warnings.push_back(
            fmt::format("Tensors that subgraph {} never uses are not in the plan. TFLite Micro lays "
                        "such tensors side by side, which takes {}.",
                        lifetimes.entry, formatBytes(lifetimes.unusedBytes)));
    }
}

} // namespace

std::optional<int> Lifetimes::stepOf(NodeId id) const
{
    const std::vector<int>& steps = stepOfNode[id.subgraph];
    return id.node < std::ssize(steps) ? std::optional(steps[id.node]) : std::nullopt;
}

std::optional<int> Lifetimes::blockOf(TensorId id) const
{
    const auto found = std::ranges::lower_bound(blocks, id, {}, &Block::id);
    return found != blocks.end() && found->id == id ? std::optional(static_cast<int>(found - blocks.begin()))
                                                    : std::nullopt;
}

std::vector<int> Lifetimes::liveAt(int step) const
{
    std::vector<int> live;
    for (int block = 0; block < std::ssize(blocks); ++block) {
        if (blocks[block].isLiveAt(step)) {
            live.push_back(block);
        }
    }
    std::ranges::stable_sort(live, std::greater(), [this](int block) { return blocks[block].size; });
    return live;
}

void Lifetimes::sumLiveBytes()
{
    liveBytes.clear();
    std::vector<int64_t> changes(stepCount() + 1);
    for (const Block& block : blocks) {
        changes[block.first] += block.size;
        changes[block.last + 1] -= block.size;
    }
    std::partial_sum(changes.begin(), changes.end() - 1, std::back_inserter(liveBytes));
    peakStep = static_cast<int>(std::ranges::max_element(liveBytes) - liveBytes.begin());
}

int64_t arenaSizeOf(const Model& model, TensorId id)
{
    const TensorInfo& info = model.at(id);
    if (info.shape.count() > kMostElements) {
        fail("{} of subgraph {} is too large to plan: it has {} elements", describe(id.tensor, info), id.subgraph,
             formatCount(info.shape.count()));
    }
    // TFLite Micro keeps a type that opening corrects with a warning, and gives an int4 element a whole byte.
    const DataType type = model.warnings.empty() ? info.type : targets::StoredFile(model).declaredType(id);
    const int64_t bytes = (bitsOf(type) + 7) / 8 * info.shape.count();
    return (bytes + kArenaAlignment - 1) / kArenaAlignment * kArenaAlignment;
}

Lifetimes traceLifetimes(const Model& model, int entry)
{
    Lifetimes lifetimes{.entry = entry};
    const Tracer tracer(model, lifetimes);
    const OfflinePlan offline = readOfflinePlan(model);
    if (!offline.problem.empty()) {
        lifetimes.warnings.push_back(
            fmt::format("The model's offline plan is ignored, and TFLite Micro cannot use it: {}.", offline.problem));
    }
    addBlocks(model, tracer, offline, lifetimes);
    return lifetimes;
}

} // namespace tensorstep
