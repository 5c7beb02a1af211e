// Multiplies by FACTOR, as TFLite Micro's kernels work: evaluation tensors, arena buffers, and `dims` set in place.
// NOLINTBEGIN(readability-identifier-naming): the name by which the host finds the operator

#include <tensorstep/plugin.h>

#include <algorithm>

#ifdef WITH_NEIGHBOUR
int neighboursFactor();
#define FACTOR neighboursFactor()
#elif !defined(FACTOR)
#define FACTOR 2
#endif

namespace {

void* init(TfLiteContext* context, const char* /*options*/, size_t /*size*/)
{
    return context->AllocatePersistentBuffer(context, sizeof(int));
}

TfLiteStatus prepare(TfLiteContext* context, TfLiteNode* node)
{
    const TfLiteTensor* input = tflite::GetInput(context, node, 0);
    TfLiteIntArray* dims = tflite::GetOutput(context, node, 0)->dims;
    dims->size = input->dims->size;
    std::copy_n(input->dims->data, dims->size, dims->data);
    return context->RequestScratchBufferInArena(context, input->bytes, static_cast<int*>(node->user_data));
}

TfLiteStatus invoke(TfLiteContext* context, TfLiteNode* node)
{
    const TfLiteEvalTensor* input = tflite::micro::GetEvalInput(context, node, 0);
    auto* scratch = static_cast<float*>(context->GetScratchBuffer(context, *static_cast<int*>(node->user_data)));
    const int64_t count = tflite::NumElements(input->dims);
    std::transform(input->data.f, input->data.f + count, scratch, [](float x) { return FACTOR * x; });
    std::copy_n(scratch, count, tflite::micro::GetEvalOutput(context, node, 0)->data.f);
    return kTfLiteOk;
}

} // namespace

#ifdef __x86_64__
TfLiteRegistration Register_SCALE()
{
    return {init, nullptr, prepare, invoke};
}
#else
TfLiteRegistration* Register_SCALE()
{
    static TfLiteRegistration registration{init, nullptr, prepare, invoke};
    return &registration;
}
#endif

// NOLINTEND(readability-identifier-naming)
