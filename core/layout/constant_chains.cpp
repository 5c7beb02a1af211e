#include "core/layout/constant_chains.h"

#include <algorithm>

namespace tensorstep::layout {
namespace {

bool onlyConverts(Op op)
{
    switch (op) {
    case Op::Dequantize:
    case Op::Densify:
    case Op::Quantize:
    case Op::Cast:
    case Op::Reshape:
    case Op::Transpose: return true;
    default: return false;
    }
}

} // namespace

std::vector<bool> findConstantConversions(const Model& model, const Subgraph& subgraph, const Links& links)
{
    std::vector<bool> isPort(subgraph.tensors.size());
    for (const std::vector<int>* ports : {&subgraph.inputs, &subgraph.outputs}) {
        for (const int tensor : *ports) {
            if (tensor >= 0) {
                isPort[tensor] = true;
            }
        }
    }
    std::vector<bool> converts(subgraph.operators.size());
    const auto isFixed = [&](int tensor) {
        return tensor >= 0 && !isPort[tensor] &&
               (links.producer(tensor) < 0 ? subgraph.tensors[tensor].isConstant() : converts[links.producer(tensor)]);
    };
    for (int node = 0; node < std::ssize(subgraph.operators); ++node) {
        const Operator& op = subgraph.operators[node];
        if (onlyConverts(model.operatorCodes[op.code].op) && op.outputs.size() == 1 && !op.inputs.empty() &&
            std::ranges::all_of(op.inputs, isFixed)) {
            const int result = op.outputs[0];
            converts[node] = result >= 0 && !isPort[result] && links.producer(result) == node &&
                             !links.consumers(result).empty() && links.consumers(result).front() > node;
        }
    }
    return converts;
}

} // namespace tensorstep::layout
