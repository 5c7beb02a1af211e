#include "core/analysis/compare/row_plan.h"

#include "core/base/limits.h"

namespace tensorstep {
namespace {

/// The last quantized form that B's own conversions give a tensor, which is what its next node reads.
int afterInsertedQuantize(const Dataflow& b, const Matching& matching, int tensor)
{
    int chosen = tensor;
    for (int node = b.soleConsumer(tensor), before = -1;
         node > before && b.isConversion(node) && matching.nodes.inA(node) < 0;
         before = node, node = b.soleConsumer(b.result(node))) {
        chosen = b.code(node).op == Op::Quantize ? b.result(node) : chosen;
    }
    return chosen;
}

/// Visits the inputs, with node -1, and then each node's outputs; every tensor once.
void forEachWritten(const Dataflow& flow, const std::function<void(int node, int tensor)>& visit)
{
    std::vector<bool> seen(flow.tensorCount());
    for (int node = -1; node < flow.nodeCount(); ++node) {
        for (const int tensor : node < 0 ? flow.graph.inputs : flow.op(node).outputs) {
            if (tensor >= 0 && !seen[tensor]) {
                seen[tensor] = true;
                visit(node, tensor);
            }
        }
    }
}

double stepOf(const TensorInfo& info)
{
    const std::vector<float>& scales = info.quantization.scales;
    return isInteger(info.type) && !scales.empty() ? std::ranges::max(scales) : 0;
}

void leaveOut(Comparison& comparison, const Dataflow& a, int node, int tensor, const std::string& reason)
{
    comparison.unmatched.push_back({true, node, tensor, a.info(tensor).name, reason, a.subgraph});
}

const char* whyUnmatched(const Dataflow& flow, int node)
{
    return node >= 0 && flow.isConversion(node) ? "only this model converts here" : "it has no counterpart";
}

/// At depth 0 the subgraph is invoked, and its inputs get rows too.
void planSubgraph(Comparison& comparison, int subgraphA, int subgraphB, int depth, const CancelFlag& cancel)
{
    if (comparison.matched.contains(subgraphA) || depth >= limits::kCallDepth) {
        return;
    }
    const Dataflow a(*comparison.a.model, subgraphA);
    const Dataflow b(*comparison.b.model, subgraphB);
    const Matching& matching = (comparison.matched[subgraphA] = {subgraphB, matchGraphs(a, b, cancel)}).matching;
    std::ranges::move(diffStructure(a, b, matching, cancel), std::back_inserter(comparison.changes));

    int planned = 0;
    const auto planCallsUpTo = [&](int last) {
        for (; planned <= last; ++planned) {
            const int partner = matching.nodes.inB(planned);
            const std::vector<int> calledA = calledSubgraphs(a.model, a.op(planned));
            const std::vector<int> calledB = partner < 0 ? std::vector<int>() : calledSubgraphs(b.model, b.op(partner));
            for (size_t i = 0; i < std::min(calledA.size(), calledB.size()); ++i) {
                planSubgraph(comparison, calledA[i], calledB[i], depth + 1, cancel);
            }
        }
    };
    std::set<int> comparedInB;
    forEachWritten(a, [&](int node, int tensor) {
        planCallsUpTo(node);
        const int partner = matching.tensors.inB(tensor);
        const int compared = partner < 0 ? -1 : afterInsertedQuantize(b, matching, partner);
        if (node < 0 && depth > 0) {
            return;
        }
        if (compared < 0 || comparedInB.contains(compared)) {
            leaveOut(comparison, a, node, tensor, whyUnmatched(a, node));
        } else if (areComparable(a.info(tensor).type, b.info(compared).type)) {
            comparedInB.insert(compared);
            comparison.rows.push_back({.subgraph = subgraphA,
                                       .node = node,
                                       .tensor = tensor,
                                       .subgraphB = subgraphB,
                                       .nodeB = b.links.producer(partner),
                                       .tensorB = compared,
                                       .step = std::max(stepOf(a.info(tensor)), stepOf(b.info(compared)))});
        } else {
            leaveOut(comparison, a, node, tensor,
                     fmt::format("{} cannot be measured against {}", a.info(tensor).type, b.info(compared).type));
        }
    });
    planCallsUpTo(a.nodeCount() - 1);
    forEachWritten(b, [&](int node, int tensor) {
        if (matching.tensors.inA(tensor) < 0 && !comparedInB.contains(tensor) && (node >= 0 || depth == 0)) {
            comparison.unmatched.push_back({false, node, tensor, b.info(tensor).name,
                                            node < 0 ? "A lacks this input, so it is random" : whyUnmatched(b, node),
                                            subgraphB});
        }
    });
}

} // namespace

void planModelRows(Comparison& comparison, const std::vector<int>& invokedSubgraphs, const CancelFlag& cancel)
{
    for (const int subgraph : invokedSubgraphs) {
        const bool isShown = subgraph == comparison.a.subgraph;
        planSubgraph(comparison, subgraph,
                     isShown ? comparison.b.subgraph
                             : counterpartSubgraph({comparison.a.model, subgraph}, *comparison.b.model),
                     0, cancel);
    }
}

void planDumpRows(Comparison& comparison, const TensorDump& dump)
{
    const Dataflow a(*comparison.a.model, comparison.a.subgraph);
    forEachWritten(a, [&](int node, int tensor) {
        const TensorInfo& info = a.info(tensor);
        if (dump.holds(tensor) && areComparable(info.type, info.type)) {
            comparison.rows.push_back({.subgraph = a.subgraph,
                                       .node = node,
                                       .tensor = tensor,
                                       .subgraphB = a.subgraph,
                                       .tensorB = tensor,
                                       .step = stepOf(info)});
        } else {
            leaveOut(comparison, a, node, tensor, "it is not in the dump");
        }
    });
    for (const std::string& name : dump.strayNames()) {
        comparison.unmatched.push_back({.inA = false, .name = name, .reason = "no tensor of A has this name"});
    }
}

} // namespace tensorstep
