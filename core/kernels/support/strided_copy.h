#pragma once

#include "core/base/shape.h"

#include <span>
#include <type_traits>

namespace tensorstep::kernels {

/// A block of a flat array, in elements. A stride of 0 repeats an element and a negative one walks backwards.
struct View {
    /// All of a row-major array.
    explicit View(const Shape& whole) : shape(whole), strides(whole.strides()) {}
    /// The first element, as often as `extents` needs.
    static View repeating(const Shape& extents);

    /// Keeps `count` positions of an axis, `step` apart from `first` on.
    View& slice(int axis, int64_t first, int64_t count, int64_t step = 1);
    /// Axis i of the result is axis `order[i]`.
    View permuted(std::span<const int> order) const;
    /// Whether its elements follow one another in memory.
    bool isOneRun() const;
    /// Whether it lists the elements of an array of `count` in their order.
    bool isAllOf(int64_t count) const;
    bool liesWithin(int64_t count) const;

    Shape shape;
    std::vector<int64_t> strides;
    int64_t offset = 0;
};

/// Copies between two blocks of one shape that lie within their arrays and share no element.
void copyStrided(const uint8_t* source, const View& from, uint8_t* target, const View& to, int64_t elementSize);

/// Passes `size` to `loop`, as a compile-time constant if it is a usual one, so that its `memcpy` becomes a move.
template <class Loop>
void withElementSize(int64_t size, const Loop& loop)
{
    switch (size) {
    case 1: return loop(std::integral_constant<int64_t, 1>());
    case 2: return loop(std::integral_constant<int64_t, 2>());
    case 4: return loop(std::integral_constant<int64_t, 4>());
    case 8: return loop(std::integral_constant<int64_t, 8>());
    case 16: return loop(std::integral_constant<int64_t, 16>());
    default: return loop(size);
    }
}

} // namespace tensorstep::kernels
