#pragma once

#include "core/io/input_source.h"

namespace tensorstep {

/// Whether a tensor's shape and type allow a waveform: one long or resizable axis, and perhaps two channels.
bool takesAudio(const TensorInfo& info, const Shape& shape);

/// All samples of a WAV or other sound file for a tensor of `shape`, as float32 [samples, channels]: from -1 to 1, or
/// at full scale for `pcm16` and for an integer tensor that is not quantized. Resampled to the source's or the model's
/// rate.
Tensor soundSamples(const Model& model, TensorId id, const Shape& shape, const InputSource& source,
                    std::vector<std::string>& notices);
/// The same in the tensor's shape, padded or trimmed.
Tensor audioValues(const Model& model, TensorId id, Shape shape, const InputSource& source,
                   std::vector<std::string>& notices);

} // namespace tensorstep
