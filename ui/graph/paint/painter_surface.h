#pragma once

#include "ui/graph/paint/surface.h"

#include <QGlyphRun>
#include <QHash>

class QPainter;

namespace tensorstep::ui {

/// Shaped text, kept between frames.
class GlyphCache {
public:
    struct Line {
        QList<QGlyphRun> runs;
        double width = 0;
        double ascent = 0;
    };

    const Line& shape(const QString& text, TextStyle style);

private:
    std::array<QHash<QString, Line>, 2> lines_;
};

/// Paints through a QPainter, whose state it restores. `origin` lands on the painter's (0, 0).
class PainterSurface : public Surface {
public:
    /// Without `glyphs`, text is passed on as text, which a PDF needs in order to be searchable.
    PainterSurface(QPainter& painter, layout::Point origin, double scale, GlyphCache* glyphs = nullptr);
    ~PainterSurface() override;
    PainterSurface(const PainterSurface&) = delete;
    PainterSurface& operator=(const PainterSurface&) = delete;

    void rect(const layout::Rect& rect, double radius, const Ink& ink) override;
    void path(const QPainterPath& path, const Ink& ink) override;
    void text(layout::Point at, Anchor anchor, const QString& text, TextStyle style, const QColor& colour) override;
    void speck(const layout::Rect& rect, const QColor& colour) override;
    void hairlines(const std::vector<QLineF>& lines, const QColor& colour) override;

private:
    void use(const Ink& ink);

    QPainter& painter_;
    /// Subtracted here, because parts of Qt keep coordinates in fixed point.
    QPointF origin_;
    double scale_;
    GlyphCache* glyphs_;
};

} // namespace tensorstep::ui
