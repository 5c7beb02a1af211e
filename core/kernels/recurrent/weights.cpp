#include "core/kernels/recurrent/weights.h"

#include "core/kernels/support/hybrid.h"

#include <cmath>
#include <numeric>

namespace tensorstep::kernels {
namespace {

/// Old converters label signed weights as uint8.
std::span<const int8_t> signedBytes(const Node& node, int position)
{
    const Tensor& weights = node.input(position);
    node.requireInput(weights.type() == DataType::Int8 || weights.type() == DataType::UInt8, position,
                      "is {}, expected float32, int8 or uint8", weights.type());
    return {reinterpret_cast<const int8_t*>(weights.bytes().data()), weights.bytes().size()};
}

} // namespace

float floatDot(std::span<const float> weights, std::span<const float> values)
{
    return std::transform_reduce(weights.begin(), weights.end(), values.begin(), 0.0F);
}

FloatWeights::FloatWeights(const Node& node, int position, int64_t rows, int64_t columns)
    : asymmetric_(node.options().flag("asymmetric_quantize_inputs"))
{
    node.requireShape(position, {rows, columns});
    if (node.input(position).type() == DataType::Float32) {
        floats_ = node.in<float>(position);
    } else {
        integers_ = signedBytes(node, position);
        scale_ = scaleOf(node, position);
    }
}

FloatWeights FloatWeights::fullOrDiagonal(const Node& node, int position, int64_t rows, int64_t columns)
{
    if (node.input(position).rank() != 1 || rows != columns) {
        return {node, position, rows, columns};
    }
    node.requireShape(position, {rows});
    FloatWeights weights;
    weights.diagonal_ = realWeights(node, position);
    return weights;
}

void FloatWeights::addProduct(const RecurrentRoutines& routines, std::span<const float> vector,
                              std::span<float> sums) const
{
    for (size_t i = 0; i < diagonal_.size(); ++i) {
        sums[i] += diagonal_[i] * vector[i];
    }
    if (!floats_.empty()) {
        routines.addFloatProduct(floats_, vector, sums);
    }
    if (!integers_.empty()) {
        std::vector<int8_t> stored(vector.size());
        const RowScale mapping = quantizeRow(vector, asymmetric_, stored);
        std::vector<int32_t> dots(sums.size());
        routines.addIntegerProduct(integers_, stored, mapping.zeroPoint, dots);
        for (size_t row = 0; row < sums.size(); ++row) {
            sums[row] += static_cast<float>(dots[row]) * (mapping.scale * scale_);
        }
    }
}

std::vector<float> realWeights(const Node& node, int position)
{
    if (node.input(position).type() == DataType::Float32) {
        return {node.in<float>(position).begin(), node.in<float>(position).end()};
    }
    const std::span<const int8_t> stored = signedBytes(node, position);
    const float scale = scaleOf(node, position);
    std::vector<float> weights(stored.size());
    std::ranges::transform(stored, weights.begin(), [=](int8_t weight) { return static_cast<float>(weight) * scale; });
    return weights;
}

void activate(const RecurrentRoutines& routines, Activation activation, std::span<float> values)
{
    if (activation == Activation::Tanh) {
        routines.tanh(values);
    } else if (activation == Activation::SignBit) {
        std::ranges::transform(values, values.begin(), [](float value) { return std::signbit(value) ? 1.0F : 0.0F; });
    } else if (activation != Activation::None) {
        std::ranges::transform(values, values.begin(), activationBounds<float>(activation));
    }
}

IntegerWeights IntegerWeights::of(const Node& node, int position, const Shape& shape, const Quantization& from,
                                  float toScale)
{
    node.requireShape(position, shape);
    return {node.in<int8_t>(position), shape[0], Multiplier::of(scaleOf(node, position) * from.scale() / toScale),
            from.zeroPoint()};
}

std::vector<int32_t> IntegerWeights::products(const RecurrentRoutines& routines, std::span<const int8_t> vector,
                                              std::span<const int32_t> bias) const
{
    std::vector<int32_t> sums(rows);
    std::ranges::copy(bias, sums.begin());
    routines.addIntegerProduct(values, vector, zeroPoint, sums);
    std::ranges::transform(sums, sums.begin(), [&](int32_t sum) { return multiplier.apply(sum); });
    return sums;
}

float scaleOf(const Node& node, int position)
{
    const Quantization& quantization = node.inputInfo(position).quantization;
    node.requireInput(quantization.scales.size() == 1, position, "has {} quantization scales, expected 1",
                      quantization.scales.size());
    return quantization.scale();
}

} // namespace tensorstep::kernels
