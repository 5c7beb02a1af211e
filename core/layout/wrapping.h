#pragma once

#include "core/layout/scene.h"

namespace tensorstep::layout {

/// The scene cut across its flow into as many columns, or rows if it is horizontal, as let it be largest on a page
/// whose width is `aspect` times its height. Cuts lie between layers, where few wires and frames pass, and each wire
/// runs on through the gutter to the start of the next column.
ScenePtr wrapScene(const ScenePtr& scene, double aspect, const CancelFlag& cancel = CancelFlag::never());

} // namespace tensorstep::layout
