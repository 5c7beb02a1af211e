#include "ui/graph/view_settings.h"

#include "core/analysis/targets/registrations.h"
#include "core/flex/partitions.h"
#include "ui/graph/paint/surface.h"

#include <QJsonArray>

namespace tensorstep::ui {
namespace {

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

} // namespace

std::span<const ViewSwitch> viewSwitches()
{
    static constexpr std::array<ViewSwitch, 9> kSwitches = {{
        {"showNames", "&Names", "Show each node's output name", &ViewSettings::names},
        {"showOptions", "&Options", "Show each node's options", &ViewSettings::options},
        {"showWeights", "&Weights", "Show each node's constants", &ViewSettings::weights},
        {"foldConstants", "&Fold Constant Chains", "Draw conversions of weights inside the node that uses them",
         &ViewSettings::foldConstants},
        {"groupByNames", "&Group by Name", "Gather nodes by the paths in their names", &ViewSettings::groupByNames},
        {"horizontal", "&Horizontal", "Lay the graph out from left to right", &ViewSettings::horizontal},
        {"showLineage", "Highlight &Ancestors and Descendants", "Fade what is not connected to the selection",
         &ViewSettings::lineage},
        {"showMinimap", "&Minimap", "Show the whole graph in a corner", &ViewSettings::minimap},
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
    const QJsonArray groups = json["groups"].toArray();
    for (const auto& entry : groups) {
        const QJsonObject group = entry.toObject();
        settings.collapsed[group["subgraph"].toInt()][group["group"].toInt(-1)] = group["collapsed"].toBool();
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
                                 .grouping = settings.groupByNames ? layout::groupByNames(model->subgraphs[subgraph])
                                                                   : groupFlexPartitions(*model, subgraph),
                                 .widths = graphTextWidths()};
    if (const auto choices = settings.collapsed.find(subgraph); choices != settings.collapsed.end()) {
        for (const auto& [group, collapsed] : choices->second) {
            if (group >= 0 && group < std::ssize(options.grouping.groups)) {
                options.grouping.groups[group].collapsed = collapsed;
            }
        }
    }
    return layout::buildScene(model, std::move(options), cancel, progress);
}

} // namespace tensorstep::ui
