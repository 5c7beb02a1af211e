#include "ui/inputs/input_preview.h"

#include "core/io/image_input.h"
#include "core/runtime/elements.h"
#include "core/runtime/real_values.h"
#include "ui/widgets/text.h"

#include <QObject>

#include <cmath>

namespace tensorstep::ui {
namespace {

constexpr int kBins = 64;

struct Range {
    double low = INFINITY;
    double high = -INFINITY;

    bool empty() const { return low > high; }
    QString text() const { return QString("%1 … %2").arg(low + 0.0, 0, 'g', 4).arg(high, 0, 'g', 4); }
    void include(double value)
    {
        low = std::min(low, value);
        high = std::max(high, value);
    }
};

void forEachFinite(const Tensor& tensor, const CancelFlag& cancel, const std::function<void(double)>& visit)
{
    std::vector<double> chunk;
    for (int64_t first = 0; first < tensor.count(); first += std::ssize(chunk)) {
        cancel.throwIfRequested();
        chunk.resize(std::min<int64_t>(tensor.count() - first, 1 << 16));
        readNumbers(tensor, first, chunk);
        for (const double value : chunk) {
            if (std::isfinite(value)) {
                visit(value);
            }
        }
    }
}

/// Empty for a type so wide that the values would be a speck beside its range.
Range representableRange(const Model& model, TensorId id, const Tensor& value)
{
    Range range;
    if (isInteger(value.type()) && bitsOf(value.type()) <= 16) {
        const RealMapping mapping(model, id, value.shape());
        range.include(mapping.toReal(static_cast<double>(rangeOf(value.type()).min), 0));
        range.include(mapping.toReal(static_cast<double>(rangeOf(value.type()).max), 0));
    }
    return std::isfinite(range.high - range.low) ? range : Range();
}

PlotContent histogramOf(const Tensor& real, Range shown, const Range& held, const HistogramColours& colours,
                        const CancelFlag& cancel)
{
    PlotContent content;
    if (!held.empty()) {
        shown.include(held.low);
        shown.include(held.high);
        content.markers = {{held.low, {}, colours.clipped}, {held.high, {}, colours.clipped}};
    }
    const double span = shown.high / kBins - shown.low / kBins;
    const double width = span > 0 ? span : 1.0 / kBins;
    std::array<double, kBins> counts{};
    forEachFinite(real, cancel, [&](double value) {
        ++counts[static_cast<size_t>(std::clamp(value / width - shown.low / width, 0.0, kBins - 1.0))];
    });
    for (const QColor& colour : {colours.inside, colours.clipped}) {
        content.series.push_back({.style = PlotSeries::Style::Bars, .colour = colour, .barWidth = width});
    }
    for (int bin = 0; bin < kBins; ++bin) {
        const double centre = shown.low + (bin + 0.5) * width;
        PlotSeries& series = content.series[!held.empty() && (centre < held.low || centre > held.high) ? 1 : 0];
        if (counts[bin] > 0) {
            series.x.push_back(centre);
            series.y.push_back(counts[bin]);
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

QImage inputImage(const Model& model, TensorId id, const Tensor& stored, const ImageOptions& options)
{
    if (!takesImages(model.at(id), stored.shape())) {
        return {};
    }
    try {
        const Picture picture =
            pictureOf(model, id, RealMapping(model, id, stored.shape()).dequantize(stored), options);
        const auto* pixels = reinterpret_cast<const uchar*>(picture.rgba.data());
        return QImage(pixels, picture.width, picture.height, QImage::Format_RGBA64)
            .convertToFormat(QImage::Format_RGB32);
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
    Range values;
    if (isNumeric(input.real.type())) {
        forEachFinite(input.real, cancel, [&](double value) { values.include(value); });
    }
    if (!values.empty()) {
        const Range held = representableRange(model, id, input.value);
        preview.histogram = histogramOf(input.real, values, held, colours, cancel);
        lines << QObject::tr("Real values %1").arg(values.text());
        if (!held.empty()) {
            lines << QObject::tr("Holds %1, %2% clipped").arg(held.text()).arg(input.clippedShare * 100, 0, 'g', 3);
        }
    }
    preview.summary = lines.join('\n');
    return preview;
}

} // namespace tensorstep::ui
