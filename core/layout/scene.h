#pragma once

#include "core/layout/box_text.h"
#include "core/layout/layered_layout.h"
#include "core/layout/spatial_index.h"

namespace tensorstep::layout {

/// Between a box and the outline of its region.
constexpr double kRegionPadding = 9;
constexpr double kRegionTabHeight = 18;

struct SceneOptions {
    int subgraph = 0;
    Direction direction = Direction::Down;
    bool foldConstants = true;
    BoxDetails details;
    Grouping grouping;
    TextWidths widths;
};

/// The boxes directly inside an open group.
struct Region {
    int group = 0;
    std::string title;
    /// Holds the title, above the first box.
    Rect tab;
    Rect bounds;
    /// Whether `bounds` is free of other boxes. If not, the outline has to follow the boxes themselves.
    bool isSolid = false;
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
    std::vector<Region> regions;
    /// For each group, its place in `regions` or -1.
    std::vector<int> regionOfGroup;
    SpatialIndex boxIndex;
    SpatialIndex wireIndex;
    /// Starts near the origin.
    Rect bounds;

    const Subgraph& subgraph() const { return model->subgraphs[options.subgraph]; }
};

using ScenePtr = std::shared_ptr<const Scene>;

/// Deterministic and about linear. No box overlaps another, and no wire crosses a box.
ScenePtr buildScene(ModelPtr model, SceneOptions options, const CancelFlag& cancel = CancelFlag::never(),
                    const Progress& progress = {});

} // namespace tensorstep::layout
