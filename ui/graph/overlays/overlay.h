#pragma once

// An overlay colours the nodes of the graph by one property, and explains its colours in a legend.

#include "core/base/cancel.h"
#include "core/debug/snapshot.h"
#include "core/runtime/resolver.h"

#include <QColor>
#include <QString>

namespace tensorstep::ui {

struct Overlay {
    struct Mark {
        /// A mid tone, which the painter adapts to the theme. Invalid for a node that has no value.
        QColor colour;
        /// A few characters to show on the node; may be empty.
        QString text;
        /// A collapsed group takes the mark of its heaviest node.
        double weight = 0;
    };
    struct Key {
        QColor colour;
        QString text;
    };

    QString title;
    std::vector<Key> legend;
    /// Ends the legend: what an unmarked node means, or what to do to get values.
    QString note;
    /// By node of the subgraph. Nodes past the end have no value.
    std::vector<Mark> marks;
};

using OverlayPtr = std::shared_ptr<const Overlay>;

struct OverlayInput {
    ModelPtr model;
    int subgraph = 0;
    /// Either may be null.
    SnapshotPtr snapshot;
    std::shared_ptr<const SupportTable> support;
};

struct OverlaySource {
    /// The name for `export --overlay` and in workspaces.
    QString id;
    QString title;
    /// Runs on a background thread, so it captures by value. The result's title defaults to `title`.
    std::function<Overlay(const OverlayInput&, const CancelFlag&)> compute;
    /// Whether it reads the snapshot, and so is computed again whenever execution stops.
    bool followsRun = false;

    OverlayPtr operator()(const OverlayInput& input, const CancelFlag& cancel = CancelFlag::never()) const;
};

/// Those that need nothing but an OverlayInput, for the window and the command line. The first is the default.
const std::vector<OverlaySource>& standardOverlays();

/// Ten calm colours that differ in both themes; `index` wraps around.
QColor categoryColour(int index);

struct Gradient {
    /// Formats a value for the nodes and the legend.
    std::function<QString(double)> format;
    bool logarithmic = false;
    /// Whether low values are the ones to look at, as with a signal-to-noise ratio.
    bool lowIsHot = false;
    /// By default, the least and greatest of the values.
    std::optional<std::pair<double, double>> range;
};

/// Colours one number for each node from cool to hot. NaN means no value.
Overlay gradientOverlay(const std::vector<double>& values, const Gradient& gradient);

} // namespace tensorstep::ui
