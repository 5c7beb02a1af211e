#include "ui/graph/export/export.h"

#include "core/base/text.h"
#include "core/platform/standard_streams.h"
#include "ui/framework/widgets/image_file.h"
#include "ui/framework/widgets/paths.h"
#include "ui/graph/export/html_report.h"
#include "ui/graph/export/writers.h"

namespace tensorstep::ui {

std::span<const ExportFormatInfo> exportFormats()
{
    static constexpr std::array<ExportFormatInfo, 6> kFormats = {{{ExportFormat::Svg, "svg", "SVG picture"},
                                                                  {ExportFormat::Png, "png", "PNG image"},
                                                                  {ExportFormat::Pdf, "pdf", "PDF document"},
                                                                  {ExportFormat::Dot, "dot", "Graphviz graph"},
                                                                  {ExportFormat::Json, "json", "JSON geometry"},
                                                                  {ExportFormat::Html, "html", "HTML report"}}};
    return kFormats;
}

std::optional<ExportFormat> exportFormatOf(const QString& path)
{
    if (isStandardStream(toPath(path))) {
        return ExportFormat::Svg;
    }
    for (const ExportFormatInfo& info : exportFormats()) {
        if (path.endsWith(QString('.') + info.suffix, Qt::CaseInsensitive)) {
            return info.format;
        }
    }
    return std::nullopt;
}

std::string exportPicture(const Picture& picture, const QString& path, const LoadedScenario* run,
                          const CancelFlag& cancel)
{
    const std::optional<ExportFormat> format = exportFormatOf(path);
    require(format.has_value(), "{} does not end in .svg, .png, .pdf, .dot, .json or .html",
            quotedName(path.toStdString()));
    if (format == ExportFormat::Png) {
        const Raster raster = rasterize(picture);
        cancel.throwIfRequested();
        savePng(raster.image, path);
        return raster.notice;
    }
    AtomicFile file(toPath(path));
    std::string notice;
    if (format == ExportFormat::Svg) {
        file.write("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
        writeSvg(picture, file);
    } else if (format == ExportFormat::Pdf) {
        notice = writePdf(picture, file, cancel);
    } else if (format == ExportFormat::Dot) {
        writeDot(picture, file);
    } else if (format == ExportFormat::Json) {
        writeJson(picture, file, cancel);
    } else {
        writeHtmlReport(picture, run, file, cancel);
    }
    cancel.throwIfRequested();
    file.commit();
    return notice;
}

} // namespace tensorstep::ui
