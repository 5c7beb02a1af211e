// NOLINTBEGIN(readability-identifier-naming): the names that plugins link against

#include "core/kernels/support/broadcast.h"
#include "core/kernels/support/requantize.h"
#include "core/plugin/abi.h"

#include <cstdarg>
#include <cstdio>

using namespace tensorstep;
using namespace tensorstep::plugin;

namespace {

int indexAt(const TfLiteIntArray* operands, int position)
{
    return position >= 0 && position < std::ssize(valuesOf(operands)) ? operands->data[position] : -1;
}

TfLiteTensor* tensorAt(const TfLiteContext* context, const TfLiteIntArray* operands, int position)
{
    return context->GetTensor(context, indexAt(operands, position));
}

template <class T>
TfLiteStatus fetch(const TfLiteContext* context, const TfLiteIntArray* operands, int position, T** tensor)
{
    *tensor = tensorAt(context, operands, position);
    if (*tensor == nullptr) {
        context->ReportError(const_cast<TfLiteContext*>(context), "The node has no operand at position %d.", position);
    }
    return *tensor != nullptr ? kTfLiteOk : kTfLiteError;
}

} // namespace

void MicroPrintf(const char* format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    std::vfprintf(stderr, format, arguments);
    va_end(arguments);
    std::fputc('\n', stderr);
}

namespace tflite {

const TfLiteTensor* GetInput(const TfLiteContext* context, const TfLiteNode* node, int position)
{
    return tensorAt(context, node->inputs, position);
}
const TfLiteTensor* GetOptionalInputTensor(const TfLiteContext* context, const TfLiteNode* node, int position)
{
    return GetInput(context, node, position);
}

TfLiteTensor* GetVariableInput(TfLiteContext* context, const TfLiteNode* node, int position)
{
    TfLiteTensor* tensor = tensorAt(context, node->inputs, position);
    return tensor != nullptr && tensor->is_variable ? tensor : nullptr;
}

TfLiteTensor* GetOutput(TfLiteContext* context, const TfLiteNode* node, int position)
{
    return tensorAt(context, node->outputs, position);
}
TfLiteTensor* GetTemporary(TfLiteContext* context, const TfLiteNode* node, int position)
{
    return tensorAt(context, node->temporaries, position);
}
const TfLiteTensor* GetIntermediates(TfLiteContext* context, const TfLiteNode* node, int position)
{
    return tensorAt(context, node->intermediates, position);
}
TfLiteStatus GetInputSafe(const TfLiteContext* context, const TfLiteNode* node, int position,
                          const TfLiteTensor** tensor)
{
    return fetch(context, node->inputs, position, tensor);
}
TfLiteStatus GetOutputSafe(const TfLiteContext* context, const TfLiteNode* node, int position, TfLiteTensor** tensor)
{
    return fetch(context, node->outputs, position, tensor);
}
TfLiteStatus GetTemporarySafe(const TfLiteContext* context, const TfLiteNode* node, int position, TfLiteTensor** tensor)
{
    return fetch(context, node->temporaries, position, tensor);
}
bool HaveSameShapes(const TfLiteTensor* a, const TfLiteTensor* b)
{
    return TfLiteIntArrayEqual(a->dims, b->dims) != 0;
}

TfLiteStatus CalculateShapeForBroadcast(TfLiteContext* context, const TfLiteTensor* a, const TfLiteTensor* b,
                                        TfLiteIntArray** shape)
{
    try {
        *shape = newDims(kernels::Broadcast({shapeOf(a->dims), shapeOf(b->dims)}).shape());
        return kTfLiteOk;
    } catch (const Error& error) {
        context->ReportError(context, "%s", error.what());
        return kTfLiteError;
    }
}

void QuantizeMultiplier(double real, int32_t* multiplier, int* shift)
{
    const kernels::Multiplier split = kernels::Multiplier::of(real);
    *multiplier = split.mantissa;
    *shift = split.shift;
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

/// TFLMRegistration's layout.
struct MicroRegistration {
    decltype(TfLiteRegistration::init) init;
    decltype(TfLiteRegistration::free) free;
    decltype(TfLiteRegistration::prepare) prepare;
    decltype(TfLiteRegistration::invoke) invoke;
    decltype(TfLiteRegistration::free) reset;
    int32_t builtin_code;
    const char* custom_name;
};

MicroRegistration RegisterOp(decltype(MicroRegistration::init) init, decltype(MicroRegistration::prepare) prepare,
                             decltype(MicroRegistration::invoke) invoke, decltype(MicroRegistration::free) free,
                             decltype(MicroRegistration::reset) reset)
{
    return {init, free, prepare, invoke, reset};
}

} // namespace micro
} // namespace tflite

// NOLINTEND(readability-identifier-naming)
