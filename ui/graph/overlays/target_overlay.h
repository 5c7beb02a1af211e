#pragma once

#include "core/targets/target.h"
#include "ui/graph/overlays/overlay.h"

namespace tensorstep::ui {

/// What the target does with each node, and a delegate's partitions. Its id is the runtime's name, without a release.
OverlaySource targetOverlay(Target target);

} // namespace tensorstep::ui
