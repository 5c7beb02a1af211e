// Calls between subgraphs and the state that outlives an invocation, as the debugger sees them.

#include "core/kernels/registry/registry.h"
#include "core/runtime/interpreter.h"
#include "tests/support/errors.h"
#include "tests/support/suite.h"

#include <QTest>

using namespace tensorstep;

namespace {

constexpr DataType kInt = DataType::Int32;

/// Adds to one subgraph of an interpreter.
class Builder {
public:
    Builder(Interpreter& interpreter, int subgraph) : interpreter_(&interpreter), index_(subgraph) {}

    int64_t index() const { return index_; }
    Builder another() const { return {*interpreter_, interpreter_->addSubgraph()}; }
    int constant(const Tensor& value) { return interpreter_->addConstant(value, {}, index_); }
    int input(DataType type) { return inputs_.emplace_back(interpreter_->addTensor({.type = type}, index_)); }
    void returns(std::vector<int> outputs) { interpreter_->setInterface(inputs_, std::move(outputs), index_); }

    /// Returns the first output; the others follow it.
    int op(Op op, std::vector<int> inputs, const std::vector<DataType>& types, Options options = {})
    {
        std::vector<int> outputs(types.size());
        std::ranges::transform(types, outputs.begin(),
                               [&](DataType type) { return interpreter_->addTensor({.type = type}, index_); });
        interpreter_->addNode(std::move(inputs), outputs, std::move(options),
                              kernels::builtinRegistry().registration({.op = op}), index_);
        return outputs.empty() ? -1 : outputs[0];
    }

    int plus(int tensor, int32_t amount) { return op(Op::Add, {tensor, constant(Tensor::scalar(amount))}, {kInt}); }
    int variable(const std::string& name)
    {
        return op(Op::VarHandle, {}, {DataType::Resource}, {{"shared_name", name}});
    }

    /// A loop that passes `value` through `step`, `times` times.
    int repeat(int32_t times, int value, DataType type, const std::function<int(Builder&, int)>& step)
    {
        Builder condition = another();
        const int limit = condition.constant(Tensor::scalar(times));
        const int below = condition.op(Op::Less, {condition.input(kInt), limit}, {DataType::Bool});
        condition.input(type);
        condition.returns({below});
        Builder body = another();
        const int counter = body.plus(body.input(kInt), 1);
        body.returns({counter, step(body, body.input(type))});
        return 1 + op(Op::While, {constant(Tensor::scalar(0)), value}, {kInt, type},
                      {{"cond_subgraph_index", condition.index()}, {"body_subgraph_index", body.index()}});
    }

private:
    Interpreter* interpreter_;
    int index_;
    std::vector<int> inputs_;
};

/// Adds 1 in subgraph 4, which runs 4 times in each of the 3 runs of subgraph 2.
void buildNestedLoops(Interpreter& interpreter)
{
    Builder main(interpreter, 0);
    main.returns({main.repeat(3, main.input(kInt), kInt, [](Builder& outer, int value) {
        return outer.repeat(4, value, kInt, [](Builder& inner, int sum) { return inner.plus(sum, 1); });
    })});
}

/// Steps until a frame of `subgraph` begins; false at the end of the run.
bool stepInto(Interpreter& interpreter, int subgraph)
{
    while (!interpreter.finished() && !interpreter.step().fault) {
        const Frame& top = interpreter.execution().frames.back();
        if (top.subgraph == subgraph && top.enteredAt == interpreter.execution().step) {
            return true;
        }
    }
    return false;
}

int32_t resultOf(Interpreter& interpreter, std::vector<Tensor> inputs = {})
{
    return interpreter.invoke(std::move(inputs))[0].values<int32_t>()[0];
}

QString errorOf(Interpreter& interpreter, const std::vector<Tensor>& inputs = {})
{
    return test::errorOf([&] { interpreter.invoke(inputs); });
}

class Opaque : public Payload {
public:
    std::string describe() const override { return "opaque"; }
};

} // namespace

class ControlFlowTest : public QObject {
    Q_OBJECT

private slots:
    void nestedLoopsShowTheirIterationsOnTheStack()
    {
        Interpreter interpreter;
        buildNestedLoops(interpreter);
        interpreter.begin({Tensor::scalar(100)});
        std::string seen;
        while (stepInto(interpreter, 4)) {
            const std::vector<Frame>& frames = interpreter.execution().frames;
            QCOMPARE(frames.size(), size_t{3});
            seen += fmt::format("{}{} ", frames[1].iteration, frames[2].iteration);
        }
        QCOMPARE(seen, "00 01 02 03 10 11 12 13 20 21 22 23 ");
        QCOMPARE(resultOf(interpreter, {Tensor::scalar(100)}), 112);
    }

    void loopResumesFromASnapshotAsOftenAsAsked()
    {
        Interpreter interpreter;
        buildNestedLoops(interpreter);
        interpreter.begin({Tensor::scalar(0)});
        for (int i = 0; i < 6; ++i) {
            QVERIFY(stepInto(interpreter, 4));
        }
        const Execution snapshot = interpreter.execution();
        for (int replay = 0; replay < 2; ++replay) {
            interpreter.restore(snapshot);
            int remaining = 0;
            while (stepInto(interpreter, 4)) {
                ++remaining;
            }
            QCOMPARE(remaining, 6);
            QVERIFY(interpreter.value({0, interpreter.graph(0).outputs[0]}) == Tensor::scalar(12));
        }
    }

    void variantPassesThroughLoopUntouched()
    {
        Interpreter interpreter;
        Builder main(interpreter, 0);
        main.returns(
            {main.repeat(2, main.input(DataType::Variant), DataType::Variant, [](Builder&, int v) { return v; })});
        const Tensor list = Tensor::ofPayload(DataType::Variant, {}, std::make_shared<Opaque>());
        QVERIFY(interpreter.invoke({list})[0].isSameAs(list));
    }

    void variableKeepsItsValueUntilReset()
    {
        Interpreter interpreter;
        Builder main(interpreter, 0);
        Builder setup = main.another();
        setup.op(Op::AssignVariable, {setup.variable("total"), setup.constant(Tensor::scalar(10))}, {});
        main.op(Op::CallOnce, {}, {}, {{"init_subgraph_index", setup.index()}});
        const int handle = main.repeat(2, main.variable("total"), DataType::Resource, [](Builder& body, int total) {
            body.op(Op::AssignVariable, {total, body.plus(body.op(Op::ReadVariable, {total}, {kInt}), 1)}, {});
            return total;
        });
        main.returns({main.op(Op::ReadVariable, {handle}, {kInt})});

        QCOMPARE(resultOf(interpreter), 12);
        QCOMPARE(resultOf(interpreter), 14);
        QCOMPARE(interpreter.execution().state->at({StateKind::ResourceVariable, 0}).name, "variable 'total'");
        interpreter.resetState();
        QCOMPARE(resultOf(interpreter), 12);
    }

    void readingUnassignedVariableNamesIt()
    {
        Interpreter interpreter;
        Builder main(interpreter, 0);
        main.returns({main.op(Op::ReadVariable, {main.variable("cache\n")}, {kInt})});
        VERIFY_CONTAINS(errorOf(interpreter), "names variable 'cache\\n', which nothing has assigned yet");
    }

    void hashTableKeepsItsFirstImportUntilReset()
    {
        const auto word = [](std::string_view text) { return Tensor::ofStrings({}, std::array{text}); };
        Interpreter interpreter;
        Builder main(interpreter, 0);
        const int table = main.op(Op::Hashtable, {}, {DataType::Resource});
        const int key = main.constant(Tensor::scalar<int64_t>(5));
        main.op(Op::HashtableImport, {table, key, main.input(DataType::String)}, {});
        main.returns({main.op(Op::HashtableFind, {table, key, main.constant(word("none"))}, {DataType::String})});

        QVERIFY(interpreter.invoke({word("first")})[0] == word("first"));
        QVERIFY(interpreter.invoke({word("second")})[0] == word("first"));
        interpreter.resetState();
        QVERIFY(interpreter.invoke({word("third")})[0] == word("third"));
    }

    void scatterEntersItsBodyOncePerRoundOfCollisions()
    {
        using List = std::vector<int64_t>;
        Interpreter interpreter;
        Builder main(interpreter, 0);
        Builder body = main.another();
        body.returns({body.op(Op::StablehloAdd, {body.input(kInt), body.input(kInt)}, {kInt})});
        main.returns({main.op(Op::StablehloScatter, {main.input(kInt), main.input(kInt), main.input(kInt)}, {kInt},
                              {{"inserted_window_dims", List{0}},
                               {"scatter_dims_to_operand_dims", List{0}},
                               {"index_vector_dim", int64_t{1}},
                               {"update_computation_subgraph_index", body.index()}})});
        interpreter.begin({Tensor::of<int32_t>({3}, {100, 200, 300}), Tensor::of<int32_t>({4}, {2, 0, 2, 2}),
                           Tensor::of<int32_t>({4}, {1, 2, 3, 4})});
        std::string sizes;
        while (stepInto(interpreter, 1)) {
            sizes += std::to_string(interpreter.value({1, 0}).count());
        }
        QCOMPARE(sizes, "211");
        QVERIFY(interpreter.value({0, 3}) == Tensor::of<int32_t>({3}, {102, 200, 308}));
    }

    void badCallsNameTheSubgraph()
    {
        const auto failureOf = [](Op op, const Options& options) {
            Interpreter interpreter;
            Builder main(interpreter, 0);
            Builder identity = main.another();
            identity.returns({identity.input(kInt)});
            Builder twice = main.another();
            twice.returns({twice.input(kInt), 0});
            main.returns({main.op(op, {main.input(kInt)}, {kInt}, options)});
            return errorOf(interpreter, {Tensor::scalar(1)});
        };
        const auto composite = [&](int64_t subgraph) {
            return failureOf(Op::StablehloComposite, {{"decomposition_subgraph_index", subgraph}});
        };
        VERIFY_CONTAINS(composite(0), "deeper than 256");
        VERIFY_CONTAINS(composite(2), "subgraph 2 returned 2 values, expected the node's 1 outputs");
        VERIFY_CONTAINS(composite(3), "it calls subgraph 3, but the model has 3");
        VERIFY_CONTAINS(failureOf(Op::While, {{"cond_subgraph_index", int64_t{1}}}),
                        "its condition, subgraph 1, returned int32 [], expected a single bool");
        VERIFY_CONTAINS(failureOf(Op::StablehloCase, {}), "names no branch");
    }
};

TENSORSTEP_TEST(ControlFlowTest)
#include "control_flow_test.moc"
