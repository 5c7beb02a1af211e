#include "ui/framework/tensor_display/tensor_picture.h"

#include "core/runtime/elements.h"

#include <QPainter>

#include <cmath>

namespace tensorstep::ui {
namespace {

constexpr int64_t kThumbnailSample = 1 << 16;
/// Below this many pixels for an element, uneven cells would show, so four samples are blended into each pixel.
constexpr double kCrispZoom = 6;
constexpr int64_t kMostBlendedPixels = 1 << 19;

/// Looks the colour up where a byte alone decides it.
class Colourer {
public:
    explicit Colourer(const TensorPicture& picture)
        : picture_(&picture), numbers_(&picture.numbers), colourStride_(picture.layout.colourStride())
    {
        const DataType type = numbers_->value().type();
        if ((type == DataType::Int8 || type == DataType::UInt8) && numbers_->mapping().isUniform() &&
            colourStride_ == 0) {
            bytes_ = numbers_->value().bytes();
            for (size_t byte = 0; byte < byByte_.size(); ++byte) {
                byByte_[byte] =
                    ofStored(type == DataType::Int8 ? static_cast<int8_t>(byte) : static_cast<int>(byte), 0);
            }
        }
    }

    QRgb operator()(int64_t element) const
    {
        const QRgb colour = onScale(element);
        return picture_->photograph && colour != ColourScale::kNonFinite ? picture_->photograph->colourAt(element)
                                                                         : colour;
    }

private:
    QRgb onScale(int64_t element) const
    {
        if (!bytes_.empty()) {
            return byByte_[bytes_[element]];
        }
        return colourStride_ == 0 ? ofStored(numberAt(numbers_->value(), element), element) : ofChannels(element);
    }

    QRgb ofStored(double stored, int64_t element) const
    {
        if (stored == picture_->clippedLow || stored == picture_->clippedHigh) {
            return picture_->scale.clippedColour();
        }
        const RealMapping& mapping = numbers_->mapping();
        const double real = mapping.isQuantized() ? mapping.toReal(stored, element) : stored;
        return std::isfinite(real) ? picture_->scale.colourOf(real) : ColourScale::kNonFinite;
    }

    QRgb ofChannels(int64_t element) const
    {
        QRgb colour = 0xff;
        for (int channel = 0; channel < 3; ++channel) {
            const double real = numbers_->at(element + channel * colourStride_);
            if (!std::isfinite(real)) {
                return ColourScale::kNonFinite;
            }
            colour = colour << 8 | picture_->scale.levelOf(real);
        }
        return colour;
    }

    const TensorPicture* picture_;
    const RealNumbers* numbers_;
    int64_t colourStride_;
    ByteSpan bytes_;
    std::array<QRgb, 256> byByte_{};
};

void fillLine(std::span<QRgb> line, ImageLayout::Hit down, std::span<const ImageLayout::Hit> across,
              const ImageLayout& layout, const Colourer& colourOf)
{
    ImageLayout::Hit previous;
    int64_t origin = -1;
    QRgb colour = 0;
    for (size_t x = 0; x < line.size(); ++x) {
        if (across[x].tile != previous.tile) {
            origin = across[x].tile < 0 ? -1 : layout.tileOrigin(down.tile, across[x].tile);
        }
        if (across[x] != previous) {
            colour = origin < 0 ? 0 : colourOf(origin + down.offset + across[x].offset);
        }
        previous = across[x];
        line[x] = colour;
    }
}

QImage sample(const TensorPicture& picture, const QRectF& area, QSize pixels)
{
    QImage image(pixels, QImage::Format_ARGB32_Premultiplied);
    image.fill(Qt::transparent);
    const Colourer colourOf(picture);
    std::vector<ImageLayout::Hit> across(image.width());
    for (int x = 0; x < image.width(); ++x) {
        across[x] = picture.layout.hitAcross(area.left() + (x + 0.5) * area.width() / image.width());
    }
    ImageLayout::Hit above;
    for (int y = 0; y < image.height(); ++y) {
        const ImageLayout::Hit down = picture.layout.hitDown(area.top() + (y + 0.5) * area.height() / image.height());
        if (down.tile >= 0 && down == above) {
            copyBytes(image.scanLine(y), image.constScanLine(y - 1), image.bytesPerLine());
        } else if (down.tile >= 0) {
            fillLine({reinterpret_cast<QRgb*>(image.scanLine(y)), across.size()}, down, across, picture.layout,
                     colourOf);
        }
        above = down;
    }
    return image;
}

/// A bar from zero for each element, or for each group of them.
QImage renderBars(const RealNumbers& numbers, const Statistics& statistics, QSize size)
{
    QImage image(size, QImage::Format_ARGB32_Premultiplied);
    image.fill(Qt::transparent);
    const ColourRange whole = ColourRange::whole(statistics);
    const ColourRange range{std::min(whole.low, 0.0), std::max(whole.high, 0.0)};
    const auto heightOf = [&](double value) { return (1 - range.shareOf(value)) * (size.height() - 1); };
    const int64_t count = numbers.value().count();
    const int64_t bars = std::min<int64_t>(count, size.width());
    const double width = size.width() / static_cast<double>(bars);
    QPainter painter(&image);
    for (int64_t bar = 0; bar < bars; ++bar) {
        const int64_t first = bar * count / bars;
        const int64_t end = std::min((bar + 1) * count / bars, first + kThumbnailSample / bars + 1);
        ColourRange reach{0, 0};
        bool finite = true;
        for (int64_t element = first; element < end; ++element) {
            const double real = numbers.at(element);
            finite = finite && std::isfinite(real);
            reach = {std::min(reach.low, real), std::max(reach.high, real)};
        }
        reach = finite ? reach : range;
        const QRectF box(static_cast<double>(bar) * width, heightOf(reach.high), width > 4 ? width - 1 : width,
                         heightOf(reach.low) - heightOf(reach.high) + 1);
        painter.fillRect(box, QColor(finite ? 0xff4f8be0 : ColourScale::kNonFinite));
    }
    return image;
}

} // namespace

QImage TensorPicture::render(const QRectF& area, QSize pixels) const
{
    const bool affordable = int64_t{pixels.width()} * pixels.height() <= kMostBlendedPixels;
    const double zoom = pixels.height() / area.height();
    // Blending costs four times the reads, which a tensor far larger than the picture cannot spare.
    const bool blend = affordable && zoom < kCrispZoom && zoom > 0.2 && zoom != std::round(zoom);
    return blend ? sample(*this, area, pixels * 2).scaled(pixels, Qt::IgnoreAspectRatio, Qt::SmoothTransformation)
                 : sample(*this, area, pixels);
}

ColourRange usualRange(const Statistics& statistics, ImageMode mode, TensorRole role)
{
    const bool isPhotograph = mode == ImageMode::Rgb && role != TensorRole::Constant;
    return isPhotograph ? ColourRange::whole(statistics) : ColourRange::usual(statistics);
}

ColourMap usualColourMap(const Shape& shape, TensorRole role, const ColourRange& range)
{
    if (role == TensorRole::Input && shape.rank() == 4 && shape.back() == 1) {
        return ColourMap::Grey;
    }
    return range.low == -range.high ? ColourMap::Diverging : ColourMap::Viridis;
}

QImage renderThumbnail(const Tensor& value, const RealMapping& mapping, QSize size, TensorRole role)
{
    if (!value || !isNumeric(value.type()) || value.count() == 0 || size.isEmpty()) {
        return {};
    }
    const RealNumbers numbers(value, mapping);
    const Statistics statistics = computeStatistics(numbers, CancelFlag::never(), kThumbnailSample);
    const Arrangement arrangement = usualArrangement(value.shape(), role);
    if (arrangement.mode == ImageMode::Line) {
        return renderBars(numbers, statistics, size);
    }
    const ColourRange range = usualRange(statistics, arrangement.mode, role);
    const TensorPicture picture{numbers, ImageLayout(value.shape(), arrangement, size),
                                ColourScale(usualColourMap(value.shape(), role, range), range)};
    const QSizeF whole = picture.layout.size();
    return picture.render({{}, whole}, whole.scaled(size, Qt::KeepAspectRatio).toSize().expandedTo({1, 1}));
}

} // namespace tensorstep::ui
