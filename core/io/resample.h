#pragma once

#include "core/io/picture.h"

namespace tensorstep {

/// Scales with the options' filter, about the centres of the pixels.
/// The result is red, green, blue and alpha from 0 to 255, row by row; padding is opaque black.
std::vector<float> resample(const Picture& picture, int64_t width, int64_t height, const ImageOptions& options);

} // namespace tensorstep
