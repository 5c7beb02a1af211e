// NOLINTBEGIN(readability-identifier-naming): the names that plugins link against

#include "core/kernels/support/broadcast.h"
#include "core/kernels/support/requantize.h"
#include "core/plugin/host/abi.h"

using namespace tensorstep;
using namespace tensorstep::plugin;

namespace {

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

} // namespace tflite

// NOLINTEND(readability-identifier-naming)
