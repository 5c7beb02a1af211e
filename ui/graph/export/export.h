#pragma once

#include "core/analysis/diagnosis/diagnosis.h"
#include "ui/graph/export/picture.h"

namespace tensorstep::ui {

enum class ExportFormat : uint8_t { Svg, Png, Pdf, Dot, Json, Html };

struct ExportFormatInfo {
    ExportFormat format;
    const char* suffix;
    const char* title;
};

std::span<const ExportFormatInfo> exportFormats();
/// By the suffix, whatever its case.
std::optional<ExportFormat> exportFormatOf(const QString& path);

/// Writes atomically, in the format that the path's suffix names. Returns a notice for the user, or nothing.
/// A report also has the findings of `run`, unless that is null.
std::string exportPicture(const Picture& picture, const QString& path, const LoadedScenario* run,
                          const CancelFlag& cancel = CancelFlag::never());

} // namespace tensorstep::ui
