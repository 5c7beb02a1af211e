#include "core/rewrite/requantize.h"

#include "core/model/data_movement.h"
#include "core/model/links.h"
#include "core/runtime/elements.h"
#include "core/runtime/real_values.h"

#include <cmath>
#include <set>

namespace tensorstep {
namespace {

int operandAt(const Operator& op, int position)
{
    return position < std::ssize(op.inputs) ? op.inputs[position] : -1;
}

/// Float64, so that an int32 bias loses nothing.
Tensor exactValuesOf(const Tensor& stored, const RealMapping& mapping)
{
    Tensor real = converted(stored, DataType::Float64).clone();
    const std::span<double> values = real.mutableValues<double>();
    for (int64_t i = 0; i < real.count(); ++i) {
        values[i] = mapping.toReal(values[i], i);
    }
    return real;
}

/// The operands that hold the same stored numbers.
std::vector<int> operandsSharingScale(const Operator& op, Op code)
{
    constexpr std::array kOfFirstInput{Op::AveragePool2d,  Op::MaxPool2d, Op::ReduceMax, Op::ReduceMin,
                                       Op::ResizeBilinear, Op::TopkV2,    Op::Relu6};
    std::vector<int> positions = copiedInputs(code, static_cast<int>(op.inputs.size()));
    if (code == Op::Maximum || code == Op::Minimum) {
        positions = {0, 1};
    } else if (std::ranges::count(kOfFirstInput, code) > 0) {
        positions = {0};
    }
    std::vector<int> tensors = positions.empty() ? std::vector<int>() : op.outputs;
    for (const int position : positions) {
        tensors.push_back(operandAt(op, position));
    }
    return tensors;
}

void requireFits(const Quantization& quantization, TensorId id, const TensorInfo& info)
{
    const std::string name = describe(id.tensor, info);
    require(isInteger(info.type), "{} holds {}, which has no scale", name, info.type);
    require(!info.quantization.blocks, "{} is quantized in blocks, whose scales are another tensor", name);
    const auto count = std::ssize(quantization.scales);
    require(count > 0 && count == std::ssize(quantization.zeroPoints), "{} needs as many zero points as scales", name);
    require(count == 1 || info.isConstant(), "{} is not a constant, so it can have only one scale", name);
    require(count == 1 || (quantization.axis >= 0 && quantization.axis < info.shape.rank() &&
                           info.shape[quantization.axis] == count),
            "{} has the shape {}, which {} scales along axis {} do not fit", name, info.shape, count,
            quantization.axis);
    const IntegerRange range = rangeOf(info.type);
    for (int64_t i = 0; i < count; ++i) {
        require(std::isnormal(quantization.scales[i]) && quantization.scales[i] > 0,
                "the scale of {} must be a positive float32, not {}", name, quantization.scales[i]);
        require(quantization.zeroPoints[i] >= range.min && quantization.zeroPoints[i] <= range.max,
                "the zero point {} of {} is outside the range of {}", quantization.zeroPoints[i], name, info.type);
    }
}

/// Elsewhere too a scale has to be the same, or is built into other numbers.
void requireOwnScale(const Model& model, TensorId id)
{
    const Subgraph& graph = model.subgraphs[id.subgraph];
    const bool isPort = std::ranges::count(graph.inputs, id.tensor) + std::ranges::count(graph.outputs, id.tensor) > 0;
    for (NodeId node; node.subgraph < std::ssize(model.subgraphs); ++node.subgraph) {
        for (node.node = 0; model.contains(node) && (isPort || node.subgraph == id.subgraph); ++node.node) {
            const Operator& op = model.at(node);
            const Op code = model.codeOf(node).op;
            const bool isOperand =
                node.subgraph == id.subgraph &&
                std::ranges::count(op.inputs, id.tensor) + std::ranges::count(op.outputs, id.tensor) > 0;
            const std::vector<int> called = isPort || isOperand ? calledSubgraphs(model, op) : std::vector<int>();
            const bool passesOn = !called.empty() || code == Op::AssignVariable || code == Op::ReadVariable;
            if ((isOperand && (passesOn || isRecurrentLayer(code))) ||
                (isPort && std::ranges::count(called, id.subgraph) > 0)) {
                fail("the scale of {} cannot be changed, because {} ties it to a state or to another subgraph",
                     describe(id.tensor, model.at(id)), describe(node, model.codeOf(node)));
            }
        }
    }
}

/// A node with an integer bias.
struct BiasedNode {
    NodeId id;
    WeightedOperands positions;

    TensorId operand(const Model& model, int position) const { return {id.subgraph, model.at(id).inputs[position]}; }

    Quantization neededQuantization(const Model& model) const
    {
        Quantization needed{.scales = model.at(operand(model, positions.weights)).quantization.scales};
        for (float& scale : needed.scales) {
            scale *= model.at(operand(model, positions.input)).quantization.scale();
        }
        needed.zeroPoints.resize(needed.scales.size());
        return needed;
    }
};

std::optional<BiasedNode> asBiasedNode(const Model& model, NodeId id)
{
    const std::optional<WeightedOperands> positions = weightedOperandsOf(model.codeOf(id).op);
    const auto holdsIntegers = [&](int position) {
        const int tensor = operandAt(model.at(id), position);
        return tensor >= 0 && isInteger(model.at(TensorId{id.subgraph, tensor}).type);
    };
    return positions &&
                   std::ranges::all_of(std::array{positions->input, positions->weights, positions->bias}, holdsIntegers)
               ? std::optional(BiasedNode{id, *positions})
               : std::nullopt;
}

void requireAllowedAsOperand(const Model& model, NodeId reader, TensorId id, const Quantization& quantization)
{
    const std::string name = describe(id.tensor, model.at(id));
    const std::optional<WeightedOperands> positions = weightedOperandsOf(model.codeOf(reader).op);
    const bool isWeights = positions && operandAt(model.at(reader), positions->weights) == id.tensor;
    require(!isWeights || !model.at(id).isConstant() || model.at(id).type == DataType::UInt8 ||
                std::ranges::count(quantization.zeroPoints, 0) == std::ssize(quantization.zeroPoints),
            "{} holds signed weights, whose zero point must be 0", name);
    const std::optional<BiasedNode> node = asBiasedNode(model, reader);
    const auto isNear = [](float a, float b) { return std::abs(a / b - 1) < 1e-3F; };
    require(!node || node->operand(model, node->positions.bias) != id ||
                std::ranges::equal(quantization.scales, node->neededQuantization(model).scales, isNear),
            "{} is the bias of {}, so its scale must be input scale × weight scale; change one of those", name,
            describe(reader, model.codeOf(reader)));
}

} // namespace

std::optional<WeightedOperands> weightedOperandsOf(Op op)
{
    switch (op) {
    case Op::Conv2d:
    case Op::DepthwiseConv2d:
    case Op::FullyConnected: return WeightedOperands{};
    case Op::TransposeConv: return WeightedOperands{2, 1, 3};
    default: return std::nullopt;
    }
}

bool isRecurrentLayer(Op op)
{
    constexpr std::array kRecurrent{Op::Lstm, Op::UnidirectionalSequenceLstm, Op::BidirectionalSequenceLstm,
                                    Op::Rnn,  Op::UnidirectionalSequenceRnn,  Op::BidirectionalSequenceRnn,
                                    Op::Svdf};
    return std::ranges::count(kRecurrent, op) > 0;
}

Tensor realValuesOf(const Draft& draft, TensorId id)
{
    return RealMapping(draft.model(), id, draft.model().at(id).shape).dequantize(draft.stored(id));
}

int64_t setRealValues(Draft& draft, TensorId id, const Tensor& real)
{
    const TensorInfo& info = draft.model().at(id);
    require(real.count() == info.shape.count(), "{} has the shape {}, but the values for it have {}",
            describe(id.tensor, info), info.shape, real.shape());
    const RealMapping mapping(draft.model(), id, info.shape);
    if (!mapping.isQuantized()) {
        draft.setStored(id, converted(real, info.type).reshaped(info.shape));
        return 0;
    }
    Tensor stored = Tensor::zeros(info.type, info.shape);
    int64_t clipped = 0;
    for (int64_t i = 0; i < real.count(); ++i) {
        const double number =
            std::round(numberAt(real, i) / mapping.scaleAt(i)) + static_cast<double>(mapping.zeroPointAt(i));
        setNumber(stored, i, number);
        clipped += numberAt(stored, i) != number ? 1 : 0;
    }
    draft.setStored(id, stored);
    return clipped;
}

std::vector<int> tensorsSharingScale(const Model& model, TensorId id)
{
    const Subgraph& graph = model.subgraphs[id.subgraph];
    const Links links(graph);
    const TensorInfo& first = model.at(id);
    const auto isAlike = [&](int tensor) {
        return tensor >= 0 && graph.tensors[tensor].type == first.type &&
               graph.tensors[tensor].quantization.scales == first.quantization.scales &&
               graph.tensors[tensor].quantization.zeroPoints == first.quantization.zeroPoints;
    };
    std::set<int> found{id.tensor};
    std::set<int> followed{-1};
    for (std::vector<int> open{id.tensor}; !open.empty();) {
        const int tensor = open.back();
        open.pop_back();
        std::vector<int> nodes(links.consumers(tensor).begin(), links.consumers(tensor).end());
        nodes.push_back(links.producer(tensor));
        for (const int node : nodes) {
            const std::vector<int> tied =
                followed.contains(node)
                    ? std::vector<int>()
                    : operandsSharingScale(graph.operators[node], model.codeOf({id.subgraph, node}).op);
            if (std::ranges::count(tied, tensor) > 0) {
                followed.insert(node);
                std::ranges::copy_if(tied, std::back_inserter(open),
                                     [&](int other) { return isAlike(other) && found.insert(other).second; });
            }
        }
    }
    return {found.begin(), found.end()};
}

Requantized requantize(Draft& draft, TensorId id, Quantization quantization, const Tensor& real)
{
    const Model& model = draft.model();
    requireFits(quantization, id, model.at(id));
    requireOwnScale(model, id);
    const Links links(model.subgraphs[id.subgraph]);
    std::vector<std::pair<BiasedNode, Tensor>> biases;
    for (const int reader : links.consumers(id.tensor)) {
        requireAllowedAsOperand(model, {id.subgraph, reader}, id, quantization);
        const std::optional<BiasedNode> node = asBiasedNode(model, {id.subgraph, reader});
        if (node && (node->operand(model, node->positions.input) == id ||
                     node->operand(model, node->positions.weights) == id)) {
            const TensorId bias = node->operand(model, node->positions.bias);
            TensorInfo info = model.at(bias);
            require(info.isConstant(), "the bias of {} is computed, so it cannot follow another scale",
                    describe(node->id, model.codeOf(node->id)));
            // Kernels ignore a bias's own scale, but it tells what the bias was made for.
            if (!RealMapping(info, info.shape).isQuantized()) {
                info.quantization = node->neededQuantization(model);
            }
            biases.emplace_back(*node, exactValuesOf(draft.stored(bias), RealMapping(info, info.shape)));
        }
    }

    Requantized result{.biases = static_cast<int>(biases.size())};
    const Tensor values = real || !model.at(id).isConstant()
                              ? real
                              : exactValuesOf(draft.stored(id), RealMapping(model.at(id), model.at(id).shape));
    draft.tensor(id).quantization = std::move(quantization);
    result.clipped += values ? setRealValues(draft, id, values) : 0;
    for (const auto& [node, bias] : biases) {
        TensorId own = node.operand(model, node.positions.bias);
        if (links.consumers(own.tensor).size() > 1) {
            own = draft.addCopyOf(own, "/requantized");
            draft.node(node.id).inputs[node.positions.bias] = own.tensor;
        }
        Quantization needed = node.neededQuantization(model);
        requireFits(needed, own, model.at(own));
        draft.tensor(own).quantization = std::move(needed);
        result.clipped += setRealValues(draft, own, bias);
    }
    return result;
}

} // namespace tensorstep
