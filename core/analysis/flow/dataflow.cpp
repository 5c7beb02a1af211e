#include "core/analysis/flow/dataflow.h"

#include "core/runtime/constants.h"

#include <numeric>

namespace tensorstep {

Dataflow::Dataflow(const Model& source, int index)
    : model(source),
      subgraph(index),
      graph(source.subgraphs[index]),
      links(graph),
      origins_(graph.tensors.size()),
      readers_(graph.tensors.size())
{
    std::iota(origins_.begin(), origins_.end(), 0);
    for (int node = 0; node < nodeCount(); ++node) {
        if (isConversion(node)) {
            origins_[result(node)] = origin(op(node).inputs[0]);
            continue;
        }
        for (const int tensor : op(node).inputs) {
            if (tensor >= 0 && (readers(origin(tensor)).empty() || readers(origin(tensor)).back() != node)) {
                readers_[origin(tensor)].push_back(node);
            }
        }
    }
}

bool Dataflow::isConversion(int node) const
{
    const Operator& candidate = op(node);
    if (candidate.inputs.size() != 1 || candidate.inputs[0] < 0 || result(node) < 0) {
        return false;
    }
    const Op kind = code(node).op;
    return kind == Op::Quantize || kind == Op::Dequantize || kind == Op::Densify ||
           (kind == Op::Cast && isFloat(info(candidate.inputs[0]).type) && isFloat(info(result(node)).type));
}

int Dataflow::soleConsumer(int tensor) const
{
    const std::span<const int> consumers = links.consumers(tensor);
    return consumers.size() == 1 ? consumers[0] : -1;
}

RealNumbers Dataflow::weight(int tensor) const
{
    const TensorId id{subgraph, origin(tensor)};
    try {
        return realNumbersOf(model, id, constantValue(model, id));
    } catch (const Error&) {
        // The run says why, at the node that needs it.
        return {};
    }
}

std::map<int, std::string> Dataflow::portNames() const
{
    std::map<int, std::string> names;
    for (const Signature& signature : model.signatures) {
        for (const auto* ports : {&signature.inputs, &signature.outputs}) {
            for (size_t i = 0; signature.subgraph == subgraph && i < ports->size(); ++i) {
                names.emplace((*ports)[i].tensor, (*ports)[i].name);
            }
        }
    }
    return names;
}

bool isSameOperator(const OperatorCode& a, const OperatorCode& b)
{
    return a.op == b.op && (a.op != Op::Custom || a.customName == b.customName);
}

} // namespace tensorstep
