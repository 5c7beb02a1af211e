#pragma once

#include "ui/graph/camera.h"

#include <QWidget>

namespace tensorstep::ui {

class GraphCanvas;

/// The canvas's graph from afar, with the visible part framed. A graph too long to make out scrolls through it, so
/// that dragging from one end to the other still covers all of it.
class Minimap : public QWidget {
public:
    explicit Minimap(GraphCanvas& canvas);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;

private:
    Camera camera() const;

    GraphCanvas* canvas_;
};

} // namespace tensorstep::ui
