#include "tests/support/sample_models.h"

#include <functional>

namespace tensorstep::test {
namespace {

constexpr DataType kFloat = DataType::Float32;
constexpr int64_t kLoopWidth = 64;

ModelBuilder chainThrough(const std::function<void(ModelBuilder&, int, int)>& addMiddle)
{
    ModelBuilder m;
    const int x = m.input({"x", kFloat, {3}});
    const int offsets = m.constant("offsets", Tensor::of<float>({3}, {1, 2, 3}));
    const int sum = m.tensor({"sum", kFloat, {3}});
    const int root = m.tensor({"root", kFloat, {3}});
    m.op(Op::Add, {x, offsets}, {sum});
    addMiddle(m, sum, root);
    m.op(Op::Mul, {root, root}, {m.output({"y", kFloat, {3}})});
    return m;
}

int apply(ModelBuilder& m, Op op, const std::vector<int>& inputs, const std::string& name)
{
    const int result = m.tensor({name, kFloat, {kLoopWidth}});
    m.op(op, inputs, {result});
    return result;
}

int loop(ModelBuilder& m, int value, int condition)
{
    const int zero = m.constant("zero", Tensor::scalar(0));
    const int count = m.tensor({"count", DataType::Int32});
    const int result = m.tensor({"looped", kFloat, {kLoopWidth}});
    m.op(Op::While, {zero, value}, {count, result},
         fmt::format("cond_subgraph_index: {}, body_subgraph_index: {}", condition, condition + 1));
    return result;
}

/// Adds a loop's condition, starts its body, and returns the body's value input.
int beginLoopBody(ModelBuilder& m, const std::string& name, int32_t times)
{
    m.subgraph(name + "_condition");
    const int tested = m.input({"i", DataType::Int32});
    m.input({"value", kFloat, {kLoopWidth}});
    m.op(Op::Less, {tested, m.constant("times", Tensor::scalar(times))}, {m.output({"more", DataType::Bool})});
    m.subgraph(name + "_body");
    const int counter = m.input({"i", DataType::Int32});
    const int value = m.input({"value", kFloat, {kLoopWidth}});
    m.op(Op::Add, {counter, m.constant("one", Tensor::scalar(1))}, {m.output({"next", DataType::Int32})});
    return value;
}

int totalVariable(ModelBuilder& m)
{
    const int handle = m.tensor({"handle", DataType::Resource});
    m.op(Op::VarHandle, {}, {handle}, "shared_name: \"total\"");
    return handle;
}

} // namespace

ModelBuilder chainModel()
{
    return chainThrough([](ModelBuilder& m, int from, int to) { m.op(Op::Sqrt, {from}, {to}); });
}

ModelBuilder chainWithNullModel()
{
    return chainThrough([](ModelBuilder& m, int from, int to) { m.customOp("Unknown", {from}, {to}); });
}

ModelBuilder nestedLoopModel(int32_t outer, int32_t inner, bool stateful)
{
    ModelBuilder m;
    const int x = m.input({"x", kFloat, {kLoopWidth}});
    if (stateful) {
        m.op(Op::CallOnce, {}, {}, "init_subgraph_index: 5");
    }
    m.markOutput(apply(m, Op::Neg, {loop(m, apply(m, Op::Neg, {x}, "negated"), 1)}, "y"));

    const int outerValue = beginLoopBody(m, "outer", outer);
    m.markOutput(loop(m, apply(m, Op::Mul, {outerValue, m.constant("growth", Tensor::scalar(1.01F))}, "grown"), 3));

    const int innerValue = beginLoopBody(m, "inner", inner);
    int result = apply(m, Op::Add, {innerValue, m.constant("step", Tensor::scalar(1.0F))}, "stepped");
    if (stateful) {
        const int handle = totalVariable(m);
        const int total = apply(m, Op::Add, {apply(m, Op::ReadVariable, {handle}, "before"), result}, "total");
        m.op(Op::AssignVariable, {handle, total}, {});
        result = apply(m, Op::Add, {result, apply(m, Op::Sin, {total}, "wave")}, "mixed");
    }
    m.markOutput(result);

    if (stateful) {
        m.subgraph("set_up");
        m.op(Op::AssignVariable, {totalVariable(m), m.constant("zeros", Tensor::zeros(kFloat, {kLoopWidth}))}, {});
    }
    return m;
}

ModelBuilder recurrentModel()
{
    ModelBuilder m;
    const int x = m.input({"x", kFloat, {1, 2}});
    const int weights = m.constant("weights", Tensor::of<float>({2, 2}, {1, 0.5, -0.5, 1}));
    const int recurrent = m.constant("recurrent", Tensor::of<float>({2, 2}, {0.5, 0, 0.25, 0.5}));
    const int bias = m.constant("bias", Tensor::of<float>({2}, {1, 2}));
    const int state = m.tensor({.name = "state", .shape = {1, 2}, .fields = "is_variable: true"});
    const int hidden = m.tensor({"hidden", kFloat, {1, 2}});
    m.op(Op::Rnn, {x, weights, recurrent, bias, state}, {hidden}, "fused_activation_function: NONE");
    m.op(Op::Tanh, {hidden}, {m.output({"y", kFloat, {1, 2}})});
    return m;
}

ModelBuilder leakyModel(float gain)
{
    ModelBuilder m;
    const int x = m.input({"x", kFloat, {1, 2}});
    const int before = m.input({"state_in", kFloat, {1, 2}});
    const int factor = m.constant("gain", Tensor::scalar(gain));
    const int kept = m.tensor({"kept", kFloat, {1, 2}});
    const int y = m.output({"y", kFloat, {1, 2}});
    const int after = m.output({"state_out", kFloat, {1, 2}});
    m.op(Op::Mul, {before, factor}, {kept});
    m.op(Op::Add, {kept, x}, {after});
    m.op(Op::Neg, {after}, {y});
    m.signature("serve");
    return m;
}

ModelBuilder twoSignatureModel()
{
    ModelBuilder m;
    const int x = m.input({"x", kFloat, {2}});
    m.op(Op::AssignVariable, {totalVariable(m), x}, {});
    m.op(Op::Neg, {x}, {m.output({"negated", kFloat, {2}})});
    m.signature("store");

    m.subgraph("use");
    const int z = m.input({"z", kFloat, {2}});
    const int stored = m.tensor({"stored", kFloat, {2}});
    const int logarithm = m.tensor({"logarithm", kFloat, {2}});
    m.op(Op::ReadVariable, {totalVariable(m)}, {stored});
    m.op(Op::Log, {stored}, {logarithm});
    m.op(Op::Add, {logarithm, z}, {m.output({"y", kFloat, {2}})});
    m.signature("use");
    return m;
}

} // namespace tensorstep::test
