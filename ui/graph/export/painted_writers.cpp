// The formats that Qt paints: PNG and PDF.

#include "ui/graph/export/writers.h"

#include "core/base/text.h"
#include "ui/graph/paint/painter_surface.h"

#include <QBuffer>
#include <QPainter>
#include <QPdfWriter>

#include <cmath>

namespace tensorstep::ui {
namespace {

/// Qt paints no further, and many viewers open no more.
constexpr double kLongestSide = 32'000;
constexpr double kMostPixels = 64e6;
constexpr double kLeastScale = 0.3;
/// In points: 200 inches, the most that PDF allows.
constexpr double kLongestPage = 14'400;

std::string sizeText(const layout::Rect& page)
{
    return fmt::format("{} × {} pixels", formatCount(std::llround(page.width())),
                       formatCount(std::llround(page.height())));
}

} // namespace

Raster rasterize(const Picture& picture)
{
    const layout::Rect page = picture.page();
    const double scale = std::min({2.0, kLongestSide / std::max(page.width(), page.height()),
                                   std::sqrt(kMostPixels / (page.width() * page.height()))});
    require(scale >= kLeastScale,
            "the graph is {}, too large for a readable image. Export it as SVG or PDF, group its nodes by name, or "
            "export a part of it from the window",
            sizeText(page));
    Raster raster{QImage((toQt(page).size() * scale).toSize(), QImage::Format_RGB32)};
    require(!raster.image.isNull(), "there is not enough memory for an image of {}", sizeText(page));
    raster.image.fill(picture.theme->canvas);
    {
        QPainter painter(&raster.image);
        GlyphCache glyphs;
        PainterSurface surface(painter, {page.left, page.top}, scale, &glyphs);
        picture.paint(surface, page);
    }
    if (scale < 1) {
        raster.notice =
            fmt::format("The graph is {}, so the image is scaled to {:.0f} %. SVG and PDF keep the full size.",
                        sizeText(page), 100 * scale);
    }
    return raster;
}

std::string writePdf(const Picture& picture, AtomicFile& file, const CancelFlag& cancel)
{
    const layout::Rect all = picture.page();
    const int columns = static_cast<int>(std::ceil(all.width() / kLongestPage));
    const int rows = static_cast<int>(std::ceil(all.height() / kLongestPage));
    const layout::Size sheet{std::ceil(all.width() / columns), std::ceil(all.height() / rows)};
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    {
        QPdfWriter pdf(&buffer);
        pdf.setCreator("TensorStep");
        pdf.setResolution(72);
        pdf.setPageSize(QPageSize(QSizeF(sheet.width, sheet.height), QPageSize::Point, {}, QPageSize::ExactMatch));
        pdf.setPageMargins({});
        QPainter painter(&pdf);
        for (int index = 0; index < rows * columns; ++index) {
            cancel.throwIfRequested();
            if (index > 0) {
                pdf.newPage();
            }
            const int row = index / columns;
            const layout::Point corner{all.left + index % columns * sheet.width, all.top + row * sheet.height};
            PainterSurface surface(painter, corner, 1);
            picture.paint(surface, {corner.x, corner.y, corner.x + sheet.width, corner.y + sheet.height});
        }
    }
    file.write(std::string_view(buffer.data().constData(), buffer.data().size()));
    return rows * columns > 1 ? fmt::format("The graph is {}, so it takes {} pages.", sizeText(all), rows * columns)
                              : "";
}

} // namespace tensorstep::ui
