#pragma once

#include "core/base/cancel.h"
#include "core/layout/layers.h"

namespace tensorstep::layout {

/// The centre of every vertex across the flow, in whole pixels. `widths` has an entry for each box.
std::vector<double> placeAcross(const Layers& layers, std::span<const double> widths, const CancelFlag& cancel);

} // namespace tensorstep::layout
