#pragma once

#include "core/model/links.h"

namespace tensorstep::targets {

/// The extent of an axis, counted from the end if negative; 0 when there is no such axis.
int64_t extentOf(const TensorInfo& info, int axis);

/// What the rules know of one subgraph beyond the model.
struct GraphFacts {
    GraphFacts(const Model& owner, int index);

    const Model& model;
    int subgraph;
    Links links;
    /// By tensor: computed in the file, but turned into a constant by the delegate, as float16 weights are.
    std::vector<bool> folded;
};

/// A node as the rules see it. Every question has an answer, however damaged the node is.
class NodeFacts {
public:
    NodeFacts(const GraphFacts& graph, int node);

    const GraphFacts& graph() const { return *graph_; }
    const Model& model() const { return graph_->model; }
    NodeId id() const { return {graph_->subgraph, node_}; }
    const OperatorCode& code() const { return model().codeOf(id()); }
    const Operator& op() const { return *op_; }
    const Options& options() const { return op_->options; }
    int inputCount() const { return static_cast<int>(op_->inputs.size()); }
    int outputCount() const { return static_cast<int>(op_->outputs.size()); }

    /// The tensor's index, or -1 when the operand is omitted.
    int inputIndex(int position) const { return position < inputCount() ? op_->inputs[position] : -1; }
    int outputIndex(int position) const { return position < outputCount() ? op_->outputs[position] : -1; }
    bool has(int position) const { return inputIndex(position) >= 0; }
    /// An omitted operand reads as a float scalar.
    const TensorInfo& tensor(int index) const;
    const TensorInfo& input(int position) const { return tensor(inputIndex(position)); }
    const TensorInfo& output(int position = 0) const { return tensor(outputIndex(position)); }

    /// Stored in the file, or folded by the delegate.
    bool isFixed(int index) const { return index >= 0 && (tensor(index).isConstant() || graph_->folded[index]); }
    int computedInputCount() const;
    /// The values of a short integer constant, such as axes or paddings; otherwise empty.
    std::vector<int64_t> integers(int position) const;

private:
    const GraphFacts* graph_;
    int node_;
    const Operator* op_;
};

} // namespace tensorstep::targets
