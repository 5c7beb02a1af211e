// The functions of TFLite Micro that nearly every kernel calls.
// NOLINTBEGIN(readability-identifier-naming): the names that plugins link against

#include "core/plugin/host/context.h"
#include "core/plugin/host/shapes/micro_shape.h"
#include "core/runtime/registration.h"

#include <cstdarg>
#include <cstdio>

using namespace tensorstep;
using namespace tensorstep::plugin;

/// Kernels explain their failures this way, so the text also goes to the node's message.
void VMicroPrintf(const char* format, va_list arguments)
{
    std::array<char, 4096> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    std::fprintf(stderr, "%s\n", text.data());
    Context::reportToCurrent(text.data());
}

void MicroPrintf(const char* format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    VMicroPrintf(format, arguments);
    va_end(arguments);
}

int MicroVsnprintf(char* buffer, size_t size, const char* format, va_list arguments)
{
    return std::vsnprintf(buffer, size, format, arguments);
}

int MicroSnprintf(char* buffer, size_t size, const char* format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = MicroVsnprintf(buffer, size, format, arguments);
    va_end(arguments);
    return length;
}

namespace tflite {

/// The members that are not virtual. The object is our own MicroContext.
class MicroContext {
public:
    TfLiteTensor* AllocateTempInputTensor(const TfLiteNode* node, int position);
    TfLiteTensor* AllocateTempOutputTensor(const TfLiteNode* node, int position);
    TfLiteTensor* AllocateTempIntermediateTensor(const TfLiteNode* node, int position);

private:
    plugin::MicroContext* ours() { return reinterpret_cast<plugin::MicroContext*>(this); }
};

TfLiteTensor* MicroContext::AllocateTempInputTensor(const TfLiteNode* node, int position)
{
    return ours()->temporaryTensor(indexAt(node->inputs, position));
}
TfLiteTensor* MicroContext::AllocateTempOutputTensor(const TfLiteNode* node, int position)
{
    return ours()->temporaryTensor(indexAt(node->outputs, position));
}
TfLiteTensor* MicroContext::AllocateTempIntermediateTensor(const TfLiteNode* node, int position)
{
    return ours()->temporaryTensor(indexAt(node->intermediates, position));
}

/// The file's numbering, which is ours too.
enum TensorType : int8_t {};

/// TFLite Micro's memory_helpers.cc refers to it, and its own definition would bring in the whole parser.
TfLiteStatus ConvertTensorType(TensorType stored, TfLiteType* type)
{
    *type = abiTypeOf(static_cast<DataType>(stored));
    return *type != kTfLiteNoType ? kTfLiteOk : kTfLiteError;
}

int ElementCount(const TfLiteIntArray& dims)
{
    return static_cast<int>(NumElements(&dims));
}

namespace micro {

const TfLiteEvalTensor* GetEvalInput(const TfLiteContext* context, const TfLiteNode* node, int position)
{
    return GetMutableEvalInput(context, node, position);
}
TfLiteEvalTensor* GetMutableEvalInput(const TfLiteContext* context, const TfLiteNode* node, int position)
{
    return context->GetEvalTensor(context, indexAt(node->inputs, position));
}
TfLiteEvalTensor* GetEvalOutput(const TfLiteContext* context, const TfLiteNode* node, int position)
{
    return context->GetEvalTensor(context, indexAt(node->outputs, position));
}
bool HaveSameShapes(const TfLiteEvalTensor* a, const TfLiteEvalTensor* b)
{
    return TfLiteIntArrayEqual(a->dims, b->dims) != 0;
}

Shape GetTensorShape(const TfLiteEvalTensor* tensor)
{
    const std::span<const int> extents = valuesOf(tensor != nullptr ? tensor->dims : nullptr);
    Shape shape;
    if (extents.size() > shape.extents.size()) {
        throw Unsupported(fmt::format("a tensor has rank {}, but TFLite Micro's RuntimeShape holds at most {}",
                                      extents.size(), shape.extents.size()));
    }
    shape.rank = static_cast<int32_t>(extents.size());
    std::ranges::copy(extents, shape.extents.begin());
    return shape;
}

/// On a device the extents lie in the read-only file. Here they are writable already.
TfLiteStatus CreateWritableTensorDimsWithCopy(TfLiteContext* context, TfLiteTensor* tensor, TfLiteEvalTensor* eval)
{
    TF_LITE_ENSURE(context, tensor != nullptr && eval != nullptr);
    eval->dims = tensor->dims;
    return kTfLiteOk;
}

MicroRegistration RegisterOp(decltype(MicroRegistration::init) init, decltype(MicroRegistration::prepare) prepare,
                             decltype(MicroRegistration::invoke) invoke, decltype(MicroRegistration::free) free,
                             decltype(MicroRegistration::reset) reset)
{
    return {init, free, prepare, invoke, reset};
}

} // namespace micro
} // namespace tflite

// NOLINTEND(readability-identifier-naming)
