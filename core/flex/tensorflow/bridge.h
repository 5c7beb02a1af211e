#pragma once

#include "core/base/path.h"
#include "core/flex/proto/node_def.h"
#include "core/foreign/per_interpreter.h"
#include "core/runtime/registration.h"

namespace tensorstep {

namespace flex {
class ProcessPool;
class Session;
} // namespace flex

/// Runs Flex nodes eagerly in libtensorflow, one node a step, in a process for each interpreter.
/// Loads the library when first asked for a registration. Thread-safe.
class TensorFlowBridge {
public:
    TensorFlowBridge(Path library, double timeoutSeconds);

    /// Throws an Error when the library is missing, does not know the operator, or must not run it.
    /// The registration may outlive the bridge.
    Registration registration(const OperatorCode& code, const NodeDef& def);

private:
    std::shared_ptr<const std::string> definitionOf(const std::string& op);

    std::shared_ptr<flex::ProcessPool> pool_;
    std::shared_ptr<foreign::PerInterpreter<flex::Session>> sessions_;
    std::mutex mutex_;
    /// Serialized OpDefs by operator name; empty for one that TensorFlow does not know.
    std::map<std::string, std::shared_ptr<const std::string>> definitions_;
    /// Kept, so that a model's many nodes do not each try again.
    std::string loadFailure_;
};

} // namespace tensorstep
