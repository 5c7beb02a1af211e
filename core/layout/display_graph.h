#pragma once

#include "core/layout/grouping.h"
#include "core/layout/ranking.h"

namespace tensorstep::layout {

/// A tag is the labelled end of a stub, which stands in for an edge that is not drawn all the way.
enum class BoxKind : uint8_t { Operator, Input, Output, Group, Tag };

struct Box {
    BoxKind kind = BoxKind::Operator;
    /// The node of an operator, the group of a group, otherwise the tensor.
    int index = 0;
    /// Directly around the box, or -1.
    int frame = -1;
};

/// An open group.
struct GroupFrame {
    int group = 0;
    /// A lower number; -1 at the top, where the depth is 0.
    int parent = -1;
    int depth = 0;
};

/// A tensor passing from one box to another; neither is a tag.
struct Edge {
    int from = 0;
    int to = 0;
    int tensor = 0;
    bool isStub = false;
    /// The wire that ends at `to`: the whole edge, or the stub from its tag.
    int wire = 0;
};

/// What is drawn for a subgraph, before it has any geometry.
struct DisplayGraph {
    /// The innermost frame that holds both boxes, or -1.
    int frameAround(int box, int other) const;

    std::vector<Box> boxes;
    std::vector<GroupFrame> frames;
    /// -1 for a group that is collapsed or hidden.
    std::vector<int> frameOfGroup;
    std::vector<Edge> edges;
    /// Arc i is edge i. It has cycles if the subgraph does, or if a collapsed group is left and entered again.
    Digraph flow;
    /// The lines on the page. They have no cycles, and none leads back into a frame that was left.
    Digraph wires;
    std::vector<int> tensorOfWire;
    /// A folded node is in the box of its first reader, and a hidden one in that of its group.
    std::vector<int> boxOfNode;
    Buckets nodesOfBox;
    /// The box that makes each tensor; -1 for a constant, folded or not, and for one that nothing writes.
    std::vector<int> sourceOfTensor;
    /// For the result of a folded chain, the constant at its start; for any other tensor, itself.
    std::vector<int> originOfTensor;
};

/// `foldConstants` draws nodes that only convert a constant, such as DEQUANTIZE of weights, inside their reader.
DisplayGraph buildDisplayGraph(const Model& model, int subgraph, const Grouping& grouping, bool foldConstants);

} // namespace tensorstep::layout
