#pragma once

#include "core/layout/scene.h"

#include <QJsonObject>

#include <map>

namespace tensorstep::ui {

/// The user's choices that decide a layout.
struct LayoutSettings {
    bool horizontal = false;
    bool foldConstants = true;
    /// By names and by repeats. Otherwise the groups are the Flex partitions.
    bool groupByStructure = false;
    /// The same, but only for a big subgraph that has a structure. For a model that nobody has chosen for yet.
    bool groupIfBig = false;
    bool names = false;
    bool options = false;
    bool weights = true;
    /// Stands for the groups that have no choice of their own.
    static constexpr int kAllGroups = -1;
    /// By subgraph, the groups that the user has opened or closed.
    std::map<int, std::map<int, bool>> collapsed;

    bool operator==(const LayoutSettings&) const = default;
};

struct ViewSettings : LayoutSettings {
    bool minimap = true;
    bool legend = true;
    bool lineage = false;
};

/// One of the settings that are on or off.
struct ViewSwitch {
    /// The key in workspaces, and the name of its action.
    const char* id;
    const char* text;
    const char* tip;
    bool ViewSettings::* field;
};

std::span<const ViewSwitch> viewSwitches();

QJsonObject toJson(const ViewSettings& settings);
/// What is missing or damaged keeps its default.
ViewSettings viewSettingsFromJson(const QJsonObject& json);

/// For any thread, once `graphTextWidths` has been called.
layout::ScenePtr layOutSubgraph(const ModelPtr& model, int subgraph, const LayoutSettings& settings,
                                const CancelFlag& cancel = CancelFlag::never(), const layout::Progress& progress = {});

} // namespace tensorstep::ui
