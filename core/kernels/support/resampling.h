#pragma once

#include "core/runtime/node.h"

namespace tensorstep::kernels {

/// Where each output coordinate of a resized image lies in the input, along one axis.
struct ResampledAxis {
    /// The two input coordinates around an output one, and the share of the upper.
    template <class Share>
    struct Neighbours {
        int64_t lower = 0;
        int64_t upper = 0;
        Share share = 0;
    };

    /// A share of 1 in fixed point.
    static constexpr int64_t kOne = 1 << 10;
    static constexpr int64_t kFineOne = 1 << 11;

    int64_t input = 0;
    int64_t output = 0;
    bool alignCorners = false;
    bool halfPixelCenters = false;

    int64_t nearest(int64_t out) const;
    /// One for each Interpolation.
    Neighbours<float> neighbours(int64_t out) const;
    Neighbours<int64_t> fixedPointNeighbours(int64_t out) const;
    Neighbours<int64_t> fineNeighbours(int64_t out) const;
};

enum class Interpolation : uint8_t {
    /// For floats, and for uint8, whose ties go upward.
    Float,
    /// For int8 and int16, with ties away from zero.
    FixedPoint,
    /// XNNPACK's for 8 bits: places in float, shares with one more bit, and ties upward.
    Fine,
};

Interpolation interpolationOf(const Node& node);

struct Resampling {
    ResampledAxis height;
    ResampledAxis width;
    Shape output;
};

/// Checks a RESIZE node's operands. Depends on the value of input 1.
Resampling resamplingOf(const Node& node);

} // namespace tensorstep::kernels
