#pragma once

#include "core/base/cancel.h"
#include "core/io/input_source.h"
#include "ui/framework/widgets/plot.h"

#include <QImage>

namespace tensorstep::ui {

/// One input as the model sees it. Made off the UI thread.
struct InputPreview {
    /// Null unless the input has an image's shape.
    QImage image;
    /// The real values, with markers at the ends of what the type can hold. No series when there are no numbers.
    PlotContent histogram;
    /// The range and the share clipped, or the first strings.
    QString summary;
};

/// Copied from the theme, which only the UI thread may read.
struct HistogramColours {
    QColor inside;
    QColor clipped;
};

InputPreview previewOf(const Model& model, TensorId id, const PreparedInput& input, const ImageOptions& options,
                       const HistogramColours& colours, const CancelFlag& cancel);

QImage toImage(const Picture& picture);
/// A stored value as an image; null unless it has an image's shape.
QImage inputImage(const Model& model, TensorId id, const Tensor& stored, const ImageOptions& options);

} // namespace tensorstep::ui
