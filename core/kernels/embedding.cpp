#include "core/kernels/support/kernel.h"

#include <cmath>
#include <cstdlib>

namespace tensorstep::kernels {
namespace {

constexpr int64_t kNoRow = -1;

/// The shape of `count` rows of a table.
Shape shapeOfRows(const Tensor& table, int64_t count)
{
    Shape shape = table.shape();
    shape[0] = count;
    return shape;
}

int64_t rowLength(const Tensor& table)
{
    return table.shape().count(1, table.rank());
}

/// Input 0 as rows of the table at `position`.
std::vector<int64_t> requestedRows(const Node& node, int position)
{
    node.requireRank(0, 1);
    const Shape& shape = node.input(position).shape();
    node.requireInput(shape.rank() >= 2, position, "has rank {}, expected at least 2", shape.rank());
    std::vector<int64_t> rows = integersOf(node.input(0));
    for (int64_t i = 0; i < std::ssize(rows); ++i) {
        node.requireElement(rows[i] >= 0 && rows[i] < shape[0], 0, i, "is {}, expected an index in [0, {})", rows[i],
                            shape[0]);
    }
    return rows;
}

/// Output 0 is the chosen rows of a table, with zeros or empty strings for kNoRow.
void copyRows(Node& node, int position, std::span<const int64_t> rows)
{
    const Tensor& table = node.input(position);
    node.requireOutputType(0, table.type());
    if (table.type() == DataType::String) {
        node.requireRank(position, 1);
        std::vector<std::string_view> strings(rows.size());
        std::ranges::transform(rows, strings.begin(),
                               [&](int64_t row) { return row == kNoRow ? std::string_view() : table.stringAt(row); });
        node.setOutput(0, Tensor::ofStrings({std::ssize(rows)}, strings));
        return;
    }
    node.requireInput(isNumeric(table.type()), position, "is {}, expected numbers or strings", table.type());
    Tensor& out = node.allocateOutput(0, shapeOfRows(table, std::ssize(rows)));
    const int64_t length = rowLength(table);
    const int64_t bits = checkedProduct(length, bitsOf(table.type()));
    for (int64_t i = 0; i < std::ssize(rows); ++i) {
        if (rows[i] == kNoRow) {
            continue;
        }
        if (bits % 8 == 0) {
            copyBytes(out.mutableBytes().data() + i * bits / 8, table.bytes().data() + rows[i] * bits / 8, bits / 8);
            continue;
        }
        for (int64_t column = 0; column < length; ++column) {
            setInteger(out, i * length + column, integerAt(table, rows[i] * length + column));
        }
    }
}

void embeddingLookup(Node& node)
{
    copyRows(node, 1, requestedRows(node, 1));
}

/// A table's scales, each of which covers `run` consecutive elements.
struct TableScales {
    Tensor values;
    int64_t run = 0;
};

TableScales tableScales(Node& node)
{
    const Tensor& table = node.input(1);
    const Quantization& quantization = node.inputInfo(1).quantization;
    if (const std::optional<BlockQuantization>& blocks = quantization.blocks) {
        const int64_t run = blocks->blockSize > 0 ? blocks->blockSize : rowLength(table);
        node.requireInput(rowLength(table) % run == 0, 1, "has rows of {} elements, expected whole blocks of {}",
                          rowLength(table), run);
        const Tensor scales = node.constantTensor(blocks->scales);
        node.requireInput(scales.count() == table.count() / run, 1, "has {} block scales, expected {}", scales.count(),
                          table.count() / run);
        return {scales, run};
    }
    const int64_t count = std::ssize(quantization.scales);
    node.requireInput(count == 1 || (count == table.shape()[0] && quantization.axis == 0), 1,
                      "has {} quantization scales along axis {}, expected one, or one for each row", count,
                      quantization.axis);
    node.requireInput(quantization.zeroPoints.empty() || quantization.zeroPoints[0] == 0, 1,
                      "has a zero point other than 0");
    return {Tensor::of({count}, quantization.scales), table.count() / count};
}

/// Dequantizes only the rows that are asked for.
template <class Real>
void hybridEmbeddingLookup(Node& node)
{
    const std::vector<int64_t> rows = requestedRows(node, 1);
    // Old converters label signed tables as uint8.
    const Tensor& stored = node.input(1);
    const Tensor table =
        stored.type() == DataType::UInt8 ? stored.reinterpreted(DataType::Int8, stored.shape()) : stored;
    const std::span<Real> out = node.out<Real>(0, shapeOfRows(table, std::ssize(rows)));
    if (out.empty()) {
        return;
    }
    const TableScales scales = tableScales(node);
    std::vector<double> numbers(rowLength(table));
    auto next = out.begin();
    for (const int64_t row : rows) {
        node.pollCancel();
        int64_t element = row * std::ssize(numbers);
        readNumbers(table, element, numbers);
        for (const double number : numbers) {
            *next++ = Real(static_cast<float>(number * numberAt(scales.values, element++ / scales.run)));
        }
    }
}

/// The output row of each entry: its coordinates but the last, counted flat.
std::vector<int64_t> bagsOfEntries(const Node& node, const Shape& bags)
{
    const std::span<const int32_t> coordinates = node.in<int32_t>(1);
    std::vector<int64_t> flat(node.input(0).count());
    for (int64_t entry = 0; entry < std::ssize(flat); ++entry) {
        for (int axis = 0; axis < bags.rank(); ++axis) {
            const int64_t element = entry * (bags.rank() + 1) + axis;
            node.requireElement(coordinates[element] >= 0 && coordinates[element] < bags[axis], 1, element,
                                "is {}, expected an index in [0, {})", coordinates[element], bags[axis]);
            flat[entry] = flat[entry] * bags[axis] + coordinates[element];
        }
    }
    return flat;
}

/// The inputs are a sparse tensor's values (rows of the table), coordinates and shape, then weights and the table.
/// Its last axis is summed away.
void embeddingLookupSparse(Node& node)
{
    constexpr int64_t kMean = 1;
    constexpr int64_t kRootOfSquares = 2;
    const int64_t combiner = node.options().integer("combiner");
    const std::vector<int64_t> rows = requestedRows(node, 4);
    node.requireRank(2, 1);
    Shape shape(integersOf(node.input(2)));
    node.requireInput(!shape.empty(), 2, "is empty, expected a shape");
    node.requireShape(1, {std::ssize(rows), shape.rank()});
    node.requireShape(3, {std::ssize(rows)});
    shape.pop_back();
    const std::vector<int64_t> bags = bagsOfEntries(node, shape);
    const Tensor& table = node.input(4);
    shape.insert(shape.end(), table.shape().begin() + 1, table.shape().end());
    const std::span<float> out = node.out<float>(0, shape);

    const int64_t length = rowLength(table);
    float divisor = 0;
    for (size_t entry = 0; entry < rows.size() && !out.empty(); ++entry) {
        node.pollCancel();
        const std::span<float> bag = out.subspan(bags[entry] * length, length);
        const float weight = node.in<float>(3)[entry];
        std::ranges::transform(bag, table.values<float>().subspan(rows[entry] * length), bag.begin(),
                               [=](float sum, float value) { return sum + value * weight; });
        divisor += combiner == kMean ? weight : weight * weight;
        const bool endsBag = entry + 1 == rows.size() || bags[entry + 1] != bags[entry];
        if (endsBag && (combiner == kMean || combiner == kRootOfSquares)) {
            for (float& sum : bag) {
                sum /= combiner == kMean ? divisor : std::sqrt(divisor);
            }
            divisor = 0;
        }
    }
}

int compareKeys(const void* a, const void* b)
{
    const int32_t left = *static_cast<const int32_t*>(a);
    const int32_t right = *static_cast<const int32_t*>(b);
    return left < right ? -1 : static_cast<int>(left > right);
}

/// The keys should ascend. `bsearch` picks among repeated or unsorted ones as the stock runtime does.
void hashtableLookup(Node& node)
{
    node.requireRank(0, 1);
    node.requireRank(1, 1);
    const std::span<const int32_t> keys = node.in<int32_t>(1);
    const Shape& shape = node.input(2).shape();
    node.requireInput(!keys.empty(), 1, "has no keys");
    node.requireInput(!shape.empty() && shape[0] == std::ssize(keys), 2, "has shape {}, expected {} rows", shape,
                      keys.size());
    std::vector<int64_t> rows(node.input(0).count());
    std::ranges::transform(node.in<int32_t>(0), rows.begin(), [&](int32_t wanted) {
        const void* found = std::bsearch(&wanted, keys.data(), keys.size(), sizeof(int32_t), compareKeys);
        return found != nullptr ? static_cast<const int32_t*>(found) - keys.data() : kNoRow;
    });
    copyRows(node, 2, rows);
    std::ranges::transform(rows, node.out<uint8_t>(1, {std::ssize(rows)}).begin(),
                           [](int64_t row) { return row != kNoRow; });
}

} // namespace

void addEmbedding(Registry& registry)
{
    constexpr Types kQuantized = I8 | U8 | I4 | I2;
    registry.add(Op::EmbeddingLookup, {2, 1},
                 {{{I32, kQuantized}, F32, hybridEmbeddingLookup<float>},
                  {{I32, kQuantized}, F16, hybridEmbeddingLookup<Float16>},
                  {{I32, Any}, Any, embeddingLookup}});
    registry.add(Op::EmbeddingLookupSparse, {5, 1}, {{{I32, I32, I32, F32, F32}, F32, embeddingLookupSparse}});
    registry.add(Op::HashtableLookup, {3, 2}, {{{I32, I32, Any}, Any, hashtableLookup}});
}

} // namespace tensorstep::kernels
