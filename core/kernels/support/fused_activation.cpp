#include "core/kernels/support/fused_activation.h"

#include "core/kernels/support/requantize.h"

#include <cmath>

namespace tensorstep::kernels {

Activation fusedActivation(const Options& options)
{
    const int64_t number = options.integer("fused_activation_function");
    return number >= 0 && number <= static_cast<int>(Activation::SignBit) ? static_cast<Activation>(number)
                                                                          : Activation::None;
}

Bounds<int32_t> quantizedBounds(Activation activation, const TensorInfo& output)
{
    const IntegerRange range = rangeOf(output.type);
    Bounds<int32_t> bounds{saturate<int32_t>(range.min), saturate<int32_t>(range.max)};
    const auto stored = [&](float real) {
        const float steps = std::round(real / output.quantization.scale());
        require(std::fabs(steps) < 0x1p31F, "its output scale {} cannot express the fused activation's bound {}",
                output.quantization.scale(), real);
        return saturate<int32_t>(static_cast<int64_t>(steps) + output.quantization.zeroPoint());
    };
    const Bounds<float> real = activationBounds<float>(activation);
    if (real.min > std::numeric_limits<float>::lowest()) {
        bounds.min = std::max(bounds.min, stored(real.min));
    }
    if (real.max < std::numeric_limits<float>::max()) {
        bounds.max = std::min(bounds.max, stored(real.max));
    }
    return bounds;
}

} // namespace tensorstep::kernels
