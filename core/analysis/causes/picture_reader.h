#pragma once

#include "core/io/image_input.h"

namespace tensorstep::causes {

/// How pictures lie in a flat array: the elements from one row, column and channel to the next.
struct PixelOrder {
    int64_t row = 0;
    int64_t column = 0;
    int64_t channel = 0;
};

/// Tries other readings of an input's float32 values. Photographs are smooth, and any wrong reading makes them rough.
class PictureReader {
public:
    PictureReader(const Shape& shape, const ImageAxes& axes);

    bool isPlanar() const { return isPlanar_; }
    int64_t channels() const { return channels_; }
    PixelOrder order(bool planar, bool transposed) const;
    PixelOrder ownOrder() const { return order(isPlanar_, false); }
    Tensor reordered(const Tensor& real, PixelOrder from, PixelOrder to) const;
    /// The mean squared step between neighbours of the first picture, over its variance.
    double roughness(const Tensor& real) const;

private:
    int64_t height_;
    int64_t width_;
    int64_t channels_;
    bool isPlanar_;
};

} // namespace tensorstep::causes
