#include "core/analysis/compare/twin_investigation.h"

#include "core/analysis/compare/run_pair.h"
#include "core/io/file_kind.h"

namespace tensorstep {
namespace {

/// The rows that measure B's gauges, each with the gauge as its tensor of B.
std::vector<ComparisonRow> rowsOfGauges(const Comparison& comparison, const LoadedScenario& b)
{
    std::vector<ComparisonRow> rows;
    std::map<int, Dataflow> flows;
    for (const causes::Gauge& gauge : causes::gaugesOf(b)) {
        const auto [subgraph, tensor] = gauge.tensor;
        const Dataflow& flow = flows.try_emplace(subgraph, *b.model(), subgraph).first->second;
        const auto found = std::ranges::find_if(comparison.rows, [&](const ComparisonRow& row) {
            return row.subgraphB == gauge.tensor.subgraph &&
                   flow.origin(row.tensorB) == flow.origin(gauge.tensor.tensor);
        });
        if (found != comparison.rows.end() && std::ranges::count(rows, gauge.tensor, &ComparisonRow::idInB) == 0) {
            rows.emplace_back(*found).tensorB = tensor;
        }
    }
    return rows;
}

/// Runs A, and adds its values at the gauges to `readings`. Returns what B gets as inputs meanwhile.
causes::Sample recordSample(RunPair& pair, const LoadedScenario& scenario, const std::vector<ComparisonRow>& rows,
                            causes::Readings& readings)
{
    pair.begin(scenario);
    causes::Sample sample{pair.playerOfB().loaded()};
    const int64_t count = causes::Lab::invocationsOf(sample.scenario);
    do {
        sample.inputs.push_back(pair.playerOfB().inputs());
        const int subgraph = scenario.at(pair.a().player().invocation()).subgraph;
        for (const ComparisonRow& row : rows) {
            const Tensor value = row.subgraph == subgraph ? pair.a().value({row.id()}) : Tensor();
            if (const Tensor real = causes::realValuesOf(*scenario.model(), row.id(), value)) {
                readings[row.idInB()].push_back(real);
            }
        }
    } while (std::ssize(sample.inputs) < count && pair.advance());
    return sample;
}

/// A's constant at the same operand of the matching node.
Tensor counterpartOfConstant(const Comparison& comparison, std::map<int, Dataflow>& flowsA, NodeId node, int tensor)
{
    const auto matched =
        std::ranges::find(comparison.matched, node.subgraph, [](const auto& each) { return each.second.inB; });
    const int partner = matched == comparison.matched.end() ? -1 : matched->second.matching.nodes.inA(node.node);
    if (partner < 0) {
        return {};
    }
    const Dataflow& a = flowsA.try_emplace(matched->first, *comparison.a.model, matched->first).first->second;
    const std::vector<int>& inputs = comparison.b.model->at(node).inputs;
    const auto position = static_cast<size_t>(std::ranges::find(inputs, tensor) - inputs.begin());
    const int operand = position < a.op(partner).inputs.size() ? a.op(partner).inputs[position] : -1;
    return a.isWeight(operand)
               ? causes::realValuesOf(a.model, {a.subgraph, a.origin(operand)}, a.weight(operand).value())
               : Tensor();
}

/// Left to itself, each model may choose another range for one picture.
void normalizeAlike(InputSource& source, const LoadedScenario& a, const Model& b, TensorId input, const Tensor& wanted)
{
    double best = -std::numeric_limits<double>::infinity();
    for (const ImageNormalization normalization :
         {source.image.normalization, ImageNormalization::ZeroToOne, ImageNormalization::MinusOneToOne,
          ImageNormalization::ZeroTo255, ImageNormalization::ImageNet}) {
        InputSource tried = source;
        tried.image.normalization = normalization;
        const Tensor real = prepareInput(b, input, tried, 0, a.decoder()).real;
        Difference difference;
        difference.add({wanted, {}}, {real.count() == wanted.count() ? real : wanted, {}});
        if (difference.snrDb() > best) {
            best = difference.snrDb();
            source = tried;
        }
    }
}

} // namespace

RecordedTwin recordTwin(const ComparisonRequest& request, const Comparison& comparison, const std::vector<Path>& files,
                        const CancelFlag& cancel)
{
    const std::vector<ComparisonRow> rows =
        rowsOfGauges(comparison, RunPair(request, comparison, {}, nullptr, cancel).playerOfB().loaded());
    RecordedTwin twin;
    twin.original.constant = [&comparison, flowsA = std::map<int, Dataflow>()](NodeId node, int tensor) mutable {
        return counterpartOfConstant(comparison, flowsA, node, tensor);
    };
    RunPair pair(request, comparison, rows, nullptr, cancel);
    for (const Path& file : files) {
        twin.samples.push_back(recordSample(pair, scenarioOfA(request, nullptr, file), rows, twin.original.readings));
    }
    return twin;
}

std::vector<Invocation> invocationsOfB(const ComparisonRequest& request, const Comparison& comparison, const Path& file,
                                       const CancelFlag& cancel)
{
    const causes::Sample sample = recordTwin(request, comparison, {file}, cancel).samples.at(0);
    std::vector<Invocation> invocations = sample.scenario.scenario().invocations;
    const LoadedScenario a = scenarioOfA(request, nullptr, file);
    for (size_t item = 0; item < invocations.size(); ++item) {
        const Invocation& inA = a.scenario().invocations[item];
        Invocation& inB = invocations[item];
        inB.repeat = inA.repeat;
        for (auto& [tensor, source] : inB.inputs) {
            const auto given = inA.inputs.find(comparison.matched.at(inA.subgraph).matching.tensors.inA(tensor));
            if (source.kind != InputSource::Kind::Feed) {
                source = given != inA.inputs.end() ? given->second : InputSource();
            }
        }
    }
    const Model& model = *comparison.b.model;
    const std::vector<int>& ports = model.subgraphs[invocations[0].subgraph].inputs;
    for (auto& [tensor, source] : invocations[0].inputs) {
        if (source.kind == InputSource::Kind::File && fileKindOf(source.path) == FileKind::Image) {
            const Tensor wanted = sample.inputs[0]->reals[std::ranges::find(ports, tensor) - ports.begin()];
            normalizeAlike(source, a, model, {invocations[0].subgraph, tensor}, wanted);
        }
    }
    return invocations;
}

TwinInvestigation investigateTwin(const ComparisonRequest& request, const Comparison& comparison,
                                  const std::vector<Path>& files, std::optional<TensorId> suspect,
                                  const CancelFlag& cancel)
{
    std::vector<Path> chosen;
    for (const size_t index : spreadOver(std::max<size_t>(files.size(), 1), causes::kMostSamples)) {
        chosen.push_back(files.empty() ? Path() : files[index]);
    }
    auto [samples, original] = recordTwin(request, comparison, chosen, cancel);
    original.suspect = suspect;
    causes::Lab lab(std::move(samples), cancel);
    TwinInvestigation found{causes::investigate(lab, &original, cancel)};
    if (found.proven.empty() && found.harm && found.harm->snrDb < causes::kUnharmedDb &&
        !causes::hasFloatTwin(lab.scenario()) && causes::hasFloatTwin(request.a.scenario())) {
        std::vector<causes::Sample> samplesOfA;
        std::ranges::transform(chosen, std::back_inserter(samplesOfA),
                               [&](const Path& file) { return causes::Sample{scenarioOfA(request, nullptr, file)}; });
        causes::Lab labOfA(std::move(samplesOfA), cancel);
        found.proven = causes::investigate(labOfA, nullptr, cancel).proven;
        // What both sides get alike cannot be why they differ.
        std::erase_if(found.proven,
                      [](const causes::Explanation& each) { return !each.node && each.symptom == Cause::Unknown; });
        found.isAboutA = true;
    }
    return found;
}

} // namespace tensorstep
