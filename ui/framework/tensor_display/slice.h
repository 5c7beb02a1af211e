#pragma once

#include "core/base/shape.h"

namespace tensorstep::ui {

/// A plane through a tensor: the axes that run down and across, and where it stands on the others.
struct Slice {
    /// In the place of an axis.
    static constexpr int kNone = -1;

    int rows = kNone;
    int columns = kNone;
    /// By axis; ignored for those two.
    std::vector<int64_t> position;

    bool spans(int axis) const { return axis == rows || axis == columns; }
    /// The element at row 0 and column 0.
    int64_t origin(const Shape& shape) const;

    bool operator==(const Slice&) const = default;
};

/// 1 for `kNone`.
int64_t extentOf(const Shape& shape, int axis);
/// In elements; 0 for `kNone`.
int64_t strideOf(const Shape& shape, int axis);
/// The axes with more than one element, ascending.
std::vector<int> longAxes(const Shape& shape);

} // namespace tensorstep::ui
