#include "core/analysis/profile/cost.h"

#include "core/kernels/support/contraction.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace tensorstep {
namespace {

constexpr int64_t kMost = std::numeric_limits<int64_t>::max();

int64_t times(int64_t a, int64_t b)
{
    int64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? kMost : product;
}

int64_t plus(int64_t a, int64_t b)
{
    return a > kMost - b ? kMost : a + b;
}

/// Counts from the end when negative; 0 when there is no such axis.
int64_t extent(const Shape& shape, int64_t axis)
{
    const int64_t index = axis < 0 ? axis + shape.rank() : axis;
    return index >= 0 && index < shape.rank() ? shape[index] : 0;
}

/// The elements at each index of an axis.
int64_t countAcross(const Shape& shape, int64_t axis)
{
    return extent(shape, axis) > 0 ? shape.count() / extent(shape, axis) : 0;
}

class Operands {
public:
    Operands(const Model& model, NodeId id, const ShapeLookup& shapeOf) : model_(model), id_(id), shapeOf_(shapeOf) {}

    const TensorInfo& info(int tensor) const { return model_.at(TensorId{id_.subgraph, tensor}); }
    const Shape& input(size_t position) const { return shapeAt(model_.at(id_).inputs, position); }
    const Shape& output() const { return shapeAt(model_.at(id_).outputs, 0); }

    const Shape& shape(int tensor) const
    {
        const Shape* actual = shapeOf_ ? shapeOf_({id_.subgraph, tensor}) : nullptr;
        return actual != nullptr ? *actual : info(tensor).shape;
    }

    int64_t bytes(int tensor) const
    {
        const int bits = bitsOf(info(tensor).type);
        return bits > 0 ? plus(times(shape(tensor).count(), bits), 7) / 8 : std::ssize(info(tensor).data);
    }

private:
    const Shape& shapeAt(const std::vector<int>& tensors, size_t position) const
    {
        static const Shape kAbsent{0};
        return position < tensors.size() && tensors[position] >= 0 ? shape(tensors[position]) : kAbsent;
    }

    const Model& model_;
    NodeId id_;
    const ShapeLookup& shapeOf_;
};

/// Every weight matrix meets every input row once.
int64_t recurrentMacs(const Operator& op, const Operands& operands)
{
    constexpr size_t kBasicLstmInputs = 5;
    int64_t weights = 0;
    for (size_t position = 1; position < op.inputs.size(); ++position) {
        if (operands.input(position).rank() == 2 && !operands.info(op.inputs[position]).isVariable) {
            weights = plus(weights, operands.input(position).count());
        }
    }
    // The basic LSTM's state is in ordinary tensors, beside its one matrix.
    const bool basic = op.inputs.size() == kBasicLstmInputs && op.outputs.size() > 1;
    return times(countAcross(operands.input(0), -1), basic ? operands.input(2).count() : weights);
}

int64_t macsOf(const OperatorCode& code, const Operator& op, const Operands& operands)
{
    const int64_t outputs = operands.output().count();
    const Shape& weights = operands.input(1);
    switch (code.op) {
    case Op::Conv2d:
    case Op::FullyConnected: return times(outputs, countAcross(weights, 0));
    case Op::DepthwiseConv2d:
    case Op::Conv3d: return times(outputs, countAcross(weights, -1));
    case Op::TransposeConv:
    case Op::Conv3dTranspose: return times(operands.input(2).count(), countAcross(weights, -1));
    case Op::Custom:
        return kernels::isContraction(code) ? times(operands.input(0).count(), countAcross(weights, -1)) : 0;
    case Op::BatchMatmul: return times(outputs, extent(weights, op.options.flag("adj_y") ? -1 : -2));
    case Op::StablehloConvolution:
        return times(outputs, countAcross(weights, op.options.integer("kernel_output_feature_dimension")));
    case Op::StablehloDotGeneral: {
        int64_t macs = outputs;
        for (const int64_t axis : op.options.integers("rhs_contracting_dimensions")) {
            macs = times(macs, extent(weights, axis));
        }
        return macs;
    }
    case Op::Lstm:
    case Op::UnidirectionalSequenceLstm:
    case Op::BidirectionalSequenceLstm:
    case Op::Rnn:
    case Op::UnidirectionalSequenceRnn:
    case Op::BidirectionalSequenceRnn:
    case Op::Svdf: return recurrentMacs(op, operands);
    case Op::Mul:
    case Op::StablehloMultiply:
    case Op::Prelu:
    case Op::Square:
    case Op::SquaredDifference: return outputs;
    default: return 0;
    }
}

/// `counted` marks the constants that are parameters of an earlier node; it may be null.
NodeCost costOf(const Model& model, NodeId id, const ShapeLookup& shapeOf, std::vector<bool>* counted)
{
    const Operator& op = model.at(id);
    const Operands operands(model, id, shapeOf);
    NodeCost cost{.macs = macsOf(model.codeOf(id), op, operands)};
    std::vector<int> inputs = op.inputs;
    std::erase(inputs, -1);
    std::ranges::sort(inputs);
    inputs.erase(std::unique(inputs.begin(), inputs.end()), inputs.end());
    for (const int tensor : inputs) {
        cost += {.bytesRead = operands.bytes(tensor)};
        const TensorInfo& info = operands.info(tensor);
        if (info.isConstant() && (counted == nullptr || !(*counted)[tensor])) {
            cost += {.parameters = info.shape.count(),
                     .parameterBytes = info.compression ? info.compression->storedBytes : std::ssize(info.data)};
        }
        if (counted != nullptr) {
            (*counted)[tensor] = true;
        }
    }
    for (const int tensor : op.outputs) {
        cost += {.bytesWritten = tensor >= 0 ? operands.bytes(tensor) : 0};
    }
    return cost;
}

} // namespace

int64_t NodeCost::bytesMoved() const
{
    return plus(bytesRead, bytesWritten);
}

NodeCost& NodeCost::operator+=(const NodeCost& other)
{
    *this = {plus(macs, other.macs), plus(parameters, other.parameters), plus(parameterBytes, other.parameterBytes),
             plus(bytesRead, other.bytesRead), plus(bytesWritten, other.bytesWritten)};
    return *this;
}

NodeCost nodeCost(const Model& model, NodeId id, const ShapeLookup& shapeOf)
{
    return costOf(model, id, shapeOf, nullptr);
}

NodeCost subgraphCost(const Model& model, int subgraph, const ShapeLookup& shapeOf)
{
    std::vector<int> nodes(model.subgraphs[subgraph].operators.size());
    std::iota(nodes.begin(), nodes.end(), 0);
    return nodesCost(model, subgraph, nodes, shapeOf);
}

NodeCost nodesCost(const Model& model, int subgraph, std::span<const int> nodes, const ShapeLookup& shapeOf)
{
    std::vector<bool> counted(model.subgraphs[subgraph].tensors.size());
    NodeCost total;
    for (const int node : nodes) {
        total += costOf(model, {subgraph, node}, shapeOf, &counted);
    }
    return total;
}

} // namespace tensorstep
