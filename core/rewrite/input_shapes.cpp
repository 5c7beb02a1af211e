#include "core/rewrite/input_shapes.h"

#include "core/flex/provider.h"
#include "core/kernels/registry/registry.h"
#include "core/runtime/elements.h"
#include "core/runtime/interpreter.h"

namespace tensorstep {
namespace {

bool isResizable(const TensorInfo& info)
{
    return std::ranges::count(info.shapeSignature, -1) > 0;
}

/// By tensor, whether its shape may still differ between runs.
std::vector<bool> varyingTensors(const Model& model, int subgraph)
{
    constexpr std::array kSizedByValues{Op::Where, Op::Unique, Op::SegmentSum,          Op::While,
                                        Op::If,    Op::Custom, Op::NonMaxSuppressionV4, Op::NonMaxSuppressionV5};
    const Subgraph& graph = model.subgraphs[subgraph];
    std::vector<bool> varies(graph.tensors.size());
    for (const int input : graph.inputs) {
        // Integers may be sizes.
        const TensorInfo& info = graph.tensors[input];
        varies[input] = isResizable(info) || (isInteger(info.type) && bitsOf(info.type) > 16 && info.shape.rank() <= 1);
    }
    for (const Operator& op : graph.operators) {
        const bool passesOn = std::ranges::count(kSizedByValues, model.operatorCodes[op.code].op) > 0 ||
                              std::ranges::any_of(op.inputs, [&](int tensor) { return tensor >= 0 && varies[tensor]; });
        for (const int tensor : op.outputs) {
            if (tensor >= 0) {
                varies[tensor] = passesOn;
            }
        }
    }
    return varies;
}

void takeShape(TensorInfo& info, const Shape& shape, bool varies)
{
    Shape signature;
    if (varies && isResizable(info) && shape.rank() == info.shapeSignature.rank()) {
        std::ranges::transform(info.shapeSignature, shape, std::back_inserter(signature),
                               [](int64_t before, int64_t extent) { return before < 0 ? -1 : extent; });
    }
    info.shape = shape;
    info.shapeSignature = signature;
}

/// By a run in which every input holds `filling`.
std::optional<Fault> learnShapes(Draft& draft, int subgraph, double filling, const CancelFlag& cancel)
{
    constexpr int64_t kMostSteps = 1'000'000;
    std::vector<Tensor> inputs;
    for (const int tensor : draft.inputs(subgraph)) {
        const TensorInfo& info = draft.tensor({subgraph, tensor});
        Tensor& value = inputs.emplace_back(Tensor::zeros(info.type, info.shape));
        for (int64_t i = 0; filling != 0 && isNumeric(info.type) && i < value.count(); ++i) {
            setNumber(value, i, filling);
        }
    }
    const std::vector<bool> varies = varyingTensors(draft.model(), subgraph);

    Resolver resolver;
    resolver.add(kernels::builtinRegistry().provider(kernels::KernelSet::Fast));
    resolver.add(flexProvider({.native = true, .tensorFlow = false}));
    Interpreter interpreter(std::make_shared<Model>(draft.model()), resolver,
                            {.foldingBytes = 0, .stepLimit = kMostSteps});
    interpreter.begin(std::move(inputs), subgraph);
    while (!interpreter.finished()) {
        const StepResult step = interpreter.step(cancel);
        if (step.fault) {
            return step.fault;
        }
        if (!step.completed) {
            continue;
        }
        const int within = step.completed->subgraph;
        const Operator& op = draft.model().at(*step.completed);
        // The inputs of a called subgraph are no node's outputs.
        for (const std::vector<int>* operands : {&op.inputs, &op.outputs}) {
            for (const int tensor : *operands) {
                const Tensor value = tensor >= 0 ? interpreter.execution().slot({within, tensor}).value : Tensor();
                if (value && !value.payload()) {
                    takeShape(draft.tensor({within, tensor}), value.shape(), within != subgraph || varies[tensor]);
                }
            }
        }
        Execution execution = interpreter.takeExecution();
        interpreter.dropDeadValues(execution, [] { return false; });
        interpreter.restore(std::move(execution));
    }
    return std::nullopt;
}

} // namespace

std::optional<NodeId> fixInputShapes(Draft& draft, int subgraph, const std::map<int, Shape>& shapes,
                                     const CancelFlag& cancel)
{
    for (const auto& [tensor, shape] : shapes) {
        require(std::ranges::count(draft.inputs(subgraph), tensor) > 0, "tensor {} is not an input of subgraph {}",
                tensor, subgraph);
        takeShape(draft.tensor({subgraph, tensor}), shape, false);
    }
    // Zeros are valid indices, and ones are valid divisors and sizes.
    std::optional<Fault> fault = learnShapes(draft, subgraph, 0, cancel);
    if (fault && !fault->isNull) {
        fault = learnShapes(draft, subgraph, 1, cancel);
    }
    if (!fault) {
        return std::nullopt;
    }
    require(fault->isNull || fault->isStepLimit, "the model does not run with that shape, on zeros or on ones: {}",
            fault->message);
    return fault->node;
}

} // namespace tensorstep
