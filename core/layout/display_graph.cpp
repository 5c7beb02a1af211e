#include "core/layout/display_graph.h"

#include "core/layout/stubs.h"
#include "core/model/links.h"

#include <algorithm>

namespace tensorstep::layout {
namespace {

bool onlyConverts(Op op)
{
    switch (op) {
    case Op::Dequantize:
    case Op::Densify:
    case Op::Quantize:
    case Op::Cast:
    case Op::Reshape:
    case Op::Transpose: return true;
    default: return false;
    }
}

class Builder {
public:
    Builder(const Model& model, int subgraph, const Grouping& grouping)
        : model_(model),
          subgraph_(model.subgraphs[subgraph]),
          grouping_(grouping),
          links_(subgraph_),
          folded_(subgraph_.operators.size())
    {
        graph_.boxOfNode.assign(subgraph_.operators.size(), -1);
        graph_.sourceOfTensor.assign(subgraph_.tensors.size(), -1);
        graph_.originOfTensor.resize(subgraph_.tensors.size());
        std::iota(graph_.originOfTensor.begin(), graph_.originOfTensor.end(), 0);
    }

    void foldConstants()
    {
        std::vector<bool> isPort(subgraph_.tensors.size());
        for (const std::vector<int>* ports : {&subgraph_.inputs, &subgraph_.outputs}) {
            for (const int tensor : *ports) {
                if (tensor >= 0) {
                    isPort[tensor] = true;
                }
            }
        }
        const auto isFixed = [&](int tensor) {
            return tensor >= 0 && !isPort[tensor] &&
                   (links_.producer(tensor) < 0 ? subgraph_.tensors[tensor].isConstant()
                                                : folded_[links_.producer(tensor)]);
        };
        for (int node = 0; node < nodeCount(); ++node) {
            const Operator& op = subgraph_.operators[node];
            if (!onlyConverts(model_.operatorCodes[op.code].op) || op.outputs.size() != 1 || op.inputs.empty() ||
                !std::ranges::all_of(op.inputs, isFixed)) {
                continue;
            }
            const int result = op.outputs[0];
            if (result >= 0 && !isPort[result] && links_.producer(result) == node &&
                !links_.consumers(result).empty() && links_.consumers(result).front() > node) {
                folded_[node] = true;
                graph_.originOfTensor[result] = graph_.originOfTensor[op.inputs[0]];
            }
        }
    }

    DisplayGraph build()
    {
        for (const int tensor : subgraph_.inputs) {
            if (tensor >= 0 && graph_.sourceOfTensor[tensor] < 0) {
                graph_.sourceOfTensor[tensor] = addBox({BoxKind::Input, tensor});
            }
        }
        addNodeBoxes();
        addNodeEdges();
        for (const int tensor : subgraph_.outputs) {
            if (tensor >= 0) {
                addEdge(tensor, addBox({BoxKind::Output, tensor}));
            }
        }
        connectWires(graph_);
        return std::move(graph_);
    }

private:
    int nodeCount() const { return static_cast<int>(subgraph_.operators.size()); }

    int addBox(Box box)
    {
        graph_.boxes.push_back(box);
        return static_cast<int>(graph_.boxes.size()) - 1;
    }

    void addEdge(int tensor, int to)
    {
        if (const int from = graph_.sourceOfTensor[tensor]; from >= 0) {
            graph_.edges.push_back({from, to, tensor});
        }
    }

    /// For each group, the outermost collapsed one that it is in, itself included; or -1.
    std::vector<int> findCovers() const
    {
        std::vector<int> covers;
        for (const Grouping::Group& group : grouping_.groups) {
            const int outer = group.parent < 0 ? -1 : covers[group.parent];
            covers.push_back(outer < 0 && group.collapsed ? static_cast<int>(covers.size()) : outer);
        }
        return covers;
    }

    void addNodeBoxes()
    {
        const std::vector<int> covers = findCovers();
        std::vector<int> boxOfGroup(covers.size(), -1);
        for (int node = 0; node < nodeCount(); ++node) {
            if (folded_[node]) {
                continue;
            }
            const int group = grouping_.groupOf.empty() ? -1 : grouping_.groupOf[node];
            const int cover = group < 0 ? -1 : covers[group];
            if (cover >= 0 && boxOfGroup[cover] < 0) {
                boxOfGroup[cover] = addBox({BoxKind::Group, cover, grouping_.groups[cover].parent});
            }
            graph_.boxOfNode[node] = cover >= 0 ? boxOfGroup[cover] : addBox({BoxKind::Operator, node, group});
            for (const int tensor : subgraph_.operators[node].outputs) {
                if (tensor >= 0 && graph_.sourceOfTensor[tensor] < 0) {
                    graph_.sourceOfTensor[tensor] = graph_.boxOfNode[node];
                }
            }
        }
        for (int node = nodeCount() - 1; node >= 0; --node) {
            if (folded_[node]) {
                graph_.boxOfNode[node] = graph_.boxOfNode[links_.consumers(subgraph_.operators[node].outputs[0])[0]];
            }
        }
    }

    void addNodeEdges()
    {
        const Buckets nodesOfBox(graph_.boxes.size(), nodeCount(), [&](int node) { return graph_.boxOfNode[node]; });
        std::vector<int> lastReader(subgraph_.tensors.size(), -1);
        for (int box = 0; box < nodesOfBox.size(); ++box) {
            for (const int node : nodesOfBox[box]) {
                for (const int tensor : subgraph_.operators[node].inputs) {
                    if (tensor < 0 || lastReader[tensor] == box) {
                        continue;
                    }
                    lastReader[tensor] = box;
                    if (graph_.boxes[box].kind != BoxKind::Group || graph_.sourceOfTensor[tensor] != box) {
                        addEdge(tensor, box);
                    }
                }
            }
        }
    }

    const Model& model_;
    const Subgraph& subgraph_;
    const Grouping& grouping_;
    Links links_;
    std::vector<bool> folded_;
    DisplayGraph graph_;
};

} // namespace

DisplayGraph buildDisplayGraph(const Model& model, int subgraph, const Grouping& grouping, bool foldConstants)
{
    Builder builder(model, subgraph, grouping);
    if (foldConstants) {
        builder.foldConstants();
    }
    DisplayGraph graph = builder.build();
    graph.nodesOfBox = Buckets(graph.boxes.size(), graph.boxOfNode.size(), [&](int n) { return graph.boxOfNode[n]; });
    return graph;
}

} // namespace tensorstep::layout
