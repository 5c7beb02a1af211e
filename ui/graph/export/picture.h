#pragma once

#include "ui/graph/paint/scene_painter.h"

namespace tensorstep::ui {

/// How a graph is dressed for a slide or a paper.
struct PictureStyle {
    /// The page's width over its height, to which the graph is wrapped; 0 for a page of the graph's own shape.
    double aspect = 0;
    bool hasRunMarks = true;
    bool hasLegend = true;
    bool isTransparent = false;
    const Theme* theme = &Theme::light();
};

/// A4, upright.
constexpr double kPageAspect = 210.0 / 297;

/// A graph as it is to be exported. A plain value that any thread can paint.
struct Picture {
    layout::ScenePtr scene;
    Decoration decoration;
    /// The part of the scene to show.
    layout::Rect area;
    PictureStyle style;

    static Picture whole(layout::ScenePtr scene, Decoration decoration, const PictureStyle& style = {},
                         const CancelFlag& cancel = CancelFlag::never());
    /// Only the boxes that are set, and the wires between them. Fails when there are none.
    static Picture ofBoxes(layout::ScenePtr scene, Decoration decoration, std::vector<bool> boxes);

    /// `area`, with a strip below it for the legend, and margins that give it the style's aspect.
    layout::Rect page() const;
    /// Paints `part` of the page, background included. It has full detail, unless it is for a screen at `liveScale`.
    void paint(Surface& surface, const layout::Rect& part, std::optional<double> liveScale = {}) const;
    /// For formats that list nodes rather than paint them.
    bool shows(int box) const { return decoration.includes(box) && scene->rects[box].meets(area); }
};

} // namespace tensorstep::ui
