#include "ui/panels/memory/arena_chart.h"

#include "core/base/text.h"
#include "ui/framework/theme/theme.h"
#include "ui/framework/widgets/peak_series.h"
#include "ui/framework/widgets/text.h"

#include <cmath>

namespace tensorstep::ui {
namespace {

constexpr int64_t kKibibyte = 1024;
constexpr int64_t kMebibyte = kKibibyte * kKibibyte;
constexpr double kRoomForLegend = 1.3;

} // namespace

ArenaChart::ArenaChart(const Lifetimes& lifetimes, const ArenaPlan& plan)
    : lifetimes_(&lifetimes),
      plan_(&plan),
      firstX_(lifetimes.stepCount() == std::ssize(lifetimes.stepOfNode[lifetimes.entry]) + 1 ? -1 : 0),
      inMebibytes_(lifetimes.peakBytes() >= kMebibyte)
{}

double ArenaChart::yOf(int64_t bytes) const
{
    return static_cast<double>(bytes) / static_cast<double>(inMebibytes_ ? kMebibyte : kKibibyte);
}

QRectF ArenaChart::areaOf(int block) const
{
    const Block& life = lifetimes_->blocks[block];
    return {xOf(life.first) - 0.5, yOf(plan_->offsets[block]), life.last - life.first + 1.0, yOf(life.size)};
}

PlotContent ArenaChart::content(std::optional<int> chosen, int64_t topBytes) const
{
    const Theme& colours = theme();
    PlotContent content{.xLabel = firstX_ < 0 ? QObject::tr("Node") : QObject::tr("Step"),
                        .yLabel = inMebibytes_ ? QObject::tr("Offset, MiB") : QObject::tr("Offset, KiB"),
                        .countsX = true,
                        .xRange = std::pair(xOf(0) - 0.5, xOf(lifetimes_->stepCount()) - 0.5),
                        .yRange = std::pair(0.0, kRoomForLegend * yOf(topBytes))};
    // Neighbours differ in shade, so that they stay apart when too narrow for an outline.
    const std::array shades = {mix(colours.surface, colours.accent, 0.26), mix(colours.surface, colours.accent, 0.38)};
    const QColor outline = mix(colours.surface, colours.accent, 0.6);
    for (int block = 0; block < std::ssize(lifetimes_->blocks); ++block) {
        content.boxes.push_back({areaOf(block), shades[lifetimes_->blocks[block].first % 2], outline});
    }
    if (chosen) {
        for (const int block : overwritersOf(*lifetimes_, *plan_, *chosen)) {
            content.boxes.push_back({areaOf(block), mix(colours.surface, colours.warning, 0.6), colours.warning});
        }
        content.boxes.push_back({areaOf(*chosen), colours.accent, colours.text});
    }
    std::vector<double> live(lifetimes_->liveBytes.size());
    std::ranges::transform(lifetimes_->liveBytes, live.begin(), [this](int64_t bytes) { return yOf(bytes); });
    content.series.push_back(peakSeries(live, xOf(0), PlotSeries::Style::Steps, colours.mutedText));
    content.series.back().name = QObject::tr("Live bytes");
    return content;
}

std::vector<PlotMarker> ArenaChart::markers(std::optional<int> nextStep, int64_t tightestBytes) const
{
    QString label = toText(formatBytes(plan_->bytes));
    if (tightestBytes < plan_->bytes) {
        label = QObject::tr("%1; tighter plan: %2").arg(label, toText(formatBytes(tightestBytes)));
    }
    std::vector<PlotMarker> markers = {
        {.position = yOf(plan_->bytes), .label = label, .colour = theme().text, .orientation = Qt::Horizontal}};
    if (nextStep) {
        markers.push_back({.position = xOf(*nextStep), .colour = theme().next});
    }
    return markers;
}

std::optional<int> ArenaChart::blockAt(QPointF point) const
{
    std::optional<int> found;
    for (int block = 0; block < std::ssize(lifetimes_->blocks); ++block) {
        if (areaOf(block).contains(point) &&
            (!found || lifetimes_->blocks[block].size < lifetimes_->blocks[*found].size)) {
            found = block;
        }
    }
    return found;
}

std::optional<NodeId> ArenaChart::nodeAt(double x) const
{
    const double step = std::round(x - firstX_);
    return step >= 0 && step < lifetimes_->stepCount() ? lifetimes_->nodeAt[static_cast<size_t>(step)] : std::nullopt;
}

} // namespace tensorstep::ui
