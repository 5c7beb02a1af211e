#include "core/runtime/float_view.h"

#include "core/runtime/real_values.h"

#include <bit>
#include <cmath>

namespace tensorstep {

float roundedToHalf(float value)
{
    // Adding a power of two that is 2^13 times larger leaves the sum exactly the ten fraction bits of a half.
    constexpr uint32_t kExponent = 0x7F800000;
    constexpr uint32_t kDroppedBits = 13U << 23;
    const float size = std::fabs(value);
    const uint32_t octave = std::clamp(std::bit_cast<uint32_t>(size) & kExponent,
                                       std::bit_cast<uint32_t>(kSmallestNormalHalf), std::bit_cast<uint32_t>(0x1p15F));
    const auto lever = std::bit_cast<float>(octave + kDroppedBits);
    const float rounded = size + lever - lever;
    return std::copysign(rounded > kLargestHalf ? std::numeric_limits<float>::infinity() : rounded, value);
}

Tensor roundedToHalf(const Tensor& value)
{
    const auto isHalf = [](float x) { return roundedToHalf(x) == x; };
    if (value.type() != DataType::Float32 || std::ranges::all_of(value.values<float>(), isHalf)) {
        return value;
    }
    Tensor rounded = Tensor::uninitialized(DataType::Float32, value.shape());
    std::ranges::transform(value.values<float>(), rounded.mutableValues<float>().begin(),
                           [](float x) { return roundedToHalf(x); });
    return rounded;
}

FloatView::FloatView(const DeclaredNode& node, FloatPlan plan, const Model* model, int subgraph)
    : numerics_(node.numerics), plan_(std::move(plan)), model_(model), subgraph_(subgraph)
{
    for (const auto& [tensor, stored] : plan_.quantized) {
        const TensorInfo& info = *node.tensors[tensor];
        floatInfos_[tensor] = {.name = info.name, .shape = info.shape, .isVariable = info.isVariable};
    }
}

const TensorInfo* FloatView::infoOf(int tensor) const
{
    const auto found = floatInfos_.find(tensor);
    return found != floatInfos_.end() ? &found->second : nullptr;
}

Tensor FloatView::operand(int tensor, const Tensor& value) const
{
    Tensor real = value;
    if (plan_.quantized.contains(tensor) && value.type() != DataType::Float32) {
        const TensorInfo& stored = plan_.quantized.at(tensor);
        const RealMapping mapping = stored.quantization.blocks && model_ != nullptr
                                        ? RealMapping(*model_, {subgraph_, tensor}, value.shape())
                                        : RealMapping(stored, value.shape());
        require(mapping.isQuantized(), "the scales of {} do not fit its shape {}, so it has no real values",
                describe(tensor, *infoOf(tensor)), value.shape());
        // Old converters label the signed weights of hybrid kernels as uint8, which the plan corrects.
        real =
            mapping.dequantize(value.type() == stored.type ? value : value.reinterpreted(stored.type, value.shape()));
    }
    return numerics_ == Numerics::Fp16 ? roundedToHalf(real) : real;
}

Tensor FloatView::result(int tensor, Tensor value, bool isFirstOutput) const
{
    if (value.type() != DataType::Float32) {
        return value;
    }
    if (isFirstOutput && plan_.impliesActivation()) {
        value = value.clone();
        for (float& x : value.mutableValues<float>()) {
            x = std::clamp(x, plan_.min, plan_.max);
        }
    }
    if (numerics_ == Numerics::Real) {
        return value;
    }
    value = roundedToHalf(value);
    return plan_.quantized.contains(tensor) ? storedForm(plan_.quantized.at(tensor), value) : value;
}

} // namespace tensorstep
