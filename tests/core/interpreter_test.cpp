#include "core/runtime/interpreter.h"

#include "core/kernels/registry/registry.h"
#include "tests/support/errors.h"
#include "tests/support/suite.h"
#include "tests/support/tensors.h"

#include <QTest>

using namespace tensorstep;
using test::floats;

namespace {

Registration builtin(Op op)
{
    return kernels::builtinRegistry().registration({.op = op});
}

/// x -> x + x -> `last` -> output, on tensors 0, 1 and 2.
void buildChain(Interpreter& interpreter, Registration last)
{
    for (const char* name : {"x", "doubled", "y"}) {
        interpreter.addTensor({.name = name, .shape = {2}});
    }
    interpreter.addNode({0, 0}, {1}, {}, builtin(Op::Add));
    interpreter.addNode({1}, {2}, {}, std::move(last));
    interpreter.setInterface({0}, {2});
}

void copyInput(Node& node)
{
    node.setOutput(0, node.input(0));
}

} // namespace

class InterpreterTest : public QObject {
    Q_OBJECT

private slots:
    void runsMulBuiltFromTwoLambdas()
    {
        const Registration mul{
            .code = {.op = Op::Mul},
            .prepare = [](Node& node) { node.requireShape(1, node.input(0).shape()); },
            .invoke =
                [](Node& node) {
                    std::ranges::transform(node.in<float>(0), node.in<float>(1),
                                           node.out<float>(0, node.input(0).shape()).begin(), std::multiplies());
                },
        };
        Interpreter interpreter;
        const int a = interpreter.addTensor({.name = "a", .shape = {3}});
        const int b = interpreter.addTensor({.name = "b", .shape = {3}});
        const int product = interpreter.addTensor({.name = "product", .shape = {3}});
        interpreter.addNode({a, b}, {product}, {}, mul);
        interpreter.setInterface({a, b}, {product});

        QVERIFY(interpreter.invoke({floats({1, 2, 3}), floats({4, 5, 6})})[0] == floats({4, 10, 18}));
        VERIFY_CONTAINS(test::errorOf([&] { interpreter.invoke({floats({1, 2, 3}), floats({4})}); }),
                        "node 0 (MUL) failed: input 1 (tensor 1 'b') has shape [1], expected [3]");
    }

    void callsInitOncePreparesPerShapeAndFrees()
    {
        std::string calls;
        {
            Interpreter interpreter;
            buildChain(interpreter, {.init = [&](Node&) -> void* { return &(calls += "i"); },
                                     .free = [](void* data) { *static_cast<std::string*>(data) += "f"; },
                                     .prepare = [&](Node&) { calls += "p"; },
                                     .invoke = copyInput});
            interpreter.invoke({floats({1, 2})});
            interpreter.invoke({floats({3, 4})});
            interpreter.invoke({floats({1, 2, 3})});
        }
        QCOMPARE(calls, "ippf");
    }

    void stopsBeforeNullRegistrationWithEarlierTensorsIntact()
    {
        Interpreter interpreter;
        buildChain(interpreter, Resolver::declined("nobody provides it"));
        interpreter.begin({floats({1, 2})});
        QVERIFY(!interpreter.step().fault);

        const Fault fault = interpreter.step().fault.value();
        QVERIFY(fault.isNull);
        QCOMPARE(fault.node.node, 1);
        VERIFY_CONTAINS(fault.message, "nobody provides it");
        QVERIFY(interpreter.value({0, 1}) == floats({2, 4}));
        QVERIFY(!interpreter.value({0, 2}));
    }

    void failingNodeChangesNothing()
    {
        Interpreter interpreter;
        buildChain(interpreter, {.invoke = [](Node& node) {
                       copyInput(node);
                       node.setState({}, {"counter", {node.input(0)}});
                       node.requireElement(false, 0, 1, "is {}, expected {}", 4, "less");
                   }});
        interpreter.begin({floats({1, 2})});
        interpreter.step();

        const Fault fault = interpreter.step().fault.value();
        QCOMPARE(fault.tensor, 1);
        QCOMPARE(fault.element, 1);
        QVERIFY(!interpreter.value({0, 2}));
        QVERIFY(!interpreter.execution().state);
        QCOMPARE(interpreter.execution().step, 1);
    }

    void suppliedOutputSkipsNodeAndIsMarked()
    {
        Interpreter interpreter;
        buildChain(interpreter, Resolver::declined("absent"));
        interpreter.setOverrides({{.tensor = {0, 2}, .value = floats({7, 8})}});
        QVERIFY(interpreter.invoke({floats({1, 2})})[0] == floats({7, 8}));
        QVERIFY(interpreter.execution().slot({0, 2}).supplied);
        QVERIFY(!interpreter.execution().slot({0, 1}).dependsOnSupplied);
    }

    void keepsResultsOfConstantNodes()
    {
        int invocations = 0;
        Interpreter interpreter;
        const int weights = interpreter.addConstant(floats({1, 2}));
        const int copy = interpreter.addTensor({.shape = {2}});
        interpreter.addNode({weights}, {copy}, {}, {.invoke = [&](Node& node) {
                                ++invocations;
                                copyInput(node);
                            }});
        interpreter.setInterface({}, {copy});
        interpreter.invoke({});
        QVERIFY(interpreter.invoke({})[0] == floats({1, 2}));
        QCOMPARE(invocations, 1);

        interpreter.setOverrides({{.tensor = {0, weights}, .value = floats({5, 6})}});
        QVERIFY(interpreter.invoke({})[0] == floats({5, 6}));
    }

    void endlessRecursionFailsAtStatedDepth()
    {
        Interpreter interpreter;
        buildChain(interpreter, {.invoke = [](Node& node) {
                       node.call(0, {node.input(0)}, [](Node& caller, const std::vector<Tensor>& results) {
                           caller.setOutput(0, results[0]);
                       });
                   }});
        VERIFY_CONTAINS(test::errorOf([&] { interpreter.invoke({floats({1, 2})}); }), "deeper than 256");
    }

    void readingUnwrittenTensorNamesIt()
    {
        Interpreter interpreter;
        const int orphan = interpreter.addTensor({.name = "orphan", .shape = {2}});
        const int sum = interpreter.addTensor({.shape = {2}});
        interpreter.addNode({orphan, orphan}, {sum}, {}, builtin(Op::Add));
        VERIFY_CONTAINS(test::errorOf([&] { interpreter.invoke({}); }), "tensor 0 'orphan' has no value");
    }
};

TENSORSTEP_TEST(InterpreterTest)
#include "interpreter_test.moc"
