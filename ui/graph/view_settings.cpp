#include "ui/graph/view_settings.h"

#include "core/analysis/targets/registrations.h"
#include "core/flex/partitions.h"
#include "core/layout/structure.h"
#include "ui/graph/paint/surface.h"

#include <QJsonArray>

namespace tensorstep::ui {
namespace {

constexpr const char* kGroupsKey = "groupByNames";

layout::Grouping groupFlexPartitions(const Model& model, int subgraph)
{
    std::vector<layout::NodeSet> sets;
    if (std::ranges::any_of(model.operatorCodes, &OperatorCode::isFlex)) {
        for (Partition& partition : flexPartitions(model, subgraph)) {
            sets.push_back({fmt::format("Flex delegate {}", sets.size()), std::move(partition.nodes),
                            fmt::format("Reads tensors {}; writes {}", indexList(partition.inputs),
                                        indexList(partition.outputs))});
        }
    }
    return layout::groupBySets(model.subgraphs[subgraph], sets);
}

layout::Grouping chooseGrouping(const Model& model, int subgraph, const LayoutSettings& settings)
{
    if (settings.groupByStructure || (settings.groupIfBig && layout::isBig(model.subgraphs[subgraph]))) {
        if (layout::Grouping grouping = layout::groupByStructure(model, subgraph);
            settings.groupByStructure || layout::showsStructure(grouping)) {
            return grouping;
        }
    }
    return groupFlexPartitions(model, subgraph);
}

} // namespace

std::span<const ViewSwitch> viewSwitches()
{
    static constexpr std::array<ViewSwitch, 9> kSwitches = {{
        {"showNames", "&Names", "Show each node's output name", &ViewSettings::names},
        {"showOptions", "&Options", "Show each node's options", &ViewSettings::options},
        {"showWeights", "&Weights", "Show each node's constants", &ViewSettings::weights},
        {"foldConstants", "&Fold Constant Chains", "Draw conversions of weights inside the node that uses them",
         &ViewSettings::foldConstants},
        {kGroupsKey, "&Groups", "Gather nodes by the paths in their names, and fold what repeats",
         &ViewSettings::groupByStructure},
        {"horizontal", "&Horizontal", "Lay the graph out from left to right", &ViewSettings::horizontal},
        {"showLineage", "Highlight &Ancestors and Descendants", "Fade what is not connected to the selection",
         &ViewSettings::lineage},
        {"showMinimap", "&Minimap", "Show a long graph from afar, beside the view", &ViewSettings::minimap},
        {"showLegend", "&Legend", "Explain the overlay's colours", &ViewSettings::legend},
    }};
    return kSwitches;
}

QJsonObject toJson(const ViewSettings& settings)
{
    QJsonObject json;
    for (const ViewSwitch& each : viewSwitches()) {
        json[each.id] = settings.*each.field;
    }
    if (settings.groupIfBig) {
        json.remove(kGroupsKey);
    }
    QJsonArray groups;
    for (const auto& [subgraph, choices] : settings.collapsed) {
        for (const auto& [group, collapsed] : choices) {
            groups.append(QJsonObject{{"subgraph", subgraph}, {"group", group}, {"collapsed", collapsed}});
        }
    }
    json["groups"] = groups;
    return json;
}

ViewSettings viewSettingsFromJson(const QJsonObject& json)
{
    ViewSettings settings;
    for (const ViewSwitch& each : viewSwitches()) {
        settings.*each.field = json[each.id].toBool(settings.*each.field);
    }
    settings.groupIfBig = !json.contains(kGroupsKey);
    const QJsonArray groups = json["groups"].toArray();
    for (const auto& entry : groups) {
        const QJsonObject group = entry.toObject();
        if (group["group"].isDouble()) {
            settings.collapsed[group["subgraph"].toInt()][group["group"].toInt()] = group["collapsed"].toBool();
        }
    }
    return settings;
}

layout::ScenePtr layOutSubgraph(const ModelPtr& model, int subgraph, const LayoutSettings& settings,
                                const CancelFlag& cancel, const layout::Progress& progress)
{
    layout::SceneOptions options{.subgraph = subgraph,
                                 .direction = settings.horizontal ? layout::Direction::Right : layout::Direction::Down,
                                 .foldConstants = settings.foldConstants,
                                 .details = {settings.names, settings.options, settings.weights},
                                 .grouping = chooseGrouping(*model, subgraph, settings),
                                 .widths = graphTextWidths()};
    if (const auto choices = settings.collapsed.find(subgraph); choices != settings.collapsed.end()) {
        for (const auto& [group, collapsed] : choices->second) {
            if (group == LayoutSettings::kAllGroups) {
                for (layout::Grouping::Group& each : options.grouping.groups) {
                    each.collapsed = collapsed;
                }
            } else if (group >= 0 && group < std::ssize(options.grouping.groups)) {
                options.grouping.groups[group].collapsed = collapsed;
                // Workspaces from before there were folds have no choice for the one around an open group.
                if (const int parent = options.grouping.groups[group].parent;
                    !collapsed && parent >= 0 && !choices->second.contains(parent)) {
                    options.grouping.groups[parent].collapsed &= options.grouping.groups[parent].copies == 0;
                }
            }
        }
    }
    return layout::buildScene(model, std::move(options), cancel, progress);
}

} // namespace tensorstep::ui
