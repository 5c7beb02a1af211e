#pragma once

#include "core/base/cancel.h"
#include "core/layout/geometry.h"
#include "core/layout/ranking.h"

#include <functional>
#include <optional>

namespace tensorstep::layout {

/// Told the share of the work done, from 0 to 1, on the working thread. May be empty.
using Progress = std::function<void(double)>;

struct LayeredGraph {
    struct Vertex {
        Size size;
        /// Kept free on each side.
        Size margin;
    };
    struct Label {
        /// No width means no label.
        Size size;
        /// Of the arcs that leave one vertex with the same key, one is labelled.
        int key = 0;
    };

    /// Without cycles.
    Digraph graph;
    std::vector<Vertex> vertices;
    /// One for each arc.
    std::vector<Label> labels;
    Direction direction = Direction::Down;
};

struct Route {
    /// From the border of one box to the border of the other. Two points that differ in both coordinates lie on
    /// either side of an empty gap between layers, so any curve within their rectangle is clear of all boxes.
    std::vector<Point> points;
    /// The label's centre, if it has room.
    std::optional<Point> label;
};

struct LayeredLayout {
    std::vector<Rect> boxes;
    std::vector<Route> routes;
};

/// Deterministic. Time and memory are about linear in the vertices plus the layers that all arcs span.
LayeredLayout layOutLayers(LayeredGraph input, const CancelFlag& cancel, const Progress& progress);

} // namespace tensorstep::layout
