// Building the graph, and the values of its frames. Stepping is in interpreter_step.cpp.

#include "core/runtime/interpreter.h"

#include "core/base/text.h"
#include "core/runtime/constants.h"
#include "core/runtime/real_values.h"

#include <cstdio>
#include <utility>

namespace tensorstep {
namespace {

/// The stock runtime resets int8 variables to their zero point, and all others to zero bits.
Tensor initialVariable(const TensorInfo& info)
{
    Tensor value = Tensor::zeros(info.type, info.shape);
    if (info.type == DataType::Int8) {
        std::ranges::fill(value.mutableValues<int8_t>(), static_cast<int8_t>(info.quantization.zeroPoint()));
    }
    return value;
}

/// Patches are bytes of the stored numbers, also where the tensor holds real values.
Tensor patchedAsStored(const TensorInfo& info, const Tensor& value, const std::vector<Patch>& patches)
{
    if (!standsForRealValues(info, value.type())) {
        return patched(value, patches);
    }
    const Tensor edited = RealMapping(info, value.shape()).dequantize(patched(storedForm(info, value), patches));
    Tensor result = value.clone();
    const int64_t bits = bitsOf(info.type);
    for (const Patch& patch : patches) {
        const int64_t end = std::min((patch.offset + std::ssize(patch.bytes)) * 8 / bits, value.count());
        for (int64_t i = std::max<int64_t>(patch.offset * 8 / bits, 0); i < end; ++i) {
            result.mutableValues<float>()[i] = edited.values<float>()[i];
        }
    }
    return result;
}

std::vector<int> lastUses(const Graph& graph)
{
    std::vector<int> lastUse(graph.tensors.size(), -1);
    for (int node = 0; node < std::ssize(graph.nodes); ++node) {
        for (const auto* operands : {&graph.nodes[node].op->inputs, &graph.nodes[node].op->outputs}) {
            for (const int tensor : *operands) {
                if (tensor >= 0) {
                    lastUse[tensor] = node;
                }
            }
        }
    }
    for (const auto* kept : {&graph.inputs, &graph.outputs, &graph.variables}) {
        for (const int tensor : *kept) {
            lastUse[tensor] = std::numeric_limits<int>::max();
        }
    }
    return lastUse;
}

} // namespace

Interpreter::Interpreter(InterpreterOptions options)
    : options_(std::move(options)), threads_(options_.threads), graphs_(1)
{}

Interpreter::Interpreter(ModelPtr model, const Resolver& resolver, InterpreterOptions options)
    : model_(std::move(model)), options_(std::move(options)), threads_(options_.threads)
{
    for (const Subgraph& source : model_->subgraphs) {
        const int subgraph = addSubgraph();
        for (const TensorInfo& info : source.tensors) {
            attachTensor(info, subgraph);
        }
        graphs_.back().nodes.reserve(source.operators.size());
        for (int node = 0; node < std::ssize(source.operators); ++node) {
            attachNode(source.operators[node], resolver.resolve(*model_, {subgraph, node}), subgraph);
        }
        setInterface(source.inputs, source.outputs, subgraph);
    }
}

Interpreter::~Interpreter()
{
    for (const Fault& fault : freeKernels()) {
        std::fputs(fmt::format("tensorstep: {}\n", fault.message).c_str(), stderr);
    }
}

std::vector<Fault> Interpreter::freeKernels()
{
    std::vector<Fault> faults;
    for (int subgraph = 0; subgraph < subgraphCount(); ++subgraph) {
        for (int node = 0; node < std::ssize(graphs_[subgraph].nodes); ++node) {
            NodeRecord& record = graphs_[subgraph].nodes[node];
            record.prepared = false;
            try {
                if (std::exchange(record.initialized, false) && record.registration.free) {
                    record.registration.free(record.userData);
                }
            } catch (const std::exception& error) {
                faults.push_back(faultAt({subgraph, node}, false, error.what()));
            }
        }
    }
    return faults;
}

int Interpreter::addSubgraph()
{
    graphs_.emplace_back();
    return subgraphCount() - 1;
}

int Interpreter::addTensor(TensorInfo info, int subgraph)
{
    return attachTensor(ownTensors_.emplace_back(std::move(info)), subgraph);
}

int Interpreter::addConstant(const Tensor& value, Quantization quantization, int subgraph)
{
    const int tensor = addTensor(
        {.type = value.type(), .shape = value.shape(), .quantization = std::move(quantization), .data = value.bytes()},
        subgraph);
    graphs_[subgraph].constants.resize(tensor + 1);
    graphs_[subgraph].constants[tensor] = value;
    return tensor;
}

int Interpreter::attachTensor(const TensorInfo& info, int subgraph)
{
    Graph& graph = graphs_.at(subgraph);
    const int tensor = static_cast<int>(graph.tensors.size());
    graph.tensors.push_back(&info);
    if (info.isVariable) {
        graph.variables.push_back(tensor);
    }
    graph.lastUse.clear();
    return tensor;
}

int Interpreter::addNode(std::vector<int> inputs, std::vector<int> outputs, Options options, Registration registration,
                         int subgraph)
{
    return addNode({.inputs = std::move(inputs), .outputs = std::move(outputs), .options = std::move(options)},
                   std::move(registration), subgraph);
}

int Interpreter::addNode(Operator op, Registration registration, int subgraph)
{
    return attachNode(ownOperators_.emplace_back(std::move(op)), std::move(registration), subgraph);
}

int Interpreter::attachNode(const Operator& op, Registration registration, int subgraph)
{
    Graph& graph = graphs_.at(subgraph);
    for (const auto* operands : {&op.inputs, &op.outputs, &op.intermediates}) {
        for (const int tensor : *operands) {
            require(tensor >= -1 && tensor < std::ssize(graph.tensors), "node {} uses tensor {}, but there are {}",
                    graph.nodes.size(), tensor, graph.tensors.size());
        }
    }
    graph.nodes.push_back({.op = &op, .registration = std::move(registration), .numerics = options_.numerics});
    graph.lastUse.clear();
    return static_cast<int>(graph.nodes.size()) - 1;
}

void Interpreter::setInterface(std::vector<int> inputs, std::vector<int> outputs, int subgraph)
{
    Graph& graph = graphs_.at(subgraph);
    for (const auto* ports : {&inputs, &outputs}) {
        for (const int tensor : *ports) {
            require(tensor >= 0 && tensor < std::ssize(graph.tensors), "subgraph {} has no tensor {}", subgraph,
                    tensor);
        }
    }
    graph.inputs = std::move(inputs);
    graph.outputs = std::move(outputs);
    graph.lastUse.clear();
}

SupportTable Interpreter::supportTable() const
{
    SupportTable table;
    for (const Graph& graph : graphs_) {
        std::vector<Support>& row = table.emplace_back();
        row.reserve(graph.nodes.size());
        for (const NodeRecord& record : graph.nodes) {
            row.push_back(record.registration.support);
        }
    }
    return table;
}

void Interpreter::begin(std::vector<Tensor> inputs, int subgraph)
{
    require(subgraph >= 0 && subgraph < subgraphCount(), "there is no subgraph {}: the model has {}", subgraph,
            subgraphCount());
    Frame frame = makeFrame(subgraph, std::move(inputs), 0, false);
    execution_.frames.clear();
    execution_.frames.push_back(std::move(frame));
    execution_.returned.clear();
    execution_.undropped.clear();
    execution_.step = 0;
}

bool Interpreter::finished() const
{
    const std::vector<Frame>& frames = execution_.frames;
    return frames.empty() || (frames.size() == 1 && frames[0].next == std::ssize(graphs_[frames[0].subgraph].nodes));
}

std::vector<Tensor> Interpreter::invoke(std::vector<Tensor> inputs, int subgraph)
{
    begin(std::move(inputs), subgraph);
    while (!finished()) {
        if (const std::optional<Fault> fault = step().fault) {
            throw Error(fault->message);
        }
    }
    std::vector<Tensor> outputs;
    for (const int tensor : graphs_[subgraph].outputs) {
        outputs.push_back(read(execution_.frames[0], tensor));
    }
    return outputs;
}

void Interpreter::resetState()
{
    execution_.state = nullptr;
    execution_.stateDependsOnSupplied = false;
}

Tensor Interpreter::value(TensorId id)
{
    const Slot& slot = execution_.slot(id);
    if (slot.isWritten()) {
        return slot.value;
    }
    const TensorInfo& info = *graphs_.at(id.subgraph).tensors.at(id.tensor);
    return info.isConstant() ? constant(id.subgraph, id.tensor) : Tensor();
}

const Tensor& Interpreter::constant(int subgraph, int tensor)
{
    Graph& graph = graphs_[subgraph];
    if (graph.constants.size() < graph.tensors.size()) {
        graph.constants.resize(graph.tensors.size());
    }
    Tensor& value = graph.constants[tensor];
    if (!value) {
        const TensorInfo& info = *graph.tensors[tensor];
        try {
            value = constantValue(info, model_ ? model_->storage : nullptr);
        } catch (const Error& error) {
            throw OperandError(fmt::format("{} cannot be read: {}", describe(tensor, info), error.what()), tensor, {});
        }
    }
    return value;
}

bool Interpreter::canHold(TensorId id, DataType type) const
{
    const TensorInfo& info = *graphs_[id.subgraph].tensors[id.tensor];
    return type == info.type || (hasRealValues_ && standsForRealValues(info, type));
}

Tensor Interpreter::read(const Frame& frame, int tensor)
{
    if (const Tensor& written = frame.tensors[tensor].value) {
        return written;
    }
    const Graph& graph = graphs_[frame.subgraph];
    if (tensor < std::ssize(graph.constants) && graph.constants[tensor]) {
        return graph.constants[tensor];
    }
    const TensorInfo& info = *graph.tensors[tensor];
    if (info.isConstant() || info.sparsity) {
        return constant(frame.subgraph, tensor);
    }
    // A constant without elements has no bytes to tell it by.
    if (info.shape.count() == 0) {
        return Tensor::zeros(info.type, info.shape);
    }
    throw OperandError(describe(tensor, info) +
                           " has no value: it is no input or constant, and no earlier node writes it",
                       tensor, {});
}

void Interpreter::setOverrides(const std::vector<Override>& overrides)
{
    std::multimap<TensorId, Override> checked;
    for (const Override& entry : overrides) {
        const auto [subgraph, tensor] = entry.tensor;
        const TensorInfo& info = *graphs_.at(subgraph).tensors.at(tensor);
        if (entry.value && !canHold(entry.tensor, entry.value.type())) {
            fail("{} holds {}, but the value for it is {}", describe(tensor, info), info.type, entry.value.type());
        }
        checked.emplace(entry.tensor, entry);
    }
    overrides_ = std::move(checked);
}

void Interpreter::setNumerics(NodeId id, Numerics numerics)
{
    NodeRecord& record = graphs_.at(id.subgraph).nodes.at(id.node);
    if (record.numerics != numerics) {
        record.numerics = numerics;
        record.floatView = nullptr;
        record.convertedConstants.clear();
        record.prepared = false;
        hasRealValues_ = hasRealValues_ || numerics == Numerics::Real;
    }
}

bool Interpreter::isOverridden(TensorId id, int64_t writtenAt) const
{
    const auto [first, end] = overrides_.equal_range(id);
    return std::any_of(first, end,
                       [&](const auto& entry) { return entry.second.writtenAt.value_or(writtenAt) == writtenAt; });
}

void Interpreter::write(Frame& frame, int tensor, Slot slot) const
{
    for (auto [entry, end] = overrides_.equal_range({frame.subgraph, tensor}); entry != end; ++entry) {
        const Override& supplied = entry->second;
        if (supplied.writtenAt.value_or(slot.writtenAt) == slot.writtenAt && (supplied.value || slot.value)) {
            slot.value = supplied.value
                             ? supplied.value
                             : patchedAsStored(*graphs_[frame.subgraph].tensors[tensor], slot.value, supplied.patches);
            slot.supplied = slot.dependsOnSupplied = true;
        }
    }
    frame.tensors.edit(tensor) = std::move(slot);
}

Frame Interpreter::makeFrame(int subgraph, std::vector<Tensor> arguments, int64_t step, bool dependsOnSupplied)
{
    const Graph& graph = graphs_[subgraph];
    require(arguments.size() == graph.inputs.size(), "subgraph {} takes {} inputs, but was given {}", subgraph,
            graph.inputs.size(), arguments.size());
    Frame frame{.subgraph = subgraph, .enteredAt = step, .callerDependsOnSupplied = dependsOnSupplied};

    for (auto entry = overrides_.lower_bound({subgraph, 0});
         entry != overrides_.end() && entry->first.subgraph == subgraph; ++entry) {
        if (graph.tensors[entry->first.tensor]->isConstant() && isOverridden(entry->first, step)) {
            write(frame, entry->first.tensor, {.writtenAt = step, .constant = true});
        }
    }
    for (const int tensor : graph.variables) {
        const TensorInfo& info = *graph.tensors[tensor];
        const StateKey key = variableKey({subgraph, tensor});
        Slot slot{.writtenAt = step};
        if (execution_.state && execution_.state->contains(key)) {
            slot.value = execution_.state->at(key).tensors[0];
            slot.dependsOnSupplied = execution_.stateDependsOnSupplied;
        } else {
            slot.value = info.isConstant() ? constant(subgraph, tensor) : initialVariable(info);
        }
        write(frame, tensor, std::move(slot));
    }
    for (size_t position = 0; position < arguments.size(); ++position) {
        const int tensor = graph.inputs[position];
        const TensorInfo& info = *graph.tensors[tensor];
        if (!arguments[position]) {
            continue;
        }
        if (!canHold({subgraph, tensor}, arguments[position].type())) {
            fail("input {} of subgraph {} ({}) holds {}, but was given {}", position, subgraph, describe(tensor, info),
                 info.type, arguments[position].type());
        }
        write(frame, tensor,
              {.value = std::move(arguments[position]), .writtenAt = step, .dependsOnSupplied = dependsOnSupplied});
    }
    return frame;
}

void Interpreter::dropDeadValues(Execution& execution, const std::function<bool()>& enough)
{
    const auto dropIn = [&](Frame& frame) {
        Graph& graph = graphs_[frame.subgraph];
        if (graph.lastUse.empty()) {
            graph.lastUse = lastUses(graph);
        }
        for (; frame.droppedBefore < frame.next && !enough(); ++frame.droppedBefore) {
            const Operator& op = *graph.nodes[frame.droppedBefore].op;
            for (const auto* operands : {&op.inputs, &op.outputs}) {
                for (const int tensor : *operands) {
                    const bool dead = tensor >= 0 && graph.lastUse[tensor] == frame.droppedBefore;
                    if (dead && frame.tensors[tensor].value && !frame.tensors[tensor].supplied) {
                        frame.tensors.edit(tensor).value = {};
                    }
                }
            }
        }
    };
    for (std::set<int>& left = execution.undropped; !left.empty(); left.erase(left.begin())) {
        dropIn(execution.returned.at(*left.begin()));
        if (enough()) {
            return;
        }
    }
    std::ranges::for_each(execution.frames, dropIn);
}

} // namespace tensorstep
