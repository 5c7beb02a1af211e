#pragma once

#include <tensorstep/plugin.h>

#include <array>

namespace tflite::micro {

/// TFLite Micro's RuntimeShape, all of whose members are inline. A return type is no part of a symbol's name.
struct Shape {
    int32_t rank;
    std::array<int32_t, 6> extents;
};

// NOLINTNEXTLINE(readability-identifier-naming): the name that plugins link against
Shape GetTensorShape(const TfLiteEvalTensor* tensor);

} // namespace tflite::micro
