#pragma once

#include "ui/graph/camera.h"
#include "ui/graph/paint/decoration.h"
#include "ui/graph/paint/painter_surface.h"

#include <QVariantAnimation>
#include <QWidget>

namespace tensorstep::ui {

/// Shows one scene, moves the camera, and tells what the user pointed at.
class GraphCanvas : public QWidget {
    Q_OBJECT

public:
    explicit GraphCanvas(QWidget* parent = nullptr);

    /// Null while there is nothing to show.
    const layout::ScenePtr& scene() const { return scene_; }
    /// Clears the decoration. Without a camera, the view keeps to the opening one until it is moved.
    void setScene(layout::ScenePtr scene, const std::optional<Camera>& camera);
    const Decoration& decoration() const { return decoration_; }
    /// Schedules a repaint.
    Decoration& editDecoration();

    /// During a glide, where it will end.
    const Camera& camera() const { return camera_; }
    bool hasMoved() const { return moved_; }
    void setCamera(const Camera& camera);
    void zoomBy(double factor) { zoomAt(factor, QRectF(rect()).center()); }
    void fit();
    void reveal(const layout::Rect& wanted, bool glide);
    layout::Rect visibleArea() const { return camera_.visibleArea(size()); }
    QPoint pixelOf(layout::Point point) const { return camera_.toPixel(point, size()).toPoint(); }
    /// What the user has marked by dragging with Shift.
    const std::optional<layout::Rect>& markedArea() const { return marked_; }

signals:
    /// By a click or an arrow key. An empty hit is the background.
    void picked(const tensorstep::layout::Hit& hit);
    /// By a double click or Enter.
    void activated(const tensorstep::layout::Hit& hit);
    void menuRequested(const tensorstep::layout::Hit& hit, const QPoint& globalPosition);
    void leaveRequested();
    void sceneChanged();
    void cameraChanged();
    /// Just before it changes.
    void decorationTouched();

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    struct Drag {
        QPointF start;
        layout::Point grabbed;
        bool marks = false;
        bool hasMoved = false;
    };

    layout::Hit hitAt(QPointF pixel) const;
    void zoomAt(double factor, QPointF pixel);
    void panBy(QPointF pixels);
    void showCamera();
    void moveSelection(int key);
    void goTo(int box);
    void goToEnd(bool last);

    layout::ScenePtr scene_;
    Decoration decoration_;
    Camera camera_;
    bool moved_ = false;
    /// Kept in view when a panel that opens takes room, until the camera is moved.
    std::optional<layout::Rect> revealed_;
    /// Runs from where the camera was to `camera_`.
    QVariantAnimation glide_;
    std::optional<Drag> drag_;
    std::optional<layout::Rect> marked_;
    GlyphCache glyphs_;
};

} // namespace tensorstep::ui
