#include "ui/graph/paint/scene_painter.h"

#include <cmath>

namespace tensorstep::ui {
namespace {

constexpr double kLineHeight = 16;
constexpr double kSwatch = 10;
constexpr double kIndent = 14;
constexpr double kEntryGap = 14;

/// The title, each key, and the note if there is one.
std::vector<layout::Rect> placeLegend(const Overlay& overlay, double width)
{
    std::vector<layout::Rect> entries;
    layout::Point at;
    const auto add = [&](double length) {
        if (at.x > 0 && at.x + length > width) {
            at = {0, at.y + kLineHeight};
        }
        entries.push_back(layout::Rect{0, 0, std::ceil(length), kLineHeight}.moved(at));
        at.x = entries.back().right + kEntryGap;
    };
    const layout::TextWidths& widths = graphTextWidths();
    add(widths.title.widthOf(overlay.title.toStdString()));
    for (const Overlay::Key& key : overlay.legend) {
        add(kIndent + widths.small.widthOf(key.text.toStdString()));
    }
    if (!overlay.note.isEmpty()) {
        add(widths.small.widthOf(overlay.note.toStdString()));
    }
    return entries;
}

} // namespace

layout::Size legendSize(const Overlay& overlay, double width)
{
    const std::vector<layout::Rect> entries = placeLegend(overlay, width);
    return {std::ranges::max(entries, {}, &layout::Rect::right).right, entries.back().bottom};
}

void paintLegend(Surface& surface, const Overlay& overlay, const Theme& theme, layout::Point topLeft, double width)
{
    const std::vector<layout::Rect> entries = placeLegend(overlay, width);
    const auto startOf = [&](const layout::Rect& entry) { return topLeft.moved({entry.left, entry.centre().y}); };
    surface.text(startOf(entries.front()), Anchor::Start, overlay.title, TextStyle::Title, theme.text);
    for (size_t index = 0; index < overlay.legend.size(); ++index) {
        const Overlay::Key& key = overlay.legend[index];
        const layout::Point at = startOf(entries[index + 1]);
        surface.rect(layout::Rect::around({at.x + kSwatch / 2, at.y}, {kSwatch, kSwatch}), 3,
                     {mix(theme.surface, key.colour, 0.45), key.colour});
        surface.text({at.x + kIndent, at.y}, Anchor::Start, key.text, TextStyle::Small, theme.text);
    }
    surface.text(startOf(entries.back()), Anchor::Start, overlay.note, TextStyle::Small, theme.mutedText);
}

} // namespace tensorstep::ui
