#pragma once

#include "core/layout/box_text.h"
#include "core/layout/nested_layout.h"
#include "core/layout/spatial_index.h"

namespace tensorstep::layout {

struct SceneOptions {
    int subgraph = 0;
    Direction direction = Direction::Down;
    bool foldConstants = true;
    BoxDetails details;
    Grouping grouping;
    TextWidths widths;
};

/// Where a frame is drawn.
struct Region {
    int frame = 0;
    /// Empty where the frame continues from an earlier column.
    std::string title;
    double tabWidth = 0;
    Rect bounds;

    Rect tab() const { return {bounds.left, bounds.top, bounds.left + tabWidth, bounds.top + kTabHeight}; }
};

/// One subgraph, ready to be painted. Immutable, so threads can share it.
struct Scene {
    ModelPtr model;
    SceneOptions options;
    DisplayGraph graph;
    /// For each box.
    std::vector<BoxText> texts;
    std::vector<Rect> rects;
    /// For each wire.
    std::vector<Route> routes;
    /// For each frame, and after them the parts that wrapping cut off.
    std::vector<Region> regions;
    SpatialIndex regionIndex;
    SpatialIndex boxIndex;
    SpatialIndex wireIndex;
    /// Starts near the origin.
    Rect bounds;

    const Subgraph& subgraph() const { return model->subgraphs[options.subgraph]; }
};

using ScenePtr = std::shared_ptr<const Scene>;

/// Deterministic and about linear. No box overlaps another, no wire crosses a box, and a frame holds only its own.
ScenePtr buildScene(ModelPtr model, SceneOptions options, const CancelFlag& cancel = CancelFlag::never(),
                    const Progress& progress = {});

/// Given the rectangles, routes and regions, moves them so that the page starts at the origin, and indexes them.
void finishPage(Scene& scene);

} // namespace tensorstep::layout
