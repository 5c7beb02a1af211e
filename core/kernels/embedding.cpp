#include "core/kernels/support/moving.h"

#include <cmath>
#include <cstdlib>

namespace tensorstep::kernels {
namespace {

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
    requireLeastRank(node, position, 2);
    std::vector<int64_t> rows = integersOf(node.input(0));
    for (int64_t i = 0; i < std::ssize(rows); ++i) {
        requireIndex(node, 0, i, rows[i], node.input(position).shape()[0]);
    }
    return rows;
}

void embeddingLookup(Node& node)
{
    const std::vector<int64_t> rows = requestedRows(node, 1);
    const Tensor& table = node.input(1);
    node.setOutput(0, takeRows(table, {.rows = table.shape()[0], .length = rowLength(table)}, rows,
                               shapeOfRows(table, std::ssize(rows))));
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
            requireIndex(node, 1, element, coordinates[element], bags[axis]);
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
    Shape shape = shapeOperand(node, 2);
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
    const std::span<const int32_t> wanted = node.in<int32_t>(0);
    const Cells table(node.input(2));
    const DataType type = node.input(2).type();
    const Tensor missing =
        type == DataType::String ? Tensor::ofStrings({}, std::vector<std::string>(1)) : Tensor::zeros(type, {});
    Assembly found = Assembly::filled(shapeOfRows(table.tensor(), std::ssize(wanted)), missing);
    const std::span<uint8_t> hits = node.out<uint8_t>(1, {std::ssize(wanted)});
    for (int64_t i = 0; i < std::ssize(wanted); ++i) {
        if (const void* key = std::bsearch(&wanted[i], keys.data(), keys.size(), sizeof(int32_t), compareKeys)) {
            const int64_t row = static_cast<const int32_t*>(key) - keys.data();
            found.copy(table, View(shape).slice(0, row, 1), View(found.shape()).slice(0, i, 1));
            hits[i] = 1;
        }
    }
    node.setOutput(0, found.finish());
}

} // namespace

void addEmbedding(Registry& registry)
{
    constexpr Types kQuantized = I8 | U8 | I4 | I2;
    registry.add(Op::EmbeddingLookup, {2, 1},
                 {{{I32, kQuantized}, F32, hybridEmbeddingLookup<float>},
                  {{I32, kQuantized}, F16, hybridEmbeddingLookup<Float16>},
                  {{I32, kMovable}, kMovable, embeddingLookup}});
    registry.add(Op::EmbeddingLookupSparse, {5, 1}, {{{I32, I32, I32, F32, F32}, F32, embeddingLookupSparse}});
    registry.add(Op::HashtableLookup, {3, 2}, {{{I32, I32, kMovable}, kMovable, hashtableLookup}});
}

} // namespace tensorstep::kernels
