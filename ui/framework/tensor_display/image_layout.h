#pragma once

#include "ui/framework/tensor_display/shown_tensor.h"
#include "ui/framework/tensor_display/slice.h"

#include <QRectF>

namespace tensorstep::ui {

enum class ImageMode : uint8_t {
    /// One tile for each index of the other axes.
    Tiles,
    /// The same, with an axis of three or four as the colours.
    Rgb,
    Slice,
    /// A plot along the column axis.
    Line,
};

struct Arrangement {
    ImageMode mode = ImageMode::Tiles;
    Slice slice;
};

/// RGB for pictures and for the filters that read them, a line for one long axis, and tiles for the rest.
Arrangement usualArrangement(const Shape& shape, TensorRole role);
Arrangement usualArrangement(const ShownTensor& tensor);
/// The last axis beside the slice that could be colours, or Slice::kNone.
int colourAxisOf(const Shape& shape, const Slice& slice);

/// Where each element lies in a picture of tiles, in units of an element's height.
class ImageLayout {
public:
    /// Along one direction of the picture.
    struct Hit {
        /// -1 between tiles and outside.
        int64_t tile = -1;
        /// In elements, from the tile's first.
        int64_t offset = 0;

        bool operator==(const Hit&) const = default;
    };

    struct Tile {
        QRectF box;
        /// Its index along each axis that the tiles run over: "7", or "2, 7".
        QString label;
    };

    ImageLayout() = default;
    /// Fills `room` as well as it can. The shape has elements, and the mode is not Line.
    ImageLayout(const Shape& shape, const Arrangement& arrangement, QSizeF room);

    QSizeF size() const { return {across_.length(), down_.length()}; }
    /// From red to green and from green to blue, in elements; 0 without colours.
    int64_t colourStride() const { return strideOf(shape_, colourAxis_); }
    Hit hitAcross(double x) const { return across_.hit(x); }
    Hit hitDown(double y) const { return down_.hit(y); }
    /// A tile's first element; -1 for the unused end of the last row.
    int64_t tileOrigin(int64_t tileRow, int64_t tileColumn) const;
    QSizeF tileSize() const { return {across_.pitch() - across_.gap, down_.pitch() - down_.gap}; }
    /// Those that reach into `area`; none when the picture is a single tile.
    std::vector<Tile> tilesIn(const QRectF& area) const;
    /// Of a coloured cell, the red one.
    std::optional<int64_t> elementAt(QPointF point) const;
    /// None when it is in another slice.
    std::optional<QRectF> cellOf(int64_t element) const;

private:
    struct Direction {
        int64_t cells = 1;
        int64_t stride = 0;
        int64_t tiles = 1;
        double cellSize = 1;
        double gap = 0;

        double pitch() const { return static_cast<double>(cells) * cellSize + gap; }
        double length() const { return static_cast<double>(tiles) * pitch() - gap; }
        double start(int64_t tile, int64_t cell) const;
        Hit hit(double position) const;
    };

    void placeTiles(QSizeF room);

    Shape shape_;
    Slice slice_;
    int colourAxis_ = Slice::kNone;
    std::vector<int> tileAxes_;
    int64_t tileCount_ = 1;
    int64_t origin_ = 0;
    Direction across_;
    Direction down_;
};

} // namespace tensorstep::ui
