#pragma once

#include "ui/graph/paint/scene_painter.h"

namespace tensorstep::ui {

/// A graph as it is to be exported. A plain value that any thread can paint.
struct Picture {
    layout::ScenePtr scene;
    Decoration decoration;
    /// The part of the scene to show.
    layout::Rect area;
    const Theme* theme = &Theme::light();
    bool hasLegend = true;

    static Picture whole(layout::ScenePtr scene, Decoration decoration);
    /// Only the boxes that are set, and the wires between them. Fails when there are none.
    static Picture ofBoxes(layout::ScenePtr scene, Decoration decoration, std::vector<bool> boxes);

    /// `area`, with a strip above it for the legend.
    layout::Rect page() const;
    /// Paints `part` of the page in full detail, background included.
    void paint(Surface& surface, const layout::Rect& part) const;
    /// For formats that list nodes rather than paint them.
    bool shows(int box) const { return decoration.includes(box) && scene->rects[box].meets(area); }
};

} // namespace tensorstep::ui
