#include "ui/framework/result_display/result_picture.h"

#include "ui/framework/theme/theme.h"

#include <QScopedValueRollback>
#include <QScrollBar>
#include <QWheelEvent>

#include <cmath>

namespace tensorstep::ui {

ResultPicture::ResultPicture(const ShownResult& shown) : shown_(&shown)
{
    setScene(new QGraphicsScene(this));
    setFrameShape(NoFrame);
    setDragMode(ScrollHandDrag);
    setTransformationAnchor(NoAnchor);
    setViewportUpdateMode(FullViewportUpdate);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setMinimumSize(40, 40);
}

void ResultPicture::reload()
{
    reduced_ = {};
    style_.marked = nullptr;
    if (!shown_->image.isNull() && sceneRect() != QRectF(shown_->image.rect())) {
        setSceneRect(shown_->image.rect());
        setZoom(1, {});
    }
    viewport()->update();
}

void ResultPicture::setMaskOpacity(double opacity)
{
    style_.maskOpacity = opacity;
    viewport()->update();
}

void ResultPicture::mark(const ResultRow* row)
{
    style_.marked = row;
    viewport()->update();
}

void ResultPicture::pairWith(ResultPicture& other)
{
    partner_ = &other;
    other.partner_ = this;
}

void ResultPicture::setZoom(double zoom, QPointF heldPixel)
{
    constexpr int kMargin = 12;
    constexpr double kLargestZoom = 32;
    if (sceneRect().isEmpty()) {
        return;
    }
    {
        const QScopedValueRollback moving(isMoving_, true);
        const QPointF held = viewportTransform().inverted().map(heldPixel);
        const QSizeF room = (viewport()->size() - QSize(kMargin, kMargin)).expandedTo({1, 1});
        zoom_ = std::clamp(zoom, 1.0, kLargestZoom);
        const double scale = zoom_ * std::min(room.width() / sceneRect().width(), room.height() / sceneRect().height());
        setTransform(QTransform::fromScale(scale, scale));
        centerOn(held + (QRectF(viewport()->rect()).center() - heldPixel) / scale);
    }
    leadPartner();
}

void ResultPicture::leadPartner()
{
    if (partner_ == nullptr || isMoving_ || partner_->isMoving_) {
        return;
    }
    const QScopedValueRollback moving(isMoving_, true);
    partner_->setZoom(zoom_, {});
    partner_->horizontalScrollBar()->setValue(horizontalScrollBar()->value());
    partner_->verticalScrollBar()->setValue(verticalScrollBar()->value());
}

QImage ResultPicture::toImage() const
{
    constexpr double kUsualSide = 1000;
    const QImage& photo = shown_->image;
    const double side = std::max(photo.width(), photo.height());
    QImage image = photo.scaled(photo.size() * std::max(std::floor(kUsualSide / side), 1.0));
    // Lines and names grow with a large photograph.
    const double scale = std::max(side / kUsualSide, 1.0);
    QPainter painter(&image);
    painter.setFont(font());
    painter.scale(scale, scale);
    const QRectF frame({}, QSizeF(image.size()) / scale);
    paintResult(painter, *shown_, frame, frame, {style_.maskOpacity});
    painter.end();
    return image;
}

void ResultPicture::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(viewport());
    painter.fillRect(viewport()->rect(), theme().surface);
    const QImage& photo = shown_->image;
    if (photo.isNull()) {
        return;
    }
    const QRectF frame = pictureFrame();
    const double shrinking = photo.width() / (frame.width() * devicePixelRatioF());
    const int width = std::max(photo.width() >> static_cast<int>(std::clamp(std::log2(shrinking), 0.0, 16.0)), 1);
    if (reduced_.width() != width) {
        reduced_ = photo.scaledToWidth(width, Qt::SmoothTransformation);
    }
    // A small input keeps its pixels visible, as they are all that the model has.
    painter.setRenderHint(QPainter::SmoothPixmapTransform, shrinking > 0.3);
    painter.drawImage(frame, reduced_);
    paintResult(painter, *shown_, frame, viewport()->rect(), style_);
}

void ResultPicture::resizeEvent(QResizeEvent* event)
{
    QGraphicsView::resizeEvent(event);
    setZoom(zoom_, QRectF(viewport()->rect()).center());
}

void ResultPicture::wheelEvent(QWheelEvent* event)
{
    setZoom(zoom_ * std::pow(1.25, event->angleDelta().y() / 120.0), event->position());
}

void ResultPicture::mouseDoubleClickEvent(QMouseEvent* /*event*/)
{
    setZoom(1, {});
}

void ResultPicture::keyPressEvent(QKeyEvent* event)
{
    const QPointF centre = QRectF(viewport()->rect()).center();
    switch (event->key()) {
    case Qt::Key_Plus:
    case Qt::Key_Equal: return setZoom(zoom_ * 1.5, centre);
    case Qt::Key_Minus: return setZoom(zoom_ / 1.5, centre);
    case Qt::Key_0: return setZoom(1, centre);
    default: QGraphicsView::keyPressEvent(event);
    }
}

void ResultPicture::scrollContentsBy(int dx, int dy)
{
    QGraphicsView::scrollContentsBy(dx, dy);
    leadPartner();
}

} // namespace tensorstep::ui
