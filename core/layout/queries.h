#pragma once

// Questions about a finished scene.

#include "core/layout/scene.h"

namespace tensorstep::layout {

/// What lies under a point. Fields that do not apply are -1.
struct Hit {
    int box = -1;
    /// Within `box`.
    int row = -1;
    int wire = -1;
    /// The frame whose tab it is.
    int frame = -1;
    bool operator==(const Hit&) const = default;
};

/// Boxes and wires count from `tolerance` away.
Hit hitTest(const Scene& scene, Point point, double tolerance);

/// The two inner control points of the cubic curve that joins consecutive points of a route.
std::pair<Point, Point> curveControls(Point from, Point to, Direction direction);
/// Replaces `points` with the route's curves as short straight pieces.
void flatten(const Route& route, Direction direction, std::vector<Point>& points);

enum class Move : uint8_t { Upstream, Downstream, Before, After };

/// Along the shortest edge, or to the nearest box in the same layer; -1 if there is none.
int neighbourOf(const Scene& scene, int box, Move move);

enum class Kinship : uint8_t { None, Ancestor, Descendant, Self };

/// How each box is related to `box`. A tag has the kinship of the box that it is attached to.
std::vector<Kinship> lineageOf(const DisplayGraph& graph, int box);

/// The box of a collapsed group, or the one that hides it; -1 if it is drawn as a frame.
int boxOfGroup(const Scene& scene, int group);
/// The box that makes a tensor, or else the first that lists it among its weights; -1 if there is neither.
int boxOfTensor(const Scene& scene, int tensor);

} // namespace tensorstep::layout
