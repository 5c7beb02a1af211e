#pragma once

// Each frame is laid out alone, and is then one vertex of the frame around it, so nothing else can lie in it. A wire
// that crosses a border is made of *pieces*, one for each frame that it runs in, which meet at gates. The wires of one
// tensor share their pieces as far as they go the same way.

#include "core/layout/display_graph.h"
#include "core/layout/layered_layout.h"

namespace tensorstep::layout {

/// The strip at the top of a frame that holds its title.
constexpr double kTabHeight = 22;

struct NestedSizes {
    std::vector<Size> boxes;
    /// For each wire.
    std::vector<LayeredGraph::Label> labels;
    /// For each frame. No wire crosses that much of the strip, from the left.
    std::vector<double> tabWidths;
};

/// A rectangle for each box and frame, and a route for each wire.
LayeredLayout layOutNested(const DisplayGraph& graph, const NestedSizes& sizes, Direction direction,
                           const CancelFlag& cancel, const Progress& progress);

} // namespace tensorstep::layout
