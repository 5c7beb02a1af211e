#pragma once

#include "core/flex/proto/node_def.h"
#include "core/runtime/registration.h"

namespace tensorstep {

/// A registration for `Interpreter::addNode` that runs a Flex node on the native kernel that its NodeDef names.
Registration nativeFlexRegistration(const OperatorCode& code);

/// Why no native kernel runs a Flex node of a model; empty when one does.
std::string whyNotNative(const Model& model, NodeId id, const NodeDef& def);

/// The attributes without a default that `def` lacks. Knows only the operators with a native kernel.
std::vector<std::string> missingAttributes(const NodeDef& def);

} // namespace tensorstep
