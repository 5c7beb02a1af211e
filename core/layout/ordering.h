#pragma once

#include "core/base/cancel.h"
#include "core/layout/layers.h"

namespace tensorstep::layout {

/// Reorders each row so that few segments cross.
void reduceCrossings(Layers& layers, const CancelFlag& cancel);

} // namespace tensorstep::layout
