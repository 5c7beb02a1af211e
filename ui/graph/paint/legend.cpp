#include "ui/graph/paint/scene_painter.h"

#include <cmath>

namespace tensorstep::ui {
namespace {

constexpr double kPadding = 9;
constexpr double kLineHeight = 16;
constexpr double kSwatch = 10;
constexpr double kIndent = 16;

} // namespace

layout::Size legendSize(const Overlay& overlay)
{
    const layout::TextWidths& widths = graphTextWidths();
    double width =
        std::max(widths.title.widthOf(overlay.title.toStdString()), widths.small.widthOf(overlay.note.toStdString()));
    for (const Overlay::Key& key : overlay.legend) {
        width = std::max(width, kIndent + widths.small.widthOf(key.text.toStdString()));
    }
    const size_t lines = 1 + overlay.legend.size() + (overlay.note.isEmpty() ? 0 : 1);
    return {std::ceil(width) + 2 * kPadding, kLineHeight * static_cast<double>(lines) + kPadding + 2};
}

void paintLegend(Surface& surface, const Overlay& overlay, const Theme& theme, layout::Point topLeft)
{
    const layout::Size size = legendSize(overlay);
    const layout::Rect card{topLeft.x, topLeft.y, topLeft.x + size.width, topLeft.y + size.height};
    surface.rect(card.grown(-0.5), 6, {theme.surface, theme.border});
    layout::Point at{card.left + kPadding, card.top + (kPadding + kLineHeight) / 2};
    surface.text(at, Anchor::Start, overlay.title, TextStyle::Title, theme.text);
    at.y += kLineHeight + 1;
    for (const Overlay::Key& key : overlay.legend) {
        surface.rect(layout::Rect::around({at.x + kSwatch / 2, at.y}, {kSwatch, kSwatch}), 3,
                     {mix(theme.surface, key.colour, 0.45), key.colour});
        surface.text({at.x + kIndent, at.y}, Anchor::Start, key.text, TextStyle::Small, theme.text);
        at.y += kLineHeight;
    }
    surface.text(at, Anchor::Start, overlay.note, TextStyle::Small, theme.mutedText);
}

} // namespace tensorstep::ui
