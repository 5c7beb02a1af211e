#include "core/kernels/support/margins.h"

#include "core/kernels/support/moving.h"

namespace tensorstep::kernels {
namespace {

/// How many of the positions 0, step, 2 × step … lie below `end`.
int64_t stepsBelow(int64_t end, int64_t step)
{
    return end <= 0 ? 0 : (end - 1) / step + 1;
}

} // namespace

std::vector<Margin> marginsOfPairs(std::span<const int64_t> pairs)
{
    std::vector<Margin> margins(pairs.size() / 2);
    for (size_t axis = 0; axis < margins.size(); ++axis) {
        margins[axis] = {.before = pairs[2 * axis], .after = pairs[2 * axis + 1]};
    }
    return margins;
}

Shape paddedShape(const Shape& shape, std::span<const Margin> margins)
{
    Shape result = shape;
    for (int axis = 0; axis < shape.rank(); ++axis) {
        const Margin& margin = margins[axis];
        const int64_t gaps = checkedProduct(std::max<int64_t>(shape[axis] - 1, 0), margin.between);
        const int64_t edges = checkedSum(margin.before, margin.after);
        result[axis] = std::max<int64_t>(checkedSum(checkedSum(shape[axis], gaps), edges), 0);
    }
    return result;
}

Tensor padded(const Tensor& input, std::span<const Margin> margins, const Tensor& value)
{
    if (std::ranges::all_of(margins, [](const Margin& m) { return m.before == 0 && m.after == 0 && m.between == 0; })) {
        return input;
    }
    Assembly result = Assembly::filled(paddedShape(input.shape(), margins), value);
    View from(input.shape());
    View to(result.shape());
    for (int axis = 0; axis < input.rank(); ++axis) {
        const int64_t step = checkedSum(margins[axis].between, 1);
        const int64_t cropped = checkedProduct(margins[axis].before, -1);
        const int64_t first = stepsBelow(cropped, step);
        const int64_t end = std::min(from.shape[axis], stepsBelow(checkedSum(to.shape[axis], cropped), step));
        const int64_t count = std::max<int64_t>(end - first, 0);
        from.slice(axis, first, count);
        to.slice(axis, first * step - cropped, count, step);
    }
    result.copy(input, from, to);
    return result.finish();
}

Tensor zeroOfOutput(const Node& node)
{
    const TensorInfo& output = node.outputInfo(0);
    Tensor zero = Tensor::zeros(output.type, {});
    if ((I2 | I4 | I8 | I16 | U4 | U8).contains(output.type)) {
        const int32_t zeroPoint = output.quantization.zeroPoint();
        const auto [min, max] = rangeOf(output.type);
        node.requireOutput(zeroPoint >= min && zeroPoint <= max, 0, "has zero point {}, expected one in [{}, {}]",
                           zeroPoint, min, max);
        setInteger(zero, 0, zeroPoint);
    }
    return zero;
}

} // namespace tensorstep::kernels
