#pragma once

#include "core/debug/snapshot.h"
#include "core/io/image_input.h"

#include <QImage>

namespace tensorstep::ui {

/// An input in the colours of the picture that it stands for, which is how every panel shows it at first.
struct Photograph {
    /// None unless `value` is one picture, given to the subgraph that runs. Reads all of it, so it belongs in a Job.
    static std::optional<Photograph> of(const Snapshot& snapshot, TensorId id, const Tensor& value);

    QRgb colourAt(int64_t element) const;

    QImage image;
    ImageAxes axes;
    int64_t rowStride = 1;
    int64_t columnStride = 1;
};

} // namespace tensorstep::ui
