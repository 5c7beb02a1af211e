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
/// A wire is drawn on each page that it passes. Along the flow its length is limited, but across it may pass them all.
constexpr double kMostPagesAcross = 8;
/// A preview with more boxes leaves out what is too small to see.
constexpr size_t kBoxesInFullPreview = 2000;

std::string sizeText(const layout::Rect& page)
{
    return fmt::format("{} × {} pixels", formatCount(std::llround(page.width())),
                       formatCount(std::llround(page.height())));
}

QImage paintImage(const Picture& picture, double scale, std::optional<double> liveScale = {})
{
    const layout::Rect page = picture.page();
    QImage image((toQt(page).size() * scale).toSize().expandedTo({1, 1}),
                 picture.style.isTransparent ? QImage::Format_ARGB32_Premultiplied : QImage::Format_RGB32);
    require(!image.isNull(), "there is not enough memory for an image of {}", sizeText(page));
    image.fill(picture.style.isTransparent ? Qt::transparent : picture.style.theme->canvas);
    QPainter painter(&image);
    GlyphCache glyphs;
    PainterSurface surface(painter, {page.left, page.top}, scale, &glyphs);
    picture.paint(surface, page, liveScale);
    return image;
}

} // namespace

QImage previewOf(const Picture& picture, QSize room)
{
    const layout::Rect page = picture.page();
    const double scale = std::min(room.width() / page.width(), room.height() / page.height());
    return paintImage(picture, scale,
                      picture.scene->rects.size() > kBoxesInFullPreview ? std::optional(scale) : std::nullopt);
}

Raster rasterize(const Picture& picture)
{
    const layout::Rect page = picture.page();
    const double scale = std::min({2.0, kLongestSide / std::max(page.width(), page.height()),
                                   std::sqrt(kMostPixels / (page.width() * page.height()))});
    require(scale >= kLeastScale,
            "the graph is {}, too large for a readable image. Export it as SVG or PDF, group or wrap its nodes, or "
            "export a part of it from the window",
            sizeText(page));
    Raster raster{paintImage(picture, scale)};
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
    const double across = picture.scene->options.direction == layout::Direction::Down ? all.width() : all.height();
    const double scale = std::min(1.0, kMostPagesAcross * (kLongestPage - 1) / across);
    const int columns = static_cast<int>(std::ceil(scale * all.width() / kLongestPage));
    const int rows = static_cast<int>(std::ceil(scale * all.height() / kLongestPage));
    const QSizeF points(std::ceil(scale * all.width() / columns), std::ceil(scale * all.height() / rows));
    const layout::Size sheet{points.width() / scale, points.height() / scale};
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    {
        QPdfWriter pdf(&buffer);
        pdf.setCreator("TensorStep");
        pdf.setResolution(72);
        pdf.setPageSize(QPageSize(points, QPageSize::Point, {}, QPageSize::ExactMatch));
        pdf.setPageMargins({});
        QPainter painter(&pdf);
        for (int index = 0; index < rows * columns; ++index) {
            cancel.throwIfRequested();
            if (index > 0) {
                pdf.newPage();
            }
            const int row = index / columns;
            const layout::Point corner{all.left + index % columns * sheet.width, all.top + row * sheet.height};
            PainterSurface surface(painter, corner, scale);
            picture.paint(surface, {corner.x, corner.y, corner.x + sheet.width, corner.y + sheet.height});
        }
    }
    file.write(std::string_view(buffer.data().constData(), buffer.data().size()));
    const std::string scaled = scale < 1 ? fmt::format(", scaled to {:.2g} %", 100 * scale) : "";
    return rows * columns > 1
               ? fmt::format("The graph is {}, so it takes {} pages{}.", sizeText(all), rows * columns, scaled)
               : "";
}

} // namespace tensorstep::ui
