#pragma once

#include "core/base/bytes.h"
#include "core/base/path.h"

#include <string>

namespace tensorstep {

bool hasModelIdentifier(ByteSpan bytes);
/// With the identifier, or else, as in the earliest files, with a root table that fits.
bool looksLikeModel(ByteSpan bytes);
bool looksLikeText(ByteSpan bytes);
/// A .task has padding before its first header.
bool startsLikeZip(ByteSpan bytes);

/// Why this is not a model, for a message: "it is an HTML page, …".
std::string explainWrongFile(ByteSpan bytes);
std::string explainDirectory(const Path& path);
std::string explainTruncation(int64_t size, int64_t neededSize);

} // namespace tensorstep
