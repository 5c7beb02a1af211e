#include "core/analysis/repair/evidence.h"

#include "core/analysis/compare/twin_investigation.h"
#include "core/analysis/results/predictions.h"
#include "core/base/text.h"
#include "core/runtime/elements.h"

#include <cmath>
#include <utility>

namespace tensorstep::repairing {
namespace {

/// More change the ranges little, and all of them are held in memory.
constexpr size_t kMostRepairInputs = 96;
constexpr size_t kHeldOutEvery = 3;

/// Whether the stored numbers are what `exact` rounds to, or is clipped to.
bool isRoundedFrom(const RealNumbers& stored, const Tensor& exact)
{
    const IntegerRange range = rangeOf(stored.value().type());
    const std::span<const float> wanted = exact.values<float>();
    for (int64_t i = 0; i < exact.count(); ++i) {
        const double number = numberAt(stored.value(), i);
        const double real = stored.mapping().toReal(number, i);
        const double step = stored.mapping().toReal(number + 1, i) - real;
        const bool isStuck = stored.value().type() == DataType::Int32 && std::abs(number) >= double(range.max);
        if (!isStuck && !(std::abs(wanted[i] - real) <= step + 1e-3 * std::abs(real))) {
            return false;
        }
    }
    return true;
}

} // namespace

Evidence::Evidence(const RepairRequest& request, Repair& result, const CancelFlag& cancel,
                   const DataSetProgress& progress)
    : cancel_(&cancel), gauges_(causes::gaugesOf(request.scenario)), subfolders_(subfoldersOf(request.folder))
{
    const std::vector<DataSetFile> files = listDataSet(request.folder);
    const std::vector<size_t> positions = spreadOver(files.size(), kMostRepairInputs);
    std::vector<Path> fit;
    std::vector<Path> held;
    for (size_t i = 0; i < positions.size(); ++i) {
        cancel.throwIfRequested();
        if (progress) {
            progress(static_cast<int>(i), static_cast<int>(positions.size()));
        }
        const Path& path = files[positions[i]].path;
        try {
            request.scenario.with(withInputFile(request.scenario.scenario(), path, request.image));
            const bool isHeld = (fit.size() + held.size()) % kHeldOutEvery == 1;
            (isHeld ? held : fit).push_back(path);
            subfolderOfSample_[isHeld ? 1 : 0].push_back(files[positions[i]].subfolder);
        } catch (const Error& error) {
            result.notices.push_back(fmt::format("skipped: {}", error.what()));
        }
    }
    require(!held.empty(),
            "{}: a repair needs at least two inputs, one to fit it and one to judge it, but {} of the {} "
            "there can be used",
            request.folder, fit.size(), countOf(std::ssize(files), "file"));
    result.fittedCount = static_cast<int>(fit.size());
    result.heldOutCount = static_cast<int>(held.size());
    record(request, fit, held, result.notices);
    if (request.reference) {
        causes::Lab lab = labFor(trial, request.scenario.model());
        impliesActivations_ = causes::fitImpliedActivations(lab, trial.wanted);
    }
}

void Evidence::record(const RepairRequest& request, const std::vector<Path>& fit, const std::vector<Path>& held,
                      std::vector<std::string>& notices)
{
    std::vector<Path> few;
    for (const size_t index : spreadOver(fit.size(), causes::kMostSamples)) {
        few.push_back(fit[index]);
    }
    const std::array sets{std::pair(&fitted, &fit), std::pair(&trial, &std::as_const(few)), std::pair(&heldOut, &held)};
    const LoadedScenario& own = request.scenario;
    const auto load = [&](const LoadedScenario& scenario, const Path& file) {
        return scenario.with(withInputFile(scenario.scenario(), file, request.image));
    };
    if (!request.reference) {
        std::ranges::copy(load(own, fit[0]).notices(), std::back_inserter(notices));
        for (const auto& [set, files] : sets) {
            for (const Path& file : *files) {
                const LoadedScenario loaded = load(own, file);
                set->samples.push_back({loaded, {loaded.inputsOf({})}});
            }
            causes::Lab lab(set->samples, *cancel_);
            set->wanted = set == &fitted ? causes::Readings() : lab.run(lab.everythingInFloat());
        }
        return;
    }
    const ComparedSide b = sideOf(own.scenario());
    Scenario plain{request.reference, own.scenario().engine, {{counterpartSubgraph(b, *request.reference)}}};
    plain.engine.numerics = Numerics::Reference;
    plain.engine.nodeNumerics.clear();
    const ComparisonRequest pair{.a = LoadedScenario(std::move(plain), own.engine(), own.decoder(), *cancel_),
                                 .b = b,
                                 .numericsB = own.scenario().engine.numerics,
                                 .image = request.image};
    std::ranges::copy(load(pair.a, fit[0]).notices(), std::back_inserter(notices));
    const Comparison plan = planComparison(pair, *cancel_);
    for (const auto& [set, files] : sets) {
        RecordedTwin twin = recordTwin(pair, plan, *files, *cancel_);
        *set = {std::move(twin.samples), std::move(twin.original.readings)};
        if (set == &heldOut) {
            takeExactConstants(*b.model, twin.original, notices);
        }
    }
}

void Evidence::takeExactConstants(const Model& model, const causes::Original& original,
                                  std::vector<std::string>& notices)
{
    std::set<TensorId> foreign;
    for (NodeId id; id.subgraph < std::ssize(model.subgraphs); ++id.subgraph) {
        const Dataflow flow(model, id.subgraph);
        for (id.node = 0; model.contains(id); ++id.node) {
            for (const int tensor : model.at(id).inputs) {
                if (tensor < 0 || !flow.info(tensor).isConstant() || !flow.info(tensor).quantization.isAffine()) {
                    continue;
                }
                const Tensor value = original.constant(id, tensor);
                const RealNumbers stored = flow.weight(tensor);
                if (!value || !stored.value() || value.count() != stored.value().count()) {
                    continue;
                }
                if (isRoundedFrom(stored, value)) {
                    exact[{id.subgraph, tensor}] = value.reshaped(stored.value().shape());
                } else {
                    foreign.insert({id.subgraph, tensor});
                }
            }
        }
    }
    if (!foreign.empty()) {
        notices.push_back(fmt::format("the float model does not match {} of this one, such as {}, so those "
                                      "stay as they are. Check that it is the model that was quantized",
                                      countOf(std::ssize(foreign), "constant"),
                                      describe(foreign.begin()->tensor, model.at(*foreign.begin()))));
    }
}

causes::Lab Evidence::labFor(const SampleSet& set, const ModelPtr& model, const std::set<NodeId>& inFloat) const
{
    const LoadedScenario& own = set.samples[0].scenario;
    const int subgraph = own.at(0).subgraph;
    const std::vector<int>& ports = model->subgraphs[subgraph].inputs;
    Scenario scenario{model, own.scenario().engine, {{subgraph}}};
    for (const int tensor : ports) {
        scenario.invocations[0].inputs[tensor] = {.kind = InputSource::Kind::Zeros};
    }
    for (const NodeId id : inFloat) {
        scenario.engine.nodeNumerics[id] = Numerics::Real;
    }
    const LoadedScenario loaded(std::move(scenario), own.engine(), own.decoder(), *cancel_);
    std::vector<causes::Sample> samples;
    for (const causes::Sample& sample : set.samples) {
        auto inputs = std::make_shared<PreparedInputs>(*sample.inputs[0]);
        for (size_t i = 0; i < ports.size(); ++i) {
            const TensorId id{subgraph, ports[i]};
            if (!storeAlike(model->at(id), own.model()->at(id))) {
                const Tensor real = causes::realValuesOf(*own.model(), id, inputs->reals[i]);
                inputs->reals[i] = real.reshaped(inputs->values[i].shape());
                inputs->values[i] = storedAs(*model, id, {inputs->reals[i], {}});
            }
        }
        samples.push_back({loaded, {inputs}});
    }
    causes::Lab lab(std::move(samples), *cancel_);
    lab.setImpliesActivations(impliesActivations_);
    return lab;
}

causes::Harm Evidence::harmOf(const SampleSet& set, const ModelPtr& model) const
{
    causes::Harm ruined{-std::numeric_limits<double>::infinity()};
    causes::Lab lab = labFor(set, model);
    causes::Readings read = lab.run({});
    // Nodes in float can put other tensors in the gauges' places.
    causes::Readings readings;
    for (size_t i = 0; i < gauges_.size(); ++i) {
        const auto wanted = set.wanted.find(gauges_[i].tensor);
        if (wanted == set.wanted.end()) {
            continue;
        }
        if (lab.gauges().size() != gauges_.size() || read[lab.gauges()[i].tensor].size() < wanted->second.size()) {
            return ruined;
        }
        readings[gauges_[i].tensor] = read[lab.gauges()[i].tensor];
    }
    return causes::harmOf(gauges_, set.wanted, readings).value_or(ruined);
}

std::optional<double> Evidence::accuracyOf(const ModelPtr& model, const Remedy& remedy) const
{
    const std::optional<TensorId> scores = classifierOutputOf(*model, fitted.samples[0].scenario.at(0).subgraph);
    if (!scores || subfolders_.empty()) {
        return std::nullopt;
    }
    Confusion confusion(subfolders_, labelsFor(*model, *scores), model->at(*scores).shape.count());
    for (const auto& [set, subfolders] :
         {std::pair(&fitted, &subfolderOfSample_[0]), std::pair(&heldOut, &subfolderOfSample_[1])}) {
        std::vector<int64_t> answers;
        labFor(*set, model).run(remedy, [&](TensorId id, const Tensor& real, Moment) {
            if (id == *scores) {
                answers.push_back(predictedClass(*model, id, real).value_or(-1));
            }
        });
        for (size_t i = 0; answers.size() == subfolders->size() && i < answers.size(); ++i) {
            confusion.add((*subfolders)[i], answers[i]);
        }
    }
    return confusion.accuracy();
}

std::array<double, 2> Evidence::millisecondsOf(const ModelPtr& one, const ModelPtr& other) const
{
    constexpr int kTimedRuns = 18;
    const SampleSet first{{heldOut.samples[0]}, {}};
    std::array labs{labFor(first, one), labFor(first, other)};
    std::array least{HUGE_VAL, HUGE_VAL};
    for (int run = 0; run < kTimedRuns; ++run) {
        const auto start = std::chrono::steady_clock::now();
        labs.at(run % 2).run({});
        const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
        least.at(run % 2) = std::min(least.at(run % 2), taken.count());
    }
    return least;
}

} // namespace tensorstep::repairing
