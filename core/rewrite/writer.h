#pragma once

// Writes a draft as a .tflite file. What a Model does not hold, such as a tensor's calibrated range, is copied from the
// draft's source. Operator versions rise where a change needs it.

#include "core/base/path.h"
#include "core/model/write_model.h"
#include "core/rewrite/draft.h"

namespace tensorstep {

/// The size of the largest FlatBuffer. In a larger file, weights are stored by offset.
constexpr int64_t kLargestFlatBuffer = (int64_t{1} << 31) - 2;

void writeDraft(const Draft& draft, const ByteSink& sink, int64_t largestFlatBuffer = kLargestFlatBuffer);
/// Those bytes, opened in memory (see `openChangedModel`). Fails for a model of over 2 GiB.
ModelPtr buildModel(const Draft& draft);
/// As `saveFrom` does it. Returns what the file does not carry over from the source, as printable clauses.
std::vector<std::string> saveDraft(const Draft& draft, const Path& path);

} // namespace tensorstep
