// NOLINTBEGIN(readability-identifier-naming): the names that plugins link against

#include "core/base/bytes.h"
#include "core/plugin/host/abi.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

using namespace tensorstep;
using namespace tensorstep::plugin;

namespace {

/// Both kinds of array are a count and four-byte elements.
template <class Array>
Array* createArray(int size)
{
    auto* array = static_cast<Array*>(size < 0 ? nullptr : std::calloc(1, TfLiteIntArrayGetSizeInBytes(size)));
    if (array != nullptr) {
        array->size = size;
    }
    return array;
}

template <class Array>
Array* copyArray(const Array* array)
{
    Array* copy = array != nullptr ? createArray<Array>(array->size) : nullptr;
    if (copy != nullptr) {
        std::copy_n(array->data, array->size, copy->data);
    }
    return copy;
}

} // namespace

size_t TfLiteIntArrayGetSizeInBytes(int size)
{
    return (static_cast<size_t>(size) + 1) * sizeof(int);
}
TfLiteIntArray* TfLiteIntArrayCreate(int size)
{
    return createArray<TfLiteIntArray>(size);
}
TfLiteIntArray* TfLiteIntArrayCopy(const TfLiteIntArray* array)
{
    return copyArray(array);
}
void TfLiteIntArrayFree(TfLiteIntArray* array)
{
    std::free(array);
}

int TfLiteIntArrayEqual(const TfLiteIntArray* a, const TfLiteIntArray* b)
{
    return a == b || (a != nullptr && b != nullptr && std::ranges::equal(valuesOf(a), valuesOf(b))) ? 1 : 0;
}

int TfLiteIntArrayEqualsArray(const TfLiteIntArray* array, int size, const int* values)
{
    return size >= 0 && std::ranges::equal(valuesOf(array), std::span(values, size)) ? 1 : 0;
}

TfLiteFloatArray* TfLiteFloatArrayCreate(int size)
{
    return createArray<TfLiteFloatArray>(size);
}
TfLiteFloatArray* TfLiteFloatArrayCopy(const TfLiteFloatArray* array)
{
    return copyArray(array);
}
void TfLiteFloatArrayFree(TfLiteFloatArray* array)
{
    std::free(array);
}

const char* TfLiteTypeGetName(TfLiteType type)
{
    static constexpr std::array kNames{
        "NOTYPE",    "FLOAT32", "INT32",   "UINT8",    "INT64",      "STRING", "BOOL",          "INT16",
        "COMPLEX64", "INT8",    "FLOAT16", "FLOAT64",  "COMPLEX128", "UINT64", "RESOURCE",      "VARIANT",
        "UINT32",    "UINT16",  "INT4",    "BFLOAT16", "INT2",       "UINT4",  "FLOAT8_E4M3FN", "FLOAT8_E5M2"};
    return static_cast<size_t>(type) < kNames.size() ? kNames[type] : "Unknown type";
}

void TfLiteQuantizationFree(TfLiteQuantization* quantization)
{
    if (quantization->type == kTfLiteAffineQuantization && quantization->params != nullptr) {
        const auto* affine = static_cast<TfLiteAffineQuantization*>(quantization->params);
        TfLiteFloatArrayFree(affine->scale);
        TfLiteIntArrayFree(affine->zero_point);
    }
    std::free(std::exchange(*quantization, {}).params);
}

void TfLiteTensorDataFree(TfLiteTensor* tensor)
{
    if (ownsData(*tensor)) {
        std::free(tensor->data.data);
    }
    tensor->data.data = nullptr;
}

void TfLiteTensorFree(TfLiteTensor* tensor)
{
    TfLiteTensorDataFree(tensor);
    TfLiteQuantizationFree(&tensor->quantization);
    TfLiteIntArrayFree(std::exchange(tensor->dims, nullptr));
    TfLiteIntArrayFree(const_cast<TfLiteIntArray*>(std::exchange(tensor->dims_signature, nullptr)));
}

void TfLiteTensorReset(TfLiteType type, const char* name, TfLiteIntArray* dims, TfLiteQuantizationParams params,
                       char* data, size_t bytes, TfLiteAllocationType allocationType, const void* allocation,
                       bool isVariable, TfLiteTensor* tensor)
{
    TfLiteTensorFree(tensor);
    *tensor = {.type = type,
               .data = {.raw = data},
               .dims = dims,
               .params = params,
               .allocation_type = allocationType,
               .bytes = bytes,
               .allocation = allocation,
               .name = name,
               .buffer_handle = -1,
               .is_variable = isVariable};
}

/// It always keeps the data, which costs little here.
TfLiteStatus TfLiteTensorResizeMaybeCopy(size_t bytes, TfLiteTensor* tensor, bool /*keepData*/)
{
    if (!ownsData(*tensor)) {
        return kTfLiteOk;
    }
    void* data = std::realloc(tensor->data.data, std::max<size_t>(bytes, 1));
    if (data == nullptr) {
        return kTfLiteError;
    }
    tensor->data.data = data;
    tensor->bytes = bytes;
    return kTfLiteOk;
}

TfLiteStatus TfLiteTensorRealloc(size_t bytes, TfLiteTensor* tensor)
{
    return TfLiteTensorResizeMaybeCopy(bytes, tensor, true);
}

TfLiteStatus TfLiteTensorCopy(const TfLiteTensor* from, TfLiteTensor* to)
{
    if (from == nullptr || to == nullptr || from == to) {
        return kTfLiteOk;
    }
    if (from->bytes != to->bytes) {
        return kTfLiteError;
    }
    to->type = from->type;
    if (TfLiteIntArrayEqual(from->dims, to->dims) == 0) {
        TfLiteIntArrayFree(std::exchange(to->dims, TfLiteIntArrayCopy(from->dims)));
    }
    copyBytes(to->data.data, from->data.data, static_cast<int64_t>(from->bytes));
    return kTfLiteOk;
}

void* TfLiteKernelInitFailed()
{
    return reinterpret_cast<void*>(-1); // NOLINT(performance-no-int-to-ptr): a marker, never followed
}

// NOLINTEND(readability-identifier-naming)
