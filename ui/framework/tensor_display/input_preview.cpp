#include "ui/framework/tensor_display/input_preview.h"

#include "core/analysis/statistics/statistics.h"
#include "core/io/image_input.h"
#include "core/runtime/elements.h"
#include "core/runtime/real_values.h"
#include "ui/framework/widgets/text.h"

#include <QObject>

#include <cmath>
#include <numeric>

namespace tensorstep::ui {
namespace {

struct Range {
    double low = 0;
    double high = 0;

    QString text() const { return QString("%1 … %2").arg(low + 0.0, 0, 'g', 4).arg(high, 0, 'g', 4); }
};

/// Nothing for a type so wide that the values would be a speck beside its range.
std::optional<Range> representableRange(const Model& model, TensorId id, const Tensor& value)
{
    if (!isInteger(value.type()) || bitsOf(value.type()) > 16) {
        return std::nullopt;
    }
    const RealMapping mapping = RealMapping::ofValue(model, id, value);
    const Range range{mapping.toReal(static_cast<double>(rangeOf(value.type()).min), 0),
                      mapping.toReal(static_cast<double>(rangeOf(value.type()).max), 0)};
    return std::isfinite(range.high - range.low) ? std::optional(range) : std::nullopt;
}

/// In percent, whose short labels leave a narrow dock room for the bars.
PlotContent histogramOf(const Statistics& statistics, const std::optional<Range>& held, const HistogramColours& colours)
{
    constexpr int64_t kMostBars = 48;
    const std::vector<int64_t>& counts = statistics.histogram.counts;
    const int64_t merged = (std::ssize(counts) + kMostBars - 1) / kMostBars;
    const double width = statistics.histogram.binWidth * static_cast<double>(merged);
    PlotContent content;
    if (held) {
        content.markers = {{held->low, {}, colours.clipped}, {held->high, {}, colours.clipped}};
    }
    for (const QColor& colour : {colours.inside, colours.clipped}) {
        content.series.push_back({.style = PlotSeries::Style::Bars, .colour = colour, .barWidth = width});
    }
    for (int64_t first = 0; first < std::ssize(counts); first += merged) {
        const int64_t end = std::min<int64_t>(first + merged, std::ssize(counts));
        const int64_t count = std::accumulate(counts.begin() + first, counts.begin() + end, int64_t{0});
        const double left = statistics.histogram.edge(first);
        PlotSeries& series = content.series[held && (left + width < held->low || left > held->high) ? 1 : 0];
        if (count > 0) {
            series.x.push_back(left + width / 2);
            series.y.push_back(100 * static_cast<double>(count) / static_cast<double>(statistics.count));
        }
    }
    return content;
}

QString firstElements(const Tensor& value)
{
    constexpr int64_t kShown = 6;
    constexpr int kLongest = 60;
    QStringList elements;
    for (int64_t i = 0; i < std::min(value.count(), kShown); ++i) {
        elements << QString::fromStdString(elementText(value, i)).left(kLongest);
    }
    return elements.join(", ") + (value.count() > kShown ? ", …" : "");
}

} // namespace

QImage toImage(const Picture& picture)
{
    const auto* pixels = reinterpret_cast<const uchar*>(picture.rgba.data());
    return QImage(pixels, picture.width, picture.height, QImage::Format_RGBA64).convertToFormat(QImage::Format_RGB32);
}

QImage inputImage(const Model& model, TensorId id, const Tensor& stored, const ImageOptions& options)
{
    if (!takesImages(model.at(id), stored.shape())) {
        return {};
    }
    try {
        return toImage(pictureOf(model, id, RealMapping(model, id, stored.shape()).dequantize(stored), options));
    } catch (const Error&) {
        // Options left from an earlier image need not suit an array; the numbers are still worth showing.
        return {};
    }
}

InputPreview previewOf(const Model& model, TensorId id, const PreparedInput& input, const ImageOptions& options,
                       const HistogramColours& colours, const CancelFlag& cancel)
{
    InputPreview preview{inputImage(model, id, input.value, options), {}, {}};
    QStringList lines{typeAndShape(input.value.type(), input.value.shape())};
    if (preview.image.isNull() && input.value.count() > 0) {
        lines << firstElements(input.value);
    }
    const Statistics statistics = computeStatistics(RealNumbers(input.real, {}), cancel);
    if (statistics.minAt >= 0) {
        const std::optional<Range> held = representableRange(model, id, input.value);
        preview.histogram = histogramOf(statistics, held, colours);
        lines << QObject::tr("Real values %1").arg(Range{statistics.min, statistics.max}.text());
        if (held) {
            lines << QObject::tr("Holds %1, %2% clipped").arg(held->text()).arg(input.clippedShare * 100, 0, 'g', 3);
        }
    }
    if (statistics.nans + statistics.infinities > 0) {
        lines << QObject::tr("%1 NaN, %2 infinite").arg(statistics.nans).arg(statistics.infinities);
    }
    preview.summary = lines.join('\n');
    return preview;
}

} // namespace tensorstep::ui
