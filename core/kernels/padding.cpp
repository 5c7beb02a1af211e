// Operators that add elements around and between those of a tensor.

#include "core/kernels/support/margins.h"
#include "core/kernels/support/moving.h"

namespace tensorstep::kernels {
namespace {

const Tensor& padValue(const Node& node, int position)
{
    node.requireInputType(position, node.input(0).type());
    return singleOperand(node, position);
}

void pad(Node& node)
{
    const Tensor& input = node.input(0);
    node.requireOutputType(0, input.type());
    const std::vector<Margin> margins = marginsOfPairs(marginsOperand(node, 1, input.rank()));
    if (node.hasInput(2)) {
        requireOutputQuantization(node, 2);
    }
    node.setOutput(0, padded(input, margins, node.hasInput(2) ? padValue(node, 2) : zeroOfOutput(node)));
}

void mirrorPad(Node& node)
{
    const Tensor& input = node.input(0);
    const int64_t mode = node.options().integer("mode");
    require(mode == 0 || mode == 1, "its option mode is {}, expected REFLECT or SYMMETRIC", mode);
    // REFLECT does not repeat the element on the edge.
    const int64_t skipped = mode == 0 ? 1 : 0;
    const std::vector<int64_t> amounts = marginsOperand(node, 1, input.rank());
    for (int64_t i = 0; i < std::ssize(amounts); ++i) {
        const int64_t most = std::max<int64_t>(input.shape()[i / 2] - skipped, 0);
        node.requireElement(amounts[i] <= most, 1, i, "is {}, expected at most the {} elements that can be mirrored",
                            amounts[i], most);
    }
    const std::vector<Margin> margins = marginsOfPairs(amounts);
    Assembly result(input.type(), paddedShape(input.shape(), margins));
    View written(result.shape());
    for (int axis = 0; axis < input.rank(); ++axis) {
        written.slice(axis, margins[axis].before, input.shape()[axis]);
    }
    result.copy(input, written);
    // What is written grows by an axis at a time, so the corners mirror margins that are already there.
    for (int axis = input.rank() - 1; axis >= 0; --axis) {
        const int64_t before = margins[axis].before;
        const int64_t after = margins[axis].after;
        const int64_t extent = input.shape()[axis];
        result.copyWithin(View(written).slice(axis, skipped, before), View(written).slice(axis, -1, before, -1));
        result.copyWithin(View(written).slice(axis, extent - 1 - skipped, after, -1),
                          View(written).slice(axis, extent, after));
        written.slice(axis, -before, result.shape()[axis]);
    }
    node.setOutput(0, result.finish());
}

void dilate(Node& node)
{
    std::vector<Margin> margins;
    for (const int64_t dilation : vectorOperand(node, 1, node.input(0).rank(), 1)) {
        margins.push_back({.between = dilation - 1});
    }
    node.setOutput(0, padded(node.input(0), margins, padValue(node, 2)));
}

void stablehloPad(Node& node)
{
    const Tensor& input = node.input(0);
    const auto amounts = [&](const char* option) {
        const std::span<const int64_t> values = node.options().integers(option);
        require(std::ssize(values) == input.rank(), "its option {} has {} entries, but input 0 has rank {}", option,
                values.size(), input.rank());
        return values;
    };
    std::vector<Margin> margins(input.rank());
    for (int axis = 0; axis < input.rank(); ++axis) {
        margins[axis] = {amounts("edge_padding_low")[axis], amounts("edge_padding_high")[axis],
                         amounts("interior_padding")[axis]};
        require(margins[axis].between >= 0, "its option interior_padding holds {}, expected at least 0",
                margins[axis].between);
    }
    const Tensor result = padded(input, margins, padValue(node, 1));
    // The stock runtime gives an empty result the extent 0 on every axis.
    node.setOutput(0, result.count() > 0 ? result : result.reshaped(Shape(input.shape().size(), 0)));
}

} // namespace

void addPadding(Registry& registry)
{
    const Form constantPad{{kMovable, I8 | I16 | kIndex | Bool}, kMovable, pad};
    registry.add(Op::Pad, {{2, 3}, 1}, {constantPad});
    registry.add(Op::Padv2, {{2, 3}, 1}, {constantPad});
    registry.add(Op::MirrorPad, {2, 1}, {{{kMovable, kIndex}, kMovable, mirrorPad}});
    registry.add(Op::Dilate, {3, 1}, {{{kMovable, kIndex}, kMovable, dilate}});
    registry.add(Op::StablehloPad, {2, 1}, {{{kMovable}, kMovable, stablehloPad}});
}

} // namespace tensorstep::kernels
