#pragma once

#include "core/analysis/flow/dataflow.h"

namespace tensorstep {

/// A quantized node reads its input with another scale than its other tensors were made for. The node then computes
/// wrongly, though the wrong number may be its producer's.
struct ScaleMismatch {
    int input = 0;
    double expectedScale = 0;
    /// Whether the bias says so; otherwise the node's own result does, which has to share the scale.
    bool byBias = false;
};

std::optional<ScaleMismatch> findScaleMismatch(const Dataflow& flow, int node);

} // namespace tensorstep
