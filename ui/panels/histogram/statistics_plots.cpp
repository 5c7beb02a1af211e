#include "ui/panels/histogram/statistics_plots.h"

#include "core/base/text.h"
#include "ui/framework/tensor_display/image_layout.h"
#include "ui/framework/theme/theme.h"
#include "ui/framework/widgets/text.h"

#include <cmath>

namespace tensorstep::ui {
namespace {

/// The middle of the channels that an entry covers.
double centreOf(const ChannelRanges& ranges, size_t entry)
{
    return (static_cast<double>(entry) + 0.5) * static_cast<double>(ranges.channelsPerEntry) - 0.5;
}

QString channelLabel(int axis)
{
    return QObject::tr("channel (axis %1)").arg(axis);
}

QString countAndShare(int64_t count, int64_t total)
{
    const double percent = 100 * static_cast<double>(count) / static_cast<double>(total);
    return toText(formatCount(count)) + (count > 0 ? QString(" (%1%)").arg(percent, 0, 'g', 3) : QString());
}

QString levelRows(const ShownTensor& tensor, const Statistics& statistics)
{
    QString rows;
    if (!tensor.mapping.isQuantized()) {
        return rows;
    }
    if (const int64_t clipped = tensor.clippedCount(statistics); clipped > 0) {
        rows += html::row(QObject::tr("Clipped"),
                          html::coloured(countAndShare(clipped, statistics.count), theme().warning));
    }
    if (statistics.levelsUsed > 0) {
        rows += html::row(QObject::tr("Levels"),
                          QObject::tr("%1 of %2").arg(statistics.levelsUsed).arg(1 << bitsOf(tensor.value.type())));
    }
    return rows;
}

} // namespace

PlotContent plotHistogram(const Statistics& statistics, bool logarithmic)
{
    const Histogram& histogram = statistics.histogram;
    PlotSeries bars{.style = PlotSeries::Style::Bars, .barWidth = histogram.binWidth};
    for (int64_t bin = 0; bin < std::ssize(histogram.counts); ++bin) {
        if (histogram.counts[bin] > 0) {
            bars.x.push_back(histogram.edge(bin) + histogram.binWidth / 2);
            bars.y.push_back(static_cast<double>(histogram.counts[bin]));
        }
    }
    return {.logarithmicY = logarithmic, .series = {bars}};
}

PlotContent plotChannelRanges(const ChannelRanges& ranges, int axis)
{
    PlotContent content{.xLabel = channelLabel(axis), .countsX = true};
    const double width = static_cast<double>(ranges.channelsPerEntry) * (ranges.entries.size() > 128 ? 1 : 0.8);
    for (size_t entry = 0; entry < ranges.entries.size(); ++entry) {
        if (const ChannelRange& range = ranges.entries[entry]; range.min <= range.max) {
            content.boxes.push_back(
                {QRectF(centreOf(ranges, entry) - width / 2, range.min, width, range.max - range.min),
                 theme().series[0]});
        }
    }
    return content;
}

PlotContent plotChannelScales(const ChannelRanges& ranges, int axis, bool logarithmic)
{
    PlotSeries bars{.style = PlotSeries::Style::Bars, .barWidth = 0.8 * static_cast<double>(ranges.channelsPerEntry)};
    for (size_t entry = 0; entry < ranges.entries.size(); ++entry) {
        if (const double scale = ranges.entries[entry].largestScale; scale > 0 && std::isfinite(scale)) {
            bars.x.push_back(centreOf(ranges, entry));
            bars.y.push_back(scale);
        }
    }
    return {.xLabel = channelLabel(axis), .logarithmicY = logarithmic, .series = {bars}, .countsX = true};
}

int channelAxisOf(const ShownTensor& tensor)
{
    const Shape& shape = tensor.value.shape();
    const std::vector<int> axes = longAxes(shape);
    if (axes.size() <= 1) {
        return axes.empty() ? shape.rank() - 1 : axes[0];
    }
    if (!tensor.mapping.isUniform() && !tensor.info().quantization.blocks) {
        return tensor.info().quantization.axis;
    }
    if (tensor.role == TensorRole::Constant) {
        // A depthwise filter starts with a 1, and keeps its channels last.
        return shape[0] > 1 ? 0 : axes.back();
    }
    const Slice planes = usualArrangement(shape, tensor.role).slice;
    return shape.rank() > 3 && axes.size() > 2 && planes.spans(axes.back()) ? axes[axes.size() - 3] : axes.back();
}

QString statisticsHtml(const ShownTensor& tensor, const Statistics& statistics)
{
    QString rows;
    const auto addCount = [&](const QString& name, int64_t count) {
        if (count > 0) {
            rows += html::row(
                name, html::link(tensor.id, countAndShare(count, statistics.count), statistics.nonFiniteAt.front()));
        }
    };
    addCount(QObject::tr("NaN"), statistics.nans);
    addCount(QObject::tr("Infinite"), statistics.infinities);
    if (statistics.minAt >= 0) {
        rows += html::row(QObject::tr("Min"), html::link(tensor.id, toText(statistics.min), statistics.minAt)) +
                html::row(QObject::tr("Max"), html::link(tensor.id, toText(statistics.max), statistics.maxAt)) +
                html::row(QObject::tr("Mean"), toText(statistics.mean)) +
                html::row(QObject::tr("Std. dev."), toText(statistics.deviation));
    }
    rows += html::row(QObject::tr("Zeros"), countAndShare(statistics.zeros, statistics.count)) +
            levelRows(tensor, statistics) + html::row(QObject::tr("Count"), toText(formatCount(statistics.count)));
    return (statistics.sampled ? html::muted(QObject::tr("From a sample")) : QString()) + html::table(rows);
}

} // namespace tensorstep::ui
