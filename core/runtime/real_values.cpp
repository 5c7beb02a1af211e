#include "core/runtime/real_values.h"

#include "core/runtime/constants.h"
#include "core/runtime/elements.h"

#include <cmath>

namespace tensorstep {

RealMapping::RealMapping(const TensorInfo& info, const Shape& shape)
{
    const Quantization& quantization = info.quantization;
    const int64_t count = std::ssize(quantization.scales);
    // Converters leave a scale of 0 on tensors that they did not quantize.
    if (!isInteger(info.type) || quantization.isCustom || count == 0 || (count == 1 && quantization.scale() == 0)) {
        return;
    }
    if (count > 1) {
        // Old converters wrote the filter's axis on its one-dimensional bias.
        const int axis = shape.rank() == 1 ? 0 : quantization.axis;
        if (axis < 0 || axis >= shape.rank() || shape[axis] != count) {
            return;
        }
        axes_.push_back({shape.count(axis + 1, shape.rank()), count});
    }
    scales_ = Tensor::of({count}, quantization.scales);
    if (std::ssize(quantization.zeroPoints) == count) {
        zeroPoints_ = Tensor::of({count}, quantization.zeroPoints);
    }
}

RealMapping::RealMapping(const Model& model, TensorId id, const Shape& shape) : RealMapping(model.at(id), shape)
{
    const std::optional<BlockQuantization>& blocks = model.at(id).quantization.blocks;
    if (blocks && isInteger(model.at(id).type) && shape.rank() > 0) {
        useBlocks(model, id.subgraph, *blocks, shape);
    }
}

RealMapping RealMapping::ofValue(const Model& model, TensorId id, const Tensor& value)
{
    return isInteger(value.type()) ? RealMapping(model, id, value.shape()) : RealMapping();
}

void RealMapping::useBlocks(const Model& model, int subgraph, const BlockQuantization& blocks, const Shape& shape)
{
    std::vector<Axis> axes;
    int64_t parameters = 1;
    for (int axis = 0; axis < shape.rank(); ++axis) {
        const bool listed = blocks.axes.empty() || std::ranges::find(blocks.axes, axis) != blocks.axes.end();
        const int64_t size = axis == shape.rank() - 1 ? std::max(blocks.blockSize, 0) : 0;
        if (size > 0 && shape[axis] % size != 0) {
            return;
        }
        if (size > 0) {
            axes.push_back({size, shape[axis] / size});
        } else if (listed) {
            axes.push_back({shape.count(axis + 1, shape.rank()), shape[axis]});
        } else {
            continue;
        }
        parameters *= axes.back().parameters;
    }
    const auto parameterTensor = [&](int tensor) {
        const TensorId id{subgraph, tensor};
        const bool usable = model.contains(id) && !model.at(id).data.empty() && isNumeric(model.at(id).type) &&
                            model.at(id).shape.count() == parameters;
        return usable ? constantValue(model, id) : Tensor();
    };
    scales_ = parameterTensor(blocks.scales);
    zeroPoints_ = parameterTensor(blocks.zeroPoints);
    if (zeroPoints_ && !isInteger(zeroPoints_.type())) {
        zeroPoints_ = converted(zeroPoints_, DataType::Int32);
    }
    axes_ = std::move(axes);
}

int64_t RealMapping::parameterOf(int64_t element) const
{
    int64_t index = 0;
    for (const Axis& axis : axes_) {
        index = index * axis.parameters + element / axis.step % axis.parameters;
    }
    return index;
}

double RealMapping::scaleAt(int64_t element) const
{
    return scales_ ? numberAt(scales_, parameterOf(element)) : 1;
}

int64_t RealMapping::zeroPointAt(int64_t element) const
{
    return scales_ && zeroPoints_ ? integerAt(zeroPoints_, parameterOf(element)) : 0;
}

double RealMapping::toReal(double stored, int64_t element) const
{
    return scaleAt(element) * (stored - static_cast<double>(zeroPointAt(element)));
}

Tensor RealMapping::dequantize(const Tensor& stored) const
{
    if (!isQuantized() || isFloat(stored.type())) {
        return stored;
    }
    constexpr int64_t kChunk = 4096;
    Tensor real = Tensor::uninitialized(DataType::Float32, stored.shape());
    const std::span<float> out = real.mutableValues<float>();
    // Parameters hold still for a whole step of the innermost axis that has them.
    const int64_t run = axes_.empty() ? stored.count() : axes_.back().step;
    std::vector<double> numbers(kChunk);
    for (int64_t first = 0; first < stored.count();) {
        const int64_t length = std::min(kChunk, run - first % run);
        readNumbers(stored, first, std::span(numbers).first(length));
        const double scale = scaleAt(first);
        const auto zeroPoint = static_cast<double>(zeroPointAt(first));
        for (int64_t i = 0; i < length; ++i) {
            out[first + i] = static_cast<float>(scale * (numbers[i] - zeroPoint));
        }
        first += length;
    }
    return real;
}

Tensor RealMapping::quantize(const Tensor& real, DataType type) const
{
    if (!isQuantized()) {
        return converted(real, type);
    }
    Tensor stored = Tensor::zeros(type, real.shape());
    for (int64_t i = 0; i < real.count(); ++i) {
        // Divides in float, as the QUANTIZE operator does.
        const float steps = std::round(static_cast<float>(numberAt(real, i)) / static_cast<float>(scaleAt(i)));
        setNumber(stored, i, static_cast<double>(std::isnan(steps) ? 0 : steps) + static_cast<double>(zeroPointAt(i)));
    }
    return stored;
}

void requireKnownQuantization(const TensorInfo& info)
{
    require(!info.quantization.isCustom, "it has no real values: its quantization is a custom scheme, which overrides "
                                         "any scale and which only the model's maker knows");
}

bool standsForRealValues(const TensorInfo& info, DataType type)
{
    const Quantization& quantization = info.quantization;
    return type == DataType::Float32 && isInteger(info.type) && !quantization.isCustom &&
           (quantization.isPerChannel() || quantization.scale() != 0);
}

Tensor storedForm(const TensorInfo& info, const Tensor& value)
{
    return standsForRealValues(info, value.type()) ? RealMapping(info, value.shape()).quantize(value, info.type)
                                                   : value;
}

} // namespace tensorstep
