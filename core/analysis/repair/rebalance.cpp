#include "core/analysis/repair/rebalance.h"

#include "core/analysis/causes/hypothesis.h"
#include "core/runtime/elements.h"

namespace tensorstep::repairing {
namespace {

using Gains = std::vector<float>;

bool isNeutral(const Gains& gains)
{
    return std::ranges::all_of(gains, [](float gain) { return gain == 1; });
}

Gains inverseOf(Gains gains)
{
    std::ranges::transform(gains, gains.begin(), [](float gain) { return 1 / gain; });
    return gains;
}

/// Spreads gains from one tensor through the nodes that let them pass, up to the weights that absorb them.
class Rebalancer {
public:
    Rebalancer(const Planner& planner, Plan& plan, int subgraph)
        : planner_(planner), plan_(plan), flow_(planner.model(), subgraph)
    {}

    bool spread(int start, const Gains& gains)
    {
        bool isPossible = give(start, gains);
        while (isPossible && !pending_.empty()) {
            const int tensor = pending_.back();
            pending_.pop_back();
            plan_.recalibrated.insert({flow_.subgraph, tensor});
            const int producer = flow_.links.producer(tensor);
            isPossible =
                producer >= 0 && std::ranges::count(flow_.graph.outputs, tensor) == 0 && meet(producer, tensor) &&
                std::ranges::all_of(flow_.links.consumers(tensor), [&](int node) { return meet(node, tensor); });
        }
        return isPossible;
    }

private:
    int64_t channelsOf(int tensor) const
    {
        return flow_.info(tensor).shape.empty() ? 1 : flow_.info(tensor).shape.back();
    }

    bool give(int tensor, const Gains& gains)
    {
        if (isNeutral(gains)) {
            return true;
        }
        if (std::ssize(gains) != channelsOf(tensor)) {
            return false;
        }
        const auto [entry, isNew] = gains_.try_emplace(tensor, gains);
        if (isNew && flow_.info(tensor).isConstant()) {
            return scale(tensor, flow_.info(tensor).shape.rank() - 1, gains);
        }
        if (isNew) {
            pending_.push_back(tensor);
        }
        return entry->second == gains;
    }

    /// A channel of the gains may stand for several places of the axis, as with a depth multiplier.
    bool scale(int constant, int axis, const Gains& gains)
    {
        const TensorId id{flow_.subgraph, constant};
        const TensorInfo& info = flow_.info(constant);
        if (!info.isConstant() || axis < 0 || axis >= info.shape.rank() || info.shape[axis] % std::ssize(gains) != 0) {
            return false;
        }
        Tensor real = planner_.realOf(plan_, id).clone();
        const std::span<float> values = real.mutableValues<float>();
        if (std::ranges::all_of(values, [](float value) { return value == 0; })) {
            return true;
        }
        const int64_t inner = info.shape.count(axis + 1, info.shape.rank()) * (info.shape[axis] / std::ssize(gains));
        for (int64_t i = 0; i < real.count(); ++i) {
            values[i] *= gains[i / inner % std::ssize(gains)];
        }
        plan_.values[id] = real;
        return flow_.links.consumers(constant).size() == 1;
    }

    bool absorb(const causes::Contraction& layer, int node, int tensor)
    {
        const Gains& gains = gains_.at(tensor);
        const TensorInfo& weights = flow_.info(layer.weights);
        // Weights with one scale would now be as uneven as the activation was.
        if (weights.type == DataType::Int8 && (tensor == flow_.result(node) || layer.axis != 0)) {
            plan_.byChannel[{flow_.subgraph, layer.weights}] = layer.axis;
        }
        if (tensor == flow_.result(node)) {
            return letsFactorsPass(node) && scale(layer.weights, layer.axis, gains) &&
                   (layer.bias < 0 || scale(layer.bias, 0, gains));
        }
        const int last = weights.shape.rank() - 1;
        const bool flattens = flow_.code(node).op == Op::FullyConnected && last > 0;
        return tensor == layer.input &&
               scale(layer.weights, last, inverseOf(flattens ? repeatedTo(gains, weights.shape[last]) : gains));
    }

    static Gains repeatedTo(const Gains& gains, int64_t length)
    {
        Gains repeated(length % std::ssize(gains) == 0 ? length : std::ssize(gains));
        for (size_t i = 0; i < repeated.size(); ++i) {
            repeated[i] = gains[i % gains.size()];
        }
        return repeated;
    }

    bool letsFactorsPass(int node) const
    {
        constexpr int64_t kFusedRelu = 1;
        return flow_.op(node).options.integer("fused_activation_function", 0) <= kFusedRelu;
    }

    bool join(int node, int tensor)
    {
        const int result = flow_.result(node);
        const std::vector<int>& parts = flow_.op(node).inputs;
        if (channelsOf(parts[0]) == channelsOf(result)) {
            return giveAll(parts, result, gains_.at(tensor));
        }
        Gains whole;
        for (const int part : parts) {
            const Gains own = gains_.contains(part) ? gains_.at(part) : Gains(channelsOf(part), 1);
            whole.insert(whole.end(), own.begin(), own.end());
        }
        if (tensor != result) {
            return give(result, whole);
        }
        auto first = gains_.at(result).begin();
        return whole.size() == gains_.at(result).size() && std::ranges::all_of(parts, [&](int part) {
                   first += channelsOf(part);
                   return give(part, {first - channelsOf(part), first});
               });
    }

    bool giveAll(const std::vector<int>& inputs, int result, const Gains& gains)
    {
        return give(result, gains) && std::ranges::all_of(inputs, [&](int input) { return give(input, gains); });
    }

    /// A constant with a factor for each channel absorbs the gains; with any other operand they pass.
    bool multiply(int node, int tensor)
    {
        const int result = flow_.result(node);
        const std::vector<int>& operands = flow_.op(node).inputs;
        const bool swaps = tensor == operands[1] || flow_.info(operands[0]).isConstant();
        const int passing = operands[swaps ? 1 : 0];
        const int other = operands[swaps ? 0 : 1];
        const Gains& gains = gains_.at(tensor);
        if (flow_.info(other).isConstant() && channelsOf(other) == std::ssize(gains)) {
            return scale(other, flow_.info(other).shape.rank() - 1, tensor == result ? gains : inverseOf(gains));
        }
        return passing != other && !gains_.contains(other) && giveAll({passing}, result, gains);
    }

    bool meet(int node, int tensor)
    {
        if (const std::optional<causes::Contraction> layer = causes::contractionAt(flow_, node)) {
            return absorb(*layer, node, tensor);
        }
        const std::vector<int>& inputs = flow_.op(node).inputs;
        const int result = flow_.result(node);
        if (inputs.empty() || result < 0 || std::ranges::count(inputs, -1) > 0 || !letsFactorsPass(node)) {
            return false;
        }
        const Gains& gains = gains_.at(tensor);
        switch (flow_.code(node).op) {
        case Op::Concatenation: return join(node, tensor);
        case Op::Add:
        case Op::Sub:
        case Op::Maximum:
        case Op::Minimum: return giveAll(inputs, result, gains);
        case Op::Mul: return inputs.size() == 2 && multiply(node, tensor);
        case Op::Reshape:
            return tensor == result
                       ? give(inputs[0],
                              {gains.begin(), gains.begin() + std::min(channelsOf(inputs[0]), std::ssize(gains))})
                       : give(result, repeatedTo(gains, channelsOf(result)));
        case Op::Relu:
        case Op::LeakyRelu:
        case Op::Prelu:
        case Op::Quantize:
        case Op::Dequantize:
        case Op::MaxPool2d:
        case Op::AveragePool2d:
        case Op::Mean:
        case Op::Sum:
        case Op::ReduceMax:
        case Op::Pad:
        case Op::MirrorPad:
        case Op::Slice:
        case Op::StridedSlice:
        case Op::Squeeze:
        case Op::ExpandDims:
        case Op::SpaceToBatchNd:
        case Op::BatchToSpaceNd:
        case Op::ResizeBilinear:
        case Op::ResizeNearestNeighbor: return giveAll({inputs[0]}, result, gains);
        default: return false;
        }
    }

    const Planner& planner_;
    Plan& plan_;
    Dataflow flow_;
    std::map<int, Gains> gains_;
    std::vector<int> pending_;
};

} // namespace

std::optional<Plan> rebalanced(const Planner& planner, Plan plan, TensorId id, const std::vector<float>& gains)
{
    if (isNeutral(gains) || !Rebalancer(planner, plan, id.subgraph).spread(id.tensor, gains)) {
        return std::nullopt;
    }
    return plan;
}

} // namespace tensorstep::repairing
