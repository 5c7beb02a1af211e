#pragma once

#include "core/base/bytes.h"

#include <optional>
#include <string>

namespace tensorstep {

/// For a model that does not open: what a program that took it for text has done to it, if that shows.
std::optional<std::string> explainTextConversion(ByteSpan file);

} // namespace tensorstep
