#include "core/scenario/changes.h"

#include "core/base/list_text.h"
#include "core/model/model_source.h"

#include <utility>

namespace tensorstep {
namespace {

bool editsConstant(const Edit& edit, const Model& model)
{
    return !edit.write && model.at(edit.tensor).isConstant();
}

/// Whether the numerics take the place of integers, so that a file can say the same.
bool floatsQuantizedNode(const std::pair<const NodeId, Numerics>& entry, const Model& model)
{
    const NodeId id = entry.first;
    const auto isQuantized = [&](int tensor) {
        const TensorId operand{id.subgraph, tensor};
        return tensor >= 0 && isInteger(model.at(operand).type) && model.at(operand).quantization.isAffine();
    };
    const Op op = model.codeOf(id).op;
    return entry.second == Numerics::Real && op != Op::Quantize && op != Op::Dequantize &&
           std::ranges::any_of(model.at(id).inputs, isQuantized);
}

bool storesAlike(const TensorInfo& a, const TensorInfo& b)
{
    return a.type == b.type && a.shape == b.shape && a.quantization.scales == b.quantization.scales &&
           a.quantization.zeroPoints == b.quantization.zeroPoints;
}

} // namespace

std::vector<ModelChange> changesOf(const LoadedScenario& scenario)
{
    const ModelPtr& model = scenario.model();
    std::vector<ModelChange> changes = changeLogOf(model).changes;
    std::set<TensorId> edited;
    for (const Edit& edit : scenario.scenario().edits) {
        if (editsConstant(edit, *model) && edited.insert(edit.tensor).second) {
            changes.emplace_back(change::Values{edit.tensor, scenario.editedConstant(edit.tensor)});
        }
    }
    std::set<NodeId> floated;
    for (const auto& entry : scenario.scenario().engine.nodeNumerics) {
        if (floatsQuantizedNode(entry, *model)) {
            floated.insert(entry.first);
        }
    }
    if (change::InFloat inFloat{inOriginal(floated, model)}; !inFloat.nodes.empty()) {
        changes.emplace_back(std::move(inFloat));
    }
    return changes;
}

Scenario withoutLooseChanges(Scenario scenario)
{
    const Model& model = *scenario.model;
    std::erase_if(scenario.edits, [&](const Edit& edit) { return editsConstant(edit, model); });
    std::erase_if(scenario.engine.nodeNumerics, [&](const auto& entry) { return floatsQuantizedNode(entry, model); });
    return scenario;
}

Scenario movedTo(Scenario scenario, const ModelPtr& model)
{
    const ModelPtr from = std::exchange(scenario.model, model);
    if (from == model) {
        return scenario;
    }
    std::erase_if(scenario.edits, [&](const Edit& edit) {
        return edit.write || !counterpartOf(edit.tensor, from, model) ||
               !storesAlike(from->at(edit.tensor), model->at(edit.tensor));
    });
    for (const auto& [node, numerics] : std::exchange(scenario.engine.nodeNumerics, {})) {
        if (const std::optional<NodeId> same = counterpartOf(node, from, model)) {
            scenario.engine.nodeNumerics[*same] = numerics;
        }
    }
    for (Invocation& invocation : scenario.invocations) {
        for (auto& [tensor, source] : invocation.inputs) {
            if (const TensorId input{invocation.subgraph, tensor}; from->at(input).shape != model->at(input).shape) {
                source.shape = std::nullopt;
            }
        }
    }
    return scenario;
}

Draft withEditedConstants(const LoadedScenario& scenario)
{
    Draft draft(scenario.model());
    for (const Edit& edit : scenario.scenario().edits) {
        if (const Tensor edited = scenario.editedConstant(edit.tensor)) {
            draft.setStored(edit.tensor, edited);
        }
    }
    return draft;
}

ScenarioDraft draftOf(const LoadedScenario& scenario)
{
    constexpr size_t kMostNamed = 4;
    const ModelPtr& model = scenario.model();
    ScenarioDraft result{Draft(changeLogOf(model).changes.empty() ? model : originalOf(model))};
    result.changes = applyChanges(result.draft, changesOf(scenario));
    std::vector<TensorId> computed;
    for (const Edit& edit : scenario.scenario().edits) {
        if (!editsConstant(edit, *model) && std::ranges::count(computed, edit.tensor) == 0) {
            computed.push_back(edit.tensor);
        }
    }
    if (!computed.empty()) {
        result.leftOut = fmt::format(
            "the edited values of {}, because a file holds only constants",
            shortListText(computed, kMostNamed, [&](TensorId id) { return describe(id.tensor, model->at(id)); }));
    }
    return result;
}

} // namespace tensorstep
