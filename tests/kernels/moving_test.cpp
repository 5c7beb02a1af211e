// What the recorded cases cannot show about the operators that move elements: errors, sharing and hostile operands.

#include "core/kernels/registry/registry.h"
#include "core/kernels/support/assembly.h"
#include "core/runtime/elements.h"
#include "core/runtime/interpreter.h"
#include "tests/support/errors.h"
#include "tests/support/suite.h"

#include <QTest>

#include <numeric>

using namespace tensorstep;
using kernels::View;

namespace {

using List = std::vector<int64_t>;

/// One node, whose outputs have the type of the input at position `data`.
struct Call {
    Op op;
    std::vector<Tensor> inputs;
    std::vector<Options::Field> options = {};
    int outputs = 1;
    int data = 0;
};

Tensor longs(const List& values, const Shape& shape)
{
    return Tensor::of(shape, values);
}

Tensor longs(const List& values)
{
    return longs(values, {std::ssize(values)});
}

Tensor ints(const List& values)
{
    return converted(longs(values), DataType::Int32);
}

/// 0, 1, 2 …
Tensor counting(const Shape& shape, DataType type = DataType::Int64)
{
    List values(shape.count());
    std::iota(values.begin(), values.end(), 0);
    return converted(longs(values, shape), type);
}

Options::Field option(const char* name, int64_t value)
{
    return {name, value};
}

struct Outcome {
    std::optional<Fault> fault;
    Tensor output;
};

/// Subgraph 1 is a body that returns its second argument.
Outcome run(const Call& call, const Quantization& ofInputs = {})
{
    Interpreter interpreter;
    const DataType type = call.inputs[call.data].type();
    std::vector<int> inputs;
    inputs.reserve(call.inputs.size());
    for (const Tensor& input : call.inputs) {
        inputs.push_back(interpreter.addTensor(
            {.name = fmt::format("in{}", inputs.size()), .type = input.type(), .quantization = ofInputs}));
    }
    std::vector<int> outputs(call.outputs);
    std::ranges::generate(outputs, [&] { return interpreter.addTensor({.type = type}); });
    interpreter.addNode(inputs, outputs, Options(call.options),
                        kernels::builtinRegistry().registration({.op = call.op}));
    interpreter.setInterface(inputs, outputs);
    const int body = interpreter.addSubgraph();
    interpreter.addTensor({.type = type}, body);
    interpreter.addTensor({.type = type}, body);
    interpreter.setInterface({0, 1}, {1}, body);

    interpreter.begin(call.inputs);
    while (!interpreter.finished()) {
        if (const StepResult result = interpreter.step(); result.fault) {
            return {.fault = result.fault};
        }
    }
    return {.output = interpreter.value({0, outputs[0]})};
}

std::string errorOf(const Call& call, const Quantization& ofInputs = {})
{
    return run(call, ofInputs).fault.value_or(Fault{}).message;
}

std::vector<Call> validShapingCalls()
{
    const Tensor matrix = counting({2, 4});
    const Tensor image = counting({2, 2, 2, 4});
    const Tensor one = longs({1}, {});
    const Tensor margins = longs({1, 1, 0, 2}, {2, 2});
    return {
        {Op::Reshape, {matrix, ints({4, -1})}},
        {Op::Reshape, {matrix}, {{"new_shape", List{4, -1}}}},
        {Op::Squeeze, {counting({2, 1})}, {{"squeeze_dims", List{1}}}},
        {Op::ExpandDims, {matrix, one}},
        {Op::BroadcastArgs, {longs({2, 1}), longs({3})}},
        {Op::BroadcastTo, {counting({2, 1}), longs({3, 2, 4})}},
        {Op::Fill, {longs({2, 3}), one}},
        {Op::Tile, {matrix, longs({2, 2})}},
        {Op::Range, {one, longs({5}, {}), one}},
        {Op::OneHot, {matrix, longs({3}, {}), one, one}, {option("axis", 1)}},
        {Op::MatrixDiag, {matrix}},
        {Op::MatrixSetDiag, {matrix, longs({8, 9})}},
        {Op::Concatenation, {matrix, matrix}, {option("axis", 1)}},
        {Op::Pack, {matrix, matrix}, {option("axis", 1), option("values_count", 2)}},
        {Op::Unpack, {matrix}, {option("axis", 0), option("num", 2)}, 2},
        {Op::Split, {one, matrix}, {option("num_splits", 2)}, 2},
        {Op::SplitV, {matrix, longs({1, -1}), one}, {option("num_splits", 2)}, 2},
        {Op::Transpose, {matrix, longs({1, 0})}},
        {Op::ReverseV2, {matrix, longs({1})}},
        {Op::ReverseSequence, {matrix, longs({3, 2})}, {option("seq_dim", 1), option("batch_dim", 0)}},
        {Op::SpaceToDepth, {image}, {option("block_size", 2)}},
        {Op::DepthToSpace, {image}, {option("block_size", 2)}},
        {Op::SpaceToBatchNd, {image, longs({2, 2}), margins}},
        {Op::BatchToSpaceNd, {image, longs({2, 1}), margins}},
        {Op::Padv2, {matrix, margins, one}},
        {Op::MirrorPad, {matrix, margins}, {option("mode", 0)}},
        {Op::Dilate, {matrix, longs({2, 3}), one}},
        {Op::StablehloPad,
         {matrix, one},
         {{"edge_padding_low", List{1, -1}}, {"edge_padding_high", List{0, 2}}, {"interior_padding", List{1, 1}}}},
    };
}

std::vector<Call> validIndexingCalls()
{
    const Tensor matrix = counting({2, 4});
    const Tensor one = longs({1}, {});
    const Tensor rows = longs({1, 0}, {2, 1});
    const Tensor flags = counting({2}, DataType::Bool);
    const Tensor reals = counting({2, 4}, DataType::Float32);
    std::vector<Options::Field> masks{option("begin_mask", 0),    option("end_mask", 0), option("ellipsis_mask", 0),
                                      option("new_axis_mask", 0), option("offset", 0),   option("shrink_axis_mask", 1)};
    return {
        {Op::Slice, {matrix, longs({1, 1}), longs({-1, 2})}},
        {Op::StridedSlice, {matrix, ints({0, 3}), ints({2, 0}), ints({1, -2})}, masks},
        {Op::StridedSlice, {matrix, ints({0, 3}), ints({2, -2}), ints({1, -1})}, {option("offset", 1)}},
        {Op::DynamicUpdateSlice, {matrix, rows, longs({0, 2})}},
        {Op::Gather, {matrix, rows}, {option("axis", 1), option("batch_dims", 1)}},
        {Op::GatherNd, {matrix, rows}},
        {Op::ScatterNd, {rows, matrix, longs({3, 4})}},
        {Op::SparseToDense, {rows, longs({3}), longs({7, 8}), one}},
        {Op::SegmentSum, {reals, ints({0, 1})}},
        {Op::UnsortedSegmentMax, {reals, ints({2, 0}), ints({3})}},
        {Op::Select, {flags, matrix, matrix}, {}, 1, 1},
        {Op::SelectV2, {flags, one, rows}, {}, 1, 1},
        {Op::Where, {matrix}},
        {Op::Unique, {longs({3, 1, 3})}, {}, 2},
        {Op::TopkV2, {matrix, ints({2})}, {}, 2},
        {Op::ReduceWindow, {matrix, one, longs({2, 2}), longs({1, 2}), longs({1, 1})}, {option("reduce_function", 1)}},
        {Op::StablehloReduceWindow,
         {matrix, one},
         {{"window_dimensions", List{2, 2}},
          {"window_strides", List{1, 2}},
          {"base_dilations", List{1, 2}},
          {"window_dilations", List{1, 2}},
          {"padding", List{0, 1, -1, 0}},
          option("body_subgraph_index", 1)}},
        {Op::StablehloGather,
         {matrix, rows},
         {{"offset_dims", List{1}},
          {"collapsed_slice_dims", List{0}},
          {"start_index_map", List{0}},
          {"slice_sizes", List{1, 3}},
          option("index_vector_dim", 1)}},
        {Op::StablehloScatter,
         {matrix, rows, matrix},
         {{"update_window_dims", List{1}},
          {"inserted_window_dims", List{0}},
          {"scatter_dims_to_operand_dims", List{0}},
          option("index_vector_dim", 1),
          option("update_computation_subgraph_index", 1)}},
    };
}

constexpr int64_t kHuge = int64_t{1} << 40;
constexpr int64_t kLeast = std::numeric_limits<int64_t>::min();
constexpr int64_t kMost = std::numeric_limits<int64_t>::max();
constexpr std::array<int64_t, 10> kHostileNumbers{kLeast, -kHuge, -5, -1, 0, 1, 2, 5, kHuge, kMost};

/// Each differs from `valid` in one element or in the shape of one input.
std::vector<Call> withDamagedInput(const Call& valid)
{
    const std::vector<Shape> shapes{{},     {0},        {1},        {3},       {2, 0},
                                    {0, 4}, {kHuge, 0}, {0, kHuge}, {1, 1, 1}, {2, kHuge, 0, 4}};
    std::vector<Call> calls;
    for (size_t position = 0; position < valid.inputs.size(); ++position) {
        const Tensor& input = valid.inputs[position];
        for (const Shape& shape : shapes) {
            calls.emplace_back(valid).inputs[position] = Tensor::zeros(input.type(), shape);
        }
        for (int64_t element = 0; element < std::min<int64_t>(input.count(), 4); ++element) {
            for (const int64_t number : kHostileNumbers) {
                setNumber(calls.emplace_back(valid).inputs[position] = input.clone(), element,
                          static_cast<double>(number));
            }
        }
    }
    return calls;
}

std::vector<Call> withDamagedOption(const Call& valid)
{
    std::vector<Call> calls;
    for (size_t field = 0; field < valid.options.size(); ++field) {
        const List* list = std::get_if<List>(&valid.options[field].value);
        calls.emplace_back(valid).options[field].value = List{};
        calls.emplace_back(valid).options[field].value = List{0, 1, 2, 3, 4};
        for (size_t entry = 0; entry < (list != nullptr ? list->size() : 1); ++entry) {
            for (const int64_t number : kHostileNumbers) {
                Options::Value& value = calls.emplace_back(valid).options[field].value;
                (list != nullptr ? std::get<List>(value)[entry] : std::get<int64_t>(value)) = number;
            }
        }
    }
    return calls;
}

List elementsOf(const View& view)
{
    List positions(view.shape.count());
    for (int64_t i = 0; i < std::ssize(positions); ++i) {
        const List coordinates = view.shape.coordinatesOf(i);
        positions[i] = std::inner_product(coordinates.begin(), coordinates.end(), view.strides.begin(), view.offset);
    }
    return positions;
}

} // namespace

class MovingTest : public QObject {
    Q_OBJECT

private slots:
    void gatherNamesTheIndexThatIsOutOfRange()
    {
        const Fault fault = run({Op::Gather, {counting({4, 2}), ints({0, -1, 2})}}).fault.value();
        QCOMPARE(fault.message,
                 "node 0 (GATHER) failed: element 1 of input 1 (tensor 1 'in1') is -1, expected an index in [0, 4)");
        QCOMPARE(fault.tensor, 1);
        QCOMPARE(fault.element, 1);
    }

    void reshapeNamesBothCounts()
    {
        VERIFY_CONTAINS(errorOf({Op::Reshape, {counting({2, 6}), ints({1, 6})}}),
                        "input 1 (tensor 1 'in1') asks for shape [1, 6], which holds 6 elements, but input 0 has 12");
        VERIFY_CONTAINS(errorOf({Op::Reshape, {counting({2, 6})}, {{"new_shape", List{5, -1}}}}),
                        "its option new_shape asks for shape [5, -1], which holds a multiple of 5 elements");
    }

    void errorsSayWhatWasExpected()
    {
        const Tensor matrix = counting({2, 4});
        VERIFY_CONTAINS(errorOf({Op::Concatenation, {matrix, counting({3, 5})}}),
                        "input 1 (tensor 1 'in1') has shape [3, 5], expected [3, 4]");
        VERIFY_CONTAINS(errorOf({Op::Concatenation, {matrix, ints({1})}}), "has type int32, expected int64");
        VERIFY_CONTAINS(
            errorOf({Op::Pack, {counting({2}, DataType::Int8)}, {option("values_count", 1)}}, {{0.5F}, {3}}),
            "has scale 0.5 and zero point 3, expected the output's 0 and 0");
        VERIFY_CONTAINS(errorOf({Op::Transpose, {matrix, ints({1, -1})}}),
                        "element 1 of input 1 (tensor 1 'in1') names axis 1 a second time");
        VERIFY_CONTAINS(errorOf({Op::Slice, {matrix, ints({0, 2}), ints({2, 3})}}),
                        "element 1 of input 2 (tensor 2 'in2') is 3, expected at most the 2 that lie between 2 and 4");
        VERIFY_CONTAINS(
            errorOf({Op::StridedSlice, {matrix, ints({2}), ints({3}), ints({1})}, {option("shrink_axis_mask", 1)}}),
            "element 0 of input 1 (tensor 1 'in1') is 2, expected an index in [-2, 2)");
        VERIFY_CONTAINS(errorOf({Op::GatherNd, {matrix, longs({0, 1, 0, 4}, {2, 2})}}),
                        "element 3 of input 1 (tensor 1 'in1') is 4, expected an index in [0, 4)");
        VERIFY_CONTAINS(errorOf({Op::Pad, {matrix, longs({0, 0, -1, 0}, {2, 2})}}),
                        "element 2 of input 1 (tensor 1 'in1') is -1, expected at least 0");
        VERIFY_CONTAINS(errorOf({Op::Range, {longs({0}), longs({5}), longs({0})}}),
                        "is 0, expected a step that leads from 0 to 5");
    }

    void outputsShareTheBufferWhenNothingMoves()
    {
        const Tensor input = counting({1, 6});
        for (const Call& call : {Call{Op::Reshape, {input, ints({2, 3})}}, Call{Op::Squeeze, {input}},
                                 Call{Op::Transpose, {input, ints({1, 0})}}}) {
            QVERIFY(run(call).output.bytes().data() == input.bytes().data());
        }
    }

    void stablehloIndicesOutsideTheOperandAreClampedOrDropped()
    {
        const Tensor starts = longs({kLeast, kMost, 1});
        const Call gather{Op::StablehloGather,
                          {counting({4}), starts},
                          {{"offset_dims", List{1}},
                           {"start_index_map", List{0}},
                           {"slice_sizes", List{2}},
                           option("index_vector_dim", 1)}};
        QVERIFY(run(gather).output == longs({0, 1, 2, 3, 1, 2}, {3, 2}));
        const Call scatter{Op::StablehloScatter,
                           {counting({4}), starts, longs({10, 11, 12, 13, 14, 15}, {3, 2})},
                           {{"update_window_dims", List{1}},
                            {"scatter_dims_to_operand_dims", List{0}},
                            option("index_vector_dim", 1),
                            option("update_computation_subgraph_index", 1)}};
        QVERIFY(run(scatter).output == longs({0, 14, 15, 3}));
    }

    void copiesBlocksLargerThanATile()
    {
        const View whole(Shape{3, 67, 45});
        std::vector<View> views{View(whole).slice(2, 44, 45, -1), View(whole).slice(1, 1, 22, 3),
                                View(whole).slice(2, 7, 300, 0), View(whole).slice(2, 1, 3)};
        std::array order{0, 1, 2};
        while (std::ranges::next_permutation(order).found) {
            views.push_back(whole.permuted(order));
        }
        for (const DataType type :
             {DataType::Int4, DataType::UInt8, DataType::Int16, DataType::Int32, DataType::Int64}) {
            Tensor source = Tensor::zeros(type, whole.shape);
            for (int64_t i = 0; i < source.count(); ++i) {
                setInteger(source, i, i + i / 251);
            }
            for (const View& view : views) {
                List expected = elementsOf(view);
                std::ranges::transform(expected, expected.begin(), [&](int64_t i) { return integerAt(source, i); });
                QVERIFY(integersOf(kernels::extract(source, view)) == expected);
            }
        }
    }

    void damagedOperandsAndOptionsAreCaughtByTheKernelsOwnChecks()
    {
        std::vector<Call> calls = validShapingCalls();
        std::ranges::move(validIndexingCalls(), std::back_inserter(calls));
        for (const Call& valid : calls) {
            QCOMPARE(errorOf(valid), "");
            std::vector<Call> damaged = withDamagedInput(valid);
            std::ranges::move(withDamagedOption(valid), std::back_inserter(damaged));
            for (const Call& call : damaged) {
                const QString error = QString::fromStdString(errorOf(call));
                // These come from the last line of defence, and from the standard library.
                QVERIFY2(!error.contains("lies outside its tensor") && !error.contains("vector::") &&
                             !error.contains("std::") && !error.endsWith("out of memory"),
                         qPrintable(error));
            }
        }
    }
};

TENSORSTEP_TEST(MovingTest)
#include "moving_test.moc"
