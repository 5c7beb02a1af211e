// Outputs the number of its input's elements and its last extent, by way of a RuntimeShape as one of these declares it:
//   LITERT      extents at 8, and members that the host defines
//   MICRO       extents at 4, inline members, and no other sign of TFLite Micro
//   OWN         like MICRO, with its own GetTensorShape
//   OLD_LITERT  extents at 8, and inline members
// NOLINTBEGIN(readability-identifier-naming): the names that the host and the kernel share

#include <tensorstep/plugin.h>

namespace tflite {

struct RuntimeShape {
    int32_t rank;
#if defined(LITERT) || defined(OLD_LITERT)
    union {
        int32_t extents[6];
        int32_t* spilled;
    };
#else
    int32_t extents[6];
#endif

#ifdef LITERT
    ~RuntimeShape();
    int FlatSize() const;
#else
    int FlatSize() const { return rank == 2 ? extents[0] * extents[1] : -1; }
#endif
#ifdef OLD_LITERT
    ~RuntimeShape() { delete[] (rank > 6 ? spilled : nullptr); }
#endif
};

RuntimeShape GetTensorShape(const TfLiteTensor* tensor);

#ifdef OWN
RuntimeShape GetTensorShape(const TfLiteTensor* tensor)
{
    return {tensor->dims->size, {tensor->dims->data[0], tensor->dims->data[1]}};
}
#endif

} // namespace tflite

extern "C" TfLiteRegistration* Register_MEASURE()
{
    static TfLiteRegistration registration{.invoke = [](TfLiteContext* context, TfLiteNode* node) {
        const tflite::RuntimeShape shape = tflite::GetTensorShape(tflite::GetInput(context, node, 0));
        float* output = tflite::GetOutput(context, node, 0)->data.f;
        output[0] = static_cast<float>(shape.FlatSize());
        output[1] = static_cast<float>(shape.extents[shape.rank - 1]);
        return kTfLiteOk;
    }};
    return &registration;
}

// NOLINTEND(readability-identifier-naming)
