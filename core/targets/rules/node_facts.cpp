#include "core/targets/rules/node_facts.h"

#include "core/runtime/constants.h"
#include "core/runtime/elements.h"

#include <algorithm>

namespace tensorstep::targets {

int64_t extentOf(const TensorInfo& info, int axis)
{
    const int index = axis < 0 ? axis + info.shape.rank() : axis;
    return index >= 0 && index < info.shape.rank() ? info.shape[index] : 0;
}

GraphFacts::GraphFacts(const Model& owner, int index)
    : model(owner), subgraph(index), links(owner.subgraphs.at(index)), folded(owner.subgraphs[index].tensors.size())
{}

NodeFacts::NodeFacts(const GraphFacts& graph, int node)
    : graph_(&graph), node_(node), op_(&graph.model.at(NodeId{graph.subgraph, node}))
{}

const TensorInfo& NodeFacts::tensor(int index) const
{
    static const TensorInfo kOmitted;
    return index < 0 ? kOmitted : model().at(TensorId{graph_->subgraph, index});
}

int NodeFacts::computedInputCount() const
{
    return static_cast<int>(
        std::ranges::count_if(op_->inputs, [this](int index) { return index >= 0 && !isFixed(index); }));
}

std::vector<int64_t> NodeFacts::integers(int position) const
{
    constexpr int64_t kLongest = 64;
    // Rules add and subtract these, and no axis or extent of a model needs more than 32 bits.
    constexpr int64_t kLargest = int64_t{1} << 32;
    const TensorInfo& info = input(position);
    if (info.data.empty() || info.sparsity || !isInteger(info.type) || info.shape.count() > kLongest) {
        return {};
    }
    std::vector<int64_t> values = integersOf(constantValue(info, model().storage));
    for (int64_t& value : values) {
        value = std::clamp(value, -kLargest, kLargest);
    }
    return values;
}

} // namespace tensorstep::targets
