#include "core/kernels/support/reduction.h"

#include <bit>
#include <cmath>

namespace tensorstep::kernels {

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

QuantizedTotal QuantizedTotal::sum(const Affine& input, const Affine& output, int64_t count)
{
    return {checkedProduct(input.zeroPoint, count), output.requantizer(double{input.scale} / output.scale)};
}

// The division goes into the multiplier, whose mantissa is first raised as far as the count will lower it again.
QuantizedTotal QuantizedTotal::mean(const Affine& input, const Affine& output, int64_t count)
{
    QuantizedTotal total = sum(input, output, count);
    Multiplier& multiplier = total.output.multiplier;
    const int countBits = static_cast<int>(std::bit_width(static_cast<uint64_t>(count))) - 1;
    const int raise = std::min({countBits, 32, 31 + multiplier.shift});
    multiplier = {static_cast<int32_t>((int64_t{multiplier.mantissa} << raise) / count), multiplier.shift - raise};
    return total;
}

int32_t QuantizedTotal::operator()(int64_t storedSum) const
{
    const int64_t centred = storedSum - offset;
    const auto [mantissa, shift] = output.multiplier;
    if (std::abs(centred) <= std::numeric_limits<int32_t>::max() >> std::max(shift, 0)) {
        return output(static_cast<int32_t>(centred));
    }
    // The stock runtime's 32 bits overflow here.
    const double steps = std::round(std::ldexp(static_cast<double>(centred) * mantissa, shift - 31));
    return output.finish(static_cast<int32_t>(std::clamp(steps, -0x1p30, 0x1p30)));
}

} // namespace tensorstep::kernels
