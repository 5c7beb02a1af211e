#include "ui/graph/canvas_area.h"

#include "ui/graph/graph_canvas.h"
#include "ui/graph/minimap.h"
#include "ui/graph/paint/scene_painter.h"

#include <QBoxLayout>
#include <QPainter>

namespace tensorstep::ui {
namespace {

constexpr int kMinimapThickness = 76;
constexpr layout::Point kLegendPadding{10, 3};

} // namespace

CanvasArea::CanvasArea(GraphCanvas& canvas)
    : canvas_(&canvas),
      minimap_(new Minimap(canvas)),
      legend_(new QWidget),
      views_(new QBoxLayout(QBoxLayout::LeftToRight))
{
    legend_->setObjectName("legend");
    legend_->setFixedHeight(0);
    views_->addWidget(canvas_, 1);
    views_->addWidget(minimap_);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    // The background shows between them as lines.
    column->setSpacing(1);
    column->addLayout(views_, 1);
    column->addWidget(legend_);
    connect(canvas_, &GraphCanvas::sceneChanged, this, &CanvasArea::arrange);
    connect(canvas_, &GraphCanvas::decorationTouched, this, &CanvasArea::arrange, Qt::QueuedConnection);
    arrange();
}

void CanvasArea::setExtras(bool minimap, bool legend)
{
    showsMinimap_ = minimap;
    showsLegend_ = legend;
    arrange();
}

void CanvasArea::arrange()
{
    const layout::ScenePtr& scene = canvas_->scene();
    // Neither strip comes and goes with the camera, which would make the graph jump.
    minimap_->setVisible(showsMinimap_ && scene && !Camera::fitting(scene->bounds, size()).isReadable());
    legend_->setVisible(showsLegend_ && scene && !scene->graph.boxOfNode.empty());
    if (!scene) {
        return;
    }
    const bool isTall = scene->bounds.height() >= scene->bounds.width();
    views_->setDirection(isTall ? QBoxLayout::LeftToRight : QBoxLayout::TopToBottom);
    minimap_->setMinimumSize(isTall ? QSize(kMinimapThickness, 0) : QSize(0, kMinimapThickness));
    if (const OverlayPtr& overlay = canvas_->decoration().overlay) {
        const double lines = legendSize(*overlay, width() - 2 * kLegendPadding.x).height;
        legend_->setFixedHeight(static_cast<int>(lines + 2 * kLegendPadding.y));
    }
    update(legend_->geometry());
}

void CanvasArea::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    painter.fillRect(rect(), theme().border);
    if (!legend_->isVisible()) {
        return;
    }
    painter.fillRect(legend_->geometry(), theme().surface);
    if (const OverlayPtr& overlay = canvas_->decoration().overlay) {
        PainterSurface surface(painter, {0, -static_cast<double>(legend_->y())}, 1);
        paintLegend(surface, *overlay, theme(), kLegendPadding, width() - 2 * kLegendPadding.x);
    }
}

void CanvasArea::resizeEvent(QResizeEvent* /*event*/)
{
    arrange();
}

} // namespace tensorstep::ui
