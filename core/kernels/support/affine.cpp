#include "core/kernels/support/affine.h"

#include "core/kernels/support/truncate.h"
#include "core/runtime/node.h"

#include <cmath>

namespace tensorstep::kernels {

Affine Affine::of(const TensorInfo& info, Numerics numerics)
{
    const IntegerRange range = rangeOf(info.type);
    return {info.quantization.scale(),
            info.quantization.zeroPoint(),
            {saturate<int32_t>(range.min), saturate<int32_t>(range.max)},
            numerics};
}

Affine Affine::ofInput(const Node& node, int position)
{
    const TensorInfo& info = node.inputInfo(position);
    const size_t scales = info.quantization.scales.size();
    node.requireInput(scales == 1, position, "has {} quantization scales, expected 1", scales);
    const Affine affine = of(info, node.numerics());
    node.requireInput(std::isfinite(affine.scale) && affine.scale >= 0, position,
                      "has the scale {}, expected a finite number that is not negative", affine.scale);
    return affine;
}

Affine Affine::ofOutput(const Node& node)
{
    const TensorInfo& info = node.outputInfo(0);
    const size_t scales = info.quantization.scales.size();
    node.requireOutput(scales == 1, 0, "has {} quantization scales, expected 1", scales);
    const Affine affine = of(info, node.numerics());
    node.requireOutput(std::isfinite(affine.scale) && affine.scale > 0, 0,
                       "has the scale {}, expected a finite positive number", affine.scale);
    return affine;
}

int32_t Affine::stored(float real) const
{
    if (numerics == Numerics::Xnnpack) {
        // NaN gives the highest value.
        const float steps = std::fmin(real * (1 / scale), static_cast<float>(int64_t{range.max} - zeroPoint));
        return storedAt(std::nearbyint(std::max(steps, -0x1p30F)));
    }
    return storedAt(std::round(real / scale));
}

int32_t Affine::storedAt(float steps) const
{
    return range(static_cast<int32_t>(int64_t{truncateTo<int32_t>(steps)} + zeroPoint));
}

Affine Affine::within(Bounds<float> real) const
{
    const auto storedBound = [&](float bound) {
        if (numerics == Numerics::Xnnpack) {
            const float place = bound / scale + static_cast<float>(zeroPoint);
            return static_cast<int32_t>(std::lrint(std::fmin(std::fmax(place, -0x1p30F), 0x1p30F)));
        }
        const float steps = std::round(bound / scale);
        require(std::fabs(steps) < 0x1p31F, "its output scale {} cannot express the activation's bound {}", scale,
                bound);
        return saturate<int32_t>(static_cast<int64_t>(steps) + zeroPoint);
    };
    Affine cut = *this;
    if (real.min > std::numeric_limits<float>::lowest()) {
        cut.range.min = std::max(range.min, storedBound(real.min));
    }
    if (real.max < std::numeric_limits<float>::max()) {
        cut.range.max = std::min(range.max, storedBound(real.max));
    }
    return cut;
}

std::optional<int> Affine::scaleExponent() const
{
    const float octaves = std::log2(scale);
    const float whole = std::round(octaves);
    return std::fabs(octaves - whole) < 1e-3F ? std::optional(static_cast<int>(whole)) : std::nullopt;
}

bool hasScale(const TensorInfo& info)
{
    return info.quantization.isPerChannel() || info.quantization.scale() != 0;
}

void requireCentredInt16(const Node& node)
{
    const auto offsetOf = [](const TensorInfo& info) {
        return info.type == DataType::Int16 ? info.quantization.zeroPoint() : 0;
    };
    for (int position = 0; position < node.inputCount(); ++position) {
        const int32_t offset = offsetOf(node.inputInfo(position));
        node.requireInput(offset == 0, position, "has the zero point {}, expected 0 for int16", offset);
    }
    const int32_t offset = offsetOf(node.outputInfo(0));
    node.requireOutput(offset == 0, 0, "has the zero point {}, expected 0 for int16", offset);
}

void requireOutputQuantization(const Node& node, float scale, int32_t zeroPoint)
{
    const Affine output = Affine::ofOutput(node);
    node.requireOutput(std::fabs(output.scale - scale) <= scale * 1e-3F && output.zeroPoint == zeroPoint, 0,
                       "has the scale {} and the zero point {}, expected {} and {}", output.scale, output.zeroPoint,
                       scale, zeroPoint);
}

} // namespace tensorstep::kernels
