#pragma once

#include "ui/framework/tensor_display/colour_scale.h"

#include <QWidget>

#include <functional>

namespace tensorstep::ui {

/// An upright legend: the colours beside a small histogram, with a handle for each end of the range.
class RangeBar : public QWidget {
public:
    RangeBar();

    /// `automatic` is the range without the user's choice, which stays within reach.
    void showScale(const Statistics& statistics, const ColourRange& automatic, const ColourScale& scale,
                   bool hasClipped);
    double heightOf(double value) const;

    /// Without a range after a double click.
    std::function<void(std::optional<ColourRange>)> chosen;

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    QRectF track() const;
    double valueAt(double y) const;
    void paintHistogram(QPainter& painter) const;
    void paintLabels(QPainter& painter) const;

    Histogram histogram_;
    /// What the height stands for.
    ColourRange span_;
    ColourScale scale_;
    std::vector<std::pair<QString, QRgb>> marks_;
    bool draggingHigh_ = false;
};

} // namespace tensorstep::ui
