#include "ui/panels/compare/snr_pictures.h"

#include "ui/framework/theme/theme.h"

#include <QObject>

#include <cmath>

namespace tensorstep::ui {
namespace {

/// The SNRs to show: from 0 or below, to a round number above the highest finite one.
std::pair<double, double> shownRange(const Comparison& comparison)
{
    ValueRange range{0, 35};
    for (const ComparisonRow& row : comparison.rows) {
        for (const double snr : {row.total.snrDb(), row.own.snrDb()}) {
            range.include(std::isfinite(snr) ? std::clamp(snr, -40.0, 160.0) : 0);
        }
    }
    return {10 * std::floor(range.min / 10), 10 * std::ceil(range.max / 10)};
}

} // namespace

QString snrOverlayId(SnrKind kind)
{
    return kind == SnrKind::Own ? "own-snr" : "snr";
}

OverlaySource snrOverlay(const ComparisonPtr& comparison, SnrKind kind, bool forB)
{
    const auto compute = [comparison, kind, forB](const OverlayInput& input, const CancelFlag&) {
        const ComparedSide& side = forB ? comparison->b : comparison->a;
        if (input.model != side.model) {
            return Overlay();
        }
        std::vector<double> lowest(side.model->subgraphs[input.subgraph].operators.size(), std::nan(""));
        for (const ComparisonRow& row : comparison->rows) {
            const Difference& difference = kind == SnrKind::Own ? row.own : row.total;
            if (const int node = forB ? row.nodeB : row.node;
                node >= 0 && (forB ? row.subgraphB : row.subgraph) == input.subgraph && difference.isMeasured()) {
                lowest[node] = std::fmin(lowest[node], difference.snrDb());
            }
        }
        // One fixed scale, so that a healthy model looks cool all over.
        Overlay overlay =
            gradientOverlay(lowest, {.format = [](double snr) { return QString::fromStdString(formatSnr(snr)); },
                                     .lowIsHot = true,
                                     .range = {{0, 40}}});
        overlay.note = QObject::tr("Grey: not compared");
        return overlay;
    };
    return {snrOverlayId(kind),
            kind == SnrKind::Own ? QObject::tr("SNR of each node alone") : QObject::tr("SNR against B"), compute};
}

PlotContent snrChart(const Comparison& comparison)
{
    const auto [low, high] = shownRange(comparison);
    PlotSeries total{.colour = theme().accent};
    PlotSeries own{.style = PlotSeries::Style::Bars, .colour = mix(theme().surface, theme().mutedText, 0.4)};
    PlotSeries faulty{.style = PlotSeries::Style::Bars, .colour = theme().error};
    const auto add = [low = low, high = high](PlotSeries& series, int node, double snr) {
        // A node with several outputs shows the worst.
        if (series.x.empty() || series.x.back() != node) {
            series.x.push_back(node);
            series.y.push_back(high);
        }
        series.y.back() = std::min(series.y.back(), std::max(snr, low));
    };
    for (const ComparisonRow& row : comparison.rows) {
        if (row.subgraph != comparison.a.subgraph) {
            continue;
        }
        add(total, row.node, row.total.snrDb());
        if (row.own.isMeasured()) {
            add(row.faulty ? faulty : own, row.node, row.own.snrDb());
        }
    }
    // In the place of a legend, which would cover the bars in a small dock.
    return {.xLabel = QObject::tr("Node (line: SNR; bars: the node alone)"),
            .yLabel = QObject::tr("dB"),
            .series = {own, faulty, total},
            .countsX = true,
            .yRange = {{low, high + 0.04 * (high - low)}}};
}

std::vector<PlotMarker> snrMarkers(const Comparison& comparison, int selectedRow)
{
    std::vector<PlotMarker> markers;
    const int suspect = comparison.suspect ? comparison.suspect->row : -1;
    const auto isCharted = [&](int row) { return row >= 0 && comparison.rows[row].subgraph == comparison.a.subgraph; };
    if (isCharted(suspect)) {
        markers.push_back({static_cast<double>(comparison.rows[suspect].node), QObject::tr("suspect"), theme().error});
    }
    if (isCharted(selectedRow) && selectedRow != suspect) {
        markers.push_back({static_cast<double>(comparison.rows[selectedRow].node), {}, theme().text});
    }
    return markers;
}

} // namespace tensorstep::ui
