#pragma once

#include "ui/framework/result_display/result_painter.h"

#include <QGraphicsView>

namespace tensorstep::ui {

/// A result over its picture. The wheel, + and - zoom, dragging and the arrows pan, and a double click or 0 fits.
class ResultPicture : public QGraphicsView {
public:
    /// `shown` must outlive it.
    explicit ResultPicture(const ShownResult& shown);

    /// Call when `shown` has changed. The zoom stays while the picture's size does.
    void reload();
    void setMaskOpacity(double opacity);
    void mark(const ResultRow* row);
    /// Makes both zoom and pan together.
    void pairWith(ResultPicture& other);
    /// Where the whole picture lies in the viewport.
    QRectF pictureFrame() const { return viewportTransform().mapRect(sceneRect()); }
    /// At the picture's own size, or enlarged when that is small.
    QImage toImage() const;

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void scrollContentsBy(int dx, int dy) override;

private:
    void setZoom(double zoom, QPointF heldPixel);
    void leadPartner();

    const ShownResult* shown_;
    ResultStyle style_;
    ResultPicture* partner_ = nullptr;
    bool isMoving_ = false;
    /// 1 fits the picture.
    double zoom_ = 1;
    /// The picture at a size near the one that it is painted in, because the painter skips pixels as it shrinks.
    QImage reduced_;
};

} // namespace tensorstep::ui
