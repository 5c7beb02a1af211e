#pragma once

#include <QImage>
#include <QWidget>

#include <vector>

namespace tensorstep::ui {

/// An image fitted to the widget, under a translucent layer and labelled boxes.
class PictureView : public QWidget {
public:
    struct Box {
        /// Shares of the image's size.
        QRectF area;
        QString label;
        QColor colour;
    };

    using QWidget::QWidget;

    /// `layer` is stretched over the image. Earlier boxes lie on top.
    void setPicture(QImage image, QImage layer = {}, std::vector<Box> boxes = {});
    const QImage& image() const { return image_; }
    const QImage& layer() const { return layer_; }
    const std::vector<Box>& boxes() const { return boxes_; }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QImage image_;
    QImage layer_;
    std::vector<Box> boxes_;
    /// `image_` at the size that it was last painted.
    QImage fitted_;
};

} // namespace tensorstep::ui
