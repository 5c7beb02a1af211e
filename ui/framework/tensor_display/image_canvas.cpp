#include "ui/framework/tensor_display/image_canvas.h"

#include "ui/framework/theme/theme.h"

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>

#include <cmath>

namespace tensorstep::ui {
namespace {

constexpr double kImageMargin = 6;
constexpr double kLargestCell = 96;
constexpr double kSmallestMark = 7;
/// A larger value may have to come from the disk, which the window must not wait for.
constexpr size_t kMostBytesDrawnAtOnce = 32 << 20;
constexpr double kUsualExportSide = 1024;
constexpr double kLargestExportSide = 4096;

QRectF atLeast(const QRectF& box, double side)
{
    QRectF grown({}, box.size().expandedTo({side, side}));
    grown.moveCenter(box.center());
    return grown;
}

} // namespace

ImageCanvas::ImageCanvas()
{
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setCursor(Qt::CrossCursor);
}

void ImageCanvas::showTensor(ShownTensorPtr tensor, const Arrangement& arrangement)
{
    tensor_ = std::move(tensor);
    arrangement_ = arrangement;
    selected_.reset();
    rendering_.cancel();
    rendered_ = {};
    picture_.photograph.reset();
    picture_.numbers = tensor_ ? tensor_->numbers : RealNumbers();
    arrange();
}

void ImageCanvas::setColours(const ColourScale& scale, bool markClipped, bool asPhotograph)
{
    picture_.photograph = asPhotograph && tensor_ ? tensor_->photograph : std::nullopt;
    picture_.scale = scale;
    picture_.clippedLow = markClipped && tensor_ ? tensor_->clippedLow : std::nullopt;
    picture_.clippedHigh = markClipped && tensor_ ? tensor_->clippedHigh : std::nullopt;
    if (rendered_.isNull()) {
        // A new tensor should not first appear in the last one's colours.
        rendering_.cancel();
    }
    redraw();
}

void ImageCanvas::setSelected(std::optional<int64_t> element)
{
    if (std::exchange(selected_, element) != element && element && !fitted_) {
        if (const std::optional<QRectF> box = boxOf(*element); box && !box->intersects(rect())) {
            moveView(toLayout(box->center()), zoom_);
        }
    }
    update();
}

void ImageCanvas::arrange()
{
    const QSizeF before = picture_.layout.size();
    picture_.layout = tensor_ ? ImageLayout(tensor_->value.shape(), arrangement_, room()) : ImageLayout();
    if (fitted_ || picture_.layout.size() != before) {
        fit();
    } else {
        moveView(centre_, zoom_);
    }
}

void ImageCanvas::redraw()
{
    outOfDate_ = true;
    if (tensor_ && tensor_->value.bytes().size() > kMostBytesDrawnAtOnce && !rendering_.isRunning()) {
        renderInBackground();
    }
    update();
}

void ImageCanvas::renderInBackground()
{
    outOfDate_ = false;
    rendering_.start([picture = picture_, area = visibleArea(), pixels = size() * devicePixelRatioF()](
                         const CancelFlag&) { return picture.render(area, pixels); },
                     [this, area = visibleArea()](QImage image) {
                         rendered_ = std::move(image);
                         renderedArea_ = area;
                         if (outOfDate_) {
                             renderInBackground();
                         }
                         update();
                     });
}

QRectF ImageCanvas::visibleArea() const
{
    return {toLayout({0, 0}), QSizeF(size()) / zoom_};
}

QRectF ImageCanvas::toPixels(const QRectF& area) const
{
    return {(area.topLeft() - centre_) * zoom_ + QRectF(rect()).center(), area.size() * zoom_};
}

QSizeF ImageCanvas::room() const
{
    return QSizeF(width() - 2 * kImageMargin, height() - 2 * kImageMargin).expandedTo({1, 1});
}

double ImageCanvas::fittingZoom() const
{
    const QSizeF whole = picture_.layout.size();
    return std::min({room().width() / whole.width(), room().height() / whole.height(), kLargestCell});
}

void ImageCanvas::fit()
{
    moveView({}, 0);
}

void ImageCanvas::moveView(QPointF centre, double zoom)
{
    const double cellWidth = tensor_ ? picture_.layout.cellOf(0).value_or(QRectF(0, 0, 1, 1)).width() : 1;
    fitted_ = zoom <= fittingZoom();
    zoom_ = std::clamp(zoom, fittingZoom(), kLargestCell / std::min(cellWidth, 1.0));
    const auto within = [this](double wanted, double whole, double pixels) {
        const double half = std::min(pixels / zoom_, whole) / 2;
        return std::max(std::min(wanted, whole - half), half);
    };
    const QSizeF whole = picture_.layout.size();
    centre_ = {within(centre.x(), whole.width(), room().width()), within(centre.y(), whole.height(), room().height())};
    redraw();
}

QPointF ImageCanvas::toLayout(QPointF pixel) const
{
    return centre_ + (pixel - QRectF(rect()).center()) / zoom_;
}

void ImageCanvas::zoomAt(QPointF pixel, double factor)
{
    const QPointF held = toLayout(pixel);
    moveView(centre_, zoom_ * factor);
    moveView(centre_ + held - toLayout(pixel), zoom_);
}

std::optional<QRectF> ImageCanvas::boxOf(int64_t element) const
{
    const std::optional<QRectF> cell = tensor_ ? picture_.layout.cellOf(element) : std::nullopt;
    return cell ? std::optional(toPixels(*cell)) : std::nullopt;
}

QImage ImageCanvas::toImage() const
{
    const QSizeF whole = picture_.layout.size();
    const double side = std::max(whole.width(), whole.height());
    const double zoom = std::min(std::ceil(kUsualExportSide / side), kLargestExportSide / side);
    return picture_.render({{}, whole}, (whole * zoom).toSize().expandedTo({1, 1}));
}

void ImageCanvas::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    painter.fillRect(rect(), theme().surface);
    if (!tensor_) {
        return;
    }
    if (outOfDate_ && !rendering_.isRunning()) {
        outOfDate_ = false;
        renderedArea_ = visibleArea();
        rendered_ = picture_.render(renderedArea_, size() * devicePixelRatioF());
    }
    painter.drawImage(renderedArea_ == visibleArea() ? QRectF(rect()) : toPixels(renderedArea_), rendered_);
    paintTileLabels(painter);
    paintMarks(painter);
}

void ImageCanvas::paintTileLabels(QPainter& painter) const
{
    constexpr double kSmallestLabelledTile = 26;
    const QSizeF tile = picture_.layout.tileSize() * zoom_;
    if (std::min(tile.width(), tile.height()) < kSmallestLabelledTile) {
        return;
    }
    QFont small = font();
    small.setPointSizeF(small.pointSizeF() * 0.8);
    painter.setFont(small);
    painter.setPen(Qt::white);
    for (const ImageLayout::Tile& each : picture_.layout.tilesIn(visibleArea())) {
        const QRectF shown = toPixels(each.box) & rect();
        const QRectF plate(shown.topLeft(), QSizeF(painter.fontMetrics().horizontalAdvance(each.label) + 4,
                                                   painter.fontMetrics().height()));
        if (plate.width() <= shown.width() && plate.height() <= shown.height()) {
            painter.fillRect(plate, QColor(0, 0, 0, 150));
            painter.drawText(plate, Qt::AlignCenter, each.label);
        }
    }
}

void ImageCanvas::paintMarks(QPainter& painter) const
{
    painter.setRenderHint(QPainter::Antialiasing);
    // One bad element among thousands would fall between the pixels.
    for (const int64_t element : tensor_->estimate.nonFiniteAt) {
        if (const std::optional<QRectF> box = boxOf(element);
            box && std::min(box->width(), box->height()) < kSmallestMark / 2) {
            painter.setPen(QPen(Qt::white, 1));
            painter.setBrush(QColor(ColourScale::kNonFinite));
            painter.drawEllipse(box->center(), kSmallestMark / 2, kSmallestMark / 2);
        }
    }
    if (const std::optional<QRectF> box = selected_ ? boxOf(*selected_) : std::nullopt) {
        painter.setBrush(Qt::NoBrush);
        for (const QPen& pen : {QPen(Qt::black, 3.5), QPen(Qt::white, 1.5)}) {
            painter.setPen(pen);
            painter.drawRect(atLeast(*box, kSmallestMark + 2));
        }
    }
}

void ImageCanvas::resizeEvent(QResizeEvent* /*event*/)
{
    arrange();
}

void ImageCanvas::wheelEvent(QWheelEvent* event)
{
    zoomAt(event->position(), std::pow(1.25, event->angleDelta().y() / 120.0));
}

void ImageCanvas::mousePressEvent(QMouseEvent* event)
{
    draggedTo_ = event->position();
    dragged_ = false;
}

void ImageCanvas::mouseMoveEvent(QMouseEvent* event)
{
    const QPointF moved = event->position() - draggedTo_;
    if (event->buttons() != Qt::NoButton && (dragged_ || moved.manhattanLength() > QApplication::startDragDistance())) {
        dragged_ = true;
        draggedTo_ = event->position();
        moveView(centre_ - moved / zoom_, zoom_);
    }
    if (tensor_) {
        hovered(picture_.layout.elementAt(toLayout(event->position())));
    }
}

void ImageCanvas::mouseReleaseEvent(QMouseEvent* event)
{
    const std::optional<int64_t> element = picture_.layout.elementAt(toLayout(event->position()));
    if (tensor_ && element && !dragged_ && event->button() == Qt::LeftButton) {
        chosen(*element);
    }
}

void ImageCanvas::mouseDoubleClickEvent(QMouseEvent* /*event*/)
{
    fit();
    dragged_ = true;
}

void ImageCanvas::keyPressEvent(QKeyEvent* event)
{
    switch (event->key()) {
    case Qt::Key_Left: return stepSelection(arrangement_.slice.columns, -1);
    case Qt::Key_Right: return stepSelection(arrangement_.slice.columns, 1);
    case Qt::Key_Up: return stepSelection(arrangement_.slice.rows, -1);
    case Qt::Key_Down: return stepSelection(arrangement_.slice.rows, 1);
    default: QWidget::keyPressEvent(event);
    }
}

void ImageCanvas::stepSelection(int axis, int64_t steps)
{
    if (!tensor_ || axis == Slice::kNone) {
        return;
    }
    const Shape& shape = tensor_->value.shape();
    const int64_t element = selected_.value_or(picture_.layout.tileOrigin(0, 0));
    const int64_t index = shape.coordinatesOf(element)[axis] + steps;
    const bool moves = selected_ && index >= 0 && index < shape[axis];
    chosen(element + (moves ? steps * strideOf(shape, axis) : 0));
}

void ImageCanvas::leaveEvent(QEvent* /*event*/)
{
    hovered({});
}

} // namespace tensorstep::ui
