#pragma once

#include "core/layout/scene.h"

#include <QPointF>
#include <QSizeF>

namespace tensorstep::ui {

/// Which part of a graph a viewport shows. The methods return a changed copy.
struct Camera {
    layout::Point centre;
    /// Pixels for each unit of the graph.
    double zoom = 1;

    static Camera fitting(const layout::Rect& area, QSizeF viewport);
    /// The whole graph if that is readable, and otherwise its start.
    static Camera opening(const layout::Scene& scene, QSizeF viewport);

    bool isReadable() const;
    layout::Rect visibleArea(QSizeF viewport) const;
    layout::Point toGraph(QPointF pixel, QSizeF viewport) const;
    QPointF toPixel(layout::Point point, QSizeF viewport) const;

    /// Moved so that `point` appears at `pixel`.
    Camera pinning(layout::Point point, QPointF pixel, QSizeF viewport) const;
    /// Moved just enough to show `area` with some room around it; after a long way, centred on it.
    Camera revealing(const layout::Rect& area, QSizeF viewport) const;
    /// With a zoom that makes sense for the graph, and looking at some of it.
    Camera confinedTo(const layout::Rect& bounds, QSizeF viewport) const;
};

} // namespace tensorstep::ui
