#include "ui/framework/tensor_display/picture_view.h"

#include "ui/framework/theme/theme.h"

#include <QPainter>

namespace tensorstep::ui {
namespace {

void paintBox(QPainter& painter, const QRectF& frame, const PictureView::Box& box)
{
    const QRectF shares = box.area.normalized() & QRectF(0, 0, 1, 1);
    if (shares.isEmpty()) {
        return;
    }
    const QRectF area(frame.left() + shares.left() * frame.width(), frame.top() + shares.top() * frame.height(),
                      shares.width() * frame.width(), shares.height() * frame.height());
    painter.setPen(QPen(box.colour, 2));
    painter.drawRect(area.adjusted(1, 1, -1, -1));

    const QFontMetrics metrics = painter.fontMetrics();
    const QString text = metrics.elidedText(box.label, Qt::ElideMiddle, static_cast<int>(frame.width()) - 6);
    QRectF tag(area.topLeft(), QSizeF(metrics.horizontalAdvance(text) + 6, metrics.height()));
    tag.moveRight(std::min(tag.right(), frame.right()));
    tag.moveTop(std::max(area.top() - tag.height(), frame.top()));
    painter.fillRect(tag, box.colour);
    painter.setPen(qGray(box.colour.rgb()) > 150 ? Qt::black : Qt::white);
    painter.drawText(tag, Qt::AlignCenter, text);
}

} // namespace

void PictureView::setPicture(QImage image, QImage layer, std::vector<Box> boxes)
{
    image_ = std::move(image);
    layer_ = std::move(layer);
    boxes_ = std::move(boxes);
    fitted_ = {};
    update();
}

void PictureView::paintEvent(QPaintEvent* /*event*/)
{
    if (image_.isNull()) {
        return;
    }
    QRect frame({}, image_.size().scaled(contentsRect().size(), Qt::KeepAspectRatio).expandedTo({1, 1}));
    frame.moveCenter(contentsRect().center());
    const QSize pixels = frame.size() * devicePixelRatioF();
    if (fitted_.size() != pixels) {
        // A small input keeps its pixels visible, as they are all that the model has.
        const bool magnified = pixels.width() >= 2 * image_.width();
        fitted_ =
            image_.scaled(pixels, Qt::IgnoreAspectRatio, magnified ? Qt::FastTransformation : Qt::SmoothTransformation);
    }
    QPainter painter(this);
    painter.drawImage(frame, fitted_);
    painter.drawImage(frame, layer_);
    painter.setPen(theme().border);
    painter.drawRect(frame.adjusted(0, 0, -1, -1));
    QFont small = font();
    small.setPointSizeF(small.pointSizeF() * 0.85);
    painter.setFont(small);
    for (auto box = boxes_.rbegin(); box != boxes_.rend(); ++box) {
        paintBox(painter, frame, *box);
    }
}

} // namespace tensorstep::ui
