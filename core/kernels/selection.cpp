// Operators that choose elements by their values, or by those of a condition.

#include "core/kernels/support/broadcast.h"
#include "core/kernels/support/moving.h"

#include <cmath>
#include <numeric>

namespace tensorstep::kernels {
namespace {

/// Stored values are copied as they are, even between different scales.
void outputSelected(Node& node, const Broadcast& broadcast)
{
    node.requireInputType(2, node.input(1).type());
    // If all operands are single elements, the stock runtime leaves the output the shape that the file gives it.
    const Shape& declared = node.outputInfo(0).shape;
    const bool single = broadcast.shape().count() == 1 && declared.count() == 1;
    Assembly result(node.input(1).type(), single ? declared : broadcast.shape());
    const Cells whenTrue(node.input(1));
    const Cells whenFalse(node.input(2));
    const bool* condition = node.in<bool>(0).data();
    const uint8_t* first = result.admit(whenTrue);
    const uint8_t* second = result.admit(whenFalse);
    uint8_t* out = result.data();
    withElementSize(result.cellSize(), [&](auto size) {
        broadcast.forEachRun([=](const Broadcast::Run& shared) {
            const Broadcast::Run run = shared;
            for (int64_t i = 0; i < run.length; ++i) {
                const std::array choices{second + (run.input[2] + i * run.step[2]) * size,
                                         first + (run.input[1] + i * run.step[1]) * size};
                std::memcpy(out + (run.output + i) * size, choices[condition[run.input[0] + i * run.step[0]]], size);
            }
        });
    });
    node.setOutput(0, result.finish());
}

/// The condition has the shape of the values, or picks whole rows of them, or all of them.
void select(Node& node)
{
    Shape condition = node.input(0).shape();
    const Shape& values = node.input(1).shape();
    if (condition.count() != 1 || values.count() != 1 || node.input(2).count() != 1) {
        node.requireShape(2, values);
        const bool picksRows = condition.rank() == 1 && !values.empty() && condition[0] == values[0];
        node.requireInput(condition.empty() || picksRows || condition == values, 0,
                          "has shape {}, expected {}, its first extent, or a scalar", condition, values);
        condition.resize(values.size(), 1);
    }
    outputSelected(node, Broadcast({condition, values, node.input(2).shape()}));
}

void selectV2(Node& node)
{
    outputSelected(node, Broadcast(node, {0, 1, 2}));
}

void where(Node& node)
{
    const Tensor& condition = node.input(0);
    std::vector<int64_t> found;
    for (int64_t i = 0; i < condition.count(); ++i) {
        if (numberAt(condition, i) != 0) {
            found.push_back(i);
        }
    }
    const int rank = condition.rank();
    const std::span<int64_t> coordinates = node.out<int64_t>(0, {std::ssize(found), rank});
    for (int64_t row = 0; row < std::ssize(found); ++row) {
        std::ranges::copy(condition.shape().coordinatesOf(found[row]), coordinates.begin() + row * rank);
    }
}

/// Integers that compare as the elements do, so that one sort serves every type. NaN is below everything.
std::vector<int64_t> orderKeys(const Tensor& tensor)
{
    if (tensor.type() != DataType::Float32) {
        return integersOf(tensor);
    }
    std::vector<int64_t> keys(tensor.count());
    std::ranges::transform(tensor.values<float>(), keys.begin(), [](float value) {
        const int64_t magnitude = std::bit_cast<int32_t>(std::abs(value));
        return std::isnan(value) ? std::numeric_limits<int64_t>::min() : value < 0 ? -magnitude : magnitude;
    });
    return keys;
}

/// Output 1 holds `positions`, which are below `extent`, in its own integer type.
void outputPositions(Node& node, Shape shape, const std::vector<int64_t>& positions, int64_t extent)
{
    const DataType type = node.outputInfo(1).type;
    node.requireOutput((I16 | kIndex).contains(type), 1, "has type {}, expected int16, int32 or int64", type);
    node.requireOutput(extent - 1 <= rangeOf(type).max, 1, "has type {}, which cannot index {} elements", type, extent);
    node.setOutput(1, converted(Tensor::of(std::move(shape), positions), type));
}

void unique(Node& node)
{
    node.requireRank(0, 1);
    const Tensor& input = node.input(0);
    std::map<int64_t, int64_t> numberOfKey;
    std::vector<int64_t> firsts;
    std::vector<int64_t> numbers;
    numbers.reserve(input.count());
    for (const int64_t key : orderKeys(input)) {
        const auto [entry, isNew] = numberOfKey.try_emplace(key, std::ssize(firsts));
        if (isNew) {
            firsts.push_back(std::ssize(numbers));
        }
        numbers.push_back(entry->second);
    }
    node.setOutput(0, takeElements(input, firsts));
    outputPositions(node, input.shape(), numbers, std::ssize(firsts));
}

/// Of equal values, the earlier comes first.
void topK(Node& node)
{
    requireLeastRank(node, 0, 1);
    const Tensor& input = node.input(0);
    const int64_t length = input.shape().back();
    const int64_t k = std::max<int64_t>(integerAt(singleOperand(node, 1), 0), 0);
    node.requireElement(k <= length, 1, 0, "is {}, expected at most the {} elements of a row", k, length);
    Shape shape = input.shape();
    shape.back() = k;

    const std::vector<int64_t> keys = orderKeys(input);
    const int64_t rows = k > 0 ? input.count() / length : 0;
    std::vector<int64_t> picks(shape.count());
    std::vector<int64_t> order(rows > 0 ? length : 0);
    for (int64_t row = 0; row < rows; ++row) {
        node.pollCancel();
        const int64_t* key = &keys[row * length];
        std::iota(order.begin(), order.end(), 0);
        std::partial_sort(order.begin(), order.begin() + k, order.end(),
                          [=](int64_t a, int64_t b) { return key[a] != key[b] ? key[a] > key[b] : a < b; });
        std::copy_n(order.begin(), k, picks.begin() + row * k);
    }
    node.setOutput(0, takeRows(input, {.batches = rows, .rows = length}, picks, shape));
    outputPositions(node, shape, picks, length);
}

void bucketize(Node& node)
{
    const Tensor& input = node.input(0);
    const std::span<const double> boundaries = node.options().reals("boundaries");
    require(std::ranges::is_sorted(boundaries), "its option boundaries is not in ascending order");
    const std::span<int32_t> buckets = node.out<int32_t>(0, input.shape());
    const bool integers = isInteger(input.type());
    for (int64_t i = 0; i < input.count(); ++i) {
        // The boundaries are floats, and the stock runtime rounds an integer to one to compare them.
        const double value = integers ? static_cast<float>(integerAt(input, i)) : numberAt(input, i);
        buckets[i] = static_cast<int32_t>(std::ranges::upper_bound(boundaries, value) - boundaries.begin());
    }
}

} // namespace

void addSelection(Registry& registry)
{
    constexpr Types kOrdered = F32 | I8 | U8 | I16 | I32 | I64;
    registry.add(Op::Select, {3, 1}, {{{Bool, kMovable}, kMovable, select}});
    registry.add(Op::SelectV2, {3, 1}, {{{Bool, kMovable}, kMovable, selectV2}});
    registry.add(Op::Where, {1, 1}, {{{Bool | U32 | kOrdered}, I64, where}});
    registry.add(Op::Unique, {1, 2}, {{{kOrdered}, kOrdered, unique}});
    registry.add(Op::TopkV2, {2, 2}, {{{kOrdered, I16 | I32}, kOrdered, topK}});
    registry.add(Op::Bucketize, {1, 1}, {{{F32 | F64 | I32 | I64}, I32, bucketize}});
}

} // namespace tensorstep::kernels
