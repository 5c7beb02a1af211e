#include "ui/panels/timeline/stream_strip.h"

#include "core/debug/value_summary.h"
#include "core/io/image_input.h"
#include "core/runtime/elements.h"
#include "ui/framework/tensor_display/colour_scale.h"
#include "ui/framework/tensor_display/input_preview.h"

#include <QPainter>

#include <cmath>

namespace tensorstep::ui {
namespace {

constexpr int kStripPixels = 4096;
constexpr int kWaveformHeight = 88;

QImage waveformOf(const Tensor& rows, QColor ink, const CancelFlag& cancel)
{
    const ValueSummary summary = summarize(rows, {});
    const ColourRange range{summary.min, summary.max > summary.min ? summary.max : summary.min + 1};
    const int64_t length = rows.shape()[0];
    const int64_t columns = rows.shape()[1];
    const auto width = static_cast<int>(std::min<int64_t>(length, kStripPixels));
    QImage image(width, kWaveformHeight, QImage::Format_ARGB32_Premultiplied);
    image.fill(Qt::transparent);
    QPainter painter(&image);
    std::vector<double> numbers;
    for (int x = 0; x < width; ++x) {
        cancel.throwIfRequested();
        // With the next sample, so that a slow signal is one line.
        const int64_t first = x * length / width;
        numbers.resize((std::min((x + 1) * length / width + 1, length) - first) * columns);
        readNumbers(rows, first * columns, numbers);
        std::erase_if(numbers, [](double number) { return !std::isfinite(number); });
        if (!numbers.empty()) {
            const auto [low, high] = std::ranges::minmax(numbers);
            const auto yOf = [&](double value) {
                return static_cast<int>((1 - range.shareOf(value)) * (kWaveformHeight - 2));
            };
            painter.fillRect(x, yOf(high), 1, yOf(low) - yOf(high) + 2, ink);
        }
    }
    return image;
}

QImage columnsOf(const Tensor& rows)
{
    const ValueSummary summary = summarize(rows, {});
    const ColourScale scale(ColourMap::Viridis,
                            {summary.min, summary.max > summary.min ? summary.max : summary.min + 1});
    const int64_t length = rows.shape()[0];
    const int64_t columns = rows.shape()[1];
    QImage image(static_cast<int>(std::min<int64_t>(length, kStripPixels)),
                 static_cast<int>(std::min<int64_t>(columns, kWaveformHeight)), QImage::Format_RGB32);
    for (int y = 0; y < image.height(); ++y) {
        for (int x = 0; x < image.width(); ++x) {
            const double value = numberAt(rows, x * length / image.width() * columns + y * columns / image.height());
            image.setPixel(x, image.height() - 1 - y,
                           std::isfinite(value) ? scale.colourOf(value) : ColourScale::kNonFinite);
        }
    }
    return image;
}

/// Empty unless the frames are pictures.
QImage picturesOf(const Model& model, TensorId id, const Stream& stream, const ImageOptions& options,
                  const CancelFlag& cancel)
{
    constexpr int64_t kMostPictures = 14;
    const auto count = static_cast<int>(std::min(stream.frameCount(), kMostPictures));
    // Wide cells keep a few pictures from being stretched.
    const int cell = kWaveformHeight * kMostPictures / count;
    QImage image(cell * count, kWaveformHeight, QImage::Format_ARGB32_Premultiplied);
    image.fill(Qt::transparent);
    QPainter painter(&image);
    for (int i = 0; i < count; ++i) {
        cancel.throwIfRequested();
        const QImage picture =
            inputImage(model, id, stream.frame((2 * i + 1) * stream.frameCount() / (2 * count)).value, options);
        if (picture.isNull()) {
            return {};
        }
        painter.drawImage(QRect(i * cell + (cell - kWaveformHeight) / 2 + 2, 0, kWaveformHeight - 4, kWaveformHeight),
                          picture);
    }
    return image;
}

} // namespace

PlotStrip streamStrip(const LoadedScenario& scenario, QColor ink, const CancelFlag& cancel)
{
    const std::vector<Invocation>& items = scenario.scenario().invocations;
    const auto item =
        std::ranges::find_if(items, [](const Invocation& each) { return each.has(InputSource::Kind::Stream); });
    if (item == items.end() || scenario.loadedItem(item - items.begin()).streams().empty()) {
        return {};
    }
    const auto& [position, stream] = *scenario.loadedItem(item - items.begin()).streams().begin();
    const TensorId id{item->subgraph, scenario.model()->subgraphs[item->subgraph].inputs[position]};
    const auto first = static_cast<double>(scenario.firstOf(item - items.begin()));
    const Tensor& rows = stream.rows();
    if (!rows || (stream.frameRows() == 1 && takesImages(scenario.model()->at(id), scenario.model()->at(id).shape))) {
        try {
            return {picturesOf(*scenario.model(), id, stream, item->inputs.at(id.tensor).image, cancel), first - 0.5,
                    first + static_cast<double>(stream.frameCount()) - 0.5};
        } catch (const Error&) {
            // The run says which file it is.
            return {};
        }
    }
    // An invocation stands under the middle of its frame.
    const auto hop = static_cast<double>(stream.hop());
    const double from = first - static_cast<double>(stream.frameRows()) / 2 / hop;
    return {rows.shape()[1] <= 2 ? waveformOf(rows, ink, cancel) : columnsOf(rows), from,
            from + static_cast<double>(rows.shape()[0]) / hop};
}

} // namespace tensorstep::ui
