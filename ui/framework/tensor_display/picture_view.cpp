#include "ui/framework/tensor_display/picture_view.h"

#include "ui/framework/theme/theme.h"

#include <QPainter>

namespace tensorstep::ui {

void PictureView::setPicture(QImage image)
{
    image_ = std::move(image);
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
    painter.setPen(theme().border);
    painter.drawRect(frame.adjusted(0, 0, -1, -1));
}

} // namespace tensorstep::ui
