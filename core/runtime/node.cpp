#include "core/runtime/node.h"

#include "core/runtime/float_view.h"
#include "core/runtime/interpreter.h"

namespace tensorstep {

const OperatorCode& Node::code() const
{
    return record_->registration.code;
}

const Options& Node::options() const
{
    return record_->op->options;
}

ByteSpan Node::customOptions() const
{
    return record_->op->customOptions;
}

void* Node::userData() const
{
    return record_->userData;
}

int Node::intermediateCount() const
{
    return static_cast<int>(record_->op->intermediates.size());
}

std::span<const int> Node::inputIndices() const
{
    return record_->op->inputs;
}

std::span<const int> Node::outputIndices() const
{
    return record_->op->outputs;
}

const TensorInfo& Node::operandInfo(std::span<const int> indices, int position, const char* role) const
{
    require(position >= 0 && position < std::ssize(indices) && indices[position] >= 0, "{} {} is missing", role,
            position);
    const TensorInfo* asFloat = record_->floatView ? record_->floatView->infoOf(indices[position]) : nullptr;
    return asFloat != nullptr ? *asFloat : *interpreter_->graphs_[id_.subgraph].tensors[indices[position]];
}

const TensorInfo& Node::inputInfo(int position) const
{
    return operandInfo(inputIndices(), position, "input");
}

const TensorInfo& Node::outputInfo(int position) const
{
    return operandInfo(outputIndices(), position, "output");
}

const TensorInfo& Node::intermediateInfo(int position) const
{
    return operandInfo(record_->op->intermediates, position, "intermediate");
}

Tensor Node::constantTensor(int index)
{
    const Graph& graph = interpreter_->graphs_[id_.subgraph];
    require(index >= 0 && index < std::ssize(graph.tensors) && graph.tensors[index]->isConstant(),
            "tensor {} should be a constant of the subgraph, but is not", index);
    return interpreter_->constant(id_.subgraph, index);
}

const Model* Node::model() const
{
    return interpreter_->model_.get();
}

Tensor& Node::allocateOutput(int position, Shape shape)
{
    const DataType type = outputInfo(position).type;
    return outputs_[position] = Tensor::zeros(type, std::move(shape));
}

Tensor& Node::allocateUninitializedOutput(int position, Shape shape)
{
    const DataType type = outputInfo(position).type;
    return outputs_[position] = Tensor::uninitialized(type, std::move(shape));
}

void Node::setOutput(int position, Tensor value)
{
    // Values from a subgraph or a variable come as the numerics of their writers left them.
    if (value.type() != outputInfo(position).type &&
        !interpreter_->canHold({id_.subgraph, outputIndices()[position]}, value.type())) {
        requireOutputType(position, value.type());
    }
    outputs_[position] = std::move(value);
}

void Node::setVariable(int position, Tensor value)
{
    requireInput(inputInfo(position).isVariable, position, "holds state, so it must be marked as a variable");
    requireInputType(position, value.type());
    impure_ = true;
    variableWrites_.emplace_back(inputIndices()[position], std::move(value));
}

const StateEntry* Node::state(StateKey key)
{
    impure_ = true;
    const std::shared_ptr<const State>& all = interpreter_->execution_.state;
    return all && all->contains(key) ? &all->at(key) : nullptr;
}

void Node::setState(StateKey key, StateEntry entry)
{
    impure_ = true;
    stateWrites_.emplace_back(key, std::move(entry));
}

int32_t Node::resourceId(const std::string& name)
{
    return interpreter_->options_.resourceNames->idOf(name);
}

std::string Node::resourceName(int32_t id) const
{
    return interpreter_->options_.resourceNames->nameOf(id);
}

uint64_t Node::seed() const
{
    return interpreter_->options_.seed;
}

Numerics Node::numerics() const
{
    return record_->numerics;
}

const FloatPlan* Node::floatPlan() const
{
    return record_->floatView ? &record_->floatView->plan() : nullptr;
}

void Node::call(int64_t subgraph, std::vector<Tensor> arguments, Resume resume, int64_t iteration)
{
    require(subgraph >= 0 && subgraph < interpreter_->subgraphCount(), "it calls subgraph {}, but the model has {}",
            subgraph, interpreter_->subgraphCount());
    call_ = Call{static_cast<int>(subgraph), std::move(arguments), std::move(resume), iteration};
}

ThreadPool& Node::threads() const
{
    return interpreter_->threads_;
}

void Node::requireInputType(int position, DataType expected) const
{
    const DataType actual = input(position).type();
    requireInput(actual == expected, position, "has type {}, expected {}", actual, expected);
}

void Node::requireOutputType(int position, DataType expected) const
{
    const DataType actual = outputInfo(position).type;
    requireOutput(actual == expected, position, "has type {}, expected {}", actual, expected);
}

void Node::requireRank(int position, int expected) const
{
    const Shape& shape = input(position).shape();
    requireInput(shape.rank() == expected, position, "has shape {} of rank {}, expected rank {}", shape, shape.rank(),
                 expected);
}

void Node::requireShape(int position, const Shape& expected) const
{
    const Shape& shape = input(position).shape();
    requireInput(shape == expected, position, "has shape {}, expected {}", shape, expected);
}

void Node::clear()
{
    inputs_.clear();
    outputs_.clear();
    variableWrites_.clear();
    stateWrites_.clear();
    call_.reset();
    impure_ = false;
}

void Node::failMissingInput(int position) const
{
    fail("input {} is missing, but the operator needs it", position);
}

void Node::failInput(int position, std::optional<int64_t> element, fmt::string_view problem,
                     fmt::format_args arguments) const
{
    const TensorInfo& info = inputInfo(position);
    const int tensor = inputIndices()[position];
    throw OperandError(fmt::format("{}input {} ({}) {}", element ? fmt::format("element {} of ", *element) : "",
                                   position, describe(tensor, info), fmt::vformat(problem, arguments)),
                       tensor, element);
}

void Node::failOutput(int position, fmt::string_view problem, fmt::format_args arguments) const
{
    const TensorInfo& info = outputInfo(position);
    const int tensor = outputIndices()[position];
    throw OperandError(
        fmt::format("output {} ({}) {}", position, describe(tensor, info), fmt::vformat(problem, arguments)), tensor,
        {});
}

} // namespace tensorstep
