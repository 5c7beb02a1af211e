#include "ui/panels/image/range_bar.h"

#include "ui/framework/theme/theme.h"

#include <QMouseEvent>
#include <QPainter>

#include <cmath>
#include <numeric>

namespace tensorstep::ui {
namespace {

constexpr double kStripWidth = 10;

} // namespace

RangeBar::RangeBar()
{
    setFixedWidth(fontMetrics().horizontalAdvance("-0.0000e-00"));
    setCursor(Qt::SizeVerCursor);
}

void RangeBar::showScale(const Statistics& statistics, const ColourRange& automatic, const ColourScale& scale,
                         bool hasClipped)
{
    const ColourRange whole = ColourRange::whole(statistics);
    histogram_ = statistics.histogram;
    span_ = {std::min(whole.low, automatic.low), std::max(whole.high, automatic.high)};
    scale_ = scale;
    marks_.clear();
    if (!statistics.nonFiniteAt.empty()) {
        marks_.emplace_back(tr("NaN, inf"), ColourScale::kNonFinite);
    }
    if (hasClipped) {
        marks_.emplace_back(tr("clipped"), scale.clippedColour());
    }
    update();
}

QRectF RangeBar::track() const
{
    const double line = fontMetrics().height();
    return QRectF(rect()).adjusted(4, line + 6, -8, -line * static_cast<double>(1 + marks_.size()) - 6);
}

double RangeBar::heightOf(double value) const
{
    return track().bottom() - span_.shareOf(value) * track().height();
}

double RangeBar::valueAt(double y) const
{
    return std::lerp(span_.low, span_.high, std::clamp((track().bottom() - y) / track().height(), 0.0, 1.0));
}

void RangeBar::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    painter.fillRect(rect(), theme().surface);
    const QRectF area = track();
    if (area.height() < 1) {
        return;
    }
    for (int y = static_cast<int>(area.top()); y < area.bottom(); ++y) {
        painter.fillRect(QRectF(area.left(), y, kStripWidth, 1), QColor(scale_.colourOf(valueAt(y))));
    }
    paintHistogram(painter);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(theme().accent);
    painter.setBrush(theme().accent);
    for (const double end : {scale_.range().low, scale_.range().high}) {
        const double y = std::floor(heightOf(end)) + 0.5;
        painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y));
        painter.drawEllipse(QPointF(area.right(), y), 3.5, 3.5);
    }
    paintLabels(painter);
}

void RangeBar::paintHistogram(QPainter& painter) const
{
    if (histogram_.counts.empty()) {
        return;
    }
    const QRectF area = track().adjusted(kStripWidth + 2, 0, -6, 0);
    const auto tallest = static_cast<double>(std::ranges::max(histogram_.counts));
    for (int64_t bin = 0; bin < std::ssize(histogram_.counts); ++bin) {
        // A square root keeps the rest in sight beside the zeros of a ReLU.
        const double length = area.width() * std::sqrt(static_cast<double>(histogram_.counts[bin]) / tallest);
        const double top = heightOf(histogram_.edge(bin + 1));
        painter.fillRect(QRectF(area.left(), top, length, std::max(heightOf(histogram_.edge(bin)) - top, 1.0)),
                         mix(theme().surface, theme().mutedText, 0.45));
    }
}

void RangeBar::paintLabels(QPainter& painter) const
{
    const double line = fontMetrics().height();
    const auto labelAt = [&](double top, double value) {
        painter.drawText(QRectF(0, top, width() - 3, line), Qt::AlignRight, QString::number(value, 'g', 3));
    };
    painter.setPen(theme().text);
    labelAt(heightOf(scale_.range().high) - line - 3, scale_.range().high);
    labelAt(heightOf(scale_.range().low) + 4, scale_.range().low);
    painter.setPen(theme().mutedText);
    QRectF box(track().left(), track().bottom() + 4, width(), line);
    for (const auto& [name, colour] : marks_) {
        box.translate(0, line);
        painter.fillRect(QRectF(box.left(), box.center().y() - kStripWidth / 2, kStripWidth, kStripWidth),
                         QColor(colour));
        painter.drawText(box.translated(kStripWidth + 4, 0), name);
    }
}

void RangeBar::mousePressEvent(QMouseEvent* event)
{
    draggingHigh_ = valueAt(event->position().y()) > std::midpoint(scale_.range().low, scale_.range().high);
}

void RangeBar::mouseMoveEvent(QMouseEvent* event)
{
    ColourRange range = scale_.range();
    (draggingHigh_ ? range.high : range.low) = valueAt(event->position().y());
    if (range.low < range.high) {
        chosen(range);
    }
}

void RangeBar::mouseDoubleClickEvent(QMouseEvent* /*event*/)
{
    chosen({});
}

} // namespace tensorstep::ui
