#include "ui/graph/minimap.h"

#include "ui/framework/widgets/controls.h"
#include "ui/graph/graph_canvas.h"
#include "ui/graph/paint/scene_painter.h"

#include <QMouseEvent>
#include <QPainter>

namespace tensorstep::ui {
namespace {

/// At which boxes are still specks of their own.
constexpr double kLeastZoom = 0.025;
constexpr double kGreatestZoom = 0.13;

} // namespace

Minimap::Minimap(GraphCanvas& canvas) : canvas_(&canvas)
{
    nameControl(this, "minimap", tr("Minimap"), tr("Click or drag to move through the graph"));
    setAttribute(Qt::WA_OpaquePaintEvent);
    setCursor(Qt::PointingHandCursor);
    for (const auto changed : {&GraphCanvas::cameraChanged, &GraphCanvas::decorationTouched}) {
        connect(&canvas, changed, this, qOverload<>(&QWidget::update));
    }
}

Camera Minimap::camera() const
{
    const layout::Rect& bounds = canvas_->scene()->bounds;
    Camera whole = Camera::fitting(bounds, size());
    whole.zoom = std::min(whole.zoom, kGreatestZoom);
    const double zoom = std::min(kLeastZoom, canvas_->camera().zoom / 8);
    if (whole.zoom >= zoom) {
        return whole;
    }
    const auto slide = [](double at, double length, double window) {
        return length <= window ? length / 2 : window / 2 + std::clamp(at / length, 0.0, 1.0) * (length - window);
    };
    const layout::Point at = canvas_->camera().centre;
    return {{slide(at.x, bounds.width(), width() / zoom), slide(at.y, bounds.height(), height() / zoom)}, zoom};
}

void Minimap::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    painter.fillRect(rect(), theme().surface);
    if (!canvas_->scene()) {
        return;
    }

    const Camera far = camera();
    const layout::Rect area = far.visibleArea(size());
    PainterSurface surface(painter, {area.left, area.top}, far.zoom);
    paintScene({surface, *canvas_->scene(), canvas_->decoration(), theme(), area, far.zoom, Detail::Specks, true});
    QColor wash = theme().accent;
    wash.setAlphaF(0.1F);
    const layout::Rect inside = area.grown(-2.5 / far.zoom);
    if (const layout::Rect frame = canvas_->visibleArea(); frame.meets(inside)) {
        surface.rect(frame.intersected(inside), 2 / far.zoom, {wash, theme().accent, 1 / far.zoom});
    }
}

void Minimap::mousePressEvent(QMouseEvent* event)
{
    const layout::Rect& bounds = canvas_->scene()->bounds;
    const Camera far = camera();
    layout::Point centre = far.toGraph(event->position(), size());
    if (bounds.width() * far.zoom > width()) {
        centre.x = bounds.width() * event->position().x() / width();
    }
    if (bounds.height() * far.zoom > height()) {
        centre.y = bounds.height() * event->position().y() / height();
    }
    canvas_->setCamera({centre, canvas_->camera().zoom});
}

void Minimap::mouseMoveEvent(QMouseEvent* event)
{
    if (canvas_->scene()) {
        mousePressEvent(event);
    }
}

} // namespace tensorstep::ui
