#pragma once

// One writer for each format. Names from the model stay text in all of them.

#include "core/platform/atomic_file.h"
#include "ui/graph/export/picture.h"

#include <QImage>

namespace tensorstep::ui {

/// Without the XML declaration, so that it can stand inside HTML too.
void writeSvg(const Picture& picture, AtomicFile& file);
/// Printable text as the content of an XML or HTML element or attribute.
std::string escapeMarkup(std::string_view text);

struct Raster {
    QImage image;
    /// Says so if the picture had to be made smaller than its natural size.
    std::string notice;
};

/// At twice the natural size where that fits. Fails, with advice, when it would have to shrink past reading.
Raster rasterize(const Picture& picture);
/// As large as fits `room`.
QImage previewOf(const Picture& picture, QSize room);
/// A long graph takes several pages, and a very wide one is scaled down. Returns a notice if so, or nothing.
std::string writePdf(const Picture& picture, AtomicFile& file, const CancelFlag& cancel);

void writeDot(const Picture& picture, AtomicFile& file);
/// Always has a box for each node: a picture with groups or folded nodes is laid out again without.
void writeJson(const Picture& picture, AtomicFile& file, const CancelFlag& cancel);

} // namespace tensorstep::ui
