#include "core/plugin/host/abi.h"

#include "core/base/limits.h"

#include <algorithm>
#include <cstdlib>
#include <limits>

namespace tensorstep::plugin {

static_assert(sizeof(void*) != 8 || (sizeof(TfLiteTensor) == 112 && sizeof(TfLiteContext) == 200 &&
                                     sizeof(TfLiteNode) == 80 && sizeof(TfLiteRegistration) == 88));

void FreeDeleter::operator()(void* memory) const
{
    std::free(memory);
}

TfLiteType abiTypeOf(DataType type)
{
    if (!isKnown(type)) {
        return kTfLiteNoType;
    }
    if (type == DataType::Float16) {
        return kTfLiteFloat16;
    }
    const int number = static_cast<int>(type);
    return static_cast<TfLiteType>(type == DataType::Float32 || type >= DataType::Float64 ? number + 1 : number);
}

DataType dataTypeOf(TfLiteType type)
{
    for (int number = 0; number < kDataTypeCount; ++number) {
        if (abiTypeOf(static_cast<DataType>(number)) == type) {
            return static_cast<DataType>(number);
        }
    }
    fail("a tensor has the type {}, which holds no values", TfLiteTypeGetName(type));
}

TfLiteIntArray* newIntArray(std::span<const int> values)
{
    TfLiteIntArray* array = TfLiteIntArrayCreate(static_cast<int>(values.size()));
    std::ranges::copy(values, array->data);
    return array;
}

TfLiteIntArray* newDims(const Shape& shape)
{
    require(std::ranges::all_of(shape, [](int64_t extent) { return extent <= std::numeric_limits<int>::max(); }),
            "shape {} does not fit a plugin's 32-bit extents", shape);
    TfLiteIntArray* dims = TfLiteIntArrayCreate(std::max(shape.rank(), limits::kRank));
    dims->size = shape.rank();
    std::ranges::copy(shape, dims->data);
    return dims;
}

Shape shapeOf(const TfLiteIntArray* dims)
{
    require(dims == nullptr || (dims->size >= 0 && dims->size <= limits::kRank), "the plugin gave a tensor rank {}",
            dims != nullptr ? dims->size : 0);
    const std::span<const int> extents = valuesOf(dims);
    Shape shape(extents.begin(), extents.end());
    require(std::ranges::all_of(shape, [](int64_t extent) { return extent >= 0; }),
            "the plugin gave a tensor the shape {}", shape);
    return shape;
}

} // namespace tensorstep::plugin
