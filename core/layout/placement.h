#pragma once

#include "core/base/cancel.h"
#include "core/layout/layers.h"

namespace tensorstep::layout {

/// How far a box reaches from its axis.
struct Sides {
    double left = 0;
    double right = 0;
};

/// The axis of every vertex across the flow, in whole pixels. `sides` has an entry for each box.
std::vector<double> placeAcross(const Layers& layers, std::span<const Sides> sides, const CancelFlag& cancel);

} // namespace tensorstep::layout
