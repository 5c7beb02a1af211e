#pragma once

#include "ui/graph/overlays/overlay.h"

namespace tensorstep::ui {

/// The bytes of activations that are live while each node runs.
OverlaySource liveBytesOverlay();

} // namespace tensorstep::ui
