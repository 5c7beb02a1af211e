#pragma once

#include "core/analysis/statistics/difference.h"
#include "core/model/links.h"

#include <map>

namespace tensorstep {

/// A subgraph seen through its conversions: the nodes that change how a value is stored, but not what it is.
/// The model must outlive it.
class Dataflow {
public:
    Dataflow(const Model& source, int index);

    const TensorInfo& info(int tensor) const { return graph.tensors[tensor]; }
    const Operator& op(int node) const { return graph.operators[node]; }
    const OperatorCode& code(int node) const { return model.codeOf({subgraph, node}); }
    int nodeCount() const { return static_cast<int>(graph.operators.size()); }
    int tensorCount() const { return static_cast<int>(graph.tensors.size()); }

    bool isConversion(int node) const;
    /// The tensor that this one is a conversion of, or itself. Passes -1 through.
    int origin(int tensor) const { return tensor < 0 ? tensor : origins_[tensor]; }
    /// The nodes other than conversions that read an origin in any of its forms, ascending.
    const std::vector<int>& readers(int origin) const { return readers_[origin]; }
    /// The one node that reads the tensor, or -1.
    int soleConsumer(int tensor) const;
    /// A node's first output, or -1.
    int result(int node) const { return op(node).outputs.empty() ? -1 : op(node).outputs[0]; }
    bool isWeight(int tensor) const { return tensor >= 0 && info(origin(tensor)).isConstant(); }
    /// The constant behind a weight. Has no value when it cannot be read.
    RealNumbers weight(int tensor) const;
    /// What the subgraph's signature calls its inputs and outputs, by tensor.
    std::map<int, std::string> portNames() const;

    const Model& model;
    const int subgraph;
    const Subgraph& graph;
    const Links links;

private:
    std::vector<int> origins_;
    std::vector<std::vector<int>> readers_;
};

bool isSameOperator(const OperatorCode& a, const OperatorCode& b);

} // namespace tensorstep
