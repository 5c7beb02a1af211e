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
void paintFrames(const PaintContext& context);
void paintWires(const PaintContext& context, const std::vector<layout::SpatialIndex::Entry>& wires);
/// What lies around a box and under the wires: the marks of the selection, the next node and search matches.
void paintRings(const PaintContext& context, int box);
void paintBox(const PaintContext& context, int box);
void paintBadges(const PaintContext& context, int box, const BoxStatus& status);
/// The colour from which a box's tints are mixed.
QColor hueOf(const PaintContext& context, int box);
QColor matchColour();
/// For -1, the canvas.
QColor fillOfFrame(const PaintContext& context, int frame);
/// A triangle that points right, at `tip`.
QPainterPath pointerAt(layout::Point tip, double size);

/// A legend runs in lines like text. It is wider than `width` only if one of its entries is.
layout::Size legendSize(const Overlay& overlay, double width);
void paintLegend(Surface& surface, const Overlay& overlay, const Theme& theme, layout::Point topLeft, double width);

} // namespace tensorstep::ui
