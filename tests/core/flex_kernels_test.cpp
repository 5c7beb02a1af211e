// Every case of the native kernels also runs in TensorFlow, which confirms the expected values.

#include "tests/support/flex_program.h"
#include "tests/support/suite.h"

using namespace tensorstep;
using namespace tensorstep::test;
using enum DataType;

namespace {

using Integers = std::vector<int64_t>;

/// Ends a test. Without TensorFlow, one that has passed so far counts as skipped.
void check(const FlexProgram& program)
{
    QCOMPARE(program.mismatch(FlexMode::Native), QString());
    SKIP_WITHOUT_TENSORFLOW()
    QCOMPARE(program.mismatch(FlexMode::TensorFlow), QString());
}

Tensor strings(Shape shape, const std::vector<std::string>& values)
{
    return Tensor::ofStrings(std::move(shape), values);
}

} // namespace

class FlexKernelsTest : public QObject {
    Q_OBJECT

private slots:
    void arithmetic()
    {
        FlexProgram p;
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
        FlexProgram p;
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
        FlexProgram p;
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
        FlexProgram p;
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
        FlexProgram p;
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
        FlexProgram p;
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
        FlexProgram p;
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
        FlexProgram outside;
        outside.list("TensorListGetItem",
                     {outside.list("TensorListReserve", {outside.integer(-1), outside.integer(2)}), outside.integer(2),
                      outside.integer(-1)},
                     {Float32});
        VERIFY_CONTAINS(outside.mismatch(FlexMode::Native), "is 2, but the list has 2 elements");
        FlexProgram full;
        full.list("TensorListPushBack",
                  {full.list("EmptyTensorList", {full.integer(-1), full.integer(0)}), full.floats({1}, {1})});
        VERIFY_CONTAINS(full.mismatch(FlexMode::Native), "is full");
        FlexProgram huge;
        huge.list("TensorListReserve", {huge.integer(-1), huge.integer(1 << 30)});
        VERIFY_CONTAINS(huge.mismatch(FlexMode::Native), "the limit is");
    }

    void operatorsThatWriteFilesAreNull()
    {
        FlexProgram p;
        p.op("WriteFile", {}, {}, {});
        VERIFY_CONTAINS(p.mismatch(FlexMode::Auto), "acts outside the model");
    }
};

TENSORSTEP_TEST(FlexKernelsTest)
#include "flex_kernels_test.moc"
