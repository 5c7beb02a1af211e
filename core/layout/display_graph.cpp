#include "core/layout/display_graph.h"

#include "core/layout/constant_chains.h"
#include "core/layout/stubs.h"

#include <algorithm>

namespace tensorstep::layout {
namespace {

class Builder {
public:
    Builder(const Model& model, int subgraph, const Grouping& grouping)
        : model_(model),
          subgraph_(model.subgraphs[subgraph]),
          grouping_(grouping),
          links_(subgraph_),
          folded_(subgraph_.operators.size())
    {
        graph_.frameOfGroup.assign(grouping.groups.size(), -1);
        graph_.boxOfNode.assign(subgraph_.operators.size(), -1);
        graph_.sourceOfTensor.assign(subgraph_.tensors.size(), -1);
        graph_.originOfTensor.resize(subgraph_.tensors.size());
        std::iota(graph_.originOfTensor.begin(), graph_.originOfTensor.end(), 0);
    }

    void foldConstants()
    {
        folded_ = findConstantConversions(model_, subgraph_, links_);
        for (int node = 0; node < nodeCount(); ++node) {
            if (const Operator& op = subgraph_.operators[node]; folded_[node]) {
                graph_.originOfTensor[op.outputs[0]] = graph_.originOfTensor[op.inputs[0]];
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
        std::vector<int> covers(grouping_.groups.size(), -1);
        for (int group = 0; group < std::ssize(covers); ++group) {
            for (int outer = group; outer >= 0; outer = grouping_.groups[outer].parent) {
                covers[group] = grouping_.groups[outer].collapsed ? outer : covers[group];
            }
        }
        return covers;
    }

    /// Adds an open group's frame, and those around it, at first use.
    int frameOf(int group)
    {
        if (group >= 0 && graph_.frameOfGroup[group] >= 0) {
            return graph_.frameOfGroup[group];
        }
        int frame = -1;
        int depth = 0;
        for (const int outer : grouping_.pathTo(group)) {
            if (graph_.frameOfGroup[outer] < 0) {
                graph_.frameOfGroup[outer] = static_cast<int>(graph_.frames.size());
                graph_.frames.push_back({outer, frame, depth});
            }
            frame = graph_.frameOfGroup[outer];
            ++depth;
        }
        return frame;
    }

    void addNodeBoxes()
    {
        const std::vector<int> covers = findCovers();
        std::vector<int> boxOfGroup(covers.size(), -1);
        for (int node = 0; node < nodeCount(); ++node) {
            if (folded_[node]) {
                continue;
            }
            const int group = grouping_.around(node);
            const int cover = group < 0 ? -1 : covers[group];
            if (cover >= 0 && boxOfGroup[cover] < 0) {
                boxOfGroup[cover] = addBox({BoxKind::Group, cover, frameOf(grouping_.groups[cover].parent)});
            }
            graph_.boxOfNode[node] = cover >= 0 ? boxOfGroup[cover] : addBox({BoxKind::Operator, node, frameOf(group)});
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

int DisplayGraph::frameAround(int box, int other) const
{
    int frame = boxes[box].frame;
    for (int second = boxes[other].frame; frame != second;) {
        int& inner = frame > second ? frame : second;
        inner = frames[inner].parent;
    }
    return frame;
}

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
