#pragma once

#include "core/base/cancel.h"
#include "core/layout/layers.h"

namespace tensorstep::layout {

/// Reorders each row so that few segments cross, with a `share` of the usual effort.
void reduceCrossings(Layers& layers, double share, const CancelFlag& cancel);

} // namespace tensorstep::layout
