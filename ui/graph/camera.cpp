#include "ui/graph/camera.h"

#include <cmath>

namespace tensorstep::ui {
namespace {

constexpr double kMaxZoom = 4;
constexpr double kMaxFitZoom = 1.25;
constexpr double kReadableZoom = 0.7;
constexpr double kRoomPixels = 70;

/// The least shift of the window [low, high] that takes in [from, to], and prefers `from` if it cannot.
double shiftToShow(double from, double to, double low, double high, double room)
{
    room = std::clamp((high - low - (to - from)) / 2, 0.0, room);
    return std::min(from - room - low, std::max(0.0, to + room - high));
}

} // namespace

Camera Camera::fitting(const layout::Rect& area, QSizeF viewport)
{
    viewport = viewport.expandedTo({1, 1});
    return {area.centre(), std::min({viewport.width() / area.width(), viewport.height() / area.height(), kMaxFitZoom})};
}

Camera Camera::opening(const layout::Scene& scene, QSizeF viewport)
{
    Camera camera = fitting(scene.bounds, viewport);
    if (camera.isReadable() || scene.rects.empty()) {
        camera.zoom = std::min(camera.zoom, 1.0);
        return camera;
    }
    const bool down = scene.options.direction == layout::Direction::Down;
    // Inputs are the first boxes. Some may stand far along the flow, beside their only reader.
    layout::Rect start = scene.rects[0];
    for (size_t box = 1; box < scene.rects.size() && scene.graph.boxes[box].kind == layout::BoxKind::Input; ++box) {
        if (down ? scene.rects[box].top < start.top : scene.rects[box].left < start.left) {
            start = scene.rects[box];
        }
    }
    constexpr double kLead = 20;
    const layout::Point middle = start.centre();
    return down ? Camera{}.pinning({middle.x, start.top}, {viewport.width() / 2, kLead}, viewport)
                : Camera{}.pinning({start.left, middle.y}, {kLead, viewport.height() / 2}, viewport);
}

bool Camera::isReadable() const
{
    return zoom >= kReadableZoom;
}

layout::Rect Camera::visibleArea(QSizeF viewport) const
{
    // On whole pixels, which keeps borders and text crisp.
    const double left = std::round(centre.x * zoom - viewport.width() / 2);
    const double top = std::round(centre.y * zoom - viewport.height() / 2);
    return {left / zoom, top / zoom, (left + viewport.width()) / zoom, (top + viewport.height()) / zoom};
}

layout::Point Camera::toGraph(QPointF pixel, QSizeF viewport) const
{
    return {centre.x + (pixel.x() - viewport.width() / 2) / zoom,
            centre.y + (pixel.y() - viewport.height() / 2) / zoom};
}

QPointF Camera::toPixel(layout::Point point, QSizeF viewport) const
{
    return {(point.x - centre.x) * zoom + viewport.width() / 2, (point.y - centre.y) * zoom + viewport.height() / 2};
}

Camera Camera::pinning(layout::Point point, QPointF pixel, QSizeF viewport) const
{
    const layout::Point there = toGraph(pixel, viewport);
    return {{centre.x + point.x - there.x, centre.y + point.y - there.y}, zoom};
}

Camera Camera::revealing(const layout::Rect& area, QSizeF viewport) const
{
    const layout::Rect shown = visibleArea(viewport);
    if (!shown.grown(3 * kRoomPixels / zoom).meets(area)) {
        return {area.centre(), zoom};
    }
    const double room = kRoomPixels / zoom;
    return {{centre.x + shiftToShow(area.left, area.right, shown.left, shown.right, room),
             centre.y + shiftToShow(area.top, area.bottom, shown.top, shown.bottom, room)},
            zoom};
}

Camera Camera::confinedTo(const layout::Rect& bounds, QSizeF viewport) const
{
    const double least = std::min(0.25, fitting(bounds, viewport).zoom / 2);
    const double scale = std::clamp(zoom, least, kMaxZoom);
    const double slackX = viewport.width() / scale / 4;
    const double slackY = viewport.height() / scale / 4;
    return {{std::clamp(centre.x, bounds.left - slackX, bounds.right + slackX),
             std::clamp(centre.y, bounds.top - slackY, bounds.bottom + slackY)},
            scale};
}

} // namespace tensorstep::ui
