#pragma once

// A model written as JSON, by flatc or by `tensorstep dump --buffers`.

#include "core/base/bytes.h"

#include <optional>
#include <string>
#include <vector>

namespace tensorstep {

/// The .tflite that the JSON describes, or nothing for another kind of file. Errors leave naming the file to the
/// caller.
std::optional<std::vector<uint8_t>> modelFromJson(ByteSpan file, std::vector<std::string>& warnings);

} // namespace tensorstep
