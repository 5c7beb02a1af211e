// With TENSORSTEP_LIBTENSORFLOW set, every case also runs in TensorFlow, which confirms the expected values.

#include "core/runtime/elements.h"
#include "core/runtime/interpreter.h"
#include "core/scenario/engine.h"
#include "tests/support/errors.h"
#include "tests/support/flex_options.h"
#include "tests/support/suite.h"

#include <QTest>

using namespace tensorstep;
using namespace tensorstep::test;
using enum DataType;

namespace {

using Integers = std::vector<int64_t>;

/// A model of Flex nodes on constants.
class Program {
public:
    int constant(const Tensor& value) { return model_.constant("constant", value); }
    int floats(Shape shape, const std::vector<float>& values) { return constant(Tensor::of(std::move(shape), values)); }
    int integers(const std::vector<int32_t>& values) { return constant(Tensor::of({std::ssize(values)}, values)); }
    int integer(int32_t value) { return constant(Tensor::scalar(value)); }

    /// Returns the first output; the others follow it.
    int op(const std::string& name, const std::vector<int>& inputs, const std::vector<DataType>& types,
           const Attributes& attributes)
    {
        std::vector<int> outputs(types.size());
        std::ranges::transform(types, outputs.begin(), [&](DataType type) { return model_.tensor({name, type}); });
        addFlexOp(model_, name, inputs, outputs, attributes);
        return outputs.empty() ? -1 : outputs[0];
    }

    int list(const std::string& name, const std::vector<int>& inputs, const std::vector<DataType>& types = {Variant})
    {
        return op(name, inputs, types, {{"element_dtype", Float32}, {"shape_type", Int32}});
    }

    void expect(int tensor, const Tensor& value)
    {
        model_.markOutput(tensor);
        expected_.push_back(value);
    }

    void expect(int tensor, Shape shape, const std::vector<float>& values)
    {
        expect(tensor, Tensor::of(std::move(shape), values));
    }

    ModelPtr build() const { return model_.build(); }

    /// Says what differs from the expectations, or what failed.
    QString mismatch(FlexMode mode) const
    {
        return errorOf([&] {
            const std::vector<Tensor> outputs = Interpreter(build(), makeResolver({.flex = mode})).invoke({});
            for (size_t position = 0; position < outputs.size(); ++position) {
                const Tensor& got = outputs[position];
                const Tensor& wanted = expected_[position];
                require(got.type() == wanted.type() && got.shape() == wanted.shape(), "output {} is {} {}", position,
                        got.type(), got.shape());
                for (int64_t i = 0; i < got.count(); ++i) {
                    require(got.type() == Float32 ? std::abs(numberAt(got, i) - numberAt(wanted, i)) < 1e-5
                                                  : elementText(got, i) == elementText(wanted, i),
                            "element {} of output {} is {}", i, position, elementText(got, i));
                }
            }
        });
    }

private:
    ModelBuilder model_;
    std::vector<Tensor> expected_;
};

bool hasTensorFlow()
{
    return !qEnvironmentVariableIsEmpty("TENSORSTEP_LIBTENSORFLOW");
}

void check(const Program& program)
{
    QCOMPARE(program.mismatch(FlexMode::Native), QString());
    if (hasTensorFlow()) {
        QCOMPARE(program.mismatch(FlexMode::TensorFlow), QString());
    }
}

Tensor strings(Shape shape, const std::vector<std::string>& values)
{
    return Tensor::ofStrings(std::move(shape), values);
}

} // namespace

#define SKIP_WITHOUT_TENSORFLOW()                                                                                      \
    if (!hasTensorFlow()) {                                                                                            \
        QSKIP("TENSORSTEP_LIBTENSORFLOW is not set");                                                                  \
    }

class FlexKernelsTest : public QObject {
    Q_OBJECT

private slots:
    void arithmetic()
    {
        Program p;
        const std::vector operands{p.floats({2, 1}, {6, 8}), p.floats({2}, {2, 4})};
        const Attributes typed{{"T", Float32}};
        p.expect(p.op("AddV2", operands, {Float32}, typed), {2, 2}, {8, 10, 10, 12});
        p.expect(p.op("Sub", operands, {Float32}, typed), {2, 2}, {4, 2, 6, 4});
        p.expect(p.op("Mul", operands, {Float32}, typed), {2, 2}, {12, 24, 16, 32});
        p.expect(p.op("RealDiv", operands, {Float32}, typed), {2, 2}, {3, 1.5, 4, 2});
        const int bytes = p.constant(Tensor::of<int8_t>({2}, {100, -3}));
        p.expect(p.op("Add", {bytes, bytes}, {Int8}, {{"T", Int8}}), Tensor::of<int8_t>({2}, {-56, -6}));
        const int x = p.floats({3}, {-200, 0.5, 200});
        p.expect(p.op("Erf", {x}, {Float32}, typed), {3}, {-1, 0.5204999F, 1});
        p.expect(p.op("Softplus", {x}, {Float32}, typed), {3}, {0, 0.974077F, 200});
        check(p);
    }

    void casts()
    {
        Program p;
        const int x = p.floats({3}, {-2.7F, 0, 1.999F});
        p.expect(p.op("Cast", {x}, {Int32}, {{"SrcT", Float32}, {"DstT", Int32}}),
                 Tensor::of<int32_t>({3}, {-2, 0, 1}));
        p.expect(p.op("Cast", {x}, {Bool}, {{"SrcT", Float32}, {"DstT", Bool}}),
                 Tensor::of<bool>({3}, {true, false, true}));
        p.expect(p.op("Cast", {p.integers({300, -1})}, {UInt8}, {{"SrcT", Int32}, {"DstT", UInt8}}),
                 Tensor::of<uint8_t>({2}, {44, 255}));
        const int cut = p.op("Cast", {x}, {DataType::BFloat16},
                             {{"SrcT", Float32}, {"DstT", DataType::BFloat16}, {"Truncate", true}});
        p.expect(p.op("Cast", {cut}, {Float32}, {{"SrcT", DataType::BFloat16}, {"DstT", Float32}}), {3},
                 {-2.6875, 0, 1.9921875});
        check(p);
    }

    void packsStrings()
    {
        Program p;
        const std::string longText(40, 'x');
        const int packed =
            p.op("Pack", {p.constant(strings({2}, {"a", longText})), p.constant(strings({2}, {"", "d"}))}, {String},
                 {{"T", String}, {"N", 2}, {"axis", -1}});
        p.expect(packed, strings({2, 2}, {"a", "", longText, "d"}));
        p.expect(p.op("Unpack", {packed}, {String, String}, {{"T", String}, {"num", 2}}) + 1,
                 strings({2}, {longText, "d"}));
        check(p);
    }

    void images()
    {
        Program p;
        const int image = p.floats({1, 2, 2, 1}, {1, 2, 3, 4});
        const std::vector crop{image, p.floats({1, 4}, {0, 0, 1, 1.2F}), p.integers({0}), p.integers({1, 3})};
        p.expect(p.op("CropAndResize", crop, {Float32}, {{"T", Float32}, {"extrapolation_value", 9.0F}}), {1, 1, 3, 1},
                 {2, 2.6F, 9});
        p.expect(p.op("CropAndResize", crop, {Float32}, {{"T", Float32}, {"method", std::string("nearest")}}),
                 {1, 1, 3, 1}, {3, 4, 0});
        p.expect(p.op("ExtractImagePatches", {image}, {Float32},
                      {{"T", Float32},
                       {"ksizes", Integers{1, 1, 2, 1}},
                       {"strides", Integers{1, 1, 1, 1}},
                       {"rates", Integers{1, 1, 1, 1}},
                       {"padding", std::string("SAME")}}),
                 {1, 2, 2, 2}, {1, 2, 2, 0, 3, 4, 4, 0});
        check(p);
    }

    void aListKeepsItsEarlierVersions()
    {
        Program p;
        const int shape = p.integers({-1});
        const int first = p.list("TensorListSetItem", {p.list("TensorListReserve", {shape, p.integer(2)}), p.integer(1),
                                                       p.floats({2}, {1, 2})});
        const int second = p.list("TensorListSetItem", {first, p.integer(0), p.floats({2}, {3, 4})});
        p.expect(p.list("TensorListStack", {second, shape}, {Float32}), {2, 2}, {3, 4, 1, 2});
        p.expect(p.list("TensorListStack", {first, shape}, {Float32}), {2, 2}, {0, 0, 1, 2});
        p.expect(p.list("TensorListGetItem", {first, p.integer(0), shape}, {Float32}), {2}, {0, 0});
        p.expect(p.list("TensorListElementShape", {first}, {Int32}), Tensor::of<int32_t>({1}, {-1}));
        const int sum = p.op("AddN", {first, second, p.op("ZerosLike", {second}, {Variant}, {{"T", Variant}})},
                             {Variant}, {{"T", Variant}, {"N", 3}});
        p.expect(p.list("TensorListStack", {sum, shape}, {Float32}), {2, 2}, {3, 4, 2, 4});
        check(p);
    }

    void listsScatterGatherAndResize()
    {
        Program p;
        const int shape = p.integers({1});
        const int rows = p.floats({2, 1}, {5, 6});
        const int scattered = p.list("TensorListScatterV2", {rows, p.integers({2, 0}), shape, p.integer(4)});
        p.expect(p.list("TensorListStack", {scattered, shape}, {Float32}), {4, 1}, {6, 0, 5, 0});
        const int regrown =
            p.list("TensorListResize", {p.list("TensorListResize", {scattered, p.integer(1)}), p.integer(3)});
        p.expect(p.list("TensorListGather", {regrown, p.integers({2, 0}), shape}, {Float32}), {2, 1}, {0, 6});
        const int longer = p.list("TensorListScatterIntoExistingList",
                                  {p.list("TensorListFromTensor", {rows, shape}), rows, p.integers({1, 2})});
        p.expect(p.list("TensorListStack", {longer, shape}, {Float32}), {3, 1}, {5, 5, 6});
        check(p);
    }

    void listsPushPopSplitAndConcatenate()
    {
        Program p;
        const int shape = p.integers({-1});
        const int split =
            p.list("TensorListSplit", {p.floats({3}, {1, 2, 3}), shape, p.constant(Tensor::of<int64_t>({2}, {1, 2}))});
        const int joined =
            p.list("TensorListConcat", {p.list("TensorListPushBack", {split, p.floats({1}, {4})})}, {Float32, Int64});
        p.expect(joined, {4}, {1, 2, 3, 4});
        p.expect(joined + 1, Tensor::of<int64_t>({3}, {1, 2, 1}));
        const int popped = p.list("TensorListPopBack", {split, shape}, {Variant, Float32});
        p.expect(popped + 1, {2}, {2, 3});
        p.expect(p.list("TensorListLength", {popped}, {Int32}), Tensor::scalar<int32_t>(1));
        check(p);
    }

    void listErrorsNameTheCause()
    {
        Program outside;
        outside.list("TensorListGetItem",
                     {outside.list("TensorListReserve", {outside.integer(-1), outside.integer(2)}), outside.integer(2),
                      outside.integer(-1)},
                     {Float32});
        VERIFY_CONTAINS(outside.mismatch(FlexMode::Native), "is 2, but the list has 2 elements");
        Program full;
        full.list("TensorListPushBack",
                  {full.list("EmptyTensorList", {full.integer(-1), full.integer(0)}), full.floats({1}, {1})});
        VERIFY_CONTAINS(full.mismatch(FlexMode::Native), "is full");
        Program huge;
        huge.list("TensorListReserve", {huge.integer(-1), huge.integer(1 << 30)});
        VERIFY_CONTAINS(huge.mismatch(FlexMode::Native), "the limit is");
    }

    void tensorFlowTakesAllListsIfItMustTakeOne()
    {
        SKIP_WITHOUT_TENSORFLOW()
        Program p;
        const int shape = p.integers({1});
        const int list = p.list("TensorListFromTensor", {p.floats({1, 1}, {5}), shape});
        const int same = p.op("StopGradient", {list}, {Variant}, {{"T", Variant}});
        p.expect(p.list("TensorListStack", {same, shape}, {Float32}), {1, 1}, {5});
        QCOMPARE(p.mismatch(FlexMode::Auto), QString());
    }

    void tensorFlowsResourcesGoBackWithTheExecution()
    {
        SKIP_WITHOUT_TENSORFLOW()
        Program p;
        const Attributes typed{
            {"dtype", Float32}, {"shape", PartialShape{true, {1}}}, {"shared_name", std::string("v")}};
        const int variable = p.op("VarHandleOp", {}, {Resource}, typed);
        p.op("AssignVariableOp", {variable, p.floats({1}, {1})}, {}, typed);
        p.op("AssignAddVariableOp", {variable, p.floats({1}, {2})}, {}, typed);
        const int total = p.op("ReadVariableOp", {variable}, {Float32}, typed);
        Interpreter interpreter(p.build(), makeResolver({}));
        interpreter.begin({});
        QVERIFY(!interpreter.step().fault && !interpreter.step().fault);
        const Execution beforeAdding = interpreter.execution();
        for (int attempt = 0; attempt < 3; ++attempt) {
            interpreter.restore(beforeAdding);
            QVERIFY(!interpreter.step().fault && !interpreter.step().fault);
            QCOMPARE(interpreter.value({0, total}).values<float>()[0], 3.0F);
        }
    }

    void tensorFlowsErrorsNameTheCause()
    {
        SKIP_WITHOUT_TENSORFLOW()
        const auto errorFrom = [](const std::string& op, int inputs, const Attributes& attributes) {
            Program p;
            p.op(op, std::vector(inputs, p.floats({1, 1}, {0})), {Float32}, attributes);
            return p.mismatch(FlexMode::TensorFlow);
        };
        VERIFY_CONTAINS(errorFrom("Nothing", 1, {}), "Op type not registered 'Nothing'");
        VERIFY_CONTAINS(errorFrom("Cast", 1, {}), "missing the attributes SrcT and DstT");
        VERIFY_CONTAINS(errorFrom("Erf", 2, {{"T", Float32}}), "it has 2 inputs, but TensorFlow's Erf takes 1");
        VERIFY_CONTAINS(errorFrom("Erf", 1, {{"T", Float64}}), "TensorFlow expects DT_DOUBLE");
        VERIFY_CONTAINS(errorFrom("MatrixInverse", 1, {{"T", Float32}}), "not invertible");
    }

    void operatorsThatWriteFilesAreNull()
    {
        Program p;
        p.op("WriteFile", {}, {}, {});
        VERIFY_CONTAINS(p.mismatch(FlexMode::Auto), "acts outside the model");
    }
};

TENSORSTEP_TEST(FlexKernelsTest)
#include "flex_kernels_test.moc"
