#pragma once

#include "core/layout/display_graph.h"

namespace tensorstep::layout {

/// Given the boxes and edges, decides which edges become stubs, adds their tags, and fills in `flow` and the wires.
///
/// An edge is a stub when it closes a cycle, when its tensor has many distant readers, or when it is too long to
/// follow. The layers spanned by all other edges add up to a small multiple of their number, which keeps layout linear.
void connectWires(DisplayGraph& graph);

} // namespace tensorstep::layout
