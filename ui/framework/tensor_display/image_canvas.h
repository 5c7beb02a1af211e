#pragma once

#include "ui/framework/session/job.h"
#include "ui/framework/tensor_display/tensor_picture.h"

#include <QWidget>

#include <functional>

namespace tensorstep::ui {

/// A tensor's picture, of which only the visible part is read. The wheel zooms, dragging pans, a double click fits.
class ImageCanvas : public QWidget {
public:
    ImageCanvas();

    /// The zoom stays while the picture's size does. A null tensor clears the canvas.
    void showTensor(ShownTensorPtr tensor, const Arrangement& arrangement);
    void setColours(const ColourScale& scale, bool markClipped, bool asPhotograph = false);
    void setSelected(std::optional<int64_t> element);
    void zoomBy(double factor) { zoomAt(QRectF(rect()).center(), factor); }
    void fit();

    const TensorPicture& picture() const { return picture_; }
    /// In pixels; none when the element is in another slice.
    std::optional<QRectF> boxOf(int64_t element) const;
    /// All of it, with whole pixels for an element unless that is too large.
    QImage toImage() const;

    std::function<void(std::optional<int64_t>)> hovered;
    std::function<void(int64_t)> chosen;

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    void arrange();
    void redraw();
    void renderInBackground();
    QRectF visibleArea() const;
    QRectF toPixels(const QRectF& area) const;
    QSizeF room() const;
    double fittingZoom() const;
    QPointF toLayout(QPointF pixel) const;
    void zoomAt(QPointF pixel, double factor);
    void moveView(QPointF centre, double zoom);
    void stepSelection(int axis, int64_t steps);
    void paintTileLabels(QPainter& painter) const;
    void paintMarks(QPainter& painter) const;

    ShownTensorPtr tensor_;
    Arrangement arrangement_;
    TensorPicture picture_;
    /// It stands in, scaled and moved, until the next is ready.
    QImage rendered_;
    QRectF renderedArea_;
    bool outOfDate_ = true;
    Job rendering_;
    /// The point of the layout in the middle of the widget, and the pixels for one of its units.
    QPointF centre_;
    double zoom_ = 1;
    bool fitted_ = true;
    std::optional<int64_t> selected_;
    QPointF draggedTo_;
    bool dragged_ = false;
};

} // namespace tensorstep::ui
