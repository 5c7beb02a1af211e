#pragma once

// Both write atomically, and fail for the opened file itself and after it has changed on disk.

#include "core/model/model.h"

namespace tensorstep {

/// The model's bytes as a plain .tflite, whatever container they came from.
void saveModel(const Model& model, const std::string& path);

/// A copy with one metadata entry added, or replacing those of that name. Every other byte is kept, and moves by a
/// multiple of 64 bytes; so do fields from a newer format, buffers stored by offset and an appended ZIP archive.
void saveModelWithMetadata(const Model& model, std::string_view name, ByteSpan content, const std::string& path);

} // namespace tensorstep
