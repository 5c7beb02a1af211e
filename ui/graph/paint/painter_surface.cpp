#include "ui/graph/paint/painter_surface.h"

#include <QPainter>
#include <QTextLayout>

namespace tensorstep::ui {
namespace {

constexpr qsizetype kCachedLines = 4000;
constexpr int kShortestRun = 24;

double anchorShift(Anchor anchor, double width)
{
    return anchor == Anchor::Start ? 0 : anchor == Anchor::Middle ? width / 2 : width;
}

} // namespace

const GlyphCache::Line& GlyphCache::shape(const QString& text, TextStyle style)
{
    QHash<QString, Line>& lines = lines_[static_cast<size_t>(style)];
    if (const auto found = lines.constFind(text); found != lines.constEnd()) {
        return *found;
    }
    if (lines.size() >= kCachedLines) {
        lines.clear();
    }
    QTextLayout layout(text, graphFont(style));
    QTextOption option;
    option.setUseDesignMetrics(true);
    option.setWrapMode(QTextOption::NoWrap);
    option.setTextDirection(Qt::LeftToRight);
    layout.setTextOption(option);
    layout.beginLayout();
    const QTextLine line = layout.createLine();
    layout.endLayout();
    return lines[text] = {layout.glyphRuns(), line.naturalTextWidth(), line.ascent()};
}

PainterSurface::PainterSurface(QPainter& painter, layout::Point origin, double scale, GlyphCache* glyphs)
    : painter_(painter), origin_(toQt(origin)), scale_(scale), glyphs_(glyphs)
{
    painter_.save();
    painter_.scale(scale, scale);
}

PainterSurface::~PainterSurface()
{
    painter_.restore();
}

void PainterSurface::use(const Ink& ink)
{
    painter_.setRenderHint(QPainter::Antialiasing);
    painter_.setBrush(ink.fill.isValid() ? QBrush(ink.fill) : QBrush());
    if (ink.line.isValid()) {
        painter_.setPen(
            QPen(ink.line, ink.width, ink.dashed ? Qt::DashLine : Qt::SolidLine, Qt::FlatCap, Qt::RoundJoin));
    } else {
        painter_.setPen(Qt::NoPen);
    }
}

void PainterSurface::rect(const layout::Rect& rect, double radius, const Ink& ink)
{
    use(ink);
    painter_.drawRoundedRect(toQt(rect).translated(-origin_), radius, radius);
}

void PainterSurface::path(const QPainterPath& path, const Ink& ink)
{
    use(ink);
    painter_.drawPath(path.translated(-origin_));
}

void PainterSurface::text(layout::Point at, Anchor anchor, const QString& text, TextStyle style, const QColor& colour)
{
    if (text.isEmpty()) {
        return;
    }
    painter_.setPen(colour);
    const QPointF baseline = toQt(at) - origin_ + QPointF(0, baselineDrop(style));
    if (glyphs_ == nullptr) {
        painter_.setFont(graphFont(style));
        const double width = QFontMetricsF(graphFont(style)).horizontalAdvance(text);
        painter_.drawText(baseline - QPointF(anchorShift(anchor, width), 0), text);
        return;
    }
    const GlyphCache::Line& line = glyphs_->shape(text, style);
    for (const QGlyphRun& run : line.runs) {
        painter_.drawGlyphRun(baseline - QPointF(anchorShift(anchor, line.width), line.ascent), run);
    }
}

void PainterSurface::speck(const layout::Rect& rect, const QColor& colour)
{
    painter_.setRenderHint(QPainter::Antialiasing, false);
    const layout::Size size{std::max(rect.width(), 1 / scale_), std::max(rect.height(), 1 / scale_)};
    painter_.fillRect(toQt(layout::Rect::around(rect.centre(), size)).translated(-origin_), colour);
}

void PainterSurface::hairlines(const std::vector<QLineF>& lines, const QColor& colour)
{
    std::vector<QLineF> moved;
    for (const QLineF& line : lines) {
        const int runs = 1 + static_cast<int>(std::abs(line.dy()) * scale_);
        if (std::abs(line.dx()) * scale_ < kShortestRun * runs) {
            moved.push_back(line.translated(-origin_));
            continue;
        }
        // Qt draws a line pixel by pixel. One that lies nearly flat, as in a wide fan, is quicker as a few rows.
        for (int run = 0; run < runs; ++run) {
            const QPointF middle = line.pointAt((run + 0.5) / runs);
            speck(layout::Rect::around({middle.x(), middle.y()}, {std::abs(line.dx()) / runs, 0}), colour);
        }
    }
    painter_.setRenderHint(QPainter::Antialiasing, false);
    painter_.setPen(QPen(colour, 0));
    painter_.drawLines(moved.data(), static_cast<int>(moved.size()));
}

} // namespace tensorstep::ui
