// Operators that change or report a shape and move no element. Their outputs share the input's buffer.

#include "core/base/limits.h"
#include "core/kernels/support/moving.h"

namespace tensorstep::kernels {
namespace {

int64_t productWithoutZeros(Shape shape)
{
    std::erase(shape, 0);
    return shape.count();
}

/// Gives the extent of -1, if there is one, the value that comes closest to holding the input.
Shape withInferredExtent(Shape target, const Shape& input)
{
    const auto open = std::ranges::find(target, -1);
    if (open != target.end()) {
        *open = 1;
        const bool mustBeZero = input.count() == 0 && target.count() != 0;
        *open = mustBeZero ? 0 : productWithoutZeros(input) / productWithoutZeros(target);
    }
    return target;
}

Shape targetOfOperand(const Node& node)
{
    const int64_t rank = node.input(1).count();
    node.requireInput(rank <= limits::kRank, 1, "has {} extents, but the limit is {}", rank, limits::kRank);
    Shape target(vectorOperand(node, 1, rank, -1));
    node.requireInput(std::ranges::count(target, -1) <= 1, 1, "is {}, but only one extent may be -1", target);
    return target;
}

Shape targetOfOption(const Node& node)
{
    const std::span<const int64_t> extents = node.options().integers("new_shape");
    const Shape target(extents.begin(), extents.end());
    require(std::ranges::count_if(target, [](int64_t extent) { return extent < 0; }) <= 1,
            "its option new_shape is {}, but only one extent may be -1", target);
    // Old converters wrote a scalar's shape as [0].
    return target == Shape{0} ? Shape() : target;
}

/// "160 elements", or with an open extent "a multiple of 16 elements".
std::string capacityOf(Shape target)
{
    const bool open = std::erase(target, -1) > 0;
    return fmt::format("{}{} elements", open ? "a multiple of " : "", target.count());
}

Shape reshapedShape(const Node& node)
{
    const Tensor& input = node.input(0);
    const bool byOperand = node.hasInput(1) && node.input(1).rank() == 1 && node.input(1).type() == DataType::Int32;
    const Shape target = byOperand ? targetOfOperand(node) : targetOfOption(node);
    Shape shape = withInferredExtent(target, input.shape());
    if (shape.count() != input.count()) {
        const std::string problem = fmt::format("asks for shape {}, which holds {}, but input 0 has {} in shape {}",
                                                target, capacityOf(target), input.count(), input.shape());
        node.requireInput(!byOperand, 1, "{}", problem);
        fail("its option new_shape {}", problem);
    }
    return shape;
}

Eval reshape(Node& node)
{
    if (node.hasInput(1) && !node.isConstant(1)) {
        return [](Node& now) { now.setOutput(0, now.input(0).reshaped(reshapedShape(now))); };
    }
    return [shape = reshapedShape(node)](Node& now) { now.setOutput(0, now.input(0).reshaped(shape)); };
}

void squeeze(Node& node)
{
    constexpr int64_t kRemoved = -1;
    const Tensor& input = node.input(0);
    const std::span<const int64_t> axes = node.options().integers("squeeze_dims");
    Shape shape = input.shape();
    for (const int64_t given : axes) {
        const int axis = resolveAxis(given, input.rank());
        node.requireInput(input.shape()[axis] == 1, 0, "has shape {}, expected extent 1 on axis {}", input.shape(),
                          axis);
        shape[axis] = kRemoved;
    }
    std::erase(shape, axes.empty() ? 1 : kRemoved);
    node.setOutput(0, input.reshaped(std::move(shape)));
}

void expandDims(Node& node)
{
    requireOutputQuantization(node, 0);
    Shape shape = node.input(0).shape();
    shape.insert(shape.begin() + axisOperand(node, 1, shape.rank() + 1), 1);
    node.setOutput(0, node.input(0).reshaped(std::move(shape)));
}

void bitcast(Node& node)
{
    const Tensor& input = node.input(0);
    const DataType type = node.outputInfo(0).type;
    const int from = bitsOf(input.type());
    const int to = bitsOf(type);
    Shape shape = input.shape();
    if (from > to) {
        shape.push_back(from / to);
    } else if (from < to) {
        node.requireInput(!shape.empty() && shape.back() == to / from, 0,
                          "has shape {}, expected a last extent of {} to make one {}", shape, to / from, type);
        shape.pop_back();
    }
    node.setOutput(0, input.reinterpreted(type, std::move(shape)));
}

/// Output 0 lists `extents`, in its own integer type.
void outputExtents(Node& node, const Shape& extents)
{
    Tensor& output = node.allocateOutput(0, {extents.rank()});
    for (int axis = 0; axis < extents.rank(); ++axis) {
        node.requireOutput(extents[axis] <= rangeOf(output.type()).max, 0, "has type {}, which cannot hold {}",
                           output.type(), extents[axis]);
        setInteger(output, axis, extents[axis]);
    }
}

void shapeOf(Node& node)
{
    outputExtents(node, node.input(0).shape());
}

void rankOf(Node& node)
{
    node.setOutput(0, Tensor::scalar<int32_t>(node.input(0).rank()));
}

void broadcastArgs(Node& node)
{
    const Shape first = shapeOperand(node, 0);
    const Shape second = shapeOperand(node, 1);
    Shape shape = first;
    shape.insert(shape.begin(), std::max(0, second.rank() - first.rank()), 1);
    for (int axis = 0; axis < second.rank(); ++axis) {
        int64_t& extent = shape[shape.rank() - second.rank() + axis];
        node.requireElement(extent == second[axis] || extent == 1 || second[axis] == 1, 1, axis,
                            "is {}, expected 1 or {} to broadcast with {}", second[axis], extent, first);
        extent = extent == 1 ? second[axis] : extent;
    }
    outputExtents(node, shape);
}

/// Sparse constants are already dense when a kernel gets them.
void densify(Node& node)
{
    node.setOutput(0, node.input(0));
}

} // namespace

void addReshaping(Registry& registry)
{
    constexpr Types kWholeBytes =
        F32 | F64 | F16 | BF16 | F8 | I8 | I16 | I32 | I64 | U8 | U16 | U32 | U64 | C64 | C128 | Bool;
    registry.add(Op::Reshape, {{1, 2}, 1}, {{{Any}, Any, reshape}});
    registry.add(Op::Squeeze, {1, 1}, {{{Any}, Any, squeeze}});
    registry.add(Op::ExpandDims, {2, 1}, {{{Any, kIndex}, Any, expandDims}});
    registry.add(Op::Bitcast, {1, 1}, {{{kWholeBytes}, kWholeBytes, bitcast}});
    registry.add(Op::Shape, {1, 1}, {{{Any}, kIndex, shapeOf}});
    registry.add(Op::Rank, {1, 1}, {{{Any}, I32, rankOf}});
    registry.add(Op::BroadcastArgs, {2, 1}, {{{kIndex, kIndex}, kIndex, broadcastArgs}});
    registry.add(Op::Densify, {1, 1}, {{{F32 | F16 | I8 | I32}, F32 | F16 | I8 | I32, densify}});
}

} // namespace tensorstep::kernels
