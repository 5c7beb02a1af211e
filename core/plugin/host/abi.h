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

/// TFLMRegistration. LiteRT's agrees up to `invoke`, and then has a function that gives a text for profiles.
struct MicroRegistration {
    decltype(TfLiteRegistration::init) init;
    decltype(TfLiteRegistration::free) free;
    decltype(TfLiteRegistration::prepare) prepare;
    decltype(TfLiteRegistration::invoke) invoke;
    decltype(TfLiteRegistration::free) reset;
    int32_t builtinCode;
    const char* customName;
};

TfLiteType abiTypeOf(DataType type);
/// Fails for kTfLiteNoType and for unknown values.
DataType dataTypeOf(TfLiteType type);

inline std::span<const int> valuesOf(const TfLiteIntArray* array)
{
    return array != nullptr && array->size > 0 ? std::span<const int>(array->data, array->size)
                                               : std::span<const int>();
}

/// -1 for an operand that is omitted or out of range.
inline int indexAt(const TfLiteIntArray* operands, int position)
{
    return position >= 0 && position < std::ssize(valuesOf(operands)) ? operands->data[position] : -1;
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
