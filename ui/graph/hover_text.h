#pragma once

#include "ui/graph/paint/decoration.h"

namespace tensorstep::ui {

/// The tensor that a wire, a weight row, a tag, an input or an output stands for; otherwise -1.
int tensorAt(const layout::Scene& scene, const layout::Hit& hit);

/// Plain text that tells in full what a box or a wire shows in brief. Empty for the background.
QString hoverText(const layout::Scene& scene, const Decoration& decoration, const layout::Hit& hit);

} // namespace tensorstep::ui
