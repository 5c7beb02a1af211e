#include "core/analysis/memory/arena.h"

#include "core/targets/micro/micro_kernels.h"

#include <algorithm>
#include <set>

namespace tensorstep {
namespace {

using targets::NodeFacts;

// The sizes of TFLite Micro's structures with 4-byte pointers.
constexpr int64_t kPointerBytes = 4;
/// The two allocators, the planner, and the allocator of options.
constexpr int64_t kAllocatorBytes = 124;
constexpr int64_t kSubgraphBytes = 12;
constexpr int64_t kNodeBytes = 32;
constexpr int64_t kEvalTensorBytes = 12;
constexpr int64_t kFullTensorBytes = 40;
constexpr int64_t kQuantizationBytes = 12;
constexpr int64_t kVariableTableBytes = 12;
constexpr int64_t kVariableRecordBytes = 20;
constexpr int64_t kScratchRequestBytes = 12;
constexpr int64_t kSpareScratchRequests = 12;
constexpr int64_t kLifetimeRecordBytes = 24;
constexpr int64_t kPlannerRecordBytes = 40;

int64_t roundedUp(int64_t bytes, int64_t alignment)
{
    return (bytes + alignment - 1) / alignment * alignment;
}

/// The end of the arena, which grows downwards from an aligned address.
class Tail {
public:
    void take(int64_t bytes, int64_t alignment = kArenaAlignment) { bytes_ = roundedUp(bytes_ + bytes, alignment); }
    int64_t bytes() const { return bytes_; }

private:
    int64_t bytes_ = 0;
};

/// With its quantization, whose zero points are copied.
int64_t fullTensorBytes(const TensorInfo& info)
{
    const int64_t channels = std::ssize(info.quantization.scales);
    return kFullTensorBytes + (channels > 0 ? kQuantizationBytes + kPointerBytes * (1 + channels) : 0);
}

/// What a kernel borrows while it prepares. Nothing is given back before it is done, and some fetch their operands
/// several times.
int64_t borrowedBytes(const NodeFacts& node)
{
    int64_t bytes = 0;
    for (const std::vector<int>* operands : {&node.op().inputs, &node.op().outputs}) {
        for (const int index : *operands) {
            bytes += index >= 0 ? fullTensorBytes(node.tensor(index)) : 0;
        }
    }
    const Op op = node.code().op;
    return op == Op::FullyConnected || op == Op::UnidirectionalSequenceLstm ? bytes : 2 * bytes;
}

/// Follows AllocateTensors through the nodes.
class Allocation {
public:
    Allocation(const Model& model, const Lifetimes& lifetimes) : lifetimes_(lifetimes)
    {
        tail.take(kAllocatorBytes, kPointerBytes);
        if (const int64_t variables = targets::resourceVariableCount(model); variables > 0) {
            tail.take(kVariableTableBytes);
            tail.take(kVariableRecordBytes * variables);
        }
        std::vector<targets::GraphFacts> graphs;
        for (const Subgraph& subgraph : model.subgraphs) {
            graphs.emplace_back(model, static_cast<int>(graphs.size()));
            tail.take(kSubgraphBytes + kEvalTensorBytes * std::ssize(subgraph.tensors) +
                          kNodeBytes * std::ssize(subgraph.operators),
                      kPointerBytes);
        }
        for (const auto stage : {&Allocation::parse, &Allocation::initialize, &Allocation::prepare}) {
            for (NodeId id; id.subgraph < std::ssize(graphs); ++id.subgraph) {
                for (id.node = 0; model.contains(id); ++id.node) {
                    if (const targets::MicroKernel* kernel = targets::microKernelOf(model.codeOf(id))) {
                        (this->*stage)(NodeFacts(graphs[id.subgraph], id.node), *kernel);
                    }
                }
            }
        }
    }

    int64_t requestBytes() const { return kScratchRequestBytes * (requests + kSpareScratchRequests); }

    Tail tail;
    std::vector<Block> scratch;
    int64_t requests = 0;
    int64_t mostWhilePreparing = 0;

private:
    void parse(const NodeFacts&, const targets::MicroKernel& kernel) { tail.take(kernel.optionBytes, kPointerBytes); }

    void initialize(const NodeFacts&, const targets::MicroKernel& kernel)
    {
        if (kernel.recordBytes > 0) {
            tail.take(kernel.recordBytes);
        }
    }

    void prepare(const NodeFacts& node, const targets::MicroKernel&)
    {
        const targets::KernelMemory memory = targets::microMemoryOf(node);
        for (const int64_t bytes : memory.persistent) {
            tail.take(bytes);
        }
        if (node.code().op == Op::AssignVariable) {
            allocateVariable(node);
        }
        requests += std::ssize(memory.scratch);
        if (const std::optional<int> step = lifetimes_.stepOf(node.id())) {
            for (const int64_t bytes : memory.scratch) {
                scratch.push_back({.size = roundedUp(bytes, kArenaAlignment), .first = *step, .last = *step});
            }
        }
        mostWhilePreparing = std::max(mostWhilePreparing, tail.bytes() + requestBytes() + borrowedBytes(node));
    }

    /// The first assignment to a variable gives it its memory.
    void allocateVariable(const NodeFacts& node)
    {
        const int maker = node.has(0) ? node.graph().links.producer(node.inputIndex(0)) : -1;
        if (maker < 0) {
            return;
        }
        const Options& handle = NodeFacts(node.graph(), maker).options();
        if (variables_.emplace(handle.text("container"), handle.text("shared_name")).second) {
            tail.take(
                arenaSizeOf(node.model(), {node.id().subgraph, node.has(1) ? node.inputIndex(1) : node.inputIndex(0)}));
        }
    }

    const Lifetimes& lifetimes_;
    std::set<std::pair<std::string_view, std::string_view>> variables_;
};

} // namespace

ArenaNeeds::ArenaNeeds(const Model& model, const Lifetimes& lifetimes)
{
    Allocation allocation(model, lifetimes);
    Tail& tail = allocation.tail;
    tail.take(kPointerBytes * allocation.requests, kPointerBytes);
    if (lifetimes.variableBytes > 0) {
        tail.take(lifetimes.variableBytes);
    }
    otherBuffers_ = std::move(allocation.scratch);
    std::erase_if(otherBuffers_, [](const Block& block) { return block.size == 0; });

    int64_t tensors = 0;
    for (const Subgraph& subgraph : model.subgraphs) {
        tensors += std::ssize(subgraph.tensors);
    }
    const int64_t tables = allocation.requestBytes() + kPointerBytes * std::ssize(model.subgraphs) +
                           kLifetimeRecordBytes * (tensors + allocation.requests);
    // VAR_HANDLE points its output at its own record.
    const auto isPlanned = [&](const Block& block) { return model.at(block.id).type != DataType::Resource; };
    const int64_t buffers =
        std::ranges::count_if(lifetimes.blocks, isPlanned) + lifetimes.unusedTensors + allocation.requests;
    const int64_t whilePlanning = roundedUp(tail.bytes(), kArenaAlignment) + roundedUp(tables, kArenaAlignment) +
                                  roundedUp(kPlannerRecordBytes * buffers, kArenaAlignment);

    const Subgraph& entry = model.subgraphs[lifetimes.entry];
    for (const std::vector<int>* ports : {&entry.inputs, &entry.outputs}) {
        tail.take(kPointerBytes * std::ssize(*ports));
        for (const int tensor : *ports) {
            tail.take(fullTensorBytes(entry.tensors[tensor]), kPointerBytes);
        }
    }
    // An array that does not start and end on an aligned address loses bytes at both ends.
    const auto withPadding = [](int64_t bytes) { return roundedUp(bytes, kArenaAlignment) + kArenaAlignment; };
    persistent_ = withPadding(tail.bytes());
    whileAllocating_ = withPadding(std::max(whilePlanning, allocation.mostWhilePreparing));
}

Lifetimes ArenaNeeds::withOtherBuffers(const Lifetimes& lifetimes) const
{
    Lifetimes all{.blocks = lifetimes.blocks, .nodeAt = lifetimes.nodeAt};
    all.blocks.insert(all.blocks.end(), otherBuffers_.begin(), otherBuffers_.end());
    all.sumLiveBytes();
    return all;
}

ArenaSize ArenaNeeds::sizeWith(const Lifetimes& lifetimes, const ArenaPlan& plan, const CancelFlag& cancel) const
{
    const int64_t head = otherBuffers_.empty() ? plan.bytes : planGreedily(withOtherBuffers(lifetimes), cancel).bytes;
    return {plan.bytes, std::max({head, lifetimes.unusedBytes, plan.bytes}) - plan.bytes, persistent_,
            whileAllocating_};
}

} // namespace tensorstep
