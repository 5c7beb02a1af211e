#pragma once

#include "core/runtime/node.h"

namespace tensorstep::kernels {

/// What to add along one axis. A negative edge crops.
struct Margin {
    int64_t before = 0;
    int64_t after = 0;
    /// Between every two elements; not negative.
    int64_t between = 0;
};

/// From a flat list of (before, after) pairs.
std::vector<Margin> marginsOfPairs(std::span<const int64_t> pairs);
/// An axis that is cropped by more than it has is left empty.
Shape paddedShape(const Shape& shape, std::span<const Margin> margins);
/// `input` with the single element of `value` in the margins, of which there is one for each axis.
Tensor padded(const Tensor& input, std::span<const Margin> margins, const Tensor& value);
/// The stored element that stands for zero in the node's first output.
Tensor zeroOfOutput(const Node& node);

} // namespace tensorstep::kernels
