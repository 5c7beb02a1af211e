#include "ui/graph/paint/surface.h"

#include <QFontMetricsF>
#include <QGuiApplication>

namespace tensorstep::ui {
namespace {

QFont makeFont(int pixels, QFont::Weight weight)
{
    QFont font = QGuiApplication::font();
    font.setPixelSize(pixels);
    font.setWeight(weight);
    // Text must keep its width at every zoom, and that width is the sum of its characters'.
    font.setHintingPreference(QFont::PreferNoHinting);
    font.setKerning(false);
    font.setStyleStrategy(QFont::NoSubpixelAntialias);
    return font;
}

void measure(TextStyle style, layout::GlyphWidths& widths)
{
    const QFontMetricsF metrics(graphFont(style));
    for (char16_t code = ' '; code <= '~'; ++code) {
        widths.ascii[code] = static_cast<float>(metrics.horizontalAdvance(QChar(code)));
    }
    widths.other = static_cast<float>(graphFont(style).pixelSize());
}

} // namespace

const QFont& graphFont(TextStyle style)
{
    // One for each thread, because a QFont caches its engine without a lock.
    thread_local const std::array<QFont, 2> fonts = {makeFont(11, QFont::DemiBold), makeFont(10, QFont::Normal)};
    return fonts[static_cast<size_t>(style)];
}

const layout::TextWidths& graphTextWidths()
{
    static const layout::TextWidths kWidths = [] {
        layout::TextWidths widths;
        measure(TextStyle::Title, widths.title);
        measure(TextStyle::Small, widths.small);
        return widths;
    }();
    return kWidths;
}

double baselineDrop(TextStyle style)
{
    return style == TextStyle::Title ? 4 : 3.5;
}

} // namespace tensorstep::ui
