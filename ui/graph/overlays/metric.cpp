#include "ui/graph/overlays/metric.h"

#include "core/base/text.h"
#include "ui/framework/widgets/text.h"

#include <cmath>

namespace tensorstep::ui {
namespace {

QString threeDigits(double value)
{
    return QString::number(value, 'f', value < 9.995 ? 2 : value < 99.95 ? 1 : 0);
}

QString formatAmount(double count)
{
    QString unit;
    for (const char* larger : {" k", " M", " G", " T", " P", " E"}) {
        if (count >= 999.5) {
            count /= 1000;
            unit = larger;
        }
    }
    return unit.isEmpty() ? QString::number(count, 'f', 0) : threeDigits(count) + unit;
}

QString formatSize(double bytes)
{
    constexpr double kMostBytes = 9e18;
    return toText(formatBytes(std::llround(std::min(bytes, kMostBytes))));
}

QString formatTime(double milliseconds)
{
    return milliseconds < 0.9995  ? threeDigits(milliseconds * 1000) + " µs"
           : milliseconds < 999.5 ? threeDigits(milliseconds) + " ms"
                                  : threeDigits(milliseconds / 1000) + " s";
}

Overlay overlayOf(std::vector<double> values, int metric, const QString& note)
{
    std::ranges::replace(values, 0.0, std::numeric_limits<double>::quiet_NaN());
    // Time is linear, so that only what is worth tuning stands out.
    Overlay overlay =
        gradientOverlay(values, {.format = metrics()[metric].format, .logarithmic = metric != kTimeMetric});
    overlay.note = note;
    return overlay;
}

} // namespace

const std::vector<Metric>& metrics()
{
    static const std::vector<Metric> kMetrics = {
        {"macs", "MACs", "MACs", &ProfileRow::macs, formatAmount},
        {"parameters", "Parameters", "Params", &ProfileRow::parameters, formatAmount},
        {"traffic", "Bytes moved", "Moved", &ProfileRow::bytesMoved, formatSize},
        {"time", "Measured time", "Time", &ProfileRow::milliseconds, formatTime},
    };
    return kMetrics;
}

std::vector<double> valuesByNode(const Model& model, const Profile& profile, int subgraph, const Metric& metric)
{
    std::vector<double> values(model.subgraphs[subgraph].operators.size());
    for (const ProfileRow& row : profile.nodes) {
        if (row.id.subgraph == subgraph) {
            values[row.id.node] = row.*metric.value;
        }
    }
    return values;
}

OverlaySource estimateOverlay(int metric)
{
    return {metrics()[metric].id, metrics()[metric].title, [metric](const OverlayInput& input, const CancelFlag&) {
                const Profile profile = estimateProfile(*input.model, input.subgraph);
                return overlayOf(valuesByNode(*input.model, profile, input.subgraph, metrics()[metric]), metric,
                                 "Grey: none");
            }};
}

OverlaySource timeOverlay(const ModelPtr& model, std::shared_ptr<const Profile> measured)
{
    const Metric& metric = metrics()[kTimeMetric];
    return {metric.id, metric.title,
            [model, measured = std::move(measured), &metric](const OverlayInput& input, const CancelFlag&) {
                // The graph may ask about the next model before the panel has withdrawn this.
                return input.model != model ? Overlay()
                                            : overlayOf(valuesByNode(*model, *measured, input.subgraph, metric),
                                                        kTimeMetric, "This interpreter, on this machine");
            }};
}

} // namespace tensorstep::ui
