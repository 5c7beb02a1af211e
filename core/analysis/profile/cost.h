#pragma once

#include "core/model/model.h"

#include <functional>

namespace tensorstep {

/// What one run of a node costs, from shapes alone. A node that calls a subgraph does not include it.
/// Counts stop at the largest int64.
struct NodeCost {
    /// Multiply-accumulates, counting those on padding. An elementwise product counts as one.
    int64_t macs = 0;
    /// Elements of its constant operands, and the bytes that the file spends on them.
    int64_t parameters = 0;
    int64_t parameterBytes = 0;
    /// Each operand once, constants included.
    int64_t bytesRead = 0;
    int64_t bytesWritten = 0;

    int64_t bytesMoved() const;
    NodeCost& operator+=(const NodeCost& other);
};

/// A tensor's shape in a run, or null to use the one in the file.
using ShapeLookup = std::function<const Shape*(TensorId)>;

/// Never fails: operands that make no sense for the operator give no MACs.
NodeCost nodeCost(const Model& model, NodeId id, const ShapeLookup& shapeOf = {});
/// The sum over a subgraph's nodes, in which a constant that several share is one set of parameters.
NodeCost subgraphCost(const Model& model, int subgraph, const ShapeLookup& shapeOf = {});
/// The same over some of them.
NodeCost nodesCost(const Model& model, int subgraph, std::span<const int> nodes, const ShapeLookup& shapeOf = {});

} // namespace tensorstep
