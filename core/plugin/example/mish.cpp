// SPDX-License-Identifier: MIT-0
// Unlike the rest of TensorStep, this example may be used in any program, without conditions.
//
// The custom operator Mish, x * tanh(softplus(x)), for float32 tensors of any shape.

#include <tensorstep/plugin.h>

#include <cmath>

namespace {

float mish(float x)
{
    // Above 20, softplus equals x in float32, and exp would soon overflow.
    const float softplus = x > 20 ? x : std::log1p(std::exp(x));
    return x * std::tanh(softplus);
}

TfLiteStatus prepare(TfLiteContext* context, TfLiteNode* node)
{
    TF_LITE_ENSURE(context, tflite::NumInputs(node) == 1 && tflite::NumOutputs(node) == 1);
    const TfLiteTensor* input = tflite::GetInput(context, node, 0);
    TfLiteTensor* output = tflite::GetOutput(context, node, 0);
    TF_LITE_ENSURE(context, input != nullptr && output != nullptr);
    if (input->type != kTfLiteFloat32 || output->type != kTfLiteFloat32) {
        TF_LITE_KERNEL_LOG(context, "Mish maps FLOAT32 to FLOAT32, not %s to %s.", TfLiteTypeGetName(input->type),
                           TfLiteTypeGetName(output->type));
        return kTfLiteError;
    }
    return context->ResizeTensor(context, output, TfLiteIntArrayCopy(input->dims));
}

TfLiteStatus invoke(TfLiteContext* context, TfLiteNode* node)
{
    const TfLiteTensor* input = tflite::GetInput(context, node, 0);
    float* output = tflite::GetOutput(context, node, 0)->data.f;
    const int64_t count = tflite::NumElements(input);
    for (int64_t i = 0; i < count; ++i) {
        output[i] = mish(input->data.f[i]);
    }
    return kTfLiteOk;
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the name by which the host finds the operator
extern "C" TfLiteRegistration* Register_MISH()
{
    static TfLiteRegistration registration{nullptr, nullptr, prepare, invoke};
    return &registration;
}
