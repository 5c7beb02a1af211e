#pragma once

#include "core/model/model.h"

namespace tensorstep {

/// For many operators the stock runtime ignores the type that the file declares for the result, and derives it.
/// This does the same, with a warning when it changes anything. Part of opening.
void deriveOutputTypes(Model& model);

} // namespace tensorstep
