#include "ui/graph/paint/scene_painter.h"

#include "ui/framework/widgets/text.h"

namespace tensorstep::ui {
namespace {

constexpr double kFrameRadius = 10;
/// On screen, smaller frames would only blur their boxes.
constexpr double kLeastFramePixels = 14;

QColor frameHue(const PaintContext& context)
{
    return context.scene.options.grouping.isByStructure ? context.theme.mutedText : context.theme.flex;
}

void paintFrame(const PaintContext& context, const layout::Region& region)
{
    const Theme& theme = context.theme;
    const layout::Rect shown = region.bounds.intersected(context.area.grown(2 * kFrameRadius));
    const QColor fill = fillOfFrame(context, region.frame);
    const bool isSelected = region.frame == context.decoration.selectedFrame;
    if (context.detail == Detail::Specks) {
        context.surface.speck(shown, isSelected ? theme.selection : fill);
        return;
    }
    context.surface.rect(shown.grown(-0.5), kFrameRadius,
                         isSelected ? Ink{fill, theme.accent, 2}
                                    : Ink{fill, mix(theme.canvas, frameHue(context), 0.5)});
    if (const layout::Rect tab = region.tab();
        context.detail >= Detail::Titles && !region.title.empty() && tab.meets(context.area)) {
        const QColor ink = isSelected ? theme.accent : mix(frameHue(context), theme.text, 0.3);
        const double middle = tab.centre().y + 1;
        context.surface.rect(layout::Rect::around({tab.left + 12, middle}, {7, 1.4}), 0, {ink});
        context.surface.text({tab.left + 21, middle}, Anchor::Start, toText(region.title), TextStyle::Title, ink);
    }
}

} // namespace

QColor fillOfFrame(const PaintContext& context, int frame)
{
    if (frame < 0) {
        return context.theme.canvas;
    }
    return mix(context.theme.canvas, frameHue(context), context.scene.graph.frames[frame].depth % 2 == 0 ? 0.09 : 0.02);
}

void paintFrames(const PaintContext& context)
{
    const layout::Scene& scene = context.scene;
    const double least = context.isLive ? kLeastFramePixels / context.scale : 0;
    std::vector<layout::SpatialIndex::Entry> regions = scene.regionIndex.find(context.area, least);
    // Outer frames have lower numbers.
    std::ranges::sort(regions, {}, [&](const auto& entry) { return scene.regions[entry.item].frame; });
    for (const auto& [bounds, region] : regions) {
        // A picture of some boxes has only the frames that fit in it.
        if (std::min(bounds.width(), bounds.height()) >= least &&
            (context.decoration.included.empty() || context.area.contains(bounds))) {
            paintFrame(context, scene.regions[region]);
        }
    }
}

} // namespace tensorstep::ui
