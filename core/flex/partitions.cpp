#include "core/flex/partitions.h"

#include "core/runtime/graph.h"

#include <protozero/varint.hpp>

#include <algorithm>
#include <array>
#include <queue>

namespace tensorstep {
namespace {

/// The first node runs before the second.
using Edges = std::vector<std::pair<int, int>>;

struct PlanNode {
    const Operator* op = nullptr;
    bool supported = false;
    bool hasSideEffects = false;
};

/// What partitioning needs of a subgraph, wherever that came from.
struct Plan {
    int subgraph = 0;
    size_t tensorCount = 0;
    std::span<const int> outputs;
    std::vector<PlanNode> nodes;
    std::optional<Edges> controlEdges;
};

template <class TypeOf>
bool hasSideEffects(const Operator& op, Op code, const TypeOf& typeOf)
{
    const auto isResource = [&](int tensor) { return tensor >= 0 && typeOf(tensor) == DataType::Resource; };
    return code == Op::If || code == Op::While || code == Op::CallOnce || std::ranges::any_of(op.inputs, isResource) ||
           std::ranges::any_of(op.outputs, isResource);
}

/// The entry is varints: version 1, the subgraph count, and for each an edge count and pairs of zigzag node indices.
std::optional<Edges> storedControlEdges(const Model& model, int subgraph)
{
    const auto entry = std::ranges::find(model.metadataEntries, "model_control_dependencies", &MetadataEntry::name);
    if (entry == model.metadataEntries.end()) {
        return std::nullopt;
    }
    const std::string_view bytes = asText(model.buffers[entry->buffer].data);
    const char* cursor = bytes.data();
    const auto next = [&] { return protozero::decode_varint(&cursor, bytes.data() + bytes.size()); };
    const auto nextNode = [&] { return protozero::decode_zigzag32(static_cast<uint32_t>(next())); };
    try {
        if (next() != 1 || next() != model.subgraphs.size()) {
            return std::nullopt;
        }
        Edges edges;
        for (int current = 0; current <= subgraph; ++current) {
            edges.clear();
            for (uint64_t remaining = next(); remaining > 0; --remaining) {
                const int before = nextNode();
                const int after = nextNode();
                if (model.contains(NodeId{current, before}) && model.contains(NodeId{current, after})) {
                    edges.emplace_back(before, after);
                }
            }
        }
        return edges;
    } catch (const protozero::exception&) {
        return std::nullopt;
    }
}

std::vector<int> producersOf(const Plan& plan)
{
    std::vector<int> producers(plan.tensorCount, -1);
    for (int node = static_cast<int>(plan.nodes.size()) - 1; node >= 0; --node) {
        for (const int tensor : plan.nodes[node].op->outputs) {
            if (tensor >= 0) {
                producers[tensor] = node;
            }
        }
    }
    return producers;
}

/// Sorted.
Edges dependenciesOf(const Plan& plan, const std::vector<int>& producers)
{
    Edges edges = plan.controlEdges.value_or(Edges());
    int lastEffect = -1;
    for (int node = 0; node < std::ssize(plan.nodes); ++node) {
        for (const int tensor : plan.nodes[node].op->inputs) {
            if (tensor >= 0 && producers[tensor] >= 0 && producers[tensor] != node) {
                edges.emplace_back(producers[tensor], node);
            }
        }
        if (plan.nodes[node].hasSideEffects && !plan.controlEdges) {
            if (lastEffect >= 0) {
                edges.emplace_back(lastEffect, node);
            }
            lastEffect = node;
        }
    }
    std::ranges::sort(edges);
    return edges;
}

/// Each node's partition, or -1. Two queues of ready nodes do the work of the runtime's repeated sweeps.
std::vector<int> assignPartitions(const Plan& plan, const Edges& edges)
{
    std::vector<int> waitsFor(plan.nodes.size());
    for (const auto& [before, after] : edges) {
        ++waitsFor[after];
    }
    std::array<std::priority_queue<int, std::vector<int>, std::greater<>>, 2> ready;
    const auto queueOf = [&](bool supported) -> auto& { return ready[supported ? 1 : 0]; };
    for (int node = 0; node < std::ssize(plan.nodes); ++node) {
        if (waitsFor[node] == 0) {
            queueOf(plan.nodes[node].supported).push(node);
        }
    }
    std::vector<int> partitionOf(plan.nodes.size(), -1);
    for (int count = 0; !queueOf(true).empty() || !queueOf(false).empty();) {
        const bool supported =
            queueOf(false).empty() || (!queueOf(true).empty() && queueOf(true).top() < queueOf(false).top());
        for (auto& queue = queueOf(supported); !queue.empty();) {
            const int node = queue.top();
            queue.pop();
            partitionOf[node] = supported ? count : -1;
            for (const auto& [before, after] : std::ranges::equal_range(edges, node, {}, &Edges::value_type::first)) {
                if (--waitsFor[after] == 0) {
                    queueOf(plan.nodes[after].supported).push(after);
                }
            }
        }
        count += supported ? 1 : 0;
    }
    return partitionOf;
}

void sortUnique(std::vector<int>& values)
{
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
}

std::vector<Partition> partition(const Plan& plan)
{
    if (std::ranges::none_of(plan.nodes, &PlanNode::supported)) {
        return {};
    }
    const std::vector<int> producers = producersOf(plan);
    const std::vector<int> partitionOf = assignPartitions(plan, dependenciesOf(plan, producers));
    std::vector<Partition> partitions(std::ranges::max(partitionOf) + 1, {.subgraph = plan.subgraph});
    const auto noteUse = [&](int tensor, int reader) {
        const int writer = tensor >= 0 && producers[tensor] >= 0 ? partitionOf[producers[tensor]] : -1;
        if (tensor >= 0 && reader >= 0 && writer != reader) {
            partitions[reader].inputs.push_back(tensor);
        }
        if (writer >= 0 && writer != reader) {
            partitions[writer].outputs.push_back(tensor);
        }
    };
    for (int node = 0; node < std::ssize(plan.nodes); ++node) {
        if (partitionOf[node] >= 0) {
            partitions[partitionOf[node]].nodes.push_back(node);
        }
        for (const int tensor : plan.nodes[node].op->inputs) {
            noteUse(tensor, partitionOf[node]);
        }
    }
    for (const int tensor : plan.outputs) {
        noteUse(tensor, -1);
    }
    for (Partition& each : partitions) {
        sortUnique(each.inputs);
        sortUnique(each.outputs);
    }
    return partitions;
}

} // namespace

std::vector<Partition> delegatePartitions(const Model& model, int subgraph,
                                          const std::function<bool(int node)>& isSupported)
{
    const Subgraph& source = model.subgraphs.at(subgraph);
    const auto typeOf = [&](int tensor) { return source.tensors[tensor].type; };
    Plan plan{subgraph, source.tensors.size(), source.outputs};
    for (int node = 0; node < std::ssize(source.operators); ++node) {
        const Operator& op = source.operators[node];
        plan.nodes.push_back({&op, isSupported(node), hasSideEffects(op, model.operatorCodes[op.code].op, typeOf)});
    }
    if (std::ranges::any_of(plan.nodes, &PlanNode::supported)) {
        plan.controlEdges = storedControlEdges(model, subgraph);
    }
    return partition(plan);
}

std::vector<Partition> flexPartitions(const Model& model, int subgraph)
{
    return delegatePartitions(model, subgraph, [&](int node) { return model.codeOf({subgraph, node}).isFlex(); });
}

std::vector<Partition> flexPartitions(const Graph& graph, int subgraph)
{
    const auto typeOf = [&](int tensor) { return graph.tensors[tensor]->type; };
    Plan plan{subgraph, graph.tensors.size(), graph.outputs};
    for (const NodeRecord& record : graph.nodes) {
        const OperatorCode& code = record.registration.code;
        plan.nodes.push_back({record.op, code.isFlex(), hasSideEffects(*record.op, code.op, typeOf)});
    }
    return partition(plan);
}

} // namespace tensorstep
