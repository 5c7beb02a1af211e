// Operators that put the same elements in another order.

#include "core/kernels/support/margins.h"
#include "core/kernels/support/moving.h"

#include <array>

namespace tensorstep::kernels {
namespace {

/// The elements of input 1 as axes of input 0, none of them twice.
std::vector<int> distinctAxes(const Node& node)
{
    node.requireRank(1, 1);
    const int rank = node.input(0).rank();
    std::vector<int> axes;
    for (const int64_t given : integersOf(node.input(1))) {
        const int64_t element = std::ssize(axes);
        node.requireElement(given >= -rank && given < rank, 1, element, "is {}, expected an axis in [{}, {})", given,
                            -rank, rank);
        const int axis = resolveAxis(given, rank);
        node.requireElement(std::ranges::count(axes, axis) == 0, 1, element, "names axis {} a second time", axis);
        axes.push_back(axis);
    }
    return axes;
}

void transpose(Node& node)
{
    const Tensor& input = node.input(0);
    node.requireShape(1, {input.rank()});
    node.setOutput(0, extract(input, View(input.shape()).permuted(distinctAxes(node))));
}

void reverse(Node& node)
{
    const Tensor& input = node.input(0);
    View view(input.shape());
    for (const int axis : distinctAxes(node)) {
        view.slice(axis, view.shape[axis] - 1, view.shape[axis], -1);
    }
    node.setOutput(0, extract(input, view));
}

void reverseSequence(Node& node)
{
    const Cells input(node.input(0));
    const Shape& shape = input.tensor().shape();
    const int sequenceAxis = resolveAxis(node.options().integer("seq_dim"), shape.rank());
    const int batchAxis = resolveAxis(node.options().integer("batch_dim"), shape.rank());
    require(sequenceAxis != batchAxis, "its options seq_dim and batch_dim both name axis {}", batchAxis);
    const std::vector<int64_t> lengths = vectorOperand(node, 1, shape[batchAxis], 0);
    Assembly result(input.tensor());
    for (int64_t batch = 0; batch < std::ssize(lengths); ++batch) {
        const int64_t length = lengths[batch];
        node.requireElement(length <= shape[sequenceAxis], 1, batch, "is {}, expected a length of at most {}", length,
                            shape[sequenceAxis]);
        const View sequence = View(shape).slice(batchAxis, batch, 1).slice(sequenceAxis, 0, length);
        result.copy(input, View(sequence).slice(sequenceAxis, length - 1, length, -1), sequence);
    }
    node.setOutput(0, result.finish());
}

/// Swaps the two middle axes of an image that is seen as [batch, rows, a, b, c, channels].
constexpr std::array kSwapMiddleAxes{0, 1, 3, 2, 4, 5};

int64_t blockSizeOf(const Node& node)
{
    node.requireRank(0, 4);
    const int64_t block = node.options().integer("block_size");
    require(block > 0, "its option block_size is {}, expected at least 1", block);
    return block;
}

void spaceToDepth(Node& node)
{
    const int64_t block = blockSizeOf(node);
    const Shape& in = node.input(0).shape();
    node.requireInput(in[1] % block == 0 && in[2] % block == 0, 0,
                      "has shape {}, expected a height and width that are multiples of {}", in, block);
    const View blocks({in[0], in[1] / block, block, in[2] / block, block, in[3]});
    const int64_t depth = checkedProduct(in[3], checkedProduct(block, block));
    node.setOutput(
        0, extract(node.input(0), blocks.permuted(kSwapMiddleAxes), {in[0], in[1] / block, in[2] / block, depth}));
}

void depthToSpace(Node& node)
{
    const int64_t block = blockSizeOf(node);
    const int64_t area = checkedProduct(block, block);
    const Shape& in = node.input(0).shape();
    node.requireInput(in[3] % area == 0, 0, "has shape {}, expected a depth that is a multiple of {}", in, area);
    const View blocks({in[0], in[1], in[2], block, block, in[3] / area});
    node.setOutput(0, extract(node.input(0), blocks.permuted(kSwapMiddleAxes),
                              {in[0], checkedProduct(in[1], block), checkedProduct(in[2], block), in[3] / area}));
}

/// The block's extent on each spatial axis. These follow the batch axis.
Shape blockShapeOf(const Node& node)
{
    requireOutputQuantization(node, 0);
    node.requireRank(1, 1);
    const int64_t axes = node.input(1).count();
    node.requireInput(axes < node.input(0).rank(), 1, "has {} extents, expected fewer than the rank {} of input 0",
                      axes, node.input(0).rank());
    return Shape(vectorOperand(node, 1, axes, 1));
}

/// A tensor of shape `space` in the order that it has as batches: [place in the block…, batch, block…, the rest].
View asBatches(const Shape& space, const Shape& block)
{
    Shape split{space[0]};
    std::vector<int> places;
    std::vector<int> others{0};
    for (int axis = 0; axis < block.rank(); ++axis) {
        split.insert(split.end(), {space[axis + 1] / block[axis], block[axis]});
        others.push_back(2 * axis + 1);
        places.push_back(2 * axis + 2);
    }
    split.push_back(space.count(block.rank() + 1, space.rank()));
    places.insert(places.end(), others.begin(), others.end());
    return View(split).permuted(places);
}

void spaceToBatch(Node& node)
{
    const Tensor& input = node.input(0);
    const Shape block = blockShapeOf(node);
    std::vector<Margin> margins = marginsOfPairs(marginsOperand(node, 2, block.rank()));
    margins.insert(margins.begin(), Margin{});
    margins.resize(input.rank());
    Shape shape = paddedShape(input.shape(), margins);
    shape[0] = checkedProduct(shape[0], block.count());
    for (int axis = 0; axis < block.rank(); ++axis) {
        node.requireElement(shape[axis + 1] % block[axis] == 0, 1, axis,
                            "is {}, expected a divisor of the padded extent {}", block[axis], shape[axis + 1]);
        shape[axis + 1] /= block[axis];
    }
    node.requireOutputType(0, input.type());
    // TFLite Micro never sets the value to pad with, so it is the stored 0 of a fresh arena.
    const Tensor space = padded(
        input, margins, node.numerics() == Numerics::Tflm ? Tensor::zeros(input.type(), {}) : zeroOfOutput(node));
    node.setOutput(0, extract(space, asBatches(space.shape(), block), std::move(shape)));
}

void batchToSpace(Node& node)
{
    const Tensor& input = node.input(0);
    const Shape block = blockShapeOf(node);
    const std::vector<Margin> crops = marginsOfPairs(marginsOperand(node, 2, block.rank()));
    Shape shape = input.shape();
    node.requireInput(shape[0] % block.count() == 0, 0, "has shape {}, expected a batch that is a multiple of {}",
                      shape, block.count());
    shape[0] /= block.count();
    for (int axis = 0; axis < block.rank(); ++axis) {
        shape[axis + 1] = checkedProduct(shape[axis + 1], block[axis]);
    }
    View kept(shape);
    for (int axis = 0; axis < block.rank(); ++axis) {
        const int64_t cropped = checkedSum(crops[axis].before, crops[axis].after);
        node.requireElement(cropped <= shape[axis + 1], 2, 2 * axis, "and the next crop {}, expected at most {}",
                            cropped, shape[axis + 1]);
        kept.slice(axis + 1, crops[axis].before, shape[axis + 1] - cropped);
    }
    Assembly space(input.type(), shape);
    space.copy(input, asBatches(shape, block));
    node.setOutput(0, extract(space.finish(), kept));
}

} // namespace

void addRearranging(Registry& registry)
{
    registry.add(Op::Transpose, {2, 1}, {{{kMovable, kIndex}, kMovable, transpose}});
    registry.add(Op::ReverseV2, {2, 1}, {{{kMovable, kIndex}, kMovable, reverse}});
    registry.add(Op::ReverseSequence, {2, 1}, {{{kMovable, kIndex}, kMovable, reverseSequence}});
    registry.add(Op::SpaceToDepth, {1, 1}, {{{kMovable}, kMovable, spaceToDepth}});
    registry.add(Op::DepthToSpace, {1, 1}, {{{kMovable}, kMovable, depthToSpace}});
    registry.add(Op::SpaceToBatchNd, {3, 1}, {{{kMovable, kIndex, kIndex}, kMovable, spaceToBatch}});
    registry.add(Op::BatchToSpaceNd, {3, 1}, {{{kMovable, kIndex, kIndex}, kMovable, batchToSpace}});
}

} // namespace tensorstep::kernels
