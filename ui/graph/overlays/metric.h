#pragma once

#include "core/analysis/profile/profile.h"
#include "ui/graph/overlays/overlay.h"

namespace tensorstep::ui {

/// One figure of a ProfileRow.
struct Metric {
    /// That of its overlay.
    QString id;
    QString title;
    /// For a narrow column.
    QString heading;
    double ProfileRow::* value;
    QString (*format)(double);
};

/// MACs, parameters, bytes moved and time.
const std::vector<Metric>& metrics();
constexpr int kMacsMetric = 0;
constexpr int kParametersMetric = 1;
constexpr int kBytesMetric = 2;
constexpr int kTimeMetric = 3;

/// By node of the subgraph; 0 for one that is not in the profile.
std::vector<double> valuesByNode(const Model& model, const Profile& profile, int subgraph, const Metric& metric);

/// From the shapes in the file.
OverlaySource estimateOverlay(int metric);
OverlaySource timeOverlay(const ModelPtr& model, std::shared_ptr<const Profile> measured);

} // namespace tensorstep::ui
