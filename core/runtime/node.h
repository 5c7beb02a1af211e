#pragma once

#include "core/base/cancel.h"
#include "core/model/model.h"
#include "core/runtime/numerics.h"
#include "core/runtime/state.h"
#include "core/runtime/tensor.h"

#include <functional>
#include <optional>

namespace tensorstep {

class Interpreter;
class Node;
class ThreadPool;
struct FloatPlan;
struct NodeRecord;

/// Continues a node after a subgraph that it called has returned. The debugger copies and reruns it when stepping
/// back, so it captures by value and changes nothing that it captured.
using Resume = std::function<void(Node&, std::vector<Tensor> results)>;

/// An Error that knows the guilty operand, so that the debugger can select it.
class OperandError : public Error {
public:
    OperandError(const std::string& message, int tensorIndex, std::optional<int64_t> flatElement)
        : Error(message), tensor(tensorIndex), element(flatElement)
    {}

    int tensor;
    std::optional<int64_t> element;
};

/// What a kernel sees of its node during one step. Outputs and state take effect only if the step succeeds,
/// so a failing node leaves everything as it found it. Operands are named by position.
class Node {
public:
    NodeId id() const { return id_; }
    const OperatorCode& code() const;
    const Options& options() const;
    ByteSpan customOptions() const;
    void* userData() const;

    int inputCount() const { return static_cast<int>(inputs_.size()); }
    int outputCount() const { return static_cast<int>(outputs_.size()); }
    int intermediateCount() const;
    /// False for an omitted or missing optional input.
    bool hasInput(int position) const { return position >= 0 && position < inputCount() && inputs_[position].value; }
    /// Whether the input is in the file or computed from constants alone. If so, `prepare` may depend on its value.
    bool isConstant(int position) const { return hasInput(position) && inputs_[position].constant; }

    /// What the file declares. An operand's real shape is its value's.
    const TensorInfo& inputInfo(int position) const;
    const TensorInfo& outputInfo(int position) const;
    const TensorInfo& intermediateInfo(int position) const;
    /// Tensor indices in the subgraph; -1 for an omitted operand.
    std::span<const int> inputIndices() const;
    std::span<const int> outputIndices() const;
    /// A constant that is no operand, such as block scales, by tensor index.
    Tensor constantTensor(int index);
    /// Null for a graph built by hand.
    const Model* model() const;

    /// Of the type that the file declares. Sparse constants arrive dense.
    const Tensor& input(int position) const
    {
        if (!hasInput(position)) [[unlikely]] {
            failMissingInput(position);
        }
        return inputs_[position].value;
    }

    template <class T>
    std::span<const T> in(int position) const
    {
        requireInputType(position, kDataTypeOf<T>);
        return input(position).values<T>();
    }

    /// Creates a zero-filled output of the declared type.
    Tensor& allocateOutput(int position, Shape shape);
    /// For kernels that write every element.
    Tensor& allocateUninitializedOutput(int position, Shape shape);
    /// Shares an existing value, which must have the declared type.
    void setOutput(int position, Tensor value);

    template <class T>
    std::span<T> out(int position, Shape shape)
    {
        requireOutputType(position, kDataTypeOf<T>);
        return allocateOutput(position, std::move(shape)).mutableValues<T>();
    }

    /// Gives a variable input its next value.
    void setVariable(int position, Tensor value);
    /// Null when there is no such entry.
    const StateEntry* state(StateKey key);
    void setState(StateKey key, StateEntry entry);
    /// The same id for the same name in every subgraph, and the name of an id; empty when it has none.
    int32_t resourceId(const std::string& name);
    std::string resourceName(int32_t id) const;
    /// Seeds the random operators that have no seed of their own.
    uint64_t seed() const;
    /// Under `fp16` and `real`, quantized operands appear here as float32 ones, and the kernel need not ask.
    Numerics numerics() const;
    /// Null unless it is so.
    const FloatPlan* floatPlan() const;
    /// For a kernel with effects outside `State`: its results are never reused, even if its inputs are constant.
    void markImpure() { impure_ = true; }

    /// Runs a subgraph once the kernel has returned, as a frame that the debugger can step through, then `resume`.
    /// `iteration` is what the stack shows for a loop.
    void call(int64_t subgraph, std::vector<Tensor> arguments, Resume resume, int64_t iteration = 0);

    /// Long kernels call this now and then, on the thread that invoked them. Throws Cancelled.
    void pollCancel() const { cancel_->throwIfRequested(); }
    const CancelFlag& cancelFlag() const { return *cancel_; }
    ThreadPool& threads() const;

    /// Fails as "input 1 (tensor 7 'name') <problem>".
    template <class... Args>
    void requireInput(bool condition, int position, fmt::format_string<const Args&...> problem,
                      const Args&... arguments) const
    {
        if (!condition) [[unlikely]] {
            failInput(position, std::nullopt, problem, fmt::make_format_args(arguments...));
        }
    }

    /// Fails as "element 3 of input 1 (tensor 7 'name') <problem>".
    template <class... Args>
    void requireElement(bool condition, int position, int64_t element, fmt::format_string<const Args&...> problem,
                        const Args&... arguments) const
    {
        if (!condition) [[unlikely]] {
            failInput(position, element, problem, fmt::make_format_args(arguments...));
        }
    }

    /// Fails as "output 0 (tensor 9 'name') <problem>".
    template <class... Args>
    void requireOutput(bool condition, int position, fmt::format_string<const Args&...> problem,
                       const Args&... arguments) const
    {
        if (!condition) [[unlikely]] {
            failOutput(position, problem, fmt::make_format_args(arguments...));
        }
    }

    void requireInputType(int position, DataType expected) const;
    void requireOutputType(int position, DataType expected) const;
    void requireRank(int position, int expected) const;
    void requireShape(int position, const Shape& expected) const;

private:
    friend class Interpreter;

    struct Input {
        Tensor value;
        bool constant = false;
    };

    struct Call {
        int subgraph = 0;
        std::vector<Tensor> arguments;
        Resume resume;
        int64_t iteration = 0;
    };

    explicit Node(Interpreter& interpreter) : interpreter_(&interpreter) {}
    void clear();
    const TensorInfo& operandInfo(std::span<const int> indices, int position, const char* role) const;
    [[noreturn]] void failMissingInput(int position) const;
    [[noreturn]] void failInput(int position, std::optional<int64_t> element, fmt::string_view problem,
                                fmt::format_args arguments) const;
    [[noreturn]] void failOutput(int position, fmt::string_view problem, fmt::format_args arguments) const;

    Interpreter* interpreter_;
    const CancelFlag* cancel_ = &CancelFlag::never();
    NodeRecord* record_ = nullptr;
    NodeId id_;
    std::vector<Input> inputs_;
    std::vector<Tensor> outputs_;
    std::vector<std::pair<int, Tensor>> variableWrites_;
    std::vector<std::pair<StateKey, StateEntry>> stateWrites_;
    std::optional<Call> call_;
    bool impure_ = false;
};

} // namespace tensorstep
