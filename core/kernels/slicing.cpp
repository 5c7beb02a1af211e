// Operators that read or replace one block of a tensor.

#include "core/kernels/support/moving.h"

#include <bit>

namespace tensorstep::kernels {
namespace {

void slice(Node& node)
{
    const Tensor& input = node.input(0);
    const std::vector<int64_t> begin = vectorOperand(node, 1, input.rank(), 0);
    const std::vector<int64_t> size = vectorOperand(node, 2, input.rank(), -1);
    View block(input.shape());
    for (int axis = 0; axis < input.rank(); ++axis) {
        const int64_t extent = input.shape()[axis];
        node.requireElement(begin[axis] <= extent, 1, axis, "is {}, expected at most the extent {}", begin[axis],
                            extent);
        const int64_t rest = extent - begin[axis];
        node.requireElement(size[axis] <= rest, 2, axis, "is {}, expected at most the {} that lie between {} and {}",
                            size[axis], rest, begin[axis], extent);
        block.slice(axis, begin[axis], size[axis] < 0 ? rest : size[axis]);
    }
    node.setOutput(0, extract(input, block));
}

/// One entry of a subscript such as x[1:, ..., newaxis, 3].
struct Subscript {
    int64_t begin = 0;
    int64_t end = 0;
    int64_t step = 1;
    bool openBegin = false;
    bool openEnd = false;
    bool ellipsis = false;
    bool newAxis = false;
    /// A single index, which removes the axis.
    bool shrinks = false;
};

std::vector<Subscript> subscriptsOf(const Node& node)
{
    constexpr int64_t kMaskBits = 32;
    node.requireRank(1, 1);
    const int64_t count = node.input(1).count();
    node.requireInput(count <= kMaskBits, 1, "has {} elements, expected at most {}", count, kMaskBits);
    node.requireShape(2, {count});
    node.requireShape(3, {count});
    const Options& options = node.options();
    const int64_t openBegins = options.integer("begin_mask");
    const int64_t openEnds = options.integer("end_mask");
    const int64_t ellipses = options.integer("ellipsis_mask") & ((int64_t{1} << count) - 1);
    const int64_t newAxes = options.integer("new_axis_mask") & ~ellipses;
    const int64_t shrinks = options.integer("shrink_axis_mask");
    require(std::popcount(static_cast<uint64_t>(ellipses)) <= 1,
            "its option ellipsis_mask is {}, but only one bit may be set", ellipses);

    std::vector<Subscript> subscripts(count);
    for (int64_t i = 0; i < count; ++i) {
        const auto isSet = [i](int64_t mask) { return (mask >> i & 1) != 0; };
        subscripts[i] = {.begin = node.in<int32_t>(1)[i],
                         .end = node.in<int32_t>(2)[i],
                         .step = node.in<int32_t>(3)[i],
                         .openBegin = isSet(openBegins),
                         .openEnd = isSet(openEnds),
                         .ellipsis = isSet(ellipses),
                         .newAxis = isSet(newAxes),
                         .shrinks = isSet(shrinks)};
    }
    return subscripts;
}

/// Applies subscript number `entry` to an axis, by Python's rules: negative bounds count from the end, and are clamped.
void narrow(const Node& node, View& block, int axis, const Subscript& subscript, int64_t entry)
{
    const int64_t extent = block.shape[axis];
    const int64_t step = subscript.step;
    node.requireElement(step != 0, 3, entry, "is 0, expected a stride that moves");
    const int64_t lowest = step > 0 ? 0 : -1;
    const int64_t highest = extent + lowest;
    const auto resolve = [&](int64_t bound) { return std::clamp(bound < 0 ? bound + extent : bound, lowest, highest); };
    const int64_t first = subscript.openBegin ? (step > 0 ? lowest : highest) : resolve(subscript.begin);
    if (subscript.shrinks) {
        node.requireElement((first >= 0 && first < extent) || node.input(0).count() == 0, 1, entry,
                            "is {}, expected an index in [{}, {})", subscript.begin, -extent, extent);
        block.slice(axis, first, 1);
        return;
    }
    // With this option, `end` is a distance from the first position.
    const bool relative = node.options().flag("offset");
    const int64_t end = subscript.openEnd ? (step > 0 ? highest : lowest) : resolve(subscript.end);
    const int64_t distance = (relative ? subscript.end : end - first) * (step > 0 ? 1 : -1);
    const int64_t count = distance <= 0 ? 0 : (distance - 1) / std::abs(step) + 1;
    const int64_t last = first + (count - 1) * step;
    node.requireElement(count == 0 || (std::min(first, last) >= 0 && std::max(first, last) < extent), 2, entry,
                        "is {}, which from {} leads out of the extent {}", subscript.end, first, extent);
    block.slice(axis, first, count, step);
}

/// What STRIDED_SLICE does with the present subscripts.
Eval slicingOf(const Node& node)
{
    const Tensor& input = node.input(0);
    const std::vector<Subscript> subscripts = subscriptsOf(node);
    const auto named = static_cast<int>(
        std::ranges::count_if(subscripts, [](const Subscript& entry) { return !entry.ellipsis && !entry.newAxis; }));
    View block(input.shape());
    Shape shape;
    int axis = 0;
    for (int64_t entry = 0; entry < std::ssize(subscripts); ++entry) {
        const Subscript& subscript = subscripts[entry];
        if (subscript.newAxis) {
            shape.push_back(1);
        } else if (subscript.ellipsis) {
            // In the stock runtime an ellipsis takes an axis even if none is to spare, and entries left over are
            // ignored.
            const int end = std::min(axis + std::max(input.rank() - named, 1), input.rank());
            shape = withAxes(std::move(shape), input.shape(), axis, end);
            axis = end;
        } else if (axis < input.rank()) {
            narrow(node, block, axis, subscript, entry);
            if (!subscript.shrinks) {
                shape.push_back(block.shape[axis]);
            }
            ++axis;
        }
    }
    shape = withAxes(std::move(shape), input.shape(), axis, input.rank());
    node.requireInput(input.count() > 0 || shape.count() == 0, 0, "has shape {}, with no element to pick",
                      input.shape());
    return [block = std::move(block), shape = std::move(shape)](Node& now) {
        now.setOutput(0, extract(now.input(0), block, shape));
    };
}

Eval stridedSlice(Node& node)
{
    if (node.isConstant(1) && node.isConstant(2) && node.isConstant(3)) {
        return slicingOf(node);
    }
    return [](Node& now) { slicingOf(now)(now); };
}

void dynamicUpdateSlice(Node& node)
{
    const Tensor& operand = node.input(0);
    const Tensor& update = node.input(1);
    node.requireInputType(1, operand.type());
    node.requireRank(1, operand.rank());
    const std::vector<int64_t> start = vectorOperand(node, 2, operand.rank());
    View block(operand.shape());
    for (int axis = 0; axis < operand.rank(); ++axis) {
        const int64_t room = operand.shape()[axis] - update.shape()[axis];
        node.requireInput(room >= 0, 1, "has shape {}, expected one that fits into {}", update.shape(),
                          operand.shape());
        block.slice(axis, std::clamp<int64_t>(start[axis], 0, room), update.shape()[axis]);
    }
    Assembly result(operand);
    result.copy(update, block);
    node.setOutput(0, result.finish());
}

} // namespace

void addSlicing(Registry& registry)
{
    registry.add(Op::Slice, {3, 1}, {{{kMovable, kIndex, kIndex}, kMovable, slice}});
    registry.add(Op::StridedSlice, {4, 1}, {{{kMovable, I32, I32, I32}, kMovable, stridedSlice}});
    registry.add(Op::DynamicUpdateSlice, {3, 1}, {{{kMovable, kMovable, kIndex}, kMovable, dynamicUpdateSlice}});
}

} // namespace tensorstep::kernels
