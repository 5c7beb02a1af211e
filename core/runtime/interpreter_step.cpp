// One step: bind a node's operands, prepare it if they changed, invoke it, and only then commit what it did.

#include "core/runtime/interpreter.h"

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/runtime/float_view.h"
#include "core/runtime/real_values.h"

namespace tensorstep {

NodeId Interpreter::nextNode() const
{
    const std::vector<Frame>& frames = execution_.frames;
    const bool returning = frames.back().next == std::ssize(graphs_[frames.back().subgraph].nodes);
    const Frame& frame = frames[frames.size() - (returning ? 2 : 1)];
    return {frame.subgraph, frame.next};
}

StepResult Interpreter::step(const CancelFlag& cancel)
{
    if (finished()) {
        return {};
    }
    const NodeId id = nextNode();
    if (execution_.step >= options_.stepLimit) {
        return {.fault =
                    Fault{.node = id,
                          .message = fmt::format("gave up at {} after {}: a loop may never end",
                                                 describe(id, graphs_[id.subgraph].nodes[id.node].registration.code),
                                                 countOf(options_.stepLimit, "step")),
                          .isStepLimit = true}};
    }
    const Frame& innermost = execution_.frames.back();
    const bool returning = innermost.next == std::ssize(graphs_[innermost.subgraph].nodes);
    const tensor_memory::Charging charging(account_);
    node_.cancel_ = &cancel;
    const auto clear = [](Node* node) { node->clear(); };
    const std::unique_ptr<Node, decltype(clear)> bound(&node_, clear);

    try {
        return returning ? returnToCaller() : runNode();
    } catch (const Cancelled&) {
        throw;
    } catch (const OperandError& error) {
        Fault fault = faultAt(id, false, error.what());
        fault.tensor = error.tensor;
        fault.element = error.element;
        return {.fault = std::move(fault)};
    } catch (const Unsupported& error) {
        return {.fault = faultAt(id, true, error.what())};
    } catch (const std::bad_alloc&) {
        return {.fault = faultAt(id, false, "out of memory")};
    } catch (const std::exception& error) {
        return {.fault = faultAt(id, false, error.what())};
    }
}

Fault Interpreter::faultAt(NodeId id, bool isNull, const std::string& cause) const
{
    const std::string node = describe(id, graphs_[id.subgraph].nodes[id.node].registration.code);
    return {.isNull = isNull,
            .node = id,
            .message = fmt::format("{} {}: {}", node, isNull ? "cannot run" : "failed", cause)};
}

StepResult Interpreter::runNode()
{
    const size_t depth = execution_.frames.size() - 1;
    Frame& frame = execution_.frames.back();
    const NodeId id{frame.subgraph, frame.next};
    const NodeRecord& record = graphs_[id.subgraph].nodes[id.node];

    if (isSkipped(frame)) {
        ++execution_.step;
        for (const int tensor : record.op->outputs) {
            write(frame, tensor, {.writtenAt = execution_.step});
        }
        ++frame.next;
        return {.completed = id};
    }
    if (record.registration.support.isNull()) {
        return {.fault = faultAt(id, true, record.registration.support.reason)};
    }
    const bool dependsOnSupplied = bindNode(frame);
    if (hasRealValues_ || record.numerics == Numerics::Fp16) {
        convertInputs();
    }
    prepareIfChanged();
    const bool constant = invokeOrReuse();
    return commit(depth, constant, dependsOnSupplied);
}

StepResult Interpreter::returnToCaller()
{
    const size_t depth = execution_.frames.size() - 2;
    const Frame& callee = execution_.frames.back();
    bool dependsOnSupplied = bindNode(execution_.frames[depth]) || callee.callerDependsOnSupplied;
    std::vector<Tensor> results;
    try {
        for (const int tensor : graphs_[callee.subgraph].outputs) {
            results.push_back(read(callee, tensor));
            dependsOnSupplied = dependsOnSupplied || callee.tensors[tensor].dependsOnSupplied;
        }
    } catch (const OperandError& error) {
        // Its tensor index would be taken for one of the caller's subgraph.
        fail("in subgraph {}, output {}", callee.subgraph, error.what());
    }
    callee.resume(node_, std::move(results));
    return commit(depth, false, dependsOnSupplied);
}

bool Interpreter::isSkipped(const Frame& frame) const
{
    const std::vector<int>& outputs = graphs_[frame.subgraph].nodes[frame.next].op->outputs;
    // An override of one particular write is an edit of what the node computed, so the node still runs.
    const auto suppliedForGood = [&](int tensor) { return isOverridden({frame.subgraph, tensor}, -1); };
    return !overrides_.empty() && !outputs.empty() && std::ranges::all_of(outputs, suppliedForGood);
}

/// Returns whether an input depends on a supplied value.
bool Interpreter::bindNode(const Frame& frame)
{
    Graph& graph = graphs_[frame.subgraph];
    node_.id_ = {frame.subgraph, frame.next};
    node_.record_ = &graph.nodes[frame.next];
    node_.outputs_.resize(node_.record_->op->outputs.size());
    bool dependsOnSupplied = false;
    for (const int tensor : node_.record_->op->inputs) {
        if (tensor < 0) {
            node_.inputs_.emplace_back();
            continue;
        }
        const Slot& slot = frame.tensors[tensor];
        const bool constant = slot.isWritten() ? slot.constant : graph.tensors[tensor]->isConstant();
        node_.inputs_.push_back({read(frame, tensor), constant});
        dependsOnSupplied = dependsOnSupplied || slot.dependsOnSupplied;
    }
    return dependsOnSupplied;
}

/// Gives a float kernel real values, and any other kernel stored numbers.
void Interpreter::convertInputs()
{
    NodeRecord& record = *node_.record_;
    const Graph& graph = graphs_[node_.id_.subgraph];
    if (computesInFloat(record.numerics) && !record.floatView && record.registration.planFloat) {
        const DeclaredNode declared{record.registration.code, *record.op, graph.tensors, record.numerics};
        record.floatView = std::make_shared<const FloatView>(declared, record.registration.planFloat(declared),
                                                             model_.get(), node_.id_.subgraph);
    }
    record.convertedConstants.resize(node_.inputs_.size());
    for (int position = 0; position < node_.inputCount(); ++position) {
        Node::Input& input = node_.inputs_[position];
        auto& [constant, converted] = record.convertedConstants[position];
        if (!input.value) {
            continue;
        }
        // The same handle each time, or the node would be prepared again.
        if (input.value.isSameAs(constant)) {
            input.value = converted;
            continue;
        }
        const int tensor = record.op->inputs[position];
        Tensor value = storedForm(node_.inputInfo(position), input.value);
        if (record.floatView) {
            value = record.floatView->operand(tensor, value);
        }
        if (input.constant) {
            record.convertedConstants[position] = {input.value, value};
        }
        input.value = std::move(value);
    }
}

void Interpreter::finishResults()
{
    const NodeRecord& record = *node_.record_;
    for (size_t position = 0; position < node_.outputs_.size(); ++position) {
        if (Tensor& output = node_.outputs_[position]) {
            output = record.floatView->result(record.op->outputs[position], output, position == 0);
        }
    }
    for (auto& [tensor, value] : node_.variableWrites_) {
        value = record.floatView->result(tensor, value, false);
    }
}

void Interpreter::prepareIfChanged()
{
    NodeRecord& record = *node_.record_;
    if (!record.initialized) {
        record.userData = record.registration.init ? record.registration.init(node_) : nullptr;
        record.initialized = true;
    }
    const auto unchanged = [](const Node::Input& now, const NodeRecord::PreparedInput& then) {
        if (now.constant || then.constant) {
            return now.constant && now.value.isSameAs(then.constant);
        }
        return !now.value || now.value.shape() == then.shape;
    };
    if (record.prepared && std::ranges::equal(node_.inputs_, record.preparedInputs, unchanged)) {
        return;
    }
    record.prepared = false;
    record.folded.clear();
    record.preparedInputs.clear();
    if (record.registration.prepare) {
        record.registration.prepare(node_);
    }
    record.preparedInputs.reserve(node_.inputs_.size());
    for (const Node::Input& input : node_.inputs_) {
        NodeRecord::PreparedInput& seen = record.preparedInputs.emplace_back();
        if (input.constant) {
            seen.constant = input.value;
        } else if (input.value) {
            seen.shape = input.value.shape();
        }
    }
    record.prepared = true;
}

/// Returns whether the outputs are constant.
bool Interpreter::invokeOrReuse()
{
    NodeRecord& record = *node_.record_;
    if (!record.folded.empty()) {
        node_.outputs_ = record.folded;
        return true;
    }
    if (record.registration.invoke) {
        record.registration.invoke(node_);
    }
    if (record.floatView) {
        finishResults();
    }
    const auto isFixed = [](const Node::Input& input) { return input.constant || !input.value; };
    const bool constant = !node_.inputs_.empty() && std::ranges::all_of(node_.inputs_, isFixed) && !node_.impure_ &&
                          !node_.call_ && record.registration.support.runner == Runner::Native &&
                          liveBytes() < options_.foldingBytes;
    if (constant) {
        record.folded = node_.outputs_;
    }
    return constant;
}

StepResult Interpreter::commit(size_t depth, bool constant, bool dependsOnSupplied)
{
    const int64_t step = execution_.step + 1;
    const std::vector<int>& outputs = node_.record_->op->outputs;
    dependsOnSupplied = dependsOnSupplied || (node_.impure_ && execution_.stateDependsOnSupplied);

    // All that can fail comes first.
    std::unique_ptr<Frame> callee;
    if (node_.call_) {
        Node::Call& call = *node_.call_;
        require(depth + 1 < limits::kCallDepth,
                "calling subgraph {} would nest calls deeper than {}: subgraphs call each other without end",
                call.subgraph, limits::kCallDepth);
        callee = std::make_unique<Frame>(makeFrame(call.subgraph, std::move(call.arguments), step, dependsOnSupplied));
        callee->iteration = call.iteration;
        callee->resume = std::move(call.resume);
    } else {
        for (int position = 0; position < std::ssize(outputs); ++position) {
            node_.requireOutput(outputs[position] < 0 || node_.outputs_[position], position, "was not written");
        }
    }

    std::vector<Frame>& frames = execution_.frames;
    if (frames.size() > depth + 1) {
        frames.back().resume = nullptr;
        const int subgraph = frames.back().subgraph;
        execution_.returned.insert_or_assign(subgraph, std::move(frames.back()));
        execution_.undropped.insert(subgraph);
        frames.pop_back();
    }
    execution_.step = step;
    Frame& frame = frames.back();
    commitState(frame, step, dependsOnSupplied);
    if (callee) {
        frames.push_back(std::move(*callee));
        return {};
    }
    for (size_t position = 0; position < outputs.size(); ++position) {
        if (outputs[position] >= 0) {
            write(frame, outputs[position],
                  {.value = std::move(node_.outputs_[position]),
                   .writtenAt = step,
                   .constant = constant,
                   .dependsOnSupplied = dependsOnSupplied,
                   .numerics = node_.record_->numerics});
        }
    }
    ++frame.next;
    return {.completed = node_.id_};
}

void Interpreter::commitState(Frame& frame, int64_t step, bool dependsOnSupplied)
{
    if (node_.variableWrites_.empty() && node_.stateWrites_.empty()) {
        return;
    }
    // As in SlotTable::edit: a state that nobody else holds need not be copied.
    if (!execution_.state || std::shared_ptr(execution_.state).use_count() > 2) {
        execution_.state = execution_.state ? std::make_shared<State>(*execution_.state) : std::make_shared<State>();
    }
    auto& state = const_cast<State&>(*execution_.state);
    for (auto& [tensor, value] : node_.variableWrites_) {
        write(frame, tensor, {.value = std::move(value), .writtenAt = step, .dependsOnSupplied = dependsOnSupplied});
        dependsOnSupplied = dependsOnSupplied || frame.tensors[tensor].supplied;
        StateEntry& entry = state[variableKey({frame.subgraph, tensor})];
        if (entry.name.empty()) {
            entry.name = describe(tensor, *graphs_[frame.subgraph].tensors[tensor]);
        }
        entry.tensors = {frame.tensors[tensor].value};
    }
    for (auto& [key, entry] : node_.stateWrites_) {
        state[key] = std::move(entry);
    }
    execution_.stateDependsOnSupplied = execution_.stateDependsOnSupplied || dependsOnSupplied;
}

} // namespace tensorstep
