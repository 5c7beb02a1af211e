#include "ui/graph/graph_canvas.h"

#include "ui/framework/widgets/text.h"
#include "ui/graph/hover_text.h"
#include "ui/graph/paint/scene_painter.h"

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include <cmath>

namespace tensorstep::ui {
namespace {

constexpr double kPickPixels = 4;
constexpr double kZoomStep = 1.25;
constexpr double kWheelNotch = 120;
constexpr int kGlideMilliseconds = 140;
constexpr int kInset = 10;

} // namespace

GraphCanvas::GraphCanvas(QWidget* parent) : QWidget(parent)
{
    setObjectName("graphCanvas");
    setAccessibleName(tr("Graph"));
    setAttribute(Qt::WA_OpaquePaintEvent);
    setFocusPolicy(Qt::StrongFocus);
    glide_.setDuration(kGlideMilliseconds);
    glide_.setEasingCurve(QEasingCurve::OutCubic);
    connect(&glide_, &QVariantAnimation::valueChanged, this, qOverload<>(&QWidget::update));
}

void GraphCanvas::setScene(layout::ScenePtr scene, const std::optional<Camera>& camera)
{
    scene_ = std::move(scene);
    decoration_ = {};
    marked_.reset();
    revealed_.reset();
    drag_.reset();
    moved_ = camera.has_value();
    camera_ = camera.value_or(camera_);
    showCamera();
    emit sceneChanged();
}

Decoration& GraphCanvas::editDecoration()
{
    decoration_.memo = {};
    update();
    emit decorationTouched();
    return decoration_;
}

void GraphCanvas::setCamera(const Camera& camera)
{
    camera_ = camera;
    moved_ = true;
    revealed_.reset();
    showCamera();
}

void GraphCanvas::showCamera()
{
    glide_.stop();
    if (scene_) {
        camera_ = moved_ ? camera_.confinedTo(scene_->bounds, size()) : Camera::opening(*scene_, size());
    }
    update();
    emit cameraChanged();
}

void GraphCanvas::fit()
{
    if (scene_) {
        setCamera(Camera::fitting(scene_->bounds, size()));
    }
}

void GraphCanvas::reveal(const layout::Rect& wanted, bool glide)
{
    const layout::Rect shown = visibleArea();
    revealed_ = wanted;
    // A box that is in full view stays put, unless stepping is about to leave the view.
    if (shown.contains(wanted.grown(glide ? 40 / camera_.zoom : 0).intersected(scene_->bounds.grown(-2 * kInset)))) {
        return;
    }
    const QPointF from =
        glide_.state() == QAbstractAnimation::Running ? glide_.currentValue().toPointF() : toQt(camera_.centre);
    setCamera(camera_.revealing(wanted, size()));
    revealed_ = wanted;
    if (glide && shown.meets(visibleArea())) {
        glide_.setStartValue(from);
        glide_.setEndValue(toQt(camera_.centre));
        glide_.start();
    }
}

void GraphCanvas::zoomAt(double factor, QPointF pixel)
{
    if (scene_) {
        const Camera zoomed = Camera{camera_.centre, camera_.zoom * factor}.confinedTo(scene_->bounds, size());
        setCamera(zoomed.pinning(camera_.toGraph(pixel, size()), pixel, size()));
    }
}

void GraphCanvas::panBy(QPointF pixels)
{
    setCamera(
        {{camera_.centre.x + pixels.x() / camera_.zoom, camera_.centre.y + pixels.y() / camera_.zoom}, camera_.zoom});
}

layout::Hit GraphCanvas::hitAt(QPointF pixel) const
{
    return layout::hitTest(*scene_, camera_.toGraph(pixel, size()), kPickPixels / camera_.zoom);
}

bool GraphCanvas::event(QEvent* event)
{
    if (event->type() == QEvent::ToolTip && scene_) {
        const auto* help = static_cast<QHelpEvent*>(event);
        const QString text = hoverText(*scene_, decoration_, hitAt(help->pos()));
        QToolTip::showText(help->globalPos(), text.isEmpty() ? text : ui::toolTip(text), this,
                           QRect(help->pos(), QSize()).adjusted(-6, -6, 6, 6));
        return true;
    }
    if (event->type() == QEvent::NativeGesture) {
        if (const auto* gesture = static_cast<QNativeGestureEvent*>(event);
            gesture->gestureType() == Qt::ZoomNativeGesture) {
            zoomAt(1 + gesture->value(), gesture->position());
            return true;
        }
    }
    return QWidget::event(event);
}

void GraphCanvas::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    painter.fillRect(rect(), theme().canvas);
    if (!scene_) {
        return;
    }
    Camera shown = camera_;
    if (glide_.state() == QAbstractAnimation::Running) {
        shown.centre = {glide_.currentValue().toPointF().x(), glide_.currentValue().toPointF().y()};
    }
    const layout::Rect area = shown.visibleArea(size());
    PainterSurface surface(painter, {area.left, area.top}, shown.zoom, &glyphs_);
    paintScene({surface, *scene_, decoration_, theme(), area, shown.zoom, Detail::Everything, true});
    if (marked_ && marked_->meets(area)) {
        QColor wash = theme().accent;
        wash.setAlphaF(0.08F);
        surface.rect(marked_->intersected(area.grown(2 / shown.zoom)), 0, {wash, theme().accent, 1 / shown.zoom});
    }
}

void GraphCanvas::resizeEvent(QResizeEvent* /*event*/)
{
    showCamera();
    if (const std::optional<layout::Rect> wanted = revealed_) {
        reveal(*wanted, false);
    }
}

void GraphCanvas::mousePressEvent(QMouseEvent* event)
{
    if (scene_ && (event->button() == Qt::LeftButton || event->button() == Qt::MiddleButton)) {
        drag_ = Drag{event->position(), camera_.toGraph(event->position(), size()),
                     event->modifiers().testFlag(Qt::ShiftModifier)};
    } else {
        event->ignore();
    }
}

void GraphCanvas::mouseMoveEvent(QMouseEvent* event)
{
    if (!drag_ || (!drag_->hasMoved && (event->position() - drag_->start).manhattanLength() < kPickPixels)) {
        return;
    }
    drag_->hasMoved = true;
    if (drag_->marks) {
        marked_ = layout::Rect::around(drag_->grabbed)
                      .united(layout::Rect::around(camera_.toGraph(event->position(), size())));
        update();
    } else {
        setCursor(Qt::ClosedHandCursor);
        setCamera(camera_.pinning(drag_->grabbed, event->position(), size()));
    }
}

void GraphCanvas::mouseReleaseEvent(QMouseEvent* event)
{
    unsetCursor();
    const std::optional<Drag> drag = std::exchange(drag_, std::nullopt);
    if (drag && !drag->hasMoved && event->button() == Qt::LeftButton) {
        marked_.reset();
        update();
        emit picked(hitAt(event->position()));
    }
}

void GraphCanvas::mouseDoubleClickEvent(QMouseEvent* event)
{
    if (scene_ && event->button() == Qt::LeftButton) {
        emit activated(hitAt(event->position()));
    }
}

void GraphCanvas::wheelEvent(QWheelEvent* event)
{
    if (!scene_) {
        return;
    }
    if (event->modifiers().testFlag(Qt::ControlModifier)) {
        zoomAt(std::pow(kZoomStep, event->angleDelta().y() / kWheelNotch), event->position());
        return;
    }
    const QPointF pixels = event->pixelDelta().isNull() ? event->angleDelta() : event->pixelDelta();
    const bool followsFlow =
        scene_->options.direction == layout::Direction::Right && event->pixelDelta().isNull() && pixels.x() == 0;
    panBy(event->modifiers().testFlag(Qt::ShiftModifier) != followsFlow ? -pixels.transposed() : -pixels);
}

void GraphCanvas::keyPressEvent(QKeyEvent* event)
{
    if (!scene_ || event->modifiers().testFlag(Qt::AltModifier)) {
        event->ignore();
        return;
    }
    const bool down = scene_->options.direction == layout::Direction::Down;
    const QPointF page = 0.8 * (down ? QPointF(0, height()) : QPointF(width(), 0));
    switch (event->key()) {
    case Qt::Key_Up:
    case Qt::Key_Down:
    case Qt::Key_Left:
    case Qt::Key_Right: moveSelection(event->key()); break;
    case Qt::Key_Space: fit(); break;
    case Qt::Key_Plus:
    case Qt::Key_Equal: zoomBy(kZoomStep); break;
    case Qt::Key_Minus: zoomBy(1 / kZoomStep); break;
    case Qt::Key_0: zoomBy(1 / camera_.zoom); break;
    case Qt::Key_PageDown: panBy(page); break;
    case Qt::Key_PageUp: panBy(-page); break;
    case Qt::Key_Home:
    case Qt::Key_End: goToEnd(event->key() == Qt::Key_End); break;
    case Qt::Key_Return:
    case Qt::Key_Enter: emit activated({.box = decoration_.selectedBox}); break;
    case Qt::Key_Backspace: emit leaveRequested(); break;
    case Qt::Key_Escape:
        marked_.reset();
        update();
        emit picked({});
        break;
    default: event->ignore();
    }
}

void GraphCanvas::moveSelection(int key)
{
    if (const int frame = decoration_.selectedFrame; frame >= 0) {
        const auto inside = scene_->boxIndex.find(scene_->regions[frame].bounds);
        goTo(std::ranges::min(inside, {}, &layout::SpatialIndex::Entry::item).item);
        return;
    }
    if (decoration_.selectedBox < 0) {
        goToEnd(false);
        return;
    }
    using enum layout::Move;
    // In the order of Qt's keys: left, up, right, down.
    static constexpr std::array kVertical = {Before, Upstream, After, Downstream};
    static constexpr std::array kHorizontal = {Upstream, Before, Downstream, After};
    const auto& moves = scene_->options.direction == layout::Direction::Down ? kVertical : kHorizontal;
    if (const int box = layout::neighbourOf(*scene_, decoration_.selectedBox, moves[key - Qt::Key_Left]); box >= 0) {
        goTo(box);
    }
}

void GraphCanvas::goTo(int box)
{
    reveal(scene_->rects[box], true);
    emit picked({.box = box});
}

void GraphCanvas::goToEnd(bool last)
{
    // Tags come after all other boxes.
    const std::vector<layout::Box>& boxes = scene_->graph.boxes;
    if (const auto count = std::ranges::find(boxes, layout::BoxKind::Tag, &layout::Box::kind) - boxes.begin();
        count > 0) {
        goTo(last ? static_cast<int>(count) - 1 : 0);
    }
}

void GraphCanvas::contextMenuEvent(QContextMenuEvent* event)
{
    if (scene_) {
        const bool byMouse = event->reason() == QContextMenuEvent::Mouse;
        emit menuRequested(byMouse ? hitAt(event->pos()) : layout::Hit{.box = decoration_.selectedBox},
                           event->globalPos());
    }
}

} // namespace tensorstep::ui
