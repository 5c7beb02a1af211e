#pragma once

#include "core/model/model.h"

namespace tensorstep::targets {

/// How to write a Flex node so that it converts to builtin operators: a sentence, or nothing where no way is known.
std::string builtinWayFor(const Model& model, NodeId id);

} // namespace tensorstep::targets
