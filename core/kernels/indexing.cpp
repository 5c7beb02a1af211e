// Operators that read or write the rows which an index tensor names.

#include "core/kernels/support/combiner.h"
#include "core/kernels/support/moving.h"

namespace tensorstep::kernels {
namespace {

/// Reads the input as `count` coordinates in the leading `depth` axes of `shape`, and numbers the rows they name.
std::vector<int64_t> rowsNamedBy(const Node& node, int position, int64_t count, const Shape& shape, int depth)
{
    // Coordinates of no length take no memory, so the limit on a tensor's size does not bound their number.
    const int64_t most = depth > 0 ? std::numeric_limits<int32_t>::max() : 1 << 24;
    require(count <= most, "{} indices are over the limit of {}", count, most);
    const std::vector<int64_t> coordinates = integersOf(node.input(position));
    std::vector<int64_t> rows(count);
    for (int64_t element = 0; element < std::ssize(coordinates); ++element) {
        const int64_t extent = shape[element % depth];
        requireIndex(node, position, element, coordinates[element], extent);
        int64_t& row = rows[element / depth];
        row = row * extent + coordinates[element];
    }
    return rows;
}

/// The length of the coordinates in the last axis of an index tensor.
int coordinateDepth(const Node& node, int position, const Shape& indexed)
{
    requireLeastRank(node, position, 1);
    const Shape& shape = node.input(position).shape();
    node.requireInput(shape.back() <= indexed.rank(), position,
                      "has shape {}, expected a last extent of at most {} to index shape {}", shape, indexed.rank(),
                      indexed);
    return static_cast<int>(shape.back());
}

void gather(Node& node)
{
    const Shape& in = node.input(0).shape();
    const Shape& indices = node.input(1).shape();
    const int axis = resolveAxis(node.options().integer("axis"), in.rank());
    const int64_t given = node.options().integer("batch_dims");
    const int64_t resolved = given < 0 ? given + indices.rank() : given;
    require(resolved >= 0 && resolved <= std::min(axis, indices.rank()),
            "its option batch_dims is {}, which does not fit axis {} and indices of rank {}", given, axis,
            indices.rank());
    const auto batchAxes = static_cast<int>(resolved);
    node.requireShape(1, withAxes(withAxes({}, in, 0, batchAxes), indices, batchAxes, indices.rank()));

    Shape shape = withAxes(withAxes({}, in, 0, axis), indices, batchAxes, indices.rank());
    shape = withAxes(std::move(shape), in, axis + 1, in.rank());
    const std::vector<int64_t> rows = integersOf(node.input(1));
    if (shape.count() > 0) {
        for (int64_t element = 0; element < std::ssize(rows); ++element) {
            requireIndex(node, 1, element, rows[element], in[axis]);
        }
    }
    const RowLayout layout{in.count(0, batchAxes), in.count(batchAxes, axis), in[axis], in.count(axis + 1, in.rank())};
    node.setOutput(0, takeRows(node.input(0), layout, rows, std::move(shape)));
}

void gatherNd(Node& node)
{
    const Shape& in = node.input(0).shape();
    const int depth = coordinateDepth(node, 1, in);
    const Shape& indices = node.input(1).shape();
    const Shape picks = withAxes({}, indices, 0, indices.rank() - 1);
    const RowLayout layout{.rows = in.count(0, depth), .length = in.count(depth, in.rank())};
    node.setOutput(0, takeRows(node.input(0), layout, rowsNamedBy(node, 1, picks.count(), in, depth),
                               withAxes(picks, in, depth, in.rank())));
}

/// Combines row i of `updates` into row `rows[i]` of `target`, in order. A negative row is skipped.
void combineRows(Tensor& target, const Tensor& updates, std::span<const int64_t> rows, Combination combination)
{
    if (updates.count() == 0) {
        return;
    }
    const Combiner combine = combinerFor(combination, target.type());
    const int64_t length = updates.count() / std::ssize(rows);
    const int64_t rowBytes = byteSizeOf(target.type(), length);
    for (int64_t i = 0; i < std::ssize(rows); ++i) {
        if (rows[i] >= 0) {
            combine(&target.mutableBytes()[rows[i] * rowBytes], &updates.bytes()[i * rowBytes], length);
        }
    }
}

void scatterNd(Node& node)
{
    const Shape shape = shapeOperand(node, 2);
    const int depth = coordinateDepth(node, 0, shape);
    const Shape& indices = node.input(0).shape();
    const Shape places = withAxes({}, indices, 0, indices.rank() - 1);
    node.requireShape(1, withAxes(places, shape, depth, shape.rank()));
    node.requireOutputType(0, node.input(1).type());
    Tensor& output = node.allocateOutput(0, shape);
    combineRows(output, node.input(1), rowsNamedBy(node, 0, places.count(), shape, depth), Combination::Add);
}

void sparseToDense(Node& node)
{
    const Shape shape = shapeOperand(node, 1);
    const Shape& indices = node.input(0).shape();
    const int64_t count = indices.empty() ? 1 : indices[0];
    if (indices.rank() >= 2 || shape.rank() != 1) {
        node.requireShape(0, {count, shape.rank()});
    }
    const Tensor& values = node.input(2);
    if (values.rank() > 0) {
        node.requireShape(2, {count});
    }
    node.requireInputType(3, values.type());
    Assembly result = Assembly::filled(shape, singleOperand(node, 3));
    result.put(values, rowsNamedBy(node, 0, count, shape, shape.rank()));
    node.setOutput(0, result.finish());
}

/// What a segment without rows holds.
Tensor emptySegment(Combination combination, DataType type)
{
    // Stored in an integer, the largest float saturates.
    constexpr float kLargest = std::numeric_limits<float>::max();
    Tensor value = Tensor::zeros(type, {});
    switch (combination) {
    case Combination::Multiply: setNumber(value, 0, 1); break;
    case Combination::Minimum: setNumber(value, 0, kLargest); break;
    case Combination::Maximum: setNumber(value, 0, -kLargest); break;
    default: break;
    }
    return value;
}

void outputSegments(Node& node, std::span<const int64_t> ids, int64_t segments, Combination combination)
{
    const Tensor& data = node.input(0);
    const int idAxes = node.input(1).rank();
    requireLeastRank(node, 0, idAxes);
    node.requireShape(1, withAxes({}, data.shape(), 0, idAxes));
    const Shape shape = withAxes({segments}, data.shape(), idAxes, data.rank());
    Tensor result = Assembly::filled(shape, emptySegment(combination, data.type())).finish();
    combineRows(result, data, ids, combination);
    node.setOutput(0, std::move(result));
}

void segmentSum(Node& node)
{
    node.requireRank(1, 1);
    const std::vector<int64_t> ids = integersOf(node.input(1));
    int64_t segments = 0;
    for (int64_t i = 0; i < std::ssize(ids); ++i) {
        node.requireElement(ids[i] == segments || (i > 0 && ids[i] == segments - 1), 1, i,
                            "is {}, but ids must count up from 0 without gaps, and the next new one is {}", ids[i],
                            segments);
        segments = ids[i] + 1;
    }
    outputSegments(node, ids, segments, Combination::Add);
}

template <Combination How>
void unsortedSegment(Node& node)
{
    const int64_t segments = integerAt(singleOperand(node, 2), 0);
    node.requireElement(segments >= 0, 2, 0, "is {}, expected at least 0 segments", segments);
    const std::vector<int64_t> ids = integersOf(node.input(1));
    for (int64_t i = 0; i < std::ssize(ids); ++i) {
        node.requireElement(ids[i] < segments, 1, i, "is {}, expected an id below {}", ids[i], segments);
    }
    outputSegments(node, ids, segments, How);
}

} // namespace

void addIndexing(Registry& registry)
{
    constexpr Types kAddable = F32 | I8 | U8 | I32 | I64 | Bool;
    registry.add(Op::Gather, {2, 1}, {{{kMovable, I16 | kIndex}, kMovable, gather}});
    registry.add(Op::GatherNd, {2, 1}, {{{kMovable, I16 | kIndex}, kMovable, gatherNd}});
    registry.add(Op::ScatterNd, {3, 1}, {{{kIndex, kAddable, kIndex}, kAddable, scatterNd}});
    registry.add(Op::SparseToDense, {4, 1}, {{{kIndex, kIndex, kMovable}, kMovable, sparseToDense}});
    registry.add(Op::SegmentSum, {2, 1}, {{{F32 | I32, I32}, F32 | I32, segmentSum}});

    const auto addUnsorted = [&](Op op, Kernel kernel) {
        registry.add(op, {3, 1}, {{{F32 | I32, I32, I32}, F32 | I32, kernel}});
    };
    addUnsorted(Op::UnsortedSegmentSum, unsortedSegment<Combination::Add>);
    addUnsorted(Op::UnsortedSegmentProd, unsortedSegment<Combination::Multiply>);
    addUnsorted(Op::UnsortedSegmentMin, unsortedSegment<Combination::Minimum>);
    addUnsorted(Op::UnsortedSegmentMax, unsortedSegment<Combination::Maximum>);
}

} // namespace tensorstep::kernels
