#pragma once

// The one painter of graphs, for the canvas, the minimap and every picture that is exported.

#include "ui/framework/theme/theme.h"
#include "ui/graph/paint/decoration.h"
#include "ui/graph/paint/surface.h"

namespace tensorstep::ui {

enum class Detail : uint8_t {
    /// Plain rectangles and hairlines; whatever shares a pixel is painted once.
    Specks,
    /// Rounded boxes, smooth wires and badges.
    Shapes,
    Titles,
    Everything,
};

struct PaintContext {
    Surface& surface;
    const layout::Scene& scene;
    const Decoration& decoration;
    const Theme& theme;
    /// What can be seen.
    layout::Rect area;
    /// Pixels for each unit of the graph.
    double scale = 1;
    /// The most to paint.
    Detail detail = Detail::Everything;
    /// On screen, detail also gives way to speed and to what can be read at this scale.
    bool isLive = false;
};

/// Paints over a background of the theme's canvas colour, in time that depends on the view and not on the graph.
void paintScene(PaintContext context);

// The parts of `paintScene`.
void paintWires(const PaintContext& context, const std::vector<layout::SpatialIndex::Entry>& wires);
/// What lies around a box and under the wires: the marks of the selection, the next node and search matches.
void paintRings(const PaintContext& context, int box);
void paintBox(const PaintContext& context, int box);
void paintBadges(const PaintContext& context, int box, const BoxStatus& status);
/// The part of a route that can be seen.
QPainterPath curveOf(const PaintContext& context, const layout::Route& route);
/// The colour from which a box's tints are mixed.
QColor hueOf(const PaintContext& context, int box);
QColor matchColour();
QColor regionFill(const PaintContext& context);
/// A triangle that points right, at `tip`.
QPainterPath pointerAt(layout::Point tip, double size);

layout::Size legendSize(const Overlay& overlay);
void paintLegend(Surface& surface, const Overlay& overlay, const Theme& theme, layout::Point topLeft);

} // namespace tensorstep::ui
