// NOLINTBEGIN(readability-identifier-naming): the names by which the host finds operators

#include <tensorstep/plugin.h>

#include <algorithm>

namespace {

struct RepeatData {
    int times = 0;
    int temporary = 0;
};

void* initRepeat(TfLiteContext* context, const char* options, size_t size)
{
    if (size != 1) {
        TF_LITE_KERNEL_LOG(context, "Repeat needs one byte of options, not %zu.", size);
        return TfLiteKernelInitFailed();
    }
    auto* data = new RepeatData{options[0]};
    context->AddTensors(context, 1, &data->temporary);
    return data;
}

TfLiteStatus prepareRepeat(TfLiteContext* context, TfLiteNode* node)
{
    const TfLiteTensor& input = context->tensors[node->inputs->data[0]];
    TfLiteIntArrayFree(node->temporaries);
    node->temporaries = TfLiteIntArrayCreate(1);
    node->temporaries->data[0] = static_cast<RepeatData*>(node->user_data)->temporary;
    TfLiteTensor* temporary = tflite::GetTemporary(context, node, 0);
    temporary->type = input.type;
    temporary->allocation_type = kTfLiteArenaRw;
    TfLiteTensor* output = tflite::GetOutput(context, node, 0);
    TfLiteTensorDataFree(output);
    output->allocation_type = kTfLiteDynamic;
    return context->ResizeTensor(context, temporary, TfLiteIntArrayCopy(input.dims));
}

/// The input several times over, by way of a temporary and a dynamic output.
TfLiteStatus invokeRepeat(TfLiteContext* context, TfLiteNode* node)
{
    const int times = static_cast<RepeatData*>(node->user_data)->times;
    TfLiteTensor* temporary = tflite::GetTemporary(context, node, 0);
    TfLiteTensor* output = tflite::GetOutput(context, node, 0);
    TF_LITE_ENSURE(context, TfLiteTensorCopy(tflite::GetInput(context, node, 0), temporary) == kTfLiteOk);
    const int count = static_cast<int>(tflite::NumElements(temporary));
    const int extents[] = {times, count};
    TF_LITE_ENSURE(context, context->ResizeTensorExplicit(context, output, 2, extents) == kTfLiteOk);
    for (int64_t row = 0; row < times; ++row) {
        std::copy_n(temporary->data.f, count, output->data.f + row * count);
    }
    return kTfLiteOk;
}

/// Adds input 0 to a variable, and outputs the total.
TfLiteStatus accumulate(TfLiteContext* context, TfLiteNode* node)
{
    TfLiteTensor* total = tflite::GetVariableInput(context, node, 1);
    total->data.f[0] += tflite::GetInput(context, node, 0)->data.f[0];
    return TfLiteTensorCopy(total, tflite::GetOutput(context, node, 0));
}

TfLiteStatus overwriteInputs(TfLiteContext* context, TfLiteNode* node)
{
    for (int position = 0; position < tflite::NumInputs(node); ++position) {
        const TfLiteTensor* input = tflite::GetInput(context, node, position);
        std::fill_n(input->data.raw, input->bytes, 0);
    }
    std::fill_n(static_cast<char*>(const_cast<void*>(node->custom_initial_data)), node->custom_initial_data_size, 0);
    return kTfLiteOk;
}

TfLiteStatus overrun(TfLiteContext* context, TfLiteNode* node)
{
    TfLiteTensor* output = tflite::GetOutput(context, node, 0);
    output->data.f[tflite::NumElements(output)] = 1;
    return kTfLiteOk;
}

template <TfLiteStatus (*Invoke)(TfLiteContext*, TfLiteNode*)>
TfLiteRegistration* invokeOnly()
{
    static TfLiteRegistration registration{.invoke = Invoke};
    return &registration;
}

} // namespace

namespace tflite::ops::custom {

TfLiteRegistration* Register_REPEAT()
{
    static TfLiteRegistration registration{initRepeat,
                                           [](TfLiteContext*, void* data) { delete static_cast<RepeatData*>(data); },
                                           prepareRepeat, invokeRepeat};
    return &registration;
}

TfLiteRegistration* Register_RUNNING_TOTAL()
{
    return invokeOnly<accumulate>();
}
TfLiteRegistration* Register_OVERWRITE()
{
    return invokeOnly<overwriteInputs>();
}
TfLiteRegistration* Register_OVERRUN()
{
    return invokeOnly<overrun>();
}
TfLiteRegistration* Register_OPAQUE()
{
    return invokeOnly<nullptr>();
}

} // namespace tflite::ops::custom

// NOLINTEND(readability-identifier-naming)
