#pragma once

#include "core/model/options.h"

namespace tensorstep::kernels {

/// Numbered as in the file.
enum class Padding : uint8_t { Same, Valid };

/// The `padding` option; fails on an unknown value.
Padding paddingOf(const Options& options);

/// How a convolution's or a pool's window slides along one axis.
struct WindowAxis {
    int64_t input = 0;
    int64_t filter = 0;
    int64_t stride = 1;
    int64_t dilation = 1;
    int64_t output = 0;
    /// An odd total puts the extra padding after the input.
    int64_t paddingBefore = 0;

    /// Fails unless filter, stride and dilation are positive.
    static WindowAxis of(Padding padding, int64_t input, int64_t filter, int64_t stride, int64_t dilation = 1);

    /// The input coordinate that a tap reads for an output coordinate; outside [0, input) in the padding.
    int64_t source(int64_t out, int64_t tap) const { return out * stride - paddingBefore + tap * dilation; }
    /// The taps that fall inside the input are [firstTap, endTap), which may be empty.
    int64_t firstTap(int64_t out) const { return tapsBefore(0, out); }
    int64_t endTap(int64_t out) const { return tapsBefore(input, out); }

private:
    int64_t tapsBefore(int64_t coordinate, int64_t out) const
    {
        const int64_t distance = coordinate - source(out, 0);
        const int64_t taps = distance <= 0 ? 0 : (distance + dilation - 1) / dilation;
        return taps < filter ? taps : filter;
    }
};

} // namespace tensorstep::kernels
