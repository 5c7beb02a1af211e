#include "core/model/output_types.h"

#include <utility>

namespace tensorstep {
namespace {

std::optional<DataType> derivedType(Op op, DataType firstInput)
{
    switch (op) {
    case Op::Add:
    case Op::AddN:
    case Op::BitwiseXor:
    case Op::Ceil:
    case Op::Div:
    case Op::Exp:
    case Op::ExpandDims:
    case Op::FakeQuant:
    case Op::Floor:
    case Op::FloorDiv:
    case Op::FloorMod:
    case Op::Gather:
    case Op::GatherNd:
    case Op::Maximum:
    case Op::Minimum:
    case Op::Neg:
    case Op::Pow:
    case Op::Prelu:
    case Op::ResizeBilinear:
    case Op::ResizeNearestNeighbor:
    case Op::RightShift:
    case Op::Round:
    case Op::SquaredDifference:
    case Op::Sub:
    case Op::ZerosLike: return firstInput;
    case Op::Equal:
    case Op::Greater:
    case Op::GreaterEqual:
    case Op::Less:
    case Op::LessEqual:
    case Op::NotEqual: return DataType::Bool;
    case Op::Dequantize: return DataType::Float32;
    default: return std::nullopt;
    }
}

/// Changes the type of the node's result if it must, and then describes the change.
std::optional<std::string> correctNode(Model& model, NodeId id)
{
    const Operator& op = model.at(id);
    if (op.inputs.empty() || op.inputs[0] < 0 || op.outputs.size() != 1 || op.outputs[0] < 0) {
        return std::nullopt;
    }
    std::vector<TensorInfo>& tensors = model.subgraphs[id.subgraph].tensors;
    TensorInfo& result = tensors[op.outputs[0]];
    const std::optional<DataType> type = derivedType(model.codeOf(id).op, tensors[op.inputs[0]].type);
    // Stored bytes were checked against the declared type, and an unknown type is not ours to judge.
    if (!type || *type == result.type || result.isConstant() || result.sparsity || !isKnown(*type) ||
        !isKnown(result.type)) {
        return std::nullopt;
    }
    const DataType declared = std::exchange(result.type, *type);
    return fmt::format("{} is declared as {}, but {} makes it {}, as in the stock runtime",
                       describe(op.outputs[0], result), declared, describe(id, model.codeOf(id)), *type);
}

} // namespace

void deriveOutputTypes(Model& model)
{
    std::string first;
    int64_t count = 0;
    for (int subgraph = 0; subgraph < std::ssize(model.subgraphs); ++subgraph) {
        for (int node = 0; node < std::ssize(model.subgraphs[subgraph].operators); ++node) {
            if (const auto change = correctNode(model, {subgraph, node}); change && count++ == 0) {
                first = *change;
            }
        }
    }
    if (count > 0) {
        model.warnings.push_back(count > 1 ? fmt::format("{}; the same goes for {} more", first, count - 1) : first);
    }
}

} // namespace tensorstep
