// QSvgGenerator keeps six digits, too few for a graph that is millions of pixels tall, and repeats the whole state of
// the painter for every shape.

#include "ui/graph/export/writers.h"

#include <QFontInfo>

#include <cmath>

namespace tensorstep::ui {
namespace {

std::string number(double value)
{
    return fmt::format("{}", std::round(value * 100) / 100);
}

std::string attributes(const Ink& ink)
{
    std::string text = fmt::format(R"( fill="{}")", ink.fill.isValid() ? ink.fill.name().toStdString() : "none");
    if (ink.line.isValid()) {
        text += fmt::format(R"( stroke="{}" stroke-width="{}")", ink.line.name().toStdString(), number(ink.width));
    }
    return ink.dashed ? text + R"( stroke-dasharray="5.6 2.8")" : text;
}

class SvgSurface : public Surface {
public:
    SvgSurface(AtomicFile& file, layout::Point origin) : file_(file), origin_(origin) {}

    void rect(const layout::Rect& rect, double radius, const Ink& ink) override
    {
        file_.write(fmt::format(R"(<rect x="{}" y="{}" width="{}" height="{}" rx="{}"{}/>)"
                                "\n",
                                x(rect.left), y(rect.top), number(rect.width()), number(rect.height()), number(radius),
                                attributes(ink)));
    }

    void path(const QPainterPath& path, const Ink& ink) override
    {
        std::string steps;
        for (int i = 0; i < path.elementCount(); ++i) {
            const QPainterPath::Element step = path.elementAt(i);
            steps += step.isMoveTo() ? 'M' : step.isLineTo() ? 'L' : step.isCurveTo() ? 'C' : ' ';
            steps += x(step.x) + ' ' + y(step.y);
        }
        file_.write(fmt::format(R"(<path d="{}"{}/>)"
                                "\n",
                                steps, attributes(ink)));
    }

    void text(layout::Point at, Anchor anchor, const QString& text, TextStyle style, const QColor& colour) override
    {
        if (text.isEmpty()) {
            return;
        }
        static constexpr std::array kAnchors = {"", R"( text-anchor="middle")", R"( text-anchor="end")"};
        const std::string font = style == TextStyle::Title
                                     ? fmt::format(R"( font-size="{}" font-weight="600")", graphFont(style).pixelSize())
                                     : "";
        file_.write(fmt::format(R"(<text x="{}" y="{}" fill="{}"{}{}>{}</text>)"
                                "\n",
                                x(at.x), y(at.y + baselineDrop(style)), colour.name().toStdString(),
                                kAnchors[static_cast<size_t>(anchor)], font, escapeMarkup(text.toStdString())));
    }

    void speck(const layout::Rect& area, const QColor& colour) override { rect(area, 0, {colour}); }

    void hairlines(const std::vector<QLineF>& lines, const QColor& colour) override
    {
        QPainterPath all;
        for (const QLineF& line : lines) {
            all.moveTo(line.p1());
            all.lineTo(line.p2());
        }
        path(all, {.line = colour});
    }

private:
    std::string x(double coordinate) const { return number(coordinate - origin_.x); }
    std::string y(double coordinate) const { return number(coordinate - origin_.y); }

    AtomicFile& file_;
    layout::Point origin_;
};

} // namespace

std::string escapeMarkup(std::string_view text)
{
    // XML has no way to write these two, not even as references.
    return QString::fromUtf8(QByteArrayView(text))
        .toHtmlEscaped()
        .replace(QChar(0xFFFE), "\\ufffe")
        .replace(QChar(0xFFFF), "\\uffff")
        .toStdString();
}

void writeSvg(const Picture& picture, AtomicFile& file)
{
    const layout::Rect page = picture.page();
    const QFont& font = graphFont(TextStyle::Small);
    file.write(fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
                           R"(font-family="{2}, sans-serif" font-size="{3}" stroke-linejoin="round">)"
                           "\n",
                           number(page.width()), number(page.height()),
                           escapeMarkup(QFontInfo(font).family().toStdString()), font.pixelSize()));
    SvgSurface surface(file, {page.left, page.top});
    picture.paint(surface, page);
    file.write("</svg>\n");
}

} // namespace tensorstep::ui
