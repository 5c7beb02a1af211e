#include "core/plugin/host/shapes/micro_shape.h"

namespace tflite {

// NOLINTNEXTLINE(readability-identifier-naming): the name that plugins link against
micro::Shape GetTensorShape(const TfLiteTensor* tensor)
{
    const TfLiteEvalTensor eval{.dims = tensor != nullptr ? tensor->dims : nullptr};
    return micro::GetTensorShape(&eval);
}

} // namespace tflite
