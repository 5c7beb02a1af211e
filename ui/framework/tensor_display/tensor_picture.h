#pragma once

#include "ui/framework/tensor_display/colour_scale.h"
#include "ui/framework/tensor_display/image_layout.h"

#include <QImage>

namespace tensorstep::ui {

/// How a tensor's elements become pixels. Any thread may use it.
struct TensorPicture {
    RealNumbers numbers;
    ImageLayout layout;
    ColourScale scale;
    /// The stored numbers to mark as clipped.
    std::optional<double> clippedLow;
    std::optional<double> clippedHigh;
    /// Takes the place of `scale`.
    std::optional<Photograph> photograph;

    /// `area` of the layout, transparent around the tiles. Reads a few elements for each pixel at most.
    QImage render(const QRectF& area, QSize pixels) const;
};

/// Every value of a colour picture has its place, so that nothing is trimmed there.
ColourRange usualRange(const Statistics& statistics, ImageMode mode, TensorRole role);
/// Grey for an input picture of one channel, and diverging when `range` lies around zero.
ColourMap usualColourMap(const Shape& shape, TensorRole role, const ColourRange& range);

/// The tensor as the Image panel first shows it, within `size` pixels and on a transparent ground. Null when it has no
/// numbers. Reads a bounded sample however large the tensor is; any thread may call it.
QImage renderThumbnail(const Tensor& value, const RealMapping& mapping, QSize size,
                       TensorRole role = TensorRole::Computed);

} // namespace tensorstep::ui
