#pragma once

#include "core/runtime/execution.h"
#include "core/runtime/graph.h"
#include "core/runtime/node.h"
#include "core/runtime/patch.h"
#include "core/runtime/resolver.h"
#include "core/runtime/resource_names.h"
#include "core/runtime/tensor_memory.h"
#include "core/runtime/thread_pool.h"

#include <deque>
#include <limits>
#include <map>

namespace tensorstep {

/// Why a step could not be taken.
struct Fault {
    /// A null registration rather than a failure.
    bool isNull = false;
    NodeId node;
    /// A sentence that names the node.
    std::string message;
    /// The guilty tensor of the node's subgraph and its flat element, where known.
    std::optional<int> tensor;
    std::optional<int64_t> element;
    /// No failure either: the invocation has taken all the steps that it may.
    bool isStepLimit = false;
};

struct StepResult {
    /// When set, the execution is unchanged.
    std::optional<Fault> fault;
    /// The node whose outputs this step wrote; none when it entered a subgraph.
    std::optional<NodeId> completed;
};

/// A value of the user's that takes the place of a tensor's own.
struct Override {
    TensorId tensor;
    /// When empty, the tensor's own value with `patches`.
    Tensor value;
    /// Applies only to the value with this `Slot::writtenAt`, such as one iteration of a loop; else to all of them.
    std::optional<int64_t> writtenAt;
    std::vector<Patch> patches = {};
};

struct InterpreterOptions {
    int threads = 1;
    uint64_t seed = 0;
    /// Of every node, until `setNumerics` changes one.
    Numerics numerics = Numerics::Reference;
    /// Results of constant-only nodes are kept for later runs while this interpreter's tensors hold less than this.
    int64_t foldingBytes = std::numeric_limits<int64_t>::max();
    /// For one invocation.
    int64_t stepLimit = std::numeric_limits<int64_t>::max();
    std::shared_ptr<ResourceNames> resourceNames = std::make_shared<ResourceNames>();
};

/// Runs a graph one step at a time on an explicit stack, keeping every tensor. Used by one thread at a time.
class Interpreter {
public:
    /// With one empty subgraph, to be filled by hand.
    explicit Interpreter(InterpreterOptions options = {});
    Interpreter(ModelPtr model, const Resolver& resolver, InterpreterOptions options = {});
    ~Interpreter();
    Interpreter(const Interpreter&) = delete;
    Interpreter& operator=(const Interpreter&) = delete;

    int addSubgraph();
    int addTensor(TensorInfo info, int subgraph = 0);
    int addConstant(const Tensor& value, Quantization quantization = {}, int subgraph = 0);
    int addNode(std::vector<int> inputs, std::vector<int> outputs, Options options, Registration registration,
                int subgraph = 0);
    /// The same with intermediates or custom options.
    int addNode(Operator op, Registration registration, int subgraph = 0);
    void setInterface(std::vector<int> inputs, std::vector<int> outputs, int subgraph = 0);

    /// Null for a graph built by hand.
    const ModelPtr& model() const { return model_; }
    int subgraphCount() const { return static_cast<int>(graphs_.size()); }
    const Graph& graph(int subgraph) const { return graphs_.at(subgraph); }
    SupportTable supportTable() const;

    /// Starts an invocation, keeping the state of earlier ones. `inputs` follow the subgraph's, in any shape.
    void begin(std::vector<Tensor> inputs, int subgraph = 0);
    bool finished() const;
    /// Throws only Cancelled, and then leaves the execution unchanged.
    StepResult step(const CancelFlag& cancel = CancelFlag::never());
    /// Begins and runs to the end, and returns the outputs. Throws a fault as an Error.
    std::vector<Tensor> invoke(std::vector<Tensor> inputs, int subgraph = 0);
    void resetState();
    /// Calls each kernel's `free`, and returns the failures. A node that is reached again starts from `init`.
    /// The destructor does the same, and prints them on standard error.
    std::vector<Fault> freeKernels();
    /// The node that the next step works for: when a subgraph has ended, its caller. Not when finished.
    NodeId nextNode() const;
    /// Held by the tensors that its steps have made.
    int64_t liveBytes() const { return account_->load(std::memory_order_relaxed); }

    /// The tensor's value in `execution().frameOf(id.subgraph)`, or the constant; empty when there is none.
    Tensor value(TensorId id);

    const Execution& execution() const { return execution_; }
    void restore(Execution execution) { execution_ = std::move(execution); }
    /// Moves it out, to be changed and restored.
    Execution takeExecution() { return std::move(execution_); }

    /// They apply to frames begun and tensors written from now on. A node with all outputs overridden is skipped.
    void setOverrides(const std::vector<Override>& overrides);
    /// From the node's next step on. Neighbours may differ: each node gets its inputs in the form that it computes in.
    void setNumerics(NodeId id, Numerics numerics);

    /// Drops values that no later step reads, oldest first, until `enough` says so.
    void dropDeadValues(Execution& execution, const std::function<bool()>& enough);

private:
    friend class Node;

    int attachNode(const Operator& op, Registration registration, int subgraph);
    int attachTensor(const TensorInfo& info, int subgraph);
    const Tensor& constant(int subgraph, int tensor);
    bool canHold(TensorId id, DataType type) const;
    Tensor read(const Frame& frame, int tensor);
    bool isOverridden(TensorId id, int64_t writtenAt) const;
    void write(Frame& frame, int tensor, Slot slot) const;
    Frame makeFrame(int subgraph, std::vector<Tensor> arguments, int64_t step, bool dependsOnSupplied);

    StepResult runNode();
    StepResult returnToCaller();
    bool bindNode(const Frame& frame);
    void convertInputs();
    void finishResults();
    bool isSkipped(const Frame& frame) const;
    void prepareIfChanged();
    bool invokeOrReuse();
    StepResult commit(size_t depth, bool constant, bool dependsOnSupplied);
    void commitState(Frame& frame, int64_t step, bool dependsOnSupplied);
    Fault faultAt(NodeId id, bool isNull, const std::string& cause) const;

    ModelPtr model_;
    InterpreterOptions options_;
    ThreadPool threads_;
    std::deque<Graph> graphs_;
    std::deque<TensorInfo> ownTensors_;
    std::deque<Operator> ownOperators_;
    std::multimap<TensorId, Override> overrides_;
    std::shared_ptr<tensor_memory::Account> account_ = std::make_shared<tensor_memory::Account>(0);
    /// Whether some node has had `real` numerics, so that quantized tensors may hold real values.
    bool hasRealValues_ = options_.numerics == Numerics::Real;
    Execution execution_;
    /// Reused by every step, so that its vectors are allocated once.
    Node node_{*this};
};

} // namespace tensorstep
