#pragma once

#include <QImage>

namespace tensorstep::ui {

/// Writes a PNG atomically. Throws an Error that names the path and the cause.
void savePng(const QImage& image, const QString& path);

} // namespace tensorstep::ui
