#pragma once

#include <QImage>
#include <QWidget>

namespace tensorstep::ui {

/// An image fitted to the widget.
class PictureView : public QWidget {
public:
    using QWidget::QWidget;

    void setPicture(QImage image);
    const QImage& image() const { return image_; }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QImage image_;
    /// `image_` at the size that it was last painted.
    QImage fitted_;
};

} // namespace tensorstep::ui
