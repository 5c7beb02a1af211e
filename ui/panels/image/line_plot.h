#pragma once

#include "ui/framework/tensor_display/shown_tensor.h"
#include "ui/framework/tensor_display/slice.h"
#include "ui/framework/widgets/plot.h"

namespace tensorstep::ui {

/// The elements along one axis of a tensor.
struct Line {
    Line() = default;
    /// Along the slice's columns.
    Line(const Shape& shape, Slice slice);

    /// The nearest to a position on the plot.
    int64_t elementAt(double x) const;
    /// None when it is on another line.
    std::optional<int64_t> indexOf(int64_t element) const;

    int64_t origin = 0;
    int64_t stride = 1;
    int64_t length = 1;
};

/// Reads the whole line, so it belongs in a Job. A long line keeps the extremes of each stretch, and so every peak.
PlotContent plotLine(const ShownTensor& tensor, const Line& line, bool markClipped, const CancelFlag& cancel);

} // namespace tensorstep::ui
