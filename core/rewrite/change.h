#pragma once

// A change to a model as a plain value: tried in an experiment, listed in the window, kept in a workspace and written
// to a file. It names nodes as the draft's source numbers them. The source's tensors keep their indices anyway.

#include "core/base/cancel.h"
#include "core/rewrite/draft.h"

#include <set>
#include <variant>

namespace tensorstep {

namespace change {

/// Of a constant: stored numbers if they have its type, and else real values.
struct Values {
    TensorId tensor;
    Tensor values;

    bool operator==(const Values& other) const { return tensor == other.tensor && values.isSameAs(other.values); }
};

/// See `requantize`. The tensors that share its scale follow it.
struct Scales {
    TensorId tensor;
    std::vector<float> scales;
    std::vector<int64_t> zeroPoints;
    int axis = 0;

    bool operator==(const Scales&) const = default;
};

/// See `computeInFloat`.
struct InFloat {
    std::set<NodeId> nodes;

    bool operator==(const InFloat&) const = default;
};

/// More outputs, after those of the subgraph and in its signatures.
struct Outputs {
    int subgraph = 0;
    /// None means all that its nodes compute from its inputs.
    std::vector<int> tensors;

    bool operator==(const Outputs&) const = default;
};

/// See `fixInputShapes`.
struct InputShapes {
    int subgraph = 0;
    std::map<int, Shape> shapes;

    bool operator==(const InputShapes&) const = default;
};

} // namespace change

using ModelChange = std::variant<change::Values, change::Scales, change::InFloat, change::Outputs, change::InputShapes>;

/// Returns what it did, as a printable clause. After a failure the draft is of no further use.
std::string applyChange(Draft& draft, const ModelChange& change, const CancelFlag& cancel = CancelFlag::never());
/// Fails when LiteRT refuses a node of the draft that it took in the source, or that was added.
void requireNoNewRefusal(const Draft& draft);
/// Both of those.
std::vector<std::string> applyChanges(Draft& draft, const std::vector<ModelChange>& changes,
                                      const CancelFlag& cancel = CancelFlag::never());

} // namespace tensorstep
