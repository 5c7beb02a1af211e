#include "core/rewrite/changed_model.h"

#include "core/model/model_source.h"
#include "core/rewrite/writer.h"

namespace tensorstep {
namespace {

/// Travels with every copy of the pointer, as its deleter.
struct Provenance {
    ModelPtr built;
    ChangeLog log;
    std::map<NodeId, NodeId> toOriginal;
    std::map<NodeId, NodeId> fromOriginal;

    void operator()(const Model* /*model*/) { built = nullptr; }
};

std::optional<NodeId> mappedNode(std::optional<NodeId> id, const ModelPtr& model,
                                 std::map<NodeId, NodeId> Provenance::* direction)
{
    const Provenance* provenance = std::get_deleter<Provenance>(model);
    if (!id || provenance == nullptr) {
        return id;
    }
    const auto found = (provenance->*direction).find(*id);
    return found != (provenance->*direction).end() ? std::optional(found->second) : std::nullopt;
}

/// Whether it names a tensor that was added, or has numbers that mean something only with certain scales.
bool mayBuildOn(const ModelChange& later, const ModelChange& earlier, const Model& original)
{
    const bool changesScales = std::holds_alternative<change::Scales>(earlier);
    if (!changesScales && !std::holds_alternative<change::InFloat>(earlier)) {
        return false;
    }
    if (const auto* values = std::get_if<change::Values>(&later)) {
        return !original.contains(values->tensor) || (changesScales && isInteger(values->values.type()));
    }
    if (const auto* outputs = std::get_if<change::Outputs>(&later)) {
        return !std::ranges::all_of(outputs->tensors,
                                    [&](int tensor) { return original.contains(TensorId{outputs->subgraph, tensor}); });
    }
    const auto* scales = std::get_if<change::Scales>(&later);
    return scales != nullptr && !original.contains(scales->tensor);
}

} // namespace

ModelPtr withChanges(const ModelPtr& model, std::vector<ModelChange> changes)
{
    if (changes.empty()) {
        return originalOf(model);
    }
    require(!fileHasChanged(*model), "{} has changed since it was opened; open it again", model->path);
    Draft draft(originalOf(model));
    std::vector<std::string> descriptions = applyChanges(draft, changes);
    Provenance provenance{buildModel(draft), {std::move(changes), std::move(descriptions)}};
    const Model* built = provenance.built.get();
    for (NodeId id; id.subgraph < std::ssize(built->subgraphs); ++id.subgraph) {
        for (id.node = 0; built->contains(id); ++id.node) {
            if (const std::optional<NodeId> origin = draft.originOf(id)) {
                provenance.toOriginal[id] = *origin;
                provenance.fromOriginal[*origin] = id;
            }
        }
    }
    return {built, std::move(provenance)};
}

const ChangeLog& changeLogOf(const ModelPtr& model)
{
    static const ChangeLog kNone;
    const Provenance* provenance = std::get_deleter<Provenance>(model);
    return provenance != nullptr ? provenance->log : kNone;
}

std::optional<NodeId> counterpartOf(NodeId id, const ModelPtr& from, const ModelPtr& to)
{
    return from == to ? id : mappedNode(mappedNode(id, from, &Provenance::toOriginal), to, &Provenance::fromOriginal);
}

std::optional<TensorId> counterpartOf(TensorId id, const ModelPtr& from, const ModelPtr& to)
{
    return from == to || originalOf(from)->contains(id) ? std::optional(id) : std::nullopt;
}

std::set<NodeId> inOriginal(const std::set<NodeId>& nodes, const ModelPtr& model)
{
    std::set<NodeId> origins;
    for (const NodeId id : nodes) {
        if (const std::optional<NodeId> origin = counterpartOf(id, model, originalOf(model))) {
            origins.insert(*origin);
        }
    }
    return origins;
}

change::InFloat inFloatChange(const ModelPtr& model, int subgraph, const std::set<int>& nodes)
{
    std::set<NodeId> ids;
    for (const int node : nodes) {
        ids.insert({subgraph, node});
    }
    change::InFloat change{inOriginal(ids, model)};
    require(!change.nodes.empty(), "those nodes only convert values for a node that is in float32 already");
    return change;
}

ModelChange takeChange(std::vector<ModelChange>& changes, size_t index, const Model& original)
{
    require(index < changes.size(), "there is no change {}", index + 1);
    for (size_t later = index + 1; later < changes.size(); ++later) {
        require(!mayBuildOn(changes[later], changes[index], original),
                "change {} builds on change {}, so remove it first", later + 1, index + 1);
    }
    ModelChange taken = std::move(changes[index]);
    changes.erase(changes.begin() + static_cast<std::ptrdiff_t>(index));
    return taken;
}

} // namespace tensorstep
