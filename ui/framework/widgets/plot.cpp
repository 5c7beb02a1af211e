#include "ui/framework/widgets/plot.h"

#include "ui/framework/theme/theme.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/image_file.h"
#include "ui/framework/widgets/text.h"

#include <qcustomplot.h>

namespace tensorstep::ui {
namespace {

constexpr double kGrabDistance = 6;
constexpr int kMargin = 8;
constexpr int kStripHeight = 44;

/// Paints the boxes or the markers in one pass; a QCustomPlot item for each would be slow for thousands.
class Decoration : public QCPLayerable {
public:
    using Paint = void (*)(QPainter&, const QCustomPlot&, const PlotContent&);

    Decoration(QCustomPlot* chart, const QString& layer, const PlotContent& content, Paint paint)
        : QCPLayerable(chart, layer), content_(&content), paint_(paint)
    {}

protected:
    QRect clipRect() const override
    {
        QRect area = mParentPlot->axisRect()->rect();
        area.setTop(content_->strip.image.isNull() ? area.top() : 0);
        return area;
    }
    void applyDefaultAntialiasingHint(QCPPainter* painter) const override { painter->setAntialiasing(false); }
    void draw(QCPPainter* painter) override { paint_(*painter, *mParentPlot, *content_); }

private:
    const PlotContent* content_;
    Paint paint_;
};

QPointF pixelIn(const QCustomPlot& chart, QPointF point)
{
    return {chart.xAxis->coordToPixel(point.x()), chart.yAxis->coordToPixel(point.y())};
}

void paintBoxes(QPainter& painter, const QCustomPlot& chart, const PlotContent& content)
{
    for (const PlotBox& box : content.boxes) {
        QRectF pixels = QRectF(pixelIn(chart, box.area.topLeft()), pixelIn(chart, box.area.bottomRight())).normalized();
        pixels.setSize(pixels.size().expandedTo({1, 1}));
        painter.fillRect(pixels, box.fill);
        if (box.outline.isValid() && pixels.width() > 2) {
            painter.setPen(box.outline);
            painter.drawRect(pixels);
        }
    }
}

void paintStrip(QPainter& painter, const QCustomPlot& chart, const PlotContent& content)
{
    if (const PlotStrip& strip = content.strip; !strip.image.isNull()) {
        const double left = chart.xAxis->coordToPixel(strip.from);
        painter.setRenderHint(QPainter::SmoothPixmapTransform);
        painter.drawImage(QRectF(left, kMargin / 2.0, chart.xAxis->coordToPixel(strip.to) - left, kStripHeight),
                          strip.image);
    }
}

void paintMarkers(QPainter& painter, const QCustomPlot& chart, const PlotContent& content)
{
    const QRectF area = chart.axisRect()->rect();
    painter.setFont(chart.xAxis->tickLabelFont());
    for (const PlotMarker& marker : content.markers) {
        const QColor colour = marker.colour.isValid() ? marker.colour : theme().mutedText;
        const QPointF at = pixelIn(chart, {marker.position, marker.position});
        painter.setPen(QPen(colour, 1, marker.draggable ? Qt::SolidLine : Qt::DashLine));
        const double width = painter.fontMetrics().horizontalAdvance(marker.label);
        if (marker.orientation == Qt::Horizontal) {
            painter.drawLine(QPointF(area.left(), at.y()), QPointF(area.right(), at.y()));
            const bool roomAbove = at.y() - area.top() > painter.fontMetrics().height();
            painter.drawText(QPointF(area.left() + 4, at.y() + (roomAbove ? -4 : painter.fontMetrics().ascent() + 2)),
                             marker.label);
            continue;
        }
        painter.drawLine(QPointF(at.x(), content.strip.image.isNull() ? area.top() : 0),
                         QPointF(at.x(), area.bottom()));
        const bool roomAfter = at.x() + width + 5 < area.right();
        painter.drawText(QPointF(at.x() + (roomAfter ? 5 : -width - 5), area.top() + painter.fontMetrics().ascent()),
                         marker.label);
        if (marker.draggable) {
            painter.fillRect(QRectF(at.x() - 3, area.center().y() - 9, 7, 18), colour);
        }
    }
}

void styleAxis(QCPAxis& axis, const QString& label, const QFont& font)
{
    axis.setLabel(label);
    axis.setLabelFont(font);
    axis.setLabelPadding(2);
    axis.setTickLabelFont(font);
    axis.setLabelColor(theme().mutedText);
    axis.setTickLabelColor(theme().mutedText);
    axis.setBasePen(QPen(theme().border));
    axis.setTickPen(QPen(theme().border));
    axis.setSubTicks(false);
    axis.setNumberFormat("g");
    axis.grid()->setPen(QPen(mix(theme().surface, theme().border, 0.45)));
    axis.grid()->setZeroLinePen(QPen(theme().border));
}

void addSeries(QCustomPlot& chart, const PlotSeries& series, const QColor& colour, double base)
{
    const QVector<double> x(series.x.begin(), series.x.end());
    const QVector<double> y(series.y.begin(), series.y.end());
    QCPAbstractPlottable* added = nullptr;
    if (series.style == PlotSeries::Style::Bars) {
        auto* bars = new QCPBars(chart.xAxis, chart.yAxis);
        bars->setData(x, y, true);
        bars->setWidth(series.barWidth);
        bars->setBaseValue(base);
        bars->setBrush(colour);
        bars->setPen(QPen(colour, 0));
        bars->setAntialiased(false);
        added = bars;
    } else {
        QCPGraph* graph = chart.addGraph();
        graph->setData(x, y, true);
        graph->setPen(QPen(colour, x.size() > 500 ? 1 : 1.5));
        if (series.style == PlotSeries::Style::Steps) {
            graph->setLineStyle(QCPGraph::lsStepCenter);
        } else if (series.style == PlotSeries::Style::Points) {
            graph->setLineStyle(QCPGraph::lsNone);
            graph->setScatterStyle(QCPScatterStyle(QCPScatterStyle::ssDisc, 5));
        }
        added = graph;
    }
    added->setName(series.name);
    if (!series.name.isEmpty()) {
        added->addToLegend();
    }
}

void askAndSave(Plot& plot)
{
    const QString path = askSavePath(&plot, Plot::tr("Save Chart"), "chart.png", Plot::tr("PNG images (*.png)"));
    try {
        if (!path.isEmpty()) {
            savePng(plot.toImage(), path);
        }
    } catch (const std::exception& error) {
        QMessageBox box(QMessageBox::Warning, Plot::tr("Save Chart"), toMessage(error.what()), QMessageBox::Ok, &plot);
        box.setTextFormat(Qt::PlainText);
        box.exec();
    }
}

/// The span of the finite values that it is shown.
struct Extent {
    double low = std::numeric_limits<double>::infinity();
    double high = -std::numeric_limits<double>::infinity();

    void add(double value)
    {
        if (std::isfinite(value)) {
            low = std::min(low, value);
            high = std::max(high, value);
        }
    }

    QCPRange padded(double before, double after) const
    {
        if (low >= high) {
            const double centre = low > high ? 0 : low;
            const double half = std::max(std::abs(centre) * 0.1, 1.0);
            return {centre - half, centre + half};
        }
        return {low - (high - low) * before, high + (high - low) * after};
    }
};

} // namespace

Plot::Plot(QWidget* parent) : QWidget(parent)
{
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    setMinimumSize(80, 60);

    setContextMenuPolicy(Qt::ActionsContextMenu);
    copy_ = makeAction(this, {"copyPlot", tr("Copy as Image"), tr("Copy the chart as it is shown")},
                       [this] { QApplication::clipboard()->setImage(toImage()); });
    save_ = makeAction(this, {"savePlot", tr("Save as PNG…"), tr("Save the chart as it is shown")},
                       [this] { askAndSave(*this); });
    addActions({copy_, save_});
}

QCustomPlot& Plot::chart()
{
    if (chart_ == nullptr) {
        chart_ = new QCustomPlot(this);
        chart_->setAutoAddPlottableToLegend(false);
        chart_->setInteractions(QCP::iRangeDrag | QCP::iRangeZoom);
        chart_->axisRect()->setRangeDrag(Qt::Horizontal);
        chart_->axisRect()->setRangeZoom(Qt::Horizontal);
        chart_->installEventFilter(this);
        new Decoration(chart_, "main", content_, paintBoxes);
        new Decoration(chart_, "main", content_, paintStrip);
        new Decoration(chart_, "overlay", content_, paintMarkers);
        layout()->addWidget(chart_);
    }
    return *chart_;
}

void Plot::setContent(PlotContent content, bool keepZoom)
{
    content_ = std::move(content);
    rebuild();
    if (!keepZoom) {
        showEverything();
    }
}

void Plot::setMarkers(std::vector<PlotMarker> markers)
{
    content_.markers = std::move(markers);
    chart().replot(QCustomPlot::rpQueuedReplot);
}

void Plot::rebuild()
{
    QCustomPlot& plot = chart();
    QFont small = font();
    small.setPointSizeF(small.pointSizeF() * 0.9);
    plot.clearPlottables();
    plot.axisRect()->setMinimumMargins({kMargin, kMargin + (content_.strip.image.isNull() ? 0 : kStripHeight), 12, 4});
    const auto counting = QSharedPointer<QCPAxisTickerFixed>::create();
    counting->setScaleStrategy(QCPAxisTickerFixed::ssMultiples);
    plot.xAxis->setTicker(content_.countsX ? counting.staticCast<QCPAxisTicker>()
                                           : QSharedPointer<QCPAxisTicker>::create());
    plot.setBackground(theme().surface);
    styleAxis(*plot.xAxis, content_.xLabel, small);
    styleAxis(*plot.yAxis, content_.yLabel, small);
    const bool logarithmic = content_.logarithmicY;
    plot.yAxis->setScaleType(logarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    plot.yAxis->setTicker(QSharedPointer<QCPAxisTicker>(logarithmic ? new QCPAxisTickerLog : new QCPAxisTicker));
    plot.yAxis->ticker()->setTickCount(4);
    for (size_t i = 0; i < content_.series.size(); ++i) {
        const PlotSeries& series = content_.series[i];
        addSeries(plot, series, series.colour.isValid() ? series.colour : theme().series[i % theme().series.size()],
                  logarithmic ? 1e-12 : 0);
    }
    QColor behindLegend = theme().surface;
    behindLegend.setAlpha(210);
    plot.legend->setVisible(plot.legend->itemCount() > 0);
    plot.legend->setFont(small);
    plot.legend->setIconSize(14, 9);
    plot.legend->setTextColor(theme().text);
    plot.legend->setBrush(behindLegend);
    plot.legend->setBorderPen(QPen(theme().border));
    plot.replot(QCustomPlot::rpQueuedReplot);
}

void Plot::showEverything()
{
    Extent x;
    Extent y;
    for (const PlotSeries& series : content_.series) {
        const bool bars = series.style == PlotSeries::Style::Bars;
        for (size_t i = 0; i < std::min(series.x.size(), series.y.size()); ++i) {
            x.add(series.x[i] - (bars ? series.barWidth / 2 : 0));
            x.add(series.x[i] + (bars ? series.barWidth / 2 : 0));
            y.add(content_.logarithmicY ? std::log10(series.y[i]) : series.y[i]);
        }
        if (bars && !content_.logarithmicY) {
            y.add(0);
        }
    }
    for (const PlotBox& box : content_.boxes) {
        for (const QPointF corner : {box.area.topLeft(), box.area.bottomRight()}) {
            x.add(corner.x());
            y.add(corner.y());
        }
    }
    for (const PlotMarker& marker : content_.markers) {
        (marker.orientation == Qt::Vertical ? x : y).add(marker.position);
    }
    QCPRange vertical = y.padded(y.low == 0 ? 0 : 0.05, 0.08);
    if (content_.logarithmicY) {
        vertical = {std::pow(10, vertical.lower - 0.3), std::pow(10, vertical.upper)};
    }
    const auto chosen = [](const auto& given, QCPRange fitted) {
        return given ? QCPRange(given->first, given->second) : fitted;
    };
    chart().xAxis->setRange(chosen(content_.xRange, x.padded(0.02, 0.02)));
    chart().yAxis->setRange(chosen(content_.yRange, vertical));
    chart().replot(QCustomPlot::rpQueuedReplot);
}

QPoint Plot::pixelOf(double x, double y)
{
    chart().replot();
    return pixelIn(chart(), {x, y}).toPoint();
}

QWidget* Plot::surface()
{
    return &chart();
}

QImage Plot::toImage()
{
    return chart().toPixmap(0, 0, 2).toImage();
}

int Plot::draggableMarkerAt(QPointF pixel)
{
    for (int i = 0; i < std::ssize(content_.markers); ++i) {
        const PlotMarker& marker = content_.markers[i];
        if (marker.draggable && std::abs(chart().xAxis->coordToPixel(marker.position) - pixel.x()) <= kGrabDistance) {
            return i;
        }
    }
    return -1;
}

bool Plot::eventFilter(QObject* /*watched*/, QEvent* event)
{
    const auto* mouse = dynamic_cast<QMouseEvent*>(event);
    if (mouse == nullptr) {
        return false;
    }
    const QPointF pixel = mouse->position();
    const double x = chart_->xAxis->pixelToCoord(pixel.x());
    const double y = chart_->yAxis->pixelToCoord(pixel.y());
    if (event->type() == QEvent::MouseButtonPress && mouse->button() == Qt::LeftButton) {
        pressedAt_ = pixel;
        draggedMarker_ = draggableMarkerAt(pixel);
    } else if (event->type() == QEvent::MouseButtonDblClick) {
        showEverything();
    } else if (event->type() == QEvent::MouseButtonRelease && mouse->button() == Qt::LeftButton) {
        if (std::exchange(draggedMarker_, -1) < 0 && (pixel - pressedAt_).manhattanLength() < kGrabDistance) {
            emit clicked(x, y);
        }
    } else if (event->type() == QEvent::MouseMove && draggedMarker_ >= 0 &&
               draggedMarker_ < std::ssize(content_.markers)) {
        content_.markers[draggedMarker_].position = x;
        chart_->replot(QCustomPlot::rpQueuedReplot);
        emit markerMoved(draggedMarker_, x);
    } else if (event->type() == QEvent::MouseMove) {
        chart_->setCursor(draggableMarkerAt(pixel) >= 0 ? Qt::SizeHorCursor : Qt::ArrowCursor);
        emit hovered(x, y);
    }
    return draggedMarker_ >= 0;
}

void Plot::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange && chart_ != nullptr) {
        rebuild();
    }
    QWidget::changeEvent(event);
}

} // namespace tensorstep::ui
