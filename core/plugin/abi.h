#pragma once

// Between the plugin ABI's types and ours.

#include "core/base/data_type.h"
#include "core/base/shape.h"

#include <tensorstep/plugin.h>

#include <memory>
#include <span>

namespace tensorstep::plugin {

/// Plugins may free and replace what they are handed, so it all comes from `malloc`.
struct FreeDeleter {
    void operator()(void* memory) const;
};
template <class T>
using MallocPtr = std::unique_ptr<T, FreeDeleter>;

TfLiteType abiTypeOf(DataType type);
/// Fails for kTfLiteNoType and for unknown values.
DataType dataTypeOf(TfLiteType type);

inline std::span<const int> valuesOf(const TfLiteIntArray* array)
{
    return array != nullptr && array->size > 0 ? std::span<const int>(array->data, array->size)
                                               : std::span<const int>();
}

TfLiteIntArray* newIntArray(std::span<const int> values);
/// With room for any rank, because kernels written for TFLite Micro set an output's `dims` in place.
TfLiteIntArray* newDims(const Shape& shape);
/// Fails on an array that is no shape.
Shape shapeOf(const TfLiteIntArray* dims);

/// Whether the tensor owns its data, which then comes from `malloc`.
inline bool ownsData(const TfLiteTensor& tensor)
{
    return tensor.allocation_type == kTfLiteDynamic || tensor.allocation_type == kTfLitePersistentRo;
}

} // namespace tensorstep::plugin
