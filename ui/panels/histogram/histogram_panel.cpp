#include "ui/panels/histogram/histogram_panel.h"

#include "core/base/text.h"
#include "ui/framework/panel/details_view.h"
#include "ui/framework/tensor_display/tensor_picture.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/image_file.h"
#include "ui/framework/widgets/text.h"
#include "ui/panels/histogram/statistics_plots.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QEvent>
#include <QMenu>
#include <QToolBar>

#include <cmath>

namespace tensorstep::ui {
namespace {

/// Whether one bar, such as a ReLU's zeros, would flatten the others on a linear scale.
bool hasTower(const Histogram& histogram, int64_t count)
{
    return histogram.counts.size() > 16 && count > 200 && std::ranges::max(histogram.counts) > count / 8;
}

} // namespace

HistogramPanel::HistogramPanel(Session& session, std::shared_ptr<ChosenRanges> ranges)
    : TensorPanel(session, "histogram", tr("Histogram")),
      ranges_(std::move(ranges)),
      plot_(new Plot),
      details_(new DetailsView(session.selection()))
{
    offerChart(plot_);
    nameControl(plot_, "histogramPlot", tr("Histogram"));
    nameControl(details_, "statistics", tr("Statistics"));
    details_->setFixedWidth(fontMetrics().horizontalAdvance("Std. dev. 000,000,000 (00.0%)") + 12);
    auto* content = new QWidget;
    auto* layout = new QHBoxLayout(content);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(plot_, 1);
    layout->addWidget(details_);
    setContent(content);
    makeControls();

    connect(plot_, &Plot::markerMoved, this, &HistogramPanel::moveHandle);
    connect(plot_, &Plot::hovered, this, &HistogramPanel::describePosition);
    for (Job* job : {&reading_, &readingChannels_}) {
        connect(job, &Job::failed, &session, &Session::reportError);
    }
    ranges_->onChange([this] { drawMarkers(); });
}

void HistogramPanel::makeControls()
{
    chart_ = addChoice("histogramChart", tr("Chart"), tr("What to plot"),
                       {tr("Histogram"), tr("Range by channel"), tr("Scale by channel")});
    scale_ = addChoice("histogramScale", tr("Vertical scale"), tr("The vertical scale"),
                       {tr("Auto scale"), tr("Linear"), tr("Logarithmic")});
    for (QComboBox* choice : {chart_, scale_}) {
        connect(choice, &QComboBox::currentIndexChanged, this, &HistogramPanel::draw);
    }
    stop_ = makeAction(
        this,
        {"stopStatistics", tr("Stop Reading All Values"), tr("Keep the statistics of the sample, and read no further")},
        [this] {
            reading_.cancel();
            stop_->setVisible(false);
        });
    stop_->setIconText(tr("Reading all values… Stop"));
    stop_->setVisible(false);
    resetRange_ = makeAction(this,
                             {"resetColourRange", tr("Automatic Colour &Range"),
                              tr("Let the image choose its colour range again"), icon("restart")},
                             [this] { whenShown([this] { ranges_->choose(shown()->id, {}); }); });
    export_ = makeAction(
        this, {"exportHistogram", tr("&Histogram…"), tr("Export the selected tensor's chart as PNG"), icon("save")},
        [this] { whenShown([this] { exportPng(); }); });
    addStretch();
    controls().addActions({stop_, resetRange_, export_});
}

void HistogramPanel::addActions(const Menus& menus)
{
    menus.exports->addAction(export_);
    menus.view->addActions({resetRange_, stop_});
}

HistogramPanel::Chart HistogramPanel::chart() const
{
    const auto wanted = static_cast<Chart>(chart_->currentIndex());
    return shown()->value.rank() == 0 ? Chart::Histogram : wanted;
}

void HistogramPanel::showValue()
{
    clearValue();
    statistics_ = shown()->estimate;
    if (statistics_.sampled) {
        readEverything();
    }
    draw();
}

void HistogramPanel::readEverything()
{
    stop_->setVisible(true);
    reading_.start([tensor = shown()](const CancelFlag& cancel) { return computeStatistics(tensor->numbers, cancel); },
                   [this](Statistics statistics) {
                       statistics_ = std::move(statistics);
                       stop_->setVisible(false);
                       draw();
                   });
}

void HistogramPanel::clearValue()
{
    reading_.cancel();
    readingChannels_.cancel();
    channels_.reset();
    stop_->setVisible(false);
}

void HistogramPanel::draw()
{
    if (!shown()) {
        return;
    }
    details_->showHtml(statisticsHtml(*shown(), statistics_));
    scale_->setEnabled(chart() != Chart::Ranges);
    if (chart() != Chart::Histogram) {
        drawChannels();
        return;
    }
    const bool logarithmic =
        scale_->currentIndex() == 0 ? hasTower(statistics_.histogram, statistics_.count) : scale_->currentIndex() == 2;
    PlotContent content = plotHistogram(statistics_, logarithmic);
    content.yLabel = logarithmic ? tr("count (log)") : tr("count");
    // The handles count when the axis is fitted.
    content.markers = {{colourRange().low}, {colourRange().high}};
    plot_->setContent(std::move(content));
    drawMarkers();
}

void HistogramPanel::drawChannels()
{
    const int axis = channelAxisOf(*shown());
    if (chart() == Chart::Scales && !shown()->mapping.isQuantized()) {
        plot_->setContent({.xLabel = tr("This tensor is not quantized, so it has no scales.")});
    } else if (channels_) {
        plot_->setContent(chart() == Chart::Ranges ? plotChannelRanges(*channels_, axis)
                                                   : plotChannelScales(*channels_, axis, scale_->currentIndex() == 2));
    } else if (!readingChannels_.isRunning()) {
        plot_->setContent({.xLabel = tr("Reading the values…")});
        readingChannels_.start(
            [tensor = shown(), axis](const CancelFlag& cancel) {
                return computeChannelRanges(tensor->numbers, axis, cancel);
            },
            [this](ChannelRanges ranges) {
                channels_ = std::move(ranges);
                draw();
            });
    }
    drawMarkers();
}

ColourRange HistogramPanel::colourRange() const
{
    const ShownTensor& tensor = *shown();
    const ImageMode mode = usualArrangement(tensor).mode;
    return ranges_->of(tensor.id).value_or(usualRange(tensor.estimate, mode, tensor.role));
}

void HistogramPanel::drawMarkers()
{
    if (!shown()) {
        return;
    }
    const ShownTensor& tensor = *shown();
    const std::optional<int64_t> element = selectedElement();
    std::vector<PlotMarker> markers;
    if (chart() == Chart::Histogram) {
        markers = {{colourRange().low, {}, theme().next, true}, {colourRange().high, {}, theme().next, true}};
        if (element && std::isfinite(tensor.numbers.at(*element))) {
            markers.push_back({tensor.numbers.at(*element), tr("selected"), theme().text});
        }
    } else if (element) {
        const int64_t channel = tensor.value.shape().coordinatesOf(*element)[channelAxisOf(tensor)];
        markers.push_back({static_cast<double>(channel), tr("selected"), theme().text});
    }
    plot_->setMarkers(std::move(markers));
}

void HistogramPanel::showElement(std::optional<int64_t> /*element*/)
{
    drawMarkers();
}

void HistogramPanel::moveHandle(int index, double position)
{
    if (!shown()) {
        return;
    }
    ColourRange range = colourRange();
    (index == 0 ? range.low : range.high) = position;
    range = range.low < range.high ? range : colourRange();
    ranges_->choose(shown()->id, range);
    setReadout(tr("The image's colours span %1 to %2").arg(toText(range.low), toText(range.high)));
}

void HistogramPanel::describePosition(double x)
{
    if (!shown()) {
        return;
    }
    const Histogram& histogram = statistics_.histogram;
    if (chart() == Chart::Histogram && !histogram.counts.empty()) {
        const int64_t bin = histogram.binOf(x);
        setReadout(tr("%1 to %2: %3")
                       .arg(toText(histogram.edge(bin)), toText(histogram.edge(bin + 1)),
                            toText(countOf(histogram.counts[bin], "element"))));
    } else if (chart() != Chart::Histogram && channels_) {
        const auto last = static_cast<double>(channels_->entries.size() - 1);
        const auto entry =
            static_cast<int64_t>(std::clamp((x + 0.5) / static_cast<double>(channels_->channelsPerEntry), 0.0, last));
        const ChannelRange& range = channels_->entries[entry];
        setReadout(tr("Channel %1: %2 to %3")
                       .arg(entry * channels_->channelsPerEntry)
                       .arg(toText(range.min), toText(range.max)) +
                   (shown()->mapping.isQuantized() ? tr(", scale %1").arg(toText(range.largestScale)) : QString()));
    }
}

void HistogramPanel::exportPng()
{
    if (const QString path = askPngPath("_histogram"); !path.isEmpty()) {
        require(!reading_.isRunning() && !readingChannels_.isRunning(),
                "The chart is not complete yet. Export it when all values have been read.");
        savePng(plot_->toImage(), path);
    }
}

void HistogramPanel::changeEvent(QEvent* event)
{
    TensorPanel::changeEvent(event);
    if (event->type() == QEvent::PaletteChange) {
        draw();
    }
}

QJsonObject HistogramPanel::saveState() const
{
    return {{"chart", chart_->currentIndex()}, {"scale", scale_->currentIndex()}};
}

void HistogramPanel::restoreState(const QJsonObject& state)
{
    restoreChoice(*chart_, state["chart"]);
    restoreChoice(*scale_, state["scale"]);
}

} // namespace tensorstep::ui
