#pragma once

// How the stock runtime hands nodes to a delegate: it gathers as many supported nodes as their dependencies allow,
// reordering the plan, and replaces each such subset with one node.

#include "core/model/model.h"

#include <functional>
#include <vector>

namespace tensorstep {

struct Graph;

/// The nodes that become one delegate node, and the tensors that cross its border. All three are ascending.
struct Partition {
    int subgraph = 0;
    std::vector<int> nodes;
    /// Constants included.
    std::vector<int> inputs;
    std::vector<int> outputs;

    bool operator==(const Partition&) const = default;
};

/// In the order in which they would run. Nodes that depend on a cycle, in a damaged file, belong to none.
std::vector<Partition> delegatePartitions(const Model& model, int subgraph,
                                          const std::function<bool(int node)>& isSupported);

std::vector<Partition> flexPartitions(const Model& model, int subgraph);
/// The same for a graph built through `Interpreter::addNode`.
std::vector<Partition> flexPartitions(const Graph& graph, int subgraph = 0);

} // namespace tensorstep
