#pragma once

#include "core/base/path.h"
#include "core/runtime/numerics.h"

namespace tensorstep {

/// A Python script that runs a model in the stock runtime, and compares its outputs with those of an .npz file, which
/// were computed with `numerics`. It finds both files relative to its own place.
std::string cutScript(const Path& scriptPath, const Path& modelPath, const Path& valuesPath, Numerics numerics);

} // namespace tensorstep
