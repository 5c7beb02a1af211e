#include "core/analysis/compare/run_pair.h"

#include "core/runtime/elements.h"
#include "core/scenario/feeds.h"

namespace tensorstep {
namespace {

std::set<TensorId> tensorsOf(std::span<const ComparisonRow> rows, TensorId (ComparisonRow::*id)() const)
{
    std::set<TensorId> tensors;
    std::ranges::transform(rows, std::inserter(tensors, tensors.end()), id);
    return tensors;
}

size_t positionIn(const std::vector<int>& ports, int tensor)
{
    return std::ranges::find(ports, tensor) - ports.begin();
}

/// The same for all ports at once, by tensor.
std::map<int, size_t> positionsIn(const std::vector<int>& ports)
{
    std::map<int, size_t> positions;
    for (size_t position = 0; position < ports.size(); ++position) {
        positions.emplace(ports[position], position);
    }
    return positions;
}

InputSource::Kind kindOf(const Invocation& invocation, int tensor)
{
    const auto source = invocation.inputs.find(tensor);
    return source != invocation.inputs.end() ? source->second.kind : InputSource::Kind::Random;
}

} // namespace

LoadedScenario scenarioOfA(const ComparisonRequest& request, const TensorDump* dump, const Path& file)
{
    Scenario scenario = file.empty() ? request.a.scenario() : withInputFile(request.a.scenario(), file, request.image);
    if (dump != nullptr) {
        scenario.invocations.back().inputs.merge(dump->inputSources());
    }
    return request.a.with(std::move(scenario));
}

RunPair::RunPair(const ComparisonRequest& request, const Comparison& plan, std::span<const ComparisonRow> rows,
                 TensorDump* dump, const CancelFlag& cancel, Substitutes substitutes)
    : request_(&request),
      plan_(&plan),
      dump_(dump),
      a_(request.a, tensorsOf(rows, &ComparisonRow::id), cancel, std::move(substitutes.inA))
{
    if (dump_ == nullptr) {
        b_.emplace(scenarioOfB(request.a), tensorsOf(rows, &ComparisonRow::idInB), cancel, std::move(substitutes.inB));
    }
}

/// Its invocations and feeds mirror A's. The other inputs are only placeholders for A's values.
LoadedScenario RunPair::scenarioOfB(const LoadedScenario& a) const
{
    const Scenario& mirrored = a.scenario();
    Scenario scenario{request_->b.model, mirrored.engine, {}, mirrored.resets};
    scenario.engine.numerics = request_->numericsB.value_or(mirrored.engine.numerics);
    scenario.engine.nodeNumerics.clear();
    if (scenario.model == mirrored.model) {
        scenario.edits = mirrored.edits;
    }
    for (size_t item = 0; item < mirrored.invocations.size(); ++item) {
        const Invocation& inA = mirrored.invocations[item];
        const auto& [subgraph, matching] = plan_->matched.at(inA.subgraph);
        Invocation& inB = scenario.invocations.emplace_back(Invocation{subgraph, {}, a.loadedItem(item).count()});
        for (const int tensor : scenario.model->subgraphs[subgraph].inputs) {
            const int partner = matching.tensors.inA(tensor);
            if (kindOf(inA, partner) == InputSource::Kind::Feed) {
                const InputSource& feed = inA.inputs.at(partner);
                inB.inputs[tensor] = {.kind = feed.kind, .key = feedKeyInB(feed.key), .shape = feed.shape};
            } else if (partner >= 0) {
                inB.inputs[tensor] = {.kind = InputSource::Kind::Zeros};
            }
        }
    }
    return b_ ? b_->player().loaded().with(std::move(scenario))
              : LoadedScenario(std::move(scenario), a.engine(), a.decoder());
}

std::string RunPair::feedKeyInB(const std::string& key) const
{
    const Model& a = *plan_->a.model;
    const Model& b = *plan_->b.model;
    for (const Invocation& invocation : request_->a.scenario().invocations) {
        const std::optional<int> output = findOutput(a, invocation.subgraph, key);
        const auto& [subgraph, matching] = plan_->matched.at(invocation.subgraph);
        const std::vector<int>& outputs = b.subgraphs[subgraph].outputs;
        if (!output || (key != fmt::format("t{}", *output) && findOutput(b, subgraph, key))) {
            continue;
        }
        size_t position = positionIn(outputs, matching.tensors.inB(*output));
        position = position < outputs.size() ? position : positionIn(a.subgraphs[invocation.subgraph].outputs, *output);
        require(position < outputs.size(), "{} has no output like A's {} to feed back", b.path,
                describe(*output, a.at(TensorId{invocation.subgraph, *output})));
        return feedKeyOf(b, {subgraph, outputs[position]});
    }
    return key;
}

void RunPair::begin(const LoadedScenario& scenario, RunPair* leader)
{
    leader_ = leader;
    a_.player().replaceScenario(scenario);
    if (b_) {
        b_->player().replaceScenario(scenarioOfB(scenario));
    }
    beginBoth({}, {});
}

bool RunPair::advance()
{
    if (!a_.player().hasNext() || !a_.finish() || (b_ && !b_->finish())) {
        return false;
    }
    beginBoth(a_.player().next(), b_ ? b_->player().next() : Origin());
    return true;
}

void RunPair::beginBoth(const Origin& originA, const Origin& originB)
{
    const auto inherited = [this](const Origin& origin) {
        return request_->a.scenario().resets.contains(origin.invocation) ? Origin{origin.invocation} : origin;
    };
    a_.begin(originA, leader_ != nullptr ? leader_->a_.player().inputs() : inputsOfA(inherited(originA)));
    if (b_) {
        b_->begin(originB, inputsOfB(inherited(originB)));
    }
}

/// Random values that B cannot hold would say nothing about the model, so they are drawn from B's range.
InputsPtr RunPair::inputsOfA(const Origin& origin)
{
    const LoadedScenario& scenario = a_.player().loaded();
    const Invocation& invocation = scenario.at(origin.invocation);
    InputsPtr own = scenario.inputsOf(origin);
    if (!b_ || !hasRandomInput(*scenario.model(), invocation.subgraph, invocation.inputs)) {
        return own;
    }
    const std::map<int, size_t> positions = positionsIn(scenario.model()->subgraphs[invocation.subgraph].inputs);
    auto inputs = std::make_shared<PreparedInputs>(*own);
    for (const ComparisonRow& row : plan_->rows) {
        if (row.node >= 0 || row.subgraph != invocation.subgraph || !positions.contains(row.tensor) ||
            kindOf(invocation, row.tensor) != InputSource::Kind::Random) {
            continue;
        }
        const size_t position = positions.at(row.tensor);
        const Tensor value = inputs->values[position];
        const RealMapping mapping(*plan_->b.model, row.idInB(), value.shape());
        if (isFloat(value.type()) && mapping.isQuantized()) {
            inputs->reals[position] =
                mapping.dequantize(prepareInput(*plan_->b.model, row.idInB(), {.shape = value.shape()},
                                                scenario.scenario().engine.seed, {})
                                       .value);
            inputs->values[position] = converted(inputs->reals[position], value.type());
            notices_.insert(fmt::format("the random values of t{} are drawn from B's range", row.tensor));
        }
    }
    return inputs;
}

/// A's real values, as B stores them.
InputsPtr RunPair::inputsOfB(const Origin& origin) const
{
    const Player& playerA = a_.player();
    const Invocation& invocation = playerA.loaded().at(origin.invocation);
    const Subgraph& graphA = playerA.model().subgraphs[invocation.subgraph];
    const auto& [subgraph, matching] = plan_->matched.at(invocation.subgraph);
    const Model& model = *plan_->b.model;
    auto inputs = std::make_shared<PreparedInputs>(*b_->player().loaded().inputsOf(origin));
    const std::map<int, size_t> positions = positionsIn(graphA.inputs);
    for (size_t own = 0; own < inputs->values.size(); ++own) {
        const TensorId id{subgraph, model.subgraphs[subgraph].inputs[own]};
        const TensorInfo& info = model.at(id);
        const int partner = matching.tensors.inA(id.tensor);
        if (!positions.contains(partner) ||
            (leader_ == nullptr && kindOf(invocation, partner) == InputSource::Kind::Feed)) {
            continue;
        }
        const size_t position = positions.at(partner);
        const TensorInfo& infoA = graphA.tensors[partner];
        if (infoA.type != info.type && !areComparable(infoA.type, info.type)) {
            fail("{}: {} holds {}, but A's input holds {}", model.path, describe(id.tensor, info), info.type,
                 infoA.type);
        }
        const Tensor value = storeAlike(infoA, info) ? playerA.inputs()->values[position]
                                                     : storedAs(model, id, {playerA.inputs()->reals[position], {}});
        const bool reshapes = value.shape() != info.shape && value.count() == info.shape.count();
        inputs->values[own] = reshapes && infoA.shape != info.shape ? value.reshaped(info.shape) : value;
        inputs->reals[own] = playerA.inputs()->reals[position];
    }
    return inputs;
}

} // namespace tensorstep
