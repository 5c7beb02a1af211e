#include "ui/framework/result_display/result_painter.h"

#include "core/analysis/results/skeleton.h"

#include <QPainter>

namespace tensorstep::ui {
namespace {

QPointF placeOn(const QRectF& frame, double x, double y)
{
    // Far-off places would overflow the painter's coordinates.
    return {frame.left() + std::clamp(x, -2.0, 3.0) * frame.width(),
            frame.top() + std::clamp(y, -2.0, 3.0) * frame.height()};
}

QRectF areaOn(const QRectF& frame, const Area& area)
{
    return {frame.left() + area.left * frame.width(), frame.top() + area.top * frame.height(),
            area.width() * frame.width(), area.height() * frame.height()};
}

/// A dark edge keeps a line visible on any ground.
std::array<QPen, 2> edgedPens(const QColor& colour, double width)
{
    return {QPen(QColor(0, 0, 0, 110), width + 2, Qt::SolidLine, Qt::RoundCap),
            QPen(colour, width, Qt::SolidLine, Qt::RoundCap)};
}

void paintFigure(QPainter& painter, const QRectF& frame, const Detection& figure, const QColor& colour,
                 double leastScore)
{
    const auto placeOf = [&](const Keypoint& point) { return placeOn(frame, point.x, point.y); };
    const auto isSure = [&](const Keypoint& point) { return point.score.value_or(1) >= leastScore; };
    for (const QPen& pen : edgedPens(colour, 2.5)) {
        painter.setPen(pen);
        for (const auto& [from, to] : skeletonOf(figure.points.size()).bones) {
            if (isSure(figure.points[from]) && isSure(figure.points[to])) {
                painter.drawLine(placeOf(figure.points[from]), placeOf(figure.points[to]));
            }
        }
    }
    // Points must not hide a small face, or each other.
    const double radius =
        figure.points.size() > 50 ? 1.5 : std::clamp(figure.box.width() * frame.width() / 25, 1.5, 3.0);
    painter.setPen(QPen(colour.darker(250), 1));
    painter.setBrush(Qt::white);
    for (const Keypoint& point : figure.points) {
        if (isSure(point)) {
            painter.drawEllipse(placeOf(point), radius, radius);
        }
    }
    painter.setBrush(Qt::NoBrush);
}

/// A name goes outside its box, or else in a corner of a box with room to spare. One that would cover another name or
/// much of a box is left out.
void paintBoxNames(QPainter& painter, const ShownResult& shown, const QRectF& frame, const QRectF& visible,
                   const std::vector<const Detection*>& boxes)
{
    constexpr int kLongestName = 160;
    constexpr double kMostCovered = 0.2;
    const QFontMetricsF metrics(painter.font());
    std::vector<QRectF> placed;
    const auto isFree = [&](const QRectF& tag) {
        const auto isHidden = [&](const Detection* other) {
            const QRectF box = areaOn(frame, other->box);
            const QRectF shared = box & tag;
            return shared.width() * shared.height() > kMostCovered * box.width() * box.height();
        };
        return visible.contains(tag) && std::ranges::none_of(boxes, isHidden) &&
               std::ranges::none_of(placed, [&](const QRectF& other) { return other.intersects(tag); });
    };
    for (const Detection* box : boxes) {
        const QRectF area = areaOn(frame, box->box) & visible;
        QString text = QString("%1%").arg(100 * box->score, 0, 'f', 0);
        // "class 0" says nothing of a model that finds only one thing.
        if (!box->label.empty() || shown.colours.rbegin()->first > 0) {
            text.prepend(metrics.elidedText(className(box->label, box->index), Qt::ElideMiddle, kLongestName) + ' ');
        }
        const QSizeF size(metrics.horizontalAdvance(text) + 8, metrics.height());
        const double left = std::max(std::min(area.left() - 1, visible.right() - size.width()), visible.left());
        for (const double top :
             {area.top() - size.height(), area.bottom(), area.top(), area.bottom() - size.height()}) {
            if (const QRectF tag({left, top}, size); !area.isEmpty() && isFree(tag)) {
                const QColor colour = shown.colours.at(box->index);
                painter.fillRect(tag, colour);
                painter.setPen(qGray(colour.rgb()) > 125 ? Qt::black : Qt::white);
                painter.drawText(tag, Qt::AlignCenter, text);
                placed.push_back(tag);
                break;
            }
        }
    }
}

void paintBoxes(QPainter& painter, const ShownResult& shown, const QRectF& frame, const QRectF& visible,
                const ResultRow* marked)
{
    const Result& result = shown.result;
    std::vector<const Detection*> boxes;
    std::ranges::transform(result.detections, std::back_inserter(boxes), [](const Detection& box) { return &box; });
    if (marked != nullptr) {
        boxes = {boxes[marked->detection]};
    }
    for (auto box = result.detections.rbegin(); box != result.detections.rend(); ++box) {
        painter.setOpacity(marked == nullptr || &*box == boxes[0] ? 1 : 0.35);
        for (const QPen& pen : edgedPens(shown.colours.at(box->index), 2)) {
            painter.setPen(pen);
            painter.drawRect(areaOn(frame, box->box));
        }
        paintFigure(painter, frame, *box, shown.colours.at(box->index), result.leastScore);
    }
    painter.setOpacity(1);
    paintBoxNames(painter, shown, frame, visible, boxes);
}

} // namespace

void paintResult(QPainter& painter, const ShownResult& shown, const QRectF& frame, const QRectF& visible,
                 const ResultStyle& style)
{
    const Result& result = shown.result;
    const ResultRow* marked = style.marked != nullptr && style.marked->detection >= 0 ? style.marked : nullptr;
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    if (result.kind == ResultKind::Mask) {
        painter.setClipRect(frame);
        painter.setOpacity(style.maskOpacity);
        painter.drawImage(areaOn(frame, result.mask.area), shown.mask);
    } else if (result.kind == ResultKind::Boxes) {
        paintBoxes(painter, shown, frame, visible, marked);
    } else {
        for (int place = 0; const Detection& figure : result.detections) {
            paintFigure(painter, frame, figure, classColour(place++), result.leastScore);
        }
        if (marked != nullptr) {
            const Keypoint& point = result.detections[marked->detection].points[marked->point];
            for (const QPen& pen : edgedPens(Qt::yellow, 2)) {
                painter.setPen(pen);
                painter.drawEllipse(placeOn(frame, point.x, point.y), 9, 9);
            }
        }
    }
    painter.restore();
}

} // namespace tensorstep::ui
