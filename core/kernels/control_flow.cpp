// Operators that run other subgraphs. Each call is a frame on the interpreter's stack, and a kernel goes on in the
// continuation that it passes, so no loop here holds the thread.

#include "core/kernels/support/moving.h"

namespace tensorstep::kernels {
namespace {

/// The inputs from `first` on. An omitted one has no value.
std::vector<Tensor> argumentsFrom(const Node& node, int first)
{
    std::vector<Tensor> arguments;
    arguments.reserve(node.inputCount());
    for (int position = first; position < node.inputCount(); ++position) {
        arguments.push_back(node.hasInput(position) ? node.input(position) : Tensor());
    }
    return arguments;
}

void requireResultCount(const Node& node, int64_t subgraph, const std::vector<Tensor>& results)
{
    require(std::ssize(results) == node.outputCount(), "subgraph {} returned {} values, expected the node's {} outputs",
            subgraph, results.size(), node.outputCount());
}

void outputAll(Node& node, const std::vector<Tensor>& values)
{
    for (int position = 0; position < node.outputCount(); ++position) {
        if (node.outputIndices()[position] >= 0 && values[position]) {
            node.setOutput(position, values[position]);
        }
    }
}

/// The subgraph's results become the node's outputs.
void delegateTo(Node& node, int64_t subgraph, int firstArgument)
{
    node.call(subgraph, argumentsFrom(node, firstArgument), [=](Node& caller, const std::vector<Tensor>& results) {
        requireResultCount(caller, subgraph, results);
        outputAll(caller, results);
    });
}

void ifElse(Node& node)
{
    const bool condition = singleOperand(node, 0).values<bool>()[0];
    delegateTo(node, node.options().integer(condition ? "then_subgraph_index" : "else_subgraph_index"), 1);
}

/// An index out of range picks the last branch.
void stablehloCase(Node& node)
{
    const std::span<const int64_t> branches = node.options().integers("branch_subgraph_indices");
    require(!branches.empty(), "its option branch_subgraph_indices names no branch");
    const int32_t index = singleOperand(node, 0).values<int32_t>()[0];
    delegateTo(node, index >= 0 && index < std::ssize(branches) ? branches[index] : branches.back(), 1);
}

void composite(Node& node)
{
    delegateTo(node, node.options().integer("decomposition_subgraph_index"), 0);
}

struct Loop {
    int64_t condition = 0;
    int64_t body = 0;
    int64_t iteration = 0;
};

bool verdictOf(const Loop& loop, const std::vector<Tensor>& results)
{
    require(results.size() == 1, "its condition, subgraph {}, returned {} values, expected one", loop.condition,
            results.size());
    const Tensor& verdict = results[0];
    require(verdict.type() == DataType::Bool && verdict.count() == 1,
            "its condition, subgraph {}, returned {} {}, expected a single bool", loop.condition, verdict.type(),
            verdict.shape());
    return verdict.values<bool>()[0];
}

void testCondition(Node& node, Loop loop, const std::vector<Tensor>& values);

void runBody(Node& node, Loop loop, const std::vector<Tensor>& values)
{
    const auto afterBody = [loop](Node& caller, const std::vector<Tensor>& results) {
        requireResultCount(caller, loop.body, results);
        testCondition(caller, {loop.condition, loop.body, loop.iteration + 1}, results);
    };
    node.call(loop.body, values, afterBody, loop.iteration);
}

void testCondition(Node& node, Loop loop, const std::vector<Tensor>& values)
{
    auto afterCondition = [loop, values](Node& caller, const std::vector<Tensor>& results) {
        if (verdictOf(loop, results)) {
            runBody(caller, loop, values);
        } else {
            outputAll(caller, values);
        }
    };
    node.call(loop.condition, values, std::move(afterCondition), loop.iteration);
}

void whileLoop(Node& node)
{
    require(node.inputCount() == node.outputCount(), "it has {} inputs, but {} outputs", node.inputCount(),
            node.outputCount());
    const Options& options = node.options();
    testCondition(node, {options.integer("cond_subgraph_index"), options.integer("body_subgraph_index")},
                  argumentsFrom(node, 0));
}

void callOnce(Node& node)
{
    const int64_t subgraph = node.options().integer("init_subgraph_index");
    const StateKey done{StateKind::Initialized, subgraph};
    if (node.state(done) == nullptr) {
        node.call(subgraph, {}, [done](Node& caller, const std::vector<Tensor>& results) {
            requireResultCount(caller, done.id, results);
            caller.setState(done, {.name = fmt::format("subgraph {} has run", done.id)});
        });
    }
}

} // namespace

void addControlFlow(Registry& registry)
{
    constexpr Range kAnyNumber{0, kMany};
    registry.add(Op::If, {{1, kMany}, kAnyNumber}, {{{Bool}, Any, ifElse}});
    registry.add(Op::StablehloCase, {{1, kMany}, kAnyNumber}, {{{I32}, Any, stablehloCase}});
    registry.add(Op::StablehloComposite, {kAnyNumber, kAnyNumber}, {{{Any}, Any, composite}});
    registry.add(Op::While, {kAnyNumber, kAnyNumber}, {{{Any}, Any, whileLoop}});
    registry.add(Op::CallOnce, {0, 0}, {{{}, Any, callOnce}});
}

} // namespace tensorstep::kernels
