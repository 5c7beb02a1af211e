#include "core/io/fit_value.h"

#include "core/base/text.h"
#include "core/runtime/elements.h"
#include "core/runtime/real_values.h"

#include <cmath>

namespace tensorstep {
namespace {

Shape withoutOnes(Shape shape)
{
    shape.erase(std::remove(shape.begin(), shape.end(), 1), shape.end());
    return shape;
}

bool lacksOnlyBatch(const Shape& given, const Shape& shape, const Shape& signature)
{
    if (given.empty() || given.rank() + 1 != shape.rank() || shape[0] != 1) {
        return false;
    }
    for (int axis = 1; axis < shape.rank(); ++axis) {
        if (given[axis - 1] != shape[axis] && !(axis < signature.rank() && signature[axis] < 0)) {
            return false;
        }
    }
    return true;
}

/// One step past the end does not count: 1.0 lies there in the usual 8-bit form of -1..1.
double clippedShareOf(const Tensor& real, const RealMapping& mapping, DataType type)
{
    const auto [min, max] = rangeOf(type);
    int64_t clipped = 0;
    for (int64_t i = 0; i < real.count(); ++i) {
        const double stored =
            std::round(numberAt(real, i) / mapping.scaleAt(i)) + static_cast<double>(mapping.zeroPointAt(i));
        clipped += stored >= static_cast<double>(min) - 1 && stored <= static_cast<double>(max) + 1 ? 0 : 1;
    }
    return clipped == 0 ? 0 : static_cast<double>(clipped) / static_cast<double>(real.count());
}

void requireNoLoss(const Tensor& given, const Tensor& stored, std::string_view advice)
{
    const bool inexact = isFloat(stored.type()) || isComplex(stored.type());
    for (int64_t i = 0; i < given.count(); ++i) {
        const double before = numberAt(given, i);
        const double after = numberAt(stored, i);
        if (inexact ? std::isfinite(before) && !std::isfinite(after) : before != after) {
            fail("element {} is {}, which {} cannot hold{}", i, elementText(given, i), stored.type(), advice);
        }
    }
}

} // namespace

Tensor fitArrayShape(const Tensor& array, const Shape& shape, const Shape& signature, std::vector<std::string>& notices)
{
    const Shape& given = array.shape();
    if (lacksOnlyBatch(given, shape, signature)) {
        Shape batched = given;
        batched.insert(batched.begin(), 1);
        notices.push_back(fmt::format("added the missing batch dimension: {} becomes {}", given, batched));
        return array.reshaped(batched);
    }
    if (!given.empty() && given.rank() < shape.rank() && given.count() == shape.count() &&
        (given.rank() == 1 || withoutOnes(given) == withoutOnes(shape))) {
        notices.push_back(fmt::format("reshaped from {} to {}", given, shape));
        return array.reshaped(shape);
    }
    return array;
}

Shape shapeForCount(int64_t count, const Shape& shape, const Shape& signature)
{
    if (count == shape.count()) {
        return shape;
    }
    for (int axis = std::min(signature.rank(), shape.rank()) - 1; axis >= 0; --axis) {
        Shape resized = shape;
        resized[axis] = 1;
        if (signature[axis] < 0 && resized.count() > 0 && count % resized.count() == 0) {
            resized[axis] = count / resized.count();
            return resized;
        }
    }
    fail("found {}, but shape {} holds {}; to resize the tensor, give it a shape too", countOf(count, "value"), shape,
         formatCount(shape.count()));
}

PreparedInput roundToType(const Model& model, TensorId id, const Tensor& real)
{
    const DataType type = model.at(id).type;
    require(isNumeric(type), "the tensor holds {}, not numbers", type);
    const RealMapping mapping(model, id, real.shape());
    PreparedInput input{mapping.quantize(real, type), real};
    if (isInteger(type)) {
        input.clippedShare = clippedShareOf(real, mapping, type);
    }
    if (input.clippedShare > 0) {
        input.notices.push_back(fmt::format("{:.3g}% of the values are clipped: it holds only {:.4g}..{:.4g}",
                                            input.clippedShare * 100,
                                            mapping.toReal(static_cast<double>(rangeOf(type).min), 0),
                                            mapping.toReal(static_cast<double>(rangeOf(type).max), 0)));
    }
    return input;
}

PreparedInput fitType(const Model& model, TensorId id, const Tensor& given, Meaning meaning)
{
    const DataType type = model.at(id).type;
    const RealMapping mapping(model, id, given.shape());
    if (given.type() != type) {
        require(isNumeric(given.type()) && isNumeric(type) && (isComplex(type) || !isComplex(given.type())),
                "the values are {}, but the tensor holds {}", given.type(), type);
    }
    if (mapping.isQuantized() && meaning == Meaning::Real) {
        return roundToType(model, id, converted(given, DataType::Float32));
    }
    const Tensor stored = converted(given, type);
    if (given.type() != type) {
        requireNoLoss(given, stored, mapping.isQuantized() ? "; integers are stored values, floats are real ones" : "");
    }
    return {stored, mapping.dequantize(stored)};
}

} // namespace tensorstep
