#pragma once

#include <QColor>
#include <QImage>
#include <QRectF>
#include <QWidget>

#include <optional>
#include <vector>

class QCustomPlot;

namespace tensorstep::ui {

struct PlotSeries {
    enum class Style : uint8_t { Line, Steps, Bars, Points };

    Style style = Style::Line;
    /// Named series appear in a legend.
    QString name;
    /// Ascending, and already binned to a few thousand points.
    std::vector<double> x;
    std::vector<double> y;
    /// By default the theme's next.
    QColor colour;
    double barWidth = 0.8;
};

/// A line across the plot.
struct PlotMarker {
    double position = 0;
    QString label;
    QColor colour;
    /// Vertical markers only.
    bool draggable = false;
    Qt::Orientation orientation = Qt::Vertical;
};

struct PlotBox {
    QRectF area;
    QColor fill;
    QColor outline;
};

/// A picture above the plot that spans part of its x axis.
struct PlotStrip {
    QImage image;
    double from = 0;
    double to = 1;
};

struct PlotContent {
    QString xLabel;
    QString yLabel;
    bool logarithmicY = false;
    std::vector<PlotSeries> series;
    std::vector<PlotMarker> markers;
    std::vector<PlotBox> boxes;
    PlotStrip strip;
    /// Ticks along x fall on whole numbers.
    bool countsX = false;
    /// By default, whatever shows everything.
    std::optional<std::pair<double, double>> xRange;
    std::optional<std::pair<double, double>> yRange;
};

/// A themed chart. The only user of QCustomPlot, whose header is slow to compile.
/// The wheel zooms along x, dragging pans, and a double click shows everything again.
class Plot : public QWidget {
    Q_OBJECT

public:
    explicit Plot(QWidget* parent = nullptr);

    void setContent(PlotContent content, bool keepZoom = false);
    /// Cheaper than `setContent`, and keeps the zoom.
    void setMarkers(std::vector<PlotMarker> markers);
    const PlotContent& content() const { return content_; }

    /// Where a point of the data is, in `surface()`.
    QPoint pixelOf(double x, double y);
    /// The child that receives the mouse.
    QWidget* surface();
    QImage toImage();
    QAction* copyAction() const { return copy_; }
    QAction* saveAction() const { return save_; }

signals:
    void clicked(double x, double y);
    void hovered(double x, double y);
    void markerMoved(int index, double position);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    /// Made on first use, which keeps hidden panels from slowing the start.
    QCustomPlot& chart();
    void rebuild();
    void showEverything();
    int draggableMarkerAt(QPointF pixel);

    QCustomPlot* chart_ = nullptr;
    QAction* copy_ = nullptr;
    QAction* save_ = nullptr;
    PlotContent content_;
    int draggedMarker_ = -1;
    QPointF pressedAt_;
};

} // namespace tensorstep::ui
