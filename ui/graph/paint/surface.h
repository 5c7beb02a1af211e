#pragma once

#include "core/layout/box_text.h"

#include <QColor>
#include <QFont>
#include <QPainterPath>

namespace tensorstep::ui {

enum class TextStyle : uint8_t { Title, Small };
enum class Anchor : uint8_t { Start, Middle, End };

const QFont& graphFont(TextStyle style);
/// The widths of the graph's fonts. The first call must come from the UI thread.
const layout::TextWidths& graphTextWidths();
/// From the middle of a line of text down to its baseline.
double baselineDrop(TextStyle style);

/// An invalid colour is not drawn.
struct Ink {
    QColor fill;
    QColor line;
    double width = 1;
    bool dashed = false;
};

/// What the graph is painted on: pixels, a PDF page or SVG text. Takes graph coordinates.
class Surface {
public:
    virtual ~Surface() = default;

    virtual void rect(const layout::Rect& rect, double radius, const Ink& ink) = 0;
    virtual void path(const QPainterPath& path, const Ink& ink) = 0;
    /// `at.y` is the middle of the line.
    virtual void text(layout::Point at, Anchor anchor, const QString& text, TextStyle style, const QColor& colour) = 0;

    // For thousands of tiny things at once. They are at least a pixel thick, and need not be smooth.
    virtual void speck(const layout::Rect& rect, const QColor& colour) = 0;
    virtual void hairlines(const std::vector<QLineF>& lines, const QColor& colour) = 0;
};

inline QPointF toQt(layout::Point point)
{
    return {point.x, point.y};
}

inline QRectF toQt(const layout::Rect& rect)
{
    return {rect.left, rect.top, rect.width(), rect.height()};
}

} // namespace tensorstep::ui
