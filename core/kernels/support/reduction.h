#pragma once

#include "core/kernels/support/affine.h"
#include "core/kernels/support/broadcast.h"

namespace tensorstep::kernels {

/// Which elements of input 0 go into which output element, given the axes in input 1 and the `keep_dims` option.
class Reduction {
public:
    /// Fails, naming the element, for an axis that is out of range.
    explicit Reduction(const Node& node);

    const Shape& outputShape() const { return outputShape_; }
    /// The input's shape with 1 on every reduced axis.
    const Shape& keptShape() const { return keptShape_; }
    /// How many input elements make one output element.
    int64_t groupSize() const { return groupSize_; }
    bool coversEveryAxis() const { return coversEveryAxis_; }

    /// Calls `combine(total, element)` for each element of `in`, in order.
    template <class In, class Total, class Combine>
    void accumulate(std::span<const In> in, std::span<Total> totals, Combine combine) const
    {
        // Reducing is broadcasting in reverse: each input element meets the total that would broadcast to it.
        Broadcast({inputShape_, keptShape_}).forEachRun([&](const Broadcast::Run& run) {
            for (int64_t i = 0; i < run.length; ++i) {
                Total& total = totals[run.input[1] + i * run.step[1]];
                total = static_cast<Total>(combine(total, in[run.output + i]));
            }
        });
    }

private:
    Shape inputShape_;
    Shape keptShape_;
    Shape outputShape_;
    int64_t groupSize_ = 1;
    bool coversEveryAxis_ = true;
};

/// From the sum of `count` stored values to their stored MEAN or SUM.
struct QuantizedTotal {
    /// What the zero points of the group add up to.
    int64_t offset = 0;
    Requantizer output;
    /// Set where the arithmetic is in float: sum × `output.factor` + this, with ties away from zero.
    std::optional<float> addend = {};
    /// Of every `channels` output elements, the first `vectorChannels` round with `Rounding::TwiceUpward`.
    int64_t channels = 1;
    int64_t vectorChannels = 0;

    static QuantizedTotal of(const Node& node, const Reduction& reduction);

    int32_t operator()(int64_t storedSum, int64_t element) const;
};

} // namespace tensorstep::kernels
