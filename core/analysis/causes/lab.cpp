#include "core/analysis/causes/lab.h"

#include "core/analysis/causes/investigation.h"
#include "core/runtime/elements.h"

#include <cmath>

namespace tensorstep::causes {
namespace {

/// Bounds the nodes that one sample runs in an experiment.
constexpr int64_t kMostNodeRuns = 5000;

bool isFedBack(const Invocation& invocation, int tensor)
{
    const auto source = invocation.inputs.find(tensor);
    return source != invocation.inputs.end() && source->second.kind == InputSource::Kind::Feed;
}

/// Converters drop a RELU or RELU6 that the output's range makes redundant. Values less than a step below 0 are no sign
/// of one, since a range is rounded to whole steps. Empty when there is nothing to clamp.
Tensor withImpliedActivation(const Operator& op, const TensorInfo& info, const Tensor& value)
{
    constexpr float kRelu6 = 6;
    const std::optional<ValueRange> capacity = capacityOf(info);
    if (value.type() != DataType::Float32 || !capacity || capacity->min != 0 ||
        op.options.integer("fused_activation_function", -1) != 0 ||
        std::ranges::none_of(value.values<float>(),
                             [step = info.quantization.scale()](float x) { return x < -step; })) {
        return {};
    }
    const float top =
        std::abs(capacity->max - kRelu6) < info.quantization.scale() ? kRelu6 : std::numeric_limits<float>::infinity();
    Tensor clamped = value.clone();
    for (float& x : clamped.mutableValues<float>()) {
        x = std::clamp(x, 0.F, top);
    }
    return clamped;
}

} // namespace

Tensor realValuesOf(const Model& model, TensorId id, const Tensor& value)
{
    if (!value || value.type() == DataType::Float32) {
        return value;
    }
    if (isFloat(value.type())) {
        return converted(value, DataType::Float32);
    }
    const RealMapping mapping(model, id, value.shape());
    return mapping.isQuantized() ? mapping.dequantize(value) : Tensor();
}

std::vector<Gauge> gaugesOf(const LoadedScenario& scenario)
{
    std::vector<Gauge> gauges;
    std::set<int> invoked;
    std::ranges::transform(scenario.scenario().invocations, std::inserter(invoked, invoked.end()),
                           &Invocation::subgraph);
    for (const int subgraph : invoked) {
        // Those that are only fed back are state, not results.
        std::vector<int> outputs = scenario.model()->subgraphs[subgraph].outputs;
        for (const auto& [key, tensor] : scenario.fedOutputs(subgraph)) {
            std::erase(outputs, outputs.size() > 1 || invoked.size() > 1 ? tensor : -1);
        }
        std::ranges::move(gaugesOf(Dataflow(*scenario.model(), subgraph), outputs), std::back_inserter(gauges));
    }
    return gauges;
}

bool fitImpliedActivations(Lab& lab, const Readings& original)
{
    const auto snrWith = [&](bool implies) {
        lab.setImpliesActivations(implies);
        return harmOf(lab.gauges(), original, lab.run(lab.everythingInFloat())).value_or(Harm()).snrDb;
    };
    const double without = snrWith(false);
    const bool implies = without < kUnharmedDb && snrWith(true) >= without;
    lab.setImpliesActivations(implies);
    return implies;
}

std::vector<Edit> inputEditsFor(const LoadedScenario& scenario, const Remedy& remedy)
{
    const Model& model = *scenario.model();
    std::vector<Edit> edits;
    Lab({{scenario}}, CancelFlag::never()).watchInputs([&](TensorId id, const Tensor& real, Moment moment) {
        if (remedy.inputs.contains(id)) {
            edits.push_back({id, storedAs(model, id, {remedy.inputs.at(id)(real), {}}), moment});
        }
    });
    return edits;
}

Lab::Lab(std::vector<Sample> samples, const CancelFlag& cancel)
    : samples_(std::move(samples)),
      cancel_(&cancel),
      player_(samples_.at(0).scenario),
      gauges_(gaugesOf(samples_[0].scenario))
{
    for (int subgraph = 0; subgraph < player_.interpreter().subgraphCount(); ++subgraph) {
        std::ranges::transform(player_.interpreter().graph(subgraph).nodes,
                               std::back_inserter(numerics_.emplace_back()), &NodeRecord::numerics);
    }
}

const Dataflow& Lab::flow(int subgraph) const
{
    return flows_.try_emplace(subgraph, model(), subgraph).first->second;
}

Remedy Lab::everythingInFloat() const
{
    Remedy remedy;
    for (NodeId id; id.subgraph < std::ssize(model().subgraphs); ++id.subgraph) {
        for (id.node = 0; model().contains(id); ++id.node) {
            remedy.inFloat.insert(remedy.inFloat.end(), id);
        }
    }
    return remedy;
}

int64_t Lab::invocationsOf(const LoadedScenario& scenario)
{
    const int64_t nodes = std::ssize(scenario.model()->subgraphs[scenario.at(0).subgraph].operators);
    return std::min(scenario.invocationCount(), std::max<int64_t>(kMostNodeRuns / (nodes + 1), 2));
}

Readings Lab::run(const Remedy& remedy, const Watcher& watcher)
{
    apply(remedy);
    std::set<TensorId> gauged;
    std::ranges::transform(gauges_, std::inserter(gauged, gauged.end()), &Gauge::tensor);
    Readings readings;
    const auto observe = [&](TensorId id) {
        const bool isGauged = gauged.contains(id);
        const Tensor real =
            isGauged || watcher ? realValuesOf(model(), id, player_.execution().slot(id).value) : Tensor();
        if (real && isGauged) {
            readings[id].push_back(real);
        }
        if (real && watcher) {
            watcher(id, real, {player_.invocation(), player_.execution().step});
        }
    };
    const auto afterNode = [&](NodeId id) {
        for (const int tensor : model().at(id).outputs) {
            const TensorId output{id.subgraph, tensor};
            if (tensor < 0 || !player_.execution().slot(output).value) {
                continue;
            }
            Slot slot = player_.execution().slot(output);
            slot.value = withImpliedActivation(model().at(id), model().at(output), slot.value);
            if (slot.value && impliesActivations_) {
                replace(output, std::move(slot));
            }
            observe(output);
        }
    };
    for (const Sample& sample : samples_) {
        player_.replaceScenario(sample.scenario);
        const int64_t count = sample.inputs.empty() ? invocationsOf(sample.scenario) : std::ssize(sample.inputs);
        for (Origin origin; origin.invocation < count; origin = player_.next()) {
            player_.begin(origin, inputsOf(sample, origin, remedy));
            const int subgraph = sample.scenario.at(origin.invocation).subgraph;
            for (const auto& [id, value] : remedy.constants) {
                if (id.subgraph == subgraph) {
                    replace(id, {.value = value, .writtenAt = 0, .constant = true});
                }
            }
            for (const int tensor : model().subgraphs[subgraph].inputs) {
                observe({subgraph, tensor});
            }
            if (player_.finish(afterNode, *cancel_)) {
                return readings;
            }
        }
    }
    return readings;
}

void Lab::watchInputs(const Watcher& watcher) const
{
    for (const Sample& sample : samples_) {
        const int64_t count = sample.inputs.empty() ? invocationsOf(sample.scenario) : std::ssize(sample.inputs);
        for (int64_t index = 0; index < count; ++index) {
            const Invocation& invocation = sample.scenario.at(index);
            const InputsPtr inputs = inputsOf(sample, {index}, {});
            for (size_t position = 0; position < inputs->reals.size(); ++position) {
                const TensorId id{invocation.subgraph, model().subgraphs[invocation.subgraph].inputs[position]};
                const Tensor real = realValuesOf(model(), id, inputs->reals[position]);
                if (real && !isFedBack(invocation, id.tensor) &&
                    std::ranges::count(scenario().edits, id, &Edit::tensor) == 0) {
                    watcher(id, real, {index, 0});
                }
            }
        }
    }
}

void Lab::apply(const Remedy& remedy)
{
    for (NodeId id; id.subgraph < std::ssize(numerics_); ++id.subgraph) {
        for (id.node = 0; id.node < std::ssize(numerics_[id.subgraph]); ++id.node) {
            player_.interpreter().setNumerics(id, remedy.inFloat.contains(id) ? Numerics::Real
                                                                              : numerics_[id.subgraph][id.node]);
        }
    }
}

InputsPtr Lab::inputsOf(const Sample& sample, const Origin& origin, const Remedy& remedy) const
{
    const bool resets = sample.scenario.scenario().resets.contains(origin.invocation);
    const Invocation& invocation = sample.scenario.at(origin.invocation);
    auto inputs =
        std::make_shared<PreparedInputs>(*sample.scenario.inputsOf(resets ? Origin{origin.invocation} : origin));
    for (size_t position = 0; position < inputs->values.size(); ++position) {
        const TensorId id{invocation.subgraph, model().subgraphs[invocation.subgraph].inputs[position]};
        if (!sample.inputs.empty() && !isFedBack(invocation, id.tensor)) {
            const PreparedInput given = sample.inputs[origin.invocation]->at(position);
            inputs->set(position, given);
            if (given.real && given.value && given.real.count() == given.value.count()) {
                inputs->reals[position] = given.real.reshaped(given.value.shape());
            }
        }
        const bool changes = remedy.inputs.contains(id);
        const bool staysReal = !remedy.inFloat.empty() && standsForRealValues(model().at(id), DataType::Float32);
        Tensor real = changes || staysReal ? realValuesOf(model(), id, inputs->reals[position]) : Tensor();
        if (real) {
            real = changes ? remedy.inputs.at(id)(real) : real;
            inputs->values[position] = staysReal ? real : storedAs(model(), id, {real, {}});
        }
    }
    return inputs;
}

void Lab::replace(TensorId id, Slot slot)
{
    Execution execution = player_.interpreter().takeExecution();
    execution.frames.back().tensors.edit(id.tensor) = std::move(slot);
    player_.interpreter().restore(std::move(execution));
}

} // namespace tensorstep::causes
