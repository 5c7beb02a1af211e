#pragma once

#include "core/model/model.h"
#include "core/runtime/tensor.h"

namespace tensorstep {

/// Whether a tensor's shape and type allow a waveform: one long or resizable axis, and perhaps two channels.
bool takesAudio(const TensorInfo& info, const Shape& shape);

/// The samples of a WAV or other sound file for a tensor of `shape`, as float32: from -1 to 1, or at full scale for an
/// integer tensor that is not quantized. Pads or trims, and fails on a rate other than the one the model states.
Tensor audioValues(const Model& model, TensorId id, Shape shape, const std::string& path,
                   std::vector<std::string>& notices);

} // namespace tensorstep
