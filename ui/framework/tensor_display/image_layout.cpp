#include "ui/framework/tensor_display/image_layout.h"

#include <cmath>

#include <QStringList>

namespace tensorstep::ui {
namespace {

/// A matrix with a longer side than this is stretched to fill the room.
constexpr int64_t kLongestSquareMatrix = 32;

bool couldBeColours(int64_t extent)
{
    return extent == 3 || extent == 4;
}

Arrangement arrangementOfPlanes(const Shape& shape, TensorRole role)
{
    const int last = shape.rank() - 1;
    const int64_t before = shape[last - 2];
    const int64_t after = shape[last];
    // TFLite keeps channels last. Converted models and attention scores betray themselves by a square at the end.
    const bool endsSquare = shape[last - 1] == after && before != after;
    const bool fewPlanesFirst = before <= 4 && after > 4 && shape[last - 1] > 4 && role != TensorRole::Constant;
    const bool channelsFirst = endsSquare || fewPlanesFirst;
    const Slice slice = channelsFirst ? Slice{last - 1, last} : Slice{last - 2, last - 1};
    const int64_t channels = channelsFirst ? before : after;
    const bool isPicture = role == TensorRole::Constant ? channels == 3 && shape[0] > 1 && !channelsFirst
                                                        : couldBeColours(channels) && shape[slice.rows] >= 16 &&
                                                              (channels == 3 || role == TensorRole::Input);
    return {isPicture ? ImageMode::Rgb : ImageMode::Tiles, slice};
}

} // namespace

Arrangement usualArrangement(const Shape& shape, TensorRole role)
{
    const std::vector<int> axes = longAxes(shape);
    if (axes.size() <= 1) {
        return {ImageMode::Line, {Slice::kNone, axes.empty() ? shape.rank() - 1 : axes[0]}};
    }
    const int last = shape.rank() - 1;
    if (axes.size() > 2 && shape[last - 1] > 1 && shape[last - 2] > 1 && shape[last] > 1) {
        const bool isBatchOfMatrices = shape.rank() == 3 && !couldBeColours(shape[last]);
        if (!isBatchOfMatrices) {
            return arrangementOfPlanes(shape, role);
        }
    }
    return {ImageMode::Tiles, {axes[axes.size() - 2], axes.back()}};
}

Arrangement usualArrangement(const ShownTensor& tensor)
{
    const Shape& shape = tensor.value.shape();
    if (!tensor.photograph || longAxes(shape).size() < 2) {
        return usualArrangement(shape, tensor.role);
    }
    const ImageAxes& axes = tensor.photograph->axes;
    const bool hasColours = axes.channel >= 0 && shape[axes.channel] > 1;
    return {hasColours ? ImageMode::Rgb : ImageMode::Tiles, {axes.height, axes.width}};
}

int colourAxisOf(const Shape& shape, const Slice& slice)
{
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
        if (!slice.spans(axis) && couldBeColours(shape[axis])) {
            return axis;
        }
    }
    return Slice::kNone;
}

double ImageLayout::Direction::start(int64_t tile, int64_t cell) const
{
    return static_cast<double>(tile) * pitch() + static_cast<double>(cell) * cellSize;
}

ImageLayout::Hit ImageLayout::Direction::hit(double position) const
{
    if (!(position >= 0 && position < length())) {
        return {};
    }
    const auto tile = static_cast<int64_t>(position / pitch());
    const auto cell = static_cast<int64_t>((position - start(tile, 0)) / cellSize);
    return tile < tiles && cell >= 0 && cell < cells ? Hit{tile, cell * stride} : Hit{};
}

ImageLayout::ImageLayout(const Shape& shape, const Arrangement& arrangement, QSizeF room)
    : shape_(shape),
      slice_(arrangement.slice),
      colourAxis_(arrangement.mode == ImageMode::Rgb ? colourAxisOf(shape, slice_) : Slice::kNone),
      across_{extentOf(shape, slice_.columns), strideOf(shape, slice_.columns)},
      down_{extentOf(shape, slice_.rows), strideOf(shape, slice_.rows)}
{
    room = room.expandedTo({1, 1});
    if (arrangement.mode == ImageMode::Slice) {
        origin_ = slice_.origin(shape);
    } else {
        for (const int axis : longAxes(shape)) {
            if (!slice_.spans(axis) && axis != colourAxis_) {
                tileAxes_.push_back(axis);
                tileCount_ *= shape[axis];
            }
        }
    }
    // Only with an axis after the columns, the channels, are the rows and columns a picture's.
    const bool isMatrix = slice_.columns == shape.rank() - 1 && longAxes(shape).size() <= 2;
    const bool isSquare = across_.cells == down_.cells;
    if (tileCount_ > 1) {
        placeTiles(room);
    } else if (isMatrix && !isSquare && std::max(across_.cells, down_.cells) > kLongestSquareMatrix) {
        across_.cellSize = room.width() / room.height() * down_.length() / across_.length();
    }
}

void ImageLayout::placeTiles(QSizeF room)
{
    const auto side = static_cast<double>(std::min(across_.cells, down_.cells));
    across_.gap = down_.gap = std::max(side * 0.04, std::min(side * 0.15, 0.6));
    // Whole groups of the innermost axis in each row, so that the kernels of one filter stay together.
    const int64_t group = tileAxes_.size() > 1 ? shape_[tileAxes_.back()] : 1;
    const auto idealRows = static_cast<int64_t>(
        std::sqrt(static_cast<double>(tileCount_) * across_.pitch() / down_.pitch() * room.height() / room.width()));
    double bestZoom = 0;
    Direction across = across_;
    Direction down = down_;
    for (int64_t rows = std::max<int64_t>(idealRows - 2, 1); rows <= idealRows + 3; ++rows) {
        across.tiles = ((tileCount_ + rows - 1) / rows + group - 1) / group * group;
        down.tiles = (tileCount_ + across.tiles - 1) / across.tiles;
        const double zoom = std::min(room.width() / across.length(), room.height() / down.length());
        if (zoom > bestZoom) {
            bestZoom = zoom;
            across_.tiles = across.tiles;
            down_.tiles = down.tiles;
        }
    }
}

int64_t ImageLayout::tileOrigin(int64_t tileRow, int64_t tileColumn) const
{
    int64_t tile = tileRow * across_.tiles + tileColumn;
    if (tile >= tileCount_) {
        return -1;
    }
    int64_t element = origin_;
    for (auto axis = tileAxes_.rbegin(); axis != tileAxes_.rend(); ++axis) {
        element += tile % shape_[*axis] * strideOf(shape_, *axis);
        tile /= shape_[*axis];
    }
    return element;
}

std::vector<ImageLayout::Tile> ImageLayout::tilesIn(const QRectF& area) const
{
    const auto tileAt = [](const Direction& direction, double position) {
        return static_cast<int64_t>(
            std::clamp(position / direction.pitch(), 0.0, static_cast<double>(direction.tiles - 1)));
    };
    std::vector<Tile> tiles;
    for (int64_t row = tileAt(down_, area.top()); tileCount_ > 1 && row <= tileAt(down_, area.bottom()); ++row) {
        for (int64_t column = tileAt(across_, area.left()); column <= tileAt(across_, area.right()); ++column) {
            if (const int64_t origin = tileOrigin(row, column); origin >= 0) {
                const std::vector<int64_t> at = shape_.coordinatesOf(origin);
                QStringList indices;
                for (const int axis : tileAxes_) {
                    indices << QString::number(at[axis]);
                }
                tiles.push_back({{{across_.start(column, 0), down_.start(row, 0)}, tileSize()}, indices.join(", ")});
            }
        }
    }
    return tiles;
}

std::optional<int64_t> ImageLayout::elementAt(QPointF point) const
{
    const Hit x = hitAcross(point.x());
    const Hit y = hitDown(point.y());
    const int64_t origin = x.tile < 0 || y.tile < 0 ? -1 : tileOrigin(y.tile, x.tile);
    return origin < 0 ? std::nullopt : std::optional(origin + x.offset + y.offset);
}

std::optional<QRectF> ImageLayout::cellOf(int64_t element) const
{
    const std::vector<int64_t> at = shape_.coordinatesOf(element);
    const auto along = [&](int axis) { return axis == Slice::kNone ? 0 : at[axis]; };
    int64_t tile = 0;
    for (const int axis : tileAxes_) {
        tile = tile * shape_[axis] + at[axis];
    }
    const int64_t row = along(slice_.rows);
    const int64_t column = along(slice_.columns);
    const int64_t origin = element - row * down_.stride - column * across_.stride - along(colourAxis_) * colourStride();
    if (origin != tileOrigin(tile / across_.tiles, tile % across_.tiles)) {
        return std::nullopt;
    }
    return QRectF(across_.start(tile % across_.tiles, column), down_.start(tile / across_.tiles, row), across_.cellSize,
                  down_.cellSize);
}

} // namespace tensorstep::ui
