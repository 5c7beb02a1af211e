#include "core/analysis/compare/compared_outputs.h"

#include "core/analysis/compare/run_pair.h"
#include "core/runtime/real_values.h"

namespace tensorstep {

ComparedOutputs outputsOfBoth(const ComparisonRequest& request, const Comparison& comparison, int64_t invocation,
                              WithPicture withPicture, const CancelFlag& cancel)
{
    const int subgraph = request.a.at(invocation).subgraph;
    const std::vector<int>& ports = comparison.a.model->subgraphs[subgraph].outputs;
    std::map<TensorId, ComparisonRow> matched;
    for (const ComparisonRow& row : comparison.rows) {
        matched.emplace(row.id(), row);
    }
    std::vector<ComparisonRow> rows;
    for (const int tensor : ports) {
        const auto found = matched.find({subgraph, tensor});
        rows.push_back(found != matched.end() ? found->second
                                              : ComparisonRow{.subgraph = subgraph, .tensor = tensor, .tensorB = -1});
    }
    std::optional<TensorDump> dump;
    TensorDump* dumped = request.b.isDump() ? &dump.emplace(comparison.a, request.b.dumpPath) : nullptr;
    RunPair pair(request, comparison, rows, dumped, cancel);
    pair.begin(scenarioOfA(request, dumped));
    while (pair.a().player().invocation() < invocation && pair.advance()) {
    }

    const Player& player = pair.a().player();
    ComparedOutputs outputs{subgraph, sceneOf(player.loaded(), player.invocation(), *player.inputs(), withPicture)};
    for (const ComparisonRow& row : rows) {
        const Tensor a = pair.a().value({row.id()});
        Tensor b = row.tensorB < 0 || row.isPartial ? Tensor() : pair.b().value({row.idInB()});
        if (b) {
            b = RealMapping::ofValue(comparison.modelB(), row.idInB(), b).dequantize(b);
        }
        outputs.a.push_back(a);
        outputs.b.push_back(a && b && dumped != nullptr && a.count() == b.count() ? b.reshaped(a.shape()) : b);
    }
    return outputs;
}

std::pair<Results, Results> decodeAlike(const Model& a, const ComparedOutputs& outputs, const ResultOptions& options,
                                        const CancelFlag& cancel)
{
    Results ofA = decodeResults(a, outputs.subgraph, outputs.a, outputs.scene, options, cancel);
    Results ofB = decodeResults(a, outputs.subgraph, outputs.b, outputs.scene, options, cancel, &ofA);
    return {std::move(ofA), std::move(ofB)};
}

} // namespace tensorstep
