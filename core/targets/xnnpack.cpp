#include "core/targets/xnnpack.h"

#include "core/targets/xnnpack_rules.h"

#include <algorithm>

namespace tensorstep {
namespace targets {
namespace {

/// The delegate computes a DEQUANTIZE or DENSIFY of weights once, while it is applied.
bool unpacksWeights(const NodeFacts& node)
{
    const TensorInfo& weights = node.input(0);
    if (!node.isFixed(node.inputIndex(0)) || node.outputIndex(0) < 0) {
        return false;
    }
    if (node.code().op == Op::Densify) {
        return weights.sparsity && (kF32 | kF16 | kI8).contains(weights.type);
    }
    return node.code().op == Op::Dequantize && !weights.sparsity &&
           (weights.type == DataType::Float16 || (weights.type == DataType::Int8 && weights.quantization.isAffine()));
}

} // namespace

std::vector<std::optional<Refusal>> judgeForXnnpack(const Model& model, int subgraph)
{
    const int count = static_cast<int>(model.subgraphs.at(subgraph).operators.size());
    std::vector<std::optional<Refusal>> verdict(count);
    GraphFacts graph(model, subgraph);
    for (int index = 0; index < count; ++index) {
        const NodeFacts node(graph, index);
        if (unpacksWeights(node)) {
            graph.folded[node.outputIndex(0)] = true;
            if (std::ranges::count(model.subgraphs[subgraph].outputs, node.outputIndex(0)) > 0 &&
                graph.links.consumers(node.outputIndex(0)).empty()) {
                verdict[index] =
                    Refusal{Refusal::Effect::Invalid, "its output is a constant that only the caller reads",
                            "failed to setup XNNPACK runtime", "Store the constant itself in the file."};
            }
        } else if (std::optional<Refusal> leaves = xnnpackLeaves(node)) {
            verdict[index] = std::move(leaves);
            for (const int input : node.op().inputs) {
                if (input >= 0 && graph.folded[input]) {
                    verdict[graph.links.producer(input)] =
                        Refusal{Refusal::Effect::FallsBack, "a built-in kernel reads its output"};
                }
            }
        } else {
            verdict[index] = xnnpackFailsOn(node);
        }
    }
    return verdict;
}

} // namespace targets

std::vector<bool> xnnpackTakes(const Model& model, int subgraph)
{
    std::vector<bool> taken;
    for (const auto& refusal : targets::judgeForXnnpack(model, subgraph)) {
        taken.push_back(!refusal || refusal->effect != Refusal::Effect::FallsBack);
    }
    return taken;
}

} // namespace tensorstep
