#include "tests/support/flex_program.h"
#include "tests/support/plugins.h"
#include "tests/support/suite.h"

#include <csignal>
#include <thread>

using namespace tensorstep;
using namespace tensorstep::test;
using enum DataType;

namespace {

void killTensorFlow()
{
    for (const qint64 process : childProcesses()) {
        kill(static_cast<pid_t>(process), SIGKILL);
    }
}

/// The message of the first fault in so many steps.
QString faultIn(Interpreter& interpreter, int steps)
{
    for (; steps > 0; --steps) {
        if (const std::optional<Fault> fault = interpreter.step().fault) {
            return asQString(fault->message);
        }
    }
    return {};
}

/// Its last node takes minutes.
ModelPtr slowModel()
{
    FlexProgram p;
    const int ones = p.op("Fill", {p.integers({1 << 21}), p.floats({}, {1})}, {Float32}, {{"T", Float32}});
    const Attributes convolution{
        {"T", Float32}, {"strides", std::vector<int64_t>{1, 1, 1, 1}}, {"padding", std::string("SAME")}};
    const auto shaped = [&](const std::vector<int32_t>& shape) {
        return p.op("Reshape", {ones, p.integers(shape)}, {Float32}, {{"T", Float32}});
    };
    p.op("Conv2D", {shaped({1, 1024, 2048, 1}), shaped({1024, 2048, 1, 1})}, {Float32}, convolution);
    return p.build();
}

} // namespace

class TensorFlowTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { SKIP_WITHOUT_TENSORFLOW() }
    void cleanup() { QCOMPARE(childProcesses(), QList<qint64>()); }

    void tensorFlowTakesAllListsIfItMustTakeOne()
    {
        FlexProgram p;
        const int shape = p.integers({1});
        const int list = p.list("TensorListFromTensor", {p.floats({1, 1}, {5}), shape});
        const int same = p.op("StopGradient", {list}, {Variant}, {{"T", Variant}});
        p.expect(p.list("TensorListStack", {same, shape}, {Float32}), {1, 1}, {5});
        QCOMPARE(p.mismatch(FlexMode::Auto), QString());
    }

    void tensorFlowsResourcesGoBackWithTheExecution()
    {
        FlexProgram p;
        const Attributes typed{
            {"dtype", Float32}, {"shape", PartialShape{true, {1}}}, {"shared_name", std::string("v")}};
        const int variable = p.op("VarHandleOp", {}, {Resource}, typed);
        p.op("AssignVariableOp", {variable, p.floats({1}, {1})}, {}, typed);
        p.op("AssignAddVariableOp", {variable, p.floats({1}, {2})}, {}, typed);
        const int total = p.op("ReadVariableOp", {variable}, {Float32}, typed);
        Interpreter interpreter(p.build(), Engine().resolver());
        interpreter.begin({});
        QCOMPARE(faultIn(interpreter, 2), QString());
        const Execution beforeAdding = interpreter.execution();
        // Often, because each makes a new context, whose threads reuse the stacks of the last.
        for (int attempt = 0; attempt < 100; ++attempt) {
            interpreter.restore(beforeAdding);
            QCOMPARE(faultIn(interpreter, 2), QString());
            QCOMPARE(interpreter.value({0, total}).values<float>()[0], 3.0F);
        }

        interpreter.restore(beforeAdding);
        QCOMPARE(faultIn(interpreter, 1), QString());
        killTensorFlow();
        VERIFY_CONTAINS(faultIn(interpreter, 1), "was killed by SIGKILL (Killed) in ReadVariableOp");
        QCOMPARE(faultIn(interpreter, 1), QString());
        QCOMPARE(interpreter.value({0, total}).values<float>()[0], 3.0F);
    }

    void tensorFlowsErrorsNameTheCause()
    {
        const auto errorFrom = [](const std::string& op, int inputs, const Attributes& attributes) {
            FlexProgram p;
            p.op(op, std::vector(inputs, p.floats({1, 1}, {0})), {Float32}, attributes);
            return p.mismatch(FlexMode::TensorFlow);
        };
        VERIFY_CONTAINS(errorFrom("Nothing", 1, {}), "Op type not registered 'Nothing'");
        VERIFY_CONTAINS(errorFrom("Cast", 1, {}), "missing the attributes SrcT and DstT");
        VERIFY_CONTAINS(errorFrom("Erf", 2, {{"T", Float32}}), "it has 2 inputs, but TensorFlow's Erf takes 1");
        VERIFY_CONTAINS(errorFrom("Erf", 1, {{"T", Float64}}), "TensorFlow expects DT_DOUBLE");
        VERIFY_CONTAINS(errorFrom("MatrixInverse", 1, {{"T", Float32}}), "not invertible");
    }

    void listsOutliveTheirProcessAndInterpreter()
    {
        constexpr int kLength = 50;
        FlexProgram p;
        const int shape = p.integers({1});
        int list = p.list("EmptyTensorList", {shape, p.integer(-1)});
        std::vector<float> values;
        for (int i = 0; i < kLength; ++i) {
            list = p.list("TensorListPushBack", {list, p.floats({1}, {values.emplace_back(i)})});
        }
        const int stacked = p.list("TensorListStack", {list, shape}, {Float32});
        const ModelPtr model = p.build();
        const Resolver resolver = Engine({.flex = FlexMode::TensorFlow}).resolver();
        Execution beforeStacking;
        {
            Interpreter first(model, resolver);
            for (first.begin({}); first.execution().step <= kLength;) {
                QVERIFY(!first.step().fault);
            }
            beforeStacking = first.execution();
            killTensorFlow();
            QVERIFY(first.step().fault);
        }
        Interpreter second(model, resolver);
        second.restore(beforeStacking);
        QVERIFY(!second.step().fault);
        QVERIFY(second.value({0, stacked}) == Tensor::of({kLength, 1}, values));
    }

    void aLongCallEnds()
    {
        const ModelPtr model = slowModel();
        VERIFY_CONTAINS(errorOf([&] { Interpreter(model, Engine({.kernelTimeoutSeconds = 2}).resolver()).invoke({}); }),
                        "timed out after 2 s in Conv2D");

        Interpreter interpreter(model, Engine().resolver());
        interpreter.begin({});
        QCOMPARE(faultIn(interpreter, 3), QString());
        CancelFlag cancel;
        const std::jthread user([&] {
            std::this_thread::sleep_for(std::chrono::milliseconds(300));
            cancel.request();
        });
        QVERIFY_THROWS_EXCEPTION(Cancelled, interpreter.step(cancel));
    }

    void enginesChooseTheirOwnLibrary()
    {
        FlexProgram p;
        p.expect(p.op("Neg", {p.floats({1}, {2})}, {Float32}, {{"T", Float32}}), {1}, {-2});
        const ModelPtr model = p.build();
        Interpreter real(model, Engine().resolver());
        Interpreter absent(model, Engine({.tensorFlowLibrary = "absent.so"}).resolver());
        VERIFY_CONTAINS(errorOf([&] { absent.invoke({}); }), "absent.so");
        QCOMPARE(real.invoke({})[0].values<float>()[0], -2.0F);
    }
};

TENSORSTEP_TEST(TensorFlowTest)
#include "tensorflow_test.moc"
