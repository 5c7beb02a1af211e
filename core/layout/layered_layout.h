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
        /// Where straight arcs meet it, from its centre and across the flow.
        double axis = 0;
    };
    /// Where an arc must meet its vertices, from their axes. Other ends are spread over the side.
    struct Ends {
        std::optional<double> start;
        std::optional<double> end;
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
    /// One for each arc, or none.
    std::vector<Ends> ends;
    /// Vertices without a size, where arcs enter or leave the whole. They have the first and the last layer to
    /// themselves.
    std::vector<int> gates;
    Direction direction = Direction::Down;
    /// Of the effort that a picture gets, when this is one part of it.
    double share = 1;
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
    /// Of a nested layout.
    std::vector<Rect> frames;
};

/// Turns a flow that runs down into one that runs right, or back.
void transpose(LayeredLayout& layout);

/// Deterministic. Time and memory are about linear in the vertices plus the layers that all arcs span.
LayeredLayout layOutLayers(LayeredGraph input, const CancelFlag& cancel, const Progress& progress);

} // namespace tensorstep::layout
