#pragma once

#include "core/analysis/compare/matching.h"

namespace tensorstep {

/// One way in which B is built differently from A.
struct Change {
    enum class Kind : uint8_t {
        InputOrder,
        OutputOrder,
        Interface,
        NodeRemoved,
        NodeAdded,
        Operator,
        Option,
        Operands,
        Shape,
        Weights,
        Quantization,
    };

    Kind kind = Kind::Option;
    /// Where it shows; empty on a side that has no such place.
    std::optional<NodeId> nodeA;
    std::optional<NodeId> nodeB;
    std::optional<TensorId> tensorA;
    /// Printable, and without the node: "stride_w: 1 → 2".
    std::string text;
    /// For weights, B's real values against A's.
    std::optional<double> snrDb;
};

/// "node_added"
std::string toString(Change::Kind kind);

/// The changes from `a` to `b`, in A's execution order within each kind.
std::vector<Change> diffStructure(const Dataflow& a, const Dataflow& b, const Matching& matching,
                                  const CancelFlag& cancel = CancelFlag::never());

} // namespace tensorstep
