// Each chosen node is first wrapped: it reads and writes float forms of its quantized tensors, and a QUANTIZE follows
// it. Neighbours share those forms, so the conversions between them lose their readers, and are then removed.

#include "core/rewrite/in_float.h"

#include "core/kernels/registry/registry.h"
#include "core/model/links.h"
#include "core/runtime/float_view.h"
#include "core/runtime/real_values.h"

#include <cmath>

namespace tensorstep {
namespace {

bool isNarrowQuantized(const TensorInfo& info)
{
    return standsForRealValues(info, DataType::Float32) && bitsOf(info.type) <= 16;
}

int endOfChain(const std::map<int, int>& links, int tensor)
{
    // The count ends the cycle that a damaged graph may have.
    for (size_t i = 0; i < links.size() && links.contains(tensor); ++i) {
        tensor = links.at(tensor);
    }
    return tensor;
}

class FloatConversion {
public:
    FloatConversion(Draft& draft, int subgraph)
        : draft_(draft), subgraph_(subgraph), links_(graph()), nodeCount_(static_cast<int>(graph().operators.size()))
    {}

    void run(const std::set<NodeId>& chosen, FloatedNodes& result)
    {
        const std::map<int, FloatPlan> plans = plansFor(chosen, result.left);
        if (plans.empty()) {
            return;
        }
        result.converted += static_cast<int>(plans.size());
        const std::vector<int> readsBefore = countReads();
        for (int node = 0; node < nodeCount_; ++node) {
            if (plans.contains(node)) {
                convert(node, plans.at(node));
            } else if (!isConversion(node) || followConversion(node)) {
                order_.push_back(node);
            }
        }
        draft_.keepNodes(subgraph_, order_);
        for (auto& [tensor, replacement] : merged_) {
            replacement = endOfChain(merged_, replacement);
        }
        draft_.replaceTensors(subgraph_, merged_);
        removeIdleConversions(readsBefore);
        reuseIdleTensors();
    }

private:
    const Subgraph& graph() const { return draft_.model().subgraphs[subgraph_]; }
    const TensorInfo& info(int tensor) const { return graph().tensors[tensor]; }
    Op opOf(int node) const { return draft_.model().codeOf({subgraph_, node}).op; }
    bool isAdded(int tensor) const { return !draft_.originOf(TensorId{subgraph_, tensor}); }

    bool isConversion(int node) const
    {
        const Operator& op = graph().operators[node];
        return (opOf(node) == Op::Quantize || opOf(node) == Op::Dequantize) && op.inputs.size() == 1 &&
               op.outputs.size() == 1 && op.inputs[0] >= 0 && op.outputs[0] >= 0;
    }

    std::map<int, FloatPlan> plansFor(const std::set<NodeId>& chosen, std::vector<NodeId>& left) const
    {
        const Model& model = draft_.model();
        const Resolver::Provider provider = kernels::builtinRegistry().provider(kernels::KernelSet::Reference);
        std::vector<const TensorInfo*> tensors;
        std::ranges::transform(graph().tensors, std::back_inserter(tensors),
                               [](const TensorInfo& each) { return &each; });
        std::map<int, FloatPlan> plans;
        for (auto id = chosen.lower_bound({subgraph_, 0}); id != chosen.end() && id->subgraph == subgraph_; ++id) {
            if (isConversion(id->node)) {
                continue;
            }
            const Operator& op = model.at(*id);
            const std::optional<Registration> kernel = provider(model, *id);
            FloatPlan plan = kernel && kernel->planFloat
                                 ? kernel->planFloat({model.codeOf(*id), op, tensors, Numerics::Real})
                                 : FloatPlan();
            const auto isQuantized = [&](int tensor) { return tensor >= 0 && isNarrowQuantized(info(tensor)); };
            if (!plan.quantized.empty() && canConvert(*id, plan)) {
                plans[id->node] = std::move(plan);
            } else if (std::ranges::any_of(op.inputs, isQuantized) || std::ranges::any_of(op.outputs, isQuantized)) {
                left.push_back(*id);
            }
        }
        return plans;
    }

    /// Not if it shares its values with another subgraph or node, or if no operator converts them.
    bool canConvert(NodeId id, const FloatPlan& plan) const
    {
        const Op op = opOf(id.node);
        return calledSubgraphs(draft_.model(), draft_.model().at(id)).empty() && op != Op::AssignVariable &&
               op != Op::ReadVariable && std::ranges::all_of(plan.quantized, [&](const auto& operand) {
                   const TensorInfo& each = info(operand.first);
                   return each.isVariable ? links_.consumers(operand.first).size() == 1
                                          : each.isConstant() || isNarrowQuantized(each);
               });
    }

    /// Returns whether the node stays.
    bool followConversion(int node)
    {
        const int from = graph().operators[node].inputs[0];
        const int to = graph().operators[node].outputs[0];
        if (info(from).type == DataType::Float32 && isNarrowQuantized(info(to))) {
            floats_[to] = from;
            if (isAdded(from)) {
                unrounded_.insert(to);
            }
        } else if (isNarrowQuantized(info(from)) && isNarrowQuantized(info(to))) {
            requantizedFrom_[to] = from;
            if (unrounded_.contains(from)) {
                draft_.node({subgraph_, node}).inputs[0] = floats_[to] = floats_[from];
                unrounded_.insert(to);
            }
        } else if (isNarrowQuantized(info(from)) && info(to).type == DataType::Float32) {
            if (floats_.try_emplace(from, to).second) {
                return true;
            }
            // Of two float forms, one that was added gives way.
            const int earlier = endOfChain(merged_, floats_[from]);
            if (isAdded(to) && std::ranges::count(graph().outputs, to) == 0) {
                return !merged_.try_emplace(to, earlier).second;
            }
            return !(unrounded_.contains(from) && isAdded(earlier) && merged_.try_emplace(earlier, to).second);
        }
        return true;
    }

    void convert(int node, const FloatPlan& plan)
    {
        const NodeId id{subgraph_, node};
        Operator op = draft_.node(id);
        for (int& tensor : op.inputs) {
            tensor = plan.quantized.contains(tensor) ? floatInput(tensor, plan.quantized.at(tensor)) : tensor;
        }
        order_.push_back(node);
        for (int& tensor : op.outputs) {
            if (plan.quantized.contains(tensor)) {
                unrounded_.insert(tensor);
                const int real = addFloatForm(tensor);
                addConversion(Op::Quantize, real, tensor);
                tensor = real;
            }
        }
        op.intermediates.clear();
        draft_.node(id) = std::move(op);
        if (draft_.node(id).options.integer("quantized_bias_type") != 0) {
            draft_.setOption(id, "quantized_bias_type", int64_t{0});
        }
        if (plan.impliesActivation()) {
            constexpr int64_t kRelu = 1;
            constexpr int64_t kRelu6 = 3;
            draft_.setOption(id, "fused_activation_function", std::isinf(plan.max) ? kRelu : kRelu6);
        }
    }

    /// `stored` is how the node reads its numbers.
    int floatInput(int tensor, const TensorInfo& stored)
    {
        if (info(tensor).isConstant() && !floats_.contains(tensor)) {
            const TensorId id{subgraph_, tensor};
            const Tensor value = draft_.stored(id).reinterpreted(stored.type, info(tensor).shape);
            const RealMapping mapping = stored.quantization.blocks ? RealMapping(draft_.model(), id, value.shape())
                                                                   : RealMapping(stored, value.shape());
            require(mapping.isQuantized(), "the scales of {} do not fit its shape, so it has no real values",
                    describe(tensor, info(tensor)));
            draft_.setStored({subgraph_, addFloatForm(tensor)}, mapping.dequantize(value));
        }
        const int first = floats_.contains(tensor) ? tensor : endOfChain(requantizedFrom_, tensor);
        if (!floats_.contains(first)) {
            const int real = addFloatForm(first);
            if (!info(first).isVariable) {
                addConversion(Op::Dequantize, first, real);
            }
        }
        return floats_[tensor] = floats_[first];
    }

    int addFloatForm(int tensor)
    {
        const TensorInfo& stored = info(tensor);
        TensorInfo real{.name = stored.name + "/float",
                        .shape = stored.shape,
                        .shapeSignature = stored.shapeSignature,
                        .isVariable = stored.isVariable};
        return floats_[tensor] = draft_.addTensor(subgraph_, std::move(real)).tensor;
    }

    void addConversion(Op op, int from, int to)
    {
        order_.push_back(static_cast<int>(graph().operators.size()));
        draft_.insertNode({subgraph_, order_.back()}, op, {from}, {to});
    }

    std::vector<int> countReads() const
    {
        std::vector<int> reads(graph().tensors.size());
        const auto count = [&](int tensor) { return tensor >= 0 ? ++reads[tensor] : 0; };
        for (const Operator& op : graph().operators) {
            std::ranges::for_each(op.inputs, count);
        }
        std::ranges::for_each(graph().outputs, count);
        return reads;
    }

    void removeIdleConversions(const std::vector<int>& readsBefore)
    {
        std::vector<int> reads = countReads();
        std::vector<int> kept;
        for (int node = static_cast<int>(graph().operators.size()) - 1; node >= 0; --node) {
            const Operator& op = graph().operators[node];
            const bool isNew = order_[node] >= nodeCount_;
            if (isConversion(node) && reads[op.outputs[0]] == 0 && (isNew || readsBefore[op.outputs[0]] > 0)) {
                --reads[op.inputs[0]];
            } else {
                kept.push_back(node);
            }
        }
        std::ranges::reverse(kept);
        draft_.keepNodes(subgraph_, kept);
    }

    /// A float form takes the index and the name of a tensor that it has made idle.
    void reuseIdleTensors()
    {
        std::vector<bool> used = draft_.usedTensors(subgraph_);
        std::map<int, int> moved;
        for (const auto& [tensor, form] : floats_) {
            const int real = endOfChain(merged_, form);
            if (used[tensor] || isAdded(tensor)) {
                continue;
            }
            const bool takesPlace = isAdded(real) && moved.try_emplace(real, tensor).second;
            TensorInfo replacement = takesPlace ? info(real) : TensorInfo{.shape = {0}};
            replacement.name = info(tensor).name;
            draft_.tensor({subgraph_, tensor}) = std::move(replacement);
        }
        draft_.replaceTensors(subgraph_, moved);
        used = draft_.usedTensors(subgraph_);
        std::vector<int> kept;
        for (int tensor = 0; tensor < std::ssize(used); ++tensor) {
            if (used[tensor] || !isAdded(tensor)) {
                kept.push_back(tensor);
            }
        }
        draft_.keepTensors(subgraph_, kept);
    }

    Draft& draft_;
    int subgraph_;
    Links links_;
    int nodeCount_;
    /// By quantized tensor, the tensor that has its real values.
    std::map<int, int> floats_;
    /// The quantized tensors whose float form a converted node writes.
    std::set<int> unrounded_;
    std::map<int, int> requantizedFrom_;
    /// Float forms that give way to another.
    std::map<int, int> merged_;
    std::vector<int> order_;
};

} // namespace

FloatedNodes computeInFloat(Draft& draft, const std::set<NodeId>& nodes)
{
    FloatedNodes result;
    for (auto next = nodes.begin(); next != nodes.end(); next = nodes.lower_bound({next->subgraph + 1, 0})) {
        FloatConversion(draft, next->subgraph).run(nodes, result);
    }
    return result;
}

} // namespace tensorstep
