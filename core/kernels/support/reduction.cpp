#include "core/kernels/support/reduction.h"
#include "core/kernels/support/truncate.h"

#include <bit>
#include <cmath>
#include <utility>

namespace tensorstep::kernels {
namespace {

QuantizedTotal fixedPointSum(const Affine& input, const Affine& output, int64_t count)
{
    return {checkedProduct(input.zeroPoint, count), output.requantizer(double{input.scale} / output.scale)};
}

// The division goes into the multiplier, whose mantissa is first raised as far as the count will lower it again.
QuantizedTotal fixedPointMean(const Affine& input, const Affine& output, int64_t count)
{
    QuantizedTotal total = fixedPointSum(input, output, count);
    Multiplier& multiplier = total.output.multiplier;
    const int countBits = static_cast<int>(std::bit_width(static_cast<uint64_t>(count))) - 1;
    const int raise = std::min({countBits, 32, 31 + multiplier.shift});
    multiplier = {static_cast<int32_t>((int64_t{multiplier.mantissa} << raise) / count), multiplier.shift - raise};
    return total;
}

QuantizedTotal floatSum(const Affine& input, const Affine& output, int64_t count)
{
    const float factor = input.scale / output.scale;
    return {0, output.floatRequantizer(factor),
            -static_cast<float>(input.zeroPoint) * factor * static_cast<float>(count)};
}

/// Both zero points go into the addend, so the ties are those of the stored value.
QuantizedTotal xnnpackTotal(const Affine& input, Affine output, int64_t count, bool averages)
{
    const auto size = static_cast<float>(count);
    const float factor = input.scale / output.scale * (averages ? 1 / size : 1);
    const auto outputZero = static_cast<float>(std::exchange(output.zeroPoint, 0));
    return {0, output.floatRequantizer(factor), outputZero - size * static_cast<float>(input.zeroPoint) * factor};
}

bool averagesImage(const Node& node)
{
    const std::span<const int32_t> axes = node.in<int32_t>(1);
    return node.input(0).rank() == 4 && node.options().flag("keep_dims") &&
           std::ranges::is_permutation(axes, std::array{1, 2});
}

/// The optimized kernel for that case rounds the input's zero point by itself, in the output's scale.
QuantizedTotal imageMean(const Affine& input, Affine output, int64_t count, int64_t channels)
{
    const float zero = static_cast<float>(input.zeroPoint) * input.scale / output.scale;
    output.zeroPoint -= truncateTo<int32_t>(zero + std::copysign(0.5F, zero));
    return {0,
            output.requantizer(input.scale / (static_cast<float>(count) * output.scale)),
            {},
            channels,
            inWholeVectors(channels, 16)};
}

} // namespace

Reduction::Reduction(const Node& node) : inputShape_(node.input(0).shape())
{
    const int rank = inputShape_.rank();
    const std::span<const int32_t> axes = node.in<int32_t>(1);
    std::vector<bool> reduced(rank);
    // The stock runtime ignores the axes of a scalar.
    for (int64_t i = 0; rank > 0 && i < std::ssize(axes); ++i) {
        node.requireElement(axes[i] >= -rank && axes[i] < rank, 1, i, "is the axis {}, expected {} to {} for shape {}",
                            axes[i], -rank, rank - 1, inputShape_);
        reduced[(axes[i] + rank) % rank] = true;
    }
    const bool keepsAxes = node.options().flag("keep_dims");
    for (int axis = 0; axis < rank; ++axis) {
        keptShape_.push_back(reduced[axis] ? 1 : inputShape_[axis]);
        if (keepsAxes || !reduced[axis]) {
            outputShape_.push_back(keptShape_.back());
        }
        groupSize_ *= reduced[axis] ? inputShape_[axis] : 1;
        coversEveryAxis_ = coversEveryAxis_ && reduced[axis];
    }
}

QuantizedTotal QuantizedTotal::of(const Node& node, const Reduction& reduction)
{
    const Affine input = Affine::ofInput(node);
    const Affine output = Affine::ofOutput(node);
    const int64_t count = std::max<int64_t>(reduction.groupSize(), 1);
    const bool averages = node.code().op == Op::Mean;
    const DataType type = node.input(0).type();
    if (node.numerics() == Numerics::Xnnpack) {
        return xnnpackTotal(input, output, count, averages);
    }
    if (averages) {
        const bool hasOwnKernel =
            node.numerics() == Numerics::Optimized && type != DataType::Int16 && averagesImage(node);
        return hasOwnKernel ? imageMean(input, output, count, node.input(0).shape().back())
                            : fixedPointMean(input, output, count);
    }
    // LiteRT's reference kernel reads signed values as unsigned, so they follow its optimized one.
    const bool inFloat =
        node.numerics() == Numerics::Optimized || (node.numerics() != Numerics::Tflm && type != DataType::UInt8);
    return inFloat ? floatSum(input, output, count) : fixedPointSum(input, output, count);
}

int32_t QuantizedTotal::operator()(int64_t storedSum, int64_t element) const
{
    if (addend) {
        return output.finish(
            truncateTo<int32_t>(std::round(std::fma(static_cast<float>(storedSum), output.factor, *addend))));
    }
    const int64_t centred = storedSum - offset;
    const auto [mantissa, shift] = output.multiplier;
    if (std::abs(centred) <= std::numeric_limits<int32_t>::max()) {
        const bool inVector = vectorChannels > 0 && element % channels < vectorChannels;
        return output.with(inVector ? Rounding::TwiceUpward : Rounding::Twice)(static_cast<int32_t>(centred));
    }
    // The stock runtime's 32 bits overflow here.
    const double steps = std::round(std::ldexp(static_cast<double>(centred) * mantissa, shift - 31));
    return output.finish(static_cast<int32_t>(std::clamp(steps, -0x1p30, 0x1p30)));
}

} // namespace tensorstep::kernels
