#pragma once

// Copies that keep a model's bytes. "core/rewrite/writer.h" writes a model anew.

#include "core/base/path.h"
#include "core/model/model.h"

#include <functional>

namespace tensorstep {

/// Takes a file's bytes in order.
using ByteSink = std::function<void(ByteSpan)>;

/// Whether it ends in .cc, .cpp, .c or .h.
bool isSourcePath(const Path& path);
/// Saves what `write` makes of a model: atomically, as a C array if the path is one of source code, and neither
/// over the opened file nor after that has changed on disk.
void saveFrom(const Model& model, const Path& path, const std::function<void(const ByteSink&)>& write);
/// Without keeping the pages of a mapped file in memory.
void copyInPieces(ByteSpan bytes, const ByteSink& sink);
/// The ZIP archive after the model, if it has one, for a file in which it starts at `position`.
void copyAppendedFiles(const Model& model, int64_t position, const ByteSink& sink);

/// The model's own bytes, whatever container they came from.
void saveModel(const Model& model, const Path& path);

/// A copy with one metadata entry added, or replacing those of that name. Every other byte is kept, and moves by a
/// multiple of 64 bytes; so do fields from a newer format, buffers stored by offset and an appended ZIP archive.
void saveModelWithMetadata(const Model& model, std::string_view name, ByteSpan content, const Path& path);

} // namespace tensorstep
